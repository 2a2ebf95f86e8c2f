"""Training a finished model again on every row, once its held-out score is known."""

from dataclasses import replace

import numpy as np

from layerbook.design.data import Split
from layerbook.design.experiment import Experiment
from layerbook.errors import LayerbookError
from layerbook.evaluation.evaluation import evaluate
from layerbook.jobs.result import Result, Summary
from layerbook.model.model import Model


def on_all_rows(experiment: Experiment, summary: Summary, earlier: Model) -> Experiment:
    """With no rows left to stop it, a lone network trains for as long as it was best before."""
    data, training = experiment.data, experiment.training.but(budget=None, refit=False)
    if not summary.rows["validation"] + summary.rows["test"]:
        raise LayerbookError("This model has learned from all the rows already.")
    others = list(data.part_sources().values())
    if (
        data.test_columns
        or (others and data.responses_source)
        or any(x.by_position for x in others)
    ):
        raise LayerbookError(
            "The held-out rows stand under other column names. Put all the rows in one file."
        )
    if others and data.has_a_sequence_a_row:
        raise LayerbookError("The held-out sequences are in another file. Put all in one file.")
    if training.members == 1 and not experiment.baseline:
        epochs = summary.kept_epoch or summary.epochs
        training = training.but(epochs=max(epochs, 1), patience=None)
    split = Split(validation=0, test=0, seed=data.split.seed)
    if not data.series:
        split = split.but(method=data.split.method, column=data.split.column)
    whole = data.followed_by(*others).but(
        split=split,
        inputs=[encoder.reader.name for encoder in earlier.encoding.inputs] or None,
        series=earlier.encoding.series,
        validation_source=None,
        test_source=None,
    )
    return experiment.but(data=whole, training=training)


def inheriting(result: Result, earlier: Model, verdict: str) -> Result:
    """The threshold and the intervals cannot be found anew, so they are the earlier model's."""
    model, old = result.model, earlier.decision
    assert model.origin
    decision = model.decision.but(margins=old.margins)
    if old.spreads and earlier.encoding.restore and model.encoding.restore:
        ratios = np.divide(earlier.encoding.restore.factor, model.encoding.restore.factor)
        if earlier.encoding.takes_logarithms == model.encoding.takes_logarithms:
            decision = decision.but(spreads=(np.array(old.spreads) * ratios).tolist())
    model = replace(model, decision=decision, origin=model.origin.but(earlier_verdict=verdict))
    if earlier.threshold:
        model = model.with_threshold(*earlier.threshold)
    return replace(result, evaluation=evaluate(model, result.evaluation.dataset))
