"""Fit one network to its data."""

from dataclasses import replace
from functools import partial
from math import ceil
from time import perf_counter

import numpy as np

from layerbook.data.dataset import Dataset, Part
from layerbook.data.examples import Examples
from layerbook.data.series.part import SeriesPart
from layerbook.data.windows import examples, planned, to_solve, watched
from layerbook.design.analysis import analyze
from layerbook.design.experiment import Experiment
from layerbook.design.training import Training
from layerbook.evaluation.evaluation import Evaluation, evaluate
from layerbook.evaluation.scores import defined
from layerbook.jobs.result import Result, Seconds, Summary
from layerbook.model.file import Spreads
from layerbook.model.model import Model
from layerbook.training import forward
from layerbook.training.least_squares import start_of
from layerbook.training.progress import Checkpoint, Progress, Report
from layerbook.training.trainer import Outcome, Trainer
from layerbook.training.weights import Start

REFIT_EPOCHS, REFIT_RATE = 0.3, 0.3
"""Shares of the first training's."""


class Fit:
    """Making one compiles the training loop, so a worker can do that ahead of the click."""

    def __init__(self, experiment: Experiment, dataset: Dataset) -> None:
        started = perf_counter()
        network, train = experiment.fixed_network(), dataset.parts["train"]
        assert network
        self.program = analyze(network, dataset.encoding.signature()).program()
        training = planned(experiment.training, self.program, train)
        self.experiment = experiment.but(network=network, training=training)
        self.dataset, self.validation = dataset, dataset.parts.get("validation")
        learned = examples(train, self.program, training)
        self.start = start_of(
            self.program, experiment.seed, partial(to_solve, [train], self.program, training)
        )
        self._watched = watched(
            list(filter(None, [train, self.validation])), self.program, training
        )
        self.trainer = self._trainer(training, self.start, learned)
        self.compile_seconds = perf_counter() - started

    def compile_scoring(self) -> None:
        model, train = self._model(self.start), self.dataset.parts["train"]
        if isinstance(train, SeriesPart):
            outputs = evaluate(model, self.dataset).outputs["train"][:1]
        else:
            outputs = model.outputs(train.features[:1])
        forward.losses(self.trainer.loss, outputs, train.encoding.wanted_outputs(train.truth[:1]))

    def run(self, report: Report | None = None, checkpoint: Checkpoint | None = None) -> Result:
        budget = self.experiment.training.budget
        before = checkpoint.progress.seconds if checkpoint else 0

        def within_budget(progress: Progress) -> bool:
            stops = bool(report and report(progress))
            return stops or (budget is not None and progress.seconds - before >= budget)

        return self.finished(self.trainer.run(within_budget, checkpoint), report)

    def validation_loss(self, outcome: Outcome) -> float:
        """As the model will be used, where the curves only come close to that."""
        assert self.validation
        loss = self._loss(self.validation, self._model(outcome).outputs_for(self.validation))
        return loss if np.isfinite(loss) else np.inf

    def finished(self, outcome: Outcome, report: Report | None, *, refit: bool = True) -> Result:
        """Refitted if that is asked for, and evaluated."""
        model = self._model(outcome)
        model = replace(model, spreads=self._spreads(model))
        seconds = outcome.checkpoint.progress.seconds
        if refit and self.experiment.training.refit and outcome.ending in ("finished", "early"):
            refitted = self._refitted(outcome, report)
            seconds += refitted.checkpoint.progress.seconds if refitted else 0
            if refitted and refitted.ending == "finished":
                model = replace(model, weights=refitted.weights, before_refit=model.weights)
        evaluation = evaluate(model, self.dataset)
        summary = self._summary(outcome, evaluation, seconds)
        return Result(self.experiment, evaluation, outcome.checkpoint, summary)

    def _model(self, holder: Outcome | Start) -> Model:
        return Model(self.dataset.encoding, self.program, holder.weights)

    def _trainer(self, training: Training, start: Start, learned: Examples) -> Trainer:
        restore, seed = self.dataset.encoding.restore, self.experiment.seed
        scales = restore.factor if restore else (1,)
        return Trainer(self.program, training, seed, start, learned, self._watched, scales)

    def _refitted(self, outcome: Outcome, report: Report | None) -> Outcome | None:
        """Going on from the validated weights keeps what was validated; a new start might not."""
        if self.validation is None:
            return None
        first = self.experiment.training
        parts = self.dataset.parts["train"].joined(self.validation)
        learned = Examples.joined([examples(part, self.program, first) for part in parts])
        epochs = outcome.kept_epoch or outcome.checkpoint.progress.epoch
        training = first.but(
            epochs=max(ceil(epochs * REFIT_EPOCHS), 1),
            learning_rate=first.learning_rate * REFIT_RATE,
            schedule="cosine",
            keep_best=False,
            patience=None,
        )
        # The curves stay those from before, since the validation rows are now being learned.
        shown = replace(outcome.checkpoint.progress, stage="Refitting with the validation rows")
        trainer = self._trainer(training, replace(self.start, weights=outcome.weights), learned)
        return trainer.run(lambda _: report and report(shown))

    def _spreads(self, model: Model) -> Spreads | None:
        part = self.validation
        if not isinstance(part, SeriesPart) or self.program.per_step:
            return None
        errors = np.zeros((*part.is_scored.shape, len(part.encoding.targets)))
        errors[part.is_scored] = model.outputs_for(part) - part.encoding.wanted_outputs(part.truth)
        squares = (errors**2).sum(axis=0) / np.maximum(part.is_scored.sum(axis=0), 1)[:, None]
        # A later step is never taken for more certain than an earlier one.
        spreads = np.maximum.accumulate(np.sqrt(squares))
        return tuple(map(tuple, spreads.tolist())) if np.isfinite(spreads).all() else None

    def _loss(self, part: Part, outputs: np.ndarray) -> float:
        wanted = part.encoding.wanted_outputs(part.truth)
        losses = forward.losses(self.trainer.loss, outputs, wanted)
        if part.encoding.classes:
            losses = losses * self.trainer.material.class_weights[wanted]
        return float(losses.mean(dtype=np.float64))

    def _summary(self, outcome: Outcome, evaluation: Evaluation, seconds: float) -> Summary:
        progress, parts = outcome.checkpoint.progress, self.dataset.parts
        summary = Summary(
            task=self.dataset.encoding.task,
            parameters=self.program.parameters(),
            rows=self.dataset.sizes(),
            metrics={
                name: defined(loss=self._loss(part, evaluation.outputs[name]))
                | evaluation.scores[name]
                for name, part in parts.items()
            },
            baseline=evaluation.baseline,
            rivals={name: scores for name in parts if (scores := evaluation.rival_scores(name))},
            seconds=Seconds(compile=self.compile_seconds, train=seconds),
            device=progress.device,
            epochs=progress.epoch,
            kept_epoch=outcome.kept_epoch,
            overfits_after=progress.history.overfits_after(),
            refitted=evaluation.model.before_refit is not None,
            ending=outcome.ending,
            notes=tuple(self.dataset.notes()),
        )
        remarks = [summary.ending_in_words(), summary.overfitting_in_words()]
        return summary.but(notes=(*summary.notes, *filter(None, remarks)))
