"""Fit one network to its data."""

from dataclasses import replace
from functools import partial
from math import ceil
from time import perf_counter

import numpy as np

from layerbook.data.dataset import Dataset, Part
from layerbook.data.examples import Examples
from layerbook.data.series.part import SeriesPart
from layerbook.data.series.stretches import HeldStretch
from layerbook.data.windows import examples, planned, to_solve, watched
from layerbook.design.analysis import program_of
from layerbook.design.experiment import Experiment
from layerbook.design.training import Training
from layerbook.evaluation.evaluation import Evaluation, evaluate
from layerbook.jobs import bagging
from layerbook.jobs.result import Result, Seconds, Summary, summarized
from layerbook.model.decision import Decision
from layerbook.model.model import Model
from layerbook.program.program import Program
from layerbook.training import forward
from layerbook.training.least_squares import start_of
from layerbook.training.members import Lesson
from layerbook.training.progress import Checkpoint, Progress, Report
from layerbook.training.size import check_training_memory
from layerbook.training.trainer import Outcome, Trainer
from layerbook.training.warping import fitted_warps
from layerbook.training.watching import samples
from layerbook.training.weights import Start

MOST_REPLAYED_PARAMETERS = 100_000
REFIT_EPOCHS, REFIT_RATE = 0.3, 0.3
"""Shares of the first training's. An ensemble takes more, since its mean steadies it."""


class Fit:
    """Making one compiles the training loop, so a worker can do that ahead of the click."""

    def __init__(
        self,
        experiment: Experiment,
        dataset: Dataset,
        until: int | None = None,
        *,
        replay: bool = False,
    ) -> None:
        """It stops at the step `until`. `replay` keeps snapshots of a small network for a table."""
        started = perf_counter()
        network, train = experiment.network, dataset.parts["train"]
        assert network
        program = program_of(network, dataset.encoding.signature())
        training = planned(experiment.training, program, train)
        self.program = program.but(members=training.members) if training.members > 1 else program
        self.experiment = experiment.but(training=training)
        self.dataset, self.validation = dataset, dataset.parts.get("validation")
        is_small = program.parameters() <= MOST_REPLAYED_PARAMETERS
        self._until, self._replay = until, replay and is_small and not dataset.encoding.series
        learned = examples(train, program, training)
        check_training_memory(self.program, training, learned.steps)
        self._held = (
            bagging.held_out_rows(train, training.members, experiment.seed)
            if training.members > 1
            else []
        )
        self._lessons = self._planned_lessons(program, learned)
        self.trainer = self._trainer(training, learned, self._lessons)
        self.compile_seconds = perf_counter() - started

    def _planned_lessons(self, program: Program, learned: Examples) -> list[Lesson]:
        """A lone network watches the validation rows, and an ensemble's member its own fold."""
        training, train, seed = (
            self.experiment.training,
            self.dataset.parts["train"],
            self.experiment.seed,
        )
        warps, rows = fitted_warps(program, learned.features), np.arange(len(learned))

        def start(seed: int) -> Start:
            drawn = start_of(program, seed, partial(to_solve, [train], program, training))
            return replace(drawn, weights=drawn.weights | warps)

        if not self._held:
            parts = watched(list(filter(None, [train, self.validation])), program, training)
            return [Lesson(seed, start(seed), rows, samples(parts))]
        most, lessons = len(rows) - min(map(len, self._held)), []
        for member, held in enumerate(self._held):
            own, own_seed = np.delete(rows, held), seed + member * 2**31
            shown = samples([learned.among(own), learned.among(held)], training.members)
            lessons.append(Lesson(own_seed, start(own_seed), np.resize(own, most), shown))
        return lessons

    def compile_scoring(self) -> None:
        start, train = self._lessons[0].start, self.dataset.parts["train"]
        model = Model(self.dataset.encoding, self.program.but(members=1), start.weights)
        run = evaluate(model, self.dataset).outputs if isinstance(train, SeriesPart) else None
        for name, part in self.dataset.parts.items():
            outputs = run[name] if run else model.outputs(part.features[: forward.MANY_ROWS])
            wanted = part.encoding.wanted_outputs(part.truth[: len(outputs)])
            forward.losses(self.trainer.loss, outputs, wanted)

    def run(self, report: Report | None = None, checkpoint: Checkpoint | None = None) -> Result:
        budget = self.experiment.training.budget
        before = checkpoint.progress.seconds if checkpoint else 0

        def within_budget(progress: Progress) -> bool:
            stops = bool(report and report(progress))
            return stops or (budget is not None and progress.seconds - before >= budget)

        outcome = self.trainer.run(within_budget, checkpoint, self._until, snapshots=self._replay)
        return self.finished(outcome, report)

    def validation_loss(self, outcome: Outcome) -> float:
        """As the model will be used, where the curves only come close to that."""
        assert self.validation
        return self._held_out_loss(outcome, self.validation)

    def loss_without(self, stretch: HeldStretch, report: Report) -> float:
        """Trains anew without the stretch, in the same compiled loop, and is scored on it."""
        training = self.experiment.training.but(keep_best=False, patience=None)
        learned = examples(stretch.learned, self.program, training)
        if not len(learned):
            return np.inf
        to_start = partial(to_solve, [stretch.learned], self.program, training)
        start = start_of(self.program, self.experiment.seed, to_start)
        lesson = self._lessons[0]._replace(start=start, rows=np.arange(len(learned)))
        outcome = self._trainer(training, learned, [lesson]).run(report)
        return self._held_out_loss(outcome, stretch.held)

    def _held_out_loss(self, outcome: Outcome, part: Part) -> float:
        loss = self._loss(part, self._model(outcome).outputs_for(part))
        return loss if np.isfinite(loss) else np.inf

    def finished(self, outcome: Outcome, report: Report | None, *, refit: bool = True) -> Result:
        """Refitted if that is asked for, and evaluated."""
        model, training = self._model(outcome), self.experiment.training
        seconds = outcome.checkpoint.progress.seconds
        # Class weights ask for probabilities that are not the true ones.
        if self._held and model.encoding.classes and training.class_weights == "none":
            found = bagging.temperature(self.program, model.weights, self.dataset, self._held)
            model = replace(model, decision=Decision(temperature=found))
        if refit and training.refit and outcome.ending in ("finished", "early"):
            refitted = self._refitted(outcome, report)
            seconds += refitted.checkpoint.progress.seconds if refitted else 0
            if refitted and refitted.ending == "finished":
                model = replace(model, weights=refitted.weights).refitted_from(model)
        evaluation = evaluate(model.with_intervals(self.validation), self.dataset)
        summary = self._summary(outcome, evaluation, seconds)
        return Result.of(self.experiment, evaluation, outcome.checkpoint, summary)

    def _model(self, outcome: Outcome) -> Model:
        return Model(self.dataset.encoding, self.program, outcome.weights)

    def _trainer(self, training: Training, learned: Examples, lessons: list[Lesson]) -> Trainer:
        restore, sizes = self.dataset.encoding.restore, self.dataset.sizes()
        scales, most_rows = (
            restore.factor if restore else (1,),
            sizes["train"] + sizes["validation"],
        )
        return Trainer(self.program, training, learned, lessons, scales, most_rows)

    def _refitted(self, outcome: Outcome, report: Report | None) -> Outcome | None:
        """Going on from the validated weights keeps what was validated; a new start might not."""
        if self.validation is None:
            return None
        first = self.experiment.training
        parts = self.dataset.parts["train"].joined(self.validation)
        learned = Examples.joined([examples(part, self.program, first) for part in parts])
        epochs = outcome.kept_epoch or outcome.checkpoint.progress.epoch
        boldness = 2.5 if self._held else 1
        training = first.but(
            epochs=max(ceil(epochs * REFIT_EPOCHS * boldness), 1),
            learning_rate=first.learning_rate * REFIT_RATE * boldness,
            schedule="cosine",
            keep_best=False,
            patience=None,
        )
        # The curves stay those from before, since the validation rows are now being learned.
        shown = replace(outcome.checkpoint.progress, stage="Refitting with the validation rows")
        lessons = [
            x._replace(start=replace(x.start, weights=weights), rows=np.arange(len(learned)))
            for x, weights in zip(self._lessons, outcome.members, strict=True)
        ]
        started = perf_counter()
        trainer = self._trainer(training, learned, lessons)
        self.compile_seconds += perf_counter() - started
        return trainer.run(lambda _: report and report(shown))

    def _loss(self, part: Part, outputs: np.ndarray) -> float:
        wanted = part.encoding.wanted_outputs(part.truth)
        losses = forward.losses(self.trainer.loss, outputs, wanted)
        if part.encoding.classes:
            losses = losses * self.trainer.members[0].material.class_weights[wanted]
        return float(losses.mean(dtype=np.float64))

    def _summary(self, outcome: Outcome, evaluation: Evaluation, seconds: float) -> Summary:
        progress, times = (
            outcome.checkpoint.progress,
            Seconds(compile=self.compile_seconds, train=seconds),
        )
        summary = summarized(evaluation, times, self._loss).but(
            device=progress.device,
            epochs=progress.epoch,
            members=self.program.members,
            kept_epoch=outcome.kept_epoch,
            # Members are meant to overfit a little: their mean does not.
            overfits_after=None if self._held else progress.history.overfits_after(),
            ending=outcome.ending,
        )
        remarks = [summary.ending_in_words(), summary.overfitting_in_words()]
        return summary.but(notes=(*summary.notes, *filter(None, remarks)))
