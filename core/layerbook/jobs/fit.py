"""Fit an experiment to its data."""

from time import perf_counter

import numpy as np

from layerbook.data.dataset import Dataset, Part
from layerbook.design.analysis import analyze
from layerbook.design.experiment import Experiment
from layerbook.evaluation.evaluation import Evaluation, evaluate
from layerbook.evaluation.scores import defined
from layerbook.jobs.result import Result, Seconds, Summary
from layerbook.model.model import Model
from layerbook.training import forward
from layerbook.training.progress import Checkpoint, Report
from layerbook.training.trainer import Examples, Outcome, Trainer
from layerbook.training.weights import initial_weights


class Fit:
    """Making one compiles the training loop, so a worker can do that ahead of the click."""

    def __init__(self, experiment: Experiment, dataset: Dataset) -> None:
        started = perf_counter()
        encoding, parts = dataset.encoding, dataset.parts
        training = experiment.training.resolved(encoding.task, len(parts["train"]))
        self.experiment, self.dataset = experiment.but(training=training), dataset
        self.program = analyze(experiment.network, encoding.signature()).program()
        self.trainer = Trainer(
            self.program,
            training,
            experiment.seed,
            _examples(parts["train"]),
            _examples(parts["validation"]) if "validation" in parts else None,
            encoding.restore.factor if encoding.restore else (1,),
        )
        self.compile_seconds = perf_counter() - started

    def compile_scoring(self) -> None:
        rows = _examples(self.dataset.parts["train"])
        outputs = forward.outputs(self.program, initial_weights(self.program, 0), rows.features[:1])
        forward.losses(self.trainer.loss, outputs, rows.wanted[:1])

    def run(self, report: Report | None = None, checkpoint: Checkpoint | None = None) -> Result:
        outcome = self.trainer.run(report, checkpoint)
        model = Model(self.dataset.encoding, self.program, outcome.weights)
        evaluation = evaluate(model, self.dataset)
        return Result(
            self.experiment, evaluation, outcome.checkpoint, self._summary(outcome, evaluation)
        )

    def _summary(self, outcome: Outcome, evaluation: Evaluation) -> Summary:
        progress = outcome.checkpoint.progress
        metrics = {}
        for name, part in self.dataset.parts.items():
            wanted = part.encoding.wanted_outputs(part.truth)
            losses = forward.losses(self.trainer.loss, evaluation.outputs[name], wanted)
            if part.encoding.classes:
                losses = losses * self.trainer.material.class_weights[wanted]
            metrics[name] = defined(loss=losses.mean(dtype=np.float64)) | evaluation.scores[name]
        summary = Summary(
            task=self.dataset.encoding.task,
            parameters=self.program.parameters(),
            rows=self.dataset.sizes(),
            metrics=metrics,
            baseline=evaluation.baseline,
            seconds=Seconds(compile=self.compile_seconds, train=progress.seconds),
            device=progress.device,
            epochs=progress.epoch,
            kept_epoch=outcome.kept_epoch,
            ending=outcome.ending,
            notes=tuple(self.dataset.notes()),
        )
        return summary.but(notes=(*summary.notes, summary.ending_in_words()))


def _examples(part: Part) -> Examples:
    return Examples(part.features, part.encoding.wanted_outputs(part.truth))
