"""Choosing a series' network on its validation rows, and a short one's by cross-validation.

Every candidate gets a short training, and the better ones ever longer ones, each from the start.
The work of a trial is fixed beforehand, so the time budget decides only which trials are made,
and the chosen one is an ordinary experiment that can be repeated.
"""

from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass, replace
from math import ceil
from threading import Event
from time import perf_counter

import numpy as np

from layerbook.data.dataset import Dataset
from layerbook.data.series.stretches import STRETCHES, held_stretches
from layerbook.data.windows import examples, planned
from layerbook.design.analysis import program_of
from layerbook.design.experiment import Experiment
from layerbook.design.training import Training
from layerbook.errors import LayerbookError, counted
from layerbook.evaluation.scores import defined
from layerbook.jobs.candidates import USUAL_BUDGET, Candidate, candidates
from layerbook.jobs.fit import REFIT_EPOCHS, Fit
from layerbook.jobs.result import Result, Seconds, Trial
from layerbook.program.program import Program
from layerbook.training.progress import Checkpoint, Progress, Report
from layerbook.training.trainer import CHUNK_SECONDS, Outcome

FIRST_WORK, GROWTH = 1.0, 2.5
"""A trial's work is in rough seconds of two cores, and grows from round to round."""
ROUNDS = ((3, 4), (2, 2), (2, 1.5), *[(1, 1.2)] * 4)
"""After the first: how many go on, and within what ratio of the best validation loss."""
LAST_RISES = [2, 1.75, 1.5, 1.25, 1, 0.75, 0.5]
"""Where only one more trial fits, it grows by the largest of these rounds that does."""
WORTHWHILE = 0.98
"""The ratio of validation loss from which a trial counts as a gain."""
FIRST_EPOCHS, MOST_EPOCHS = 200, 8_000
CLOSING_SHARE = 0.08
"""Of the budget, kept for the evaluation."""


@dataclass(frozen=True)
class _Tried:
    candidate: Candidate
    level: float
    fit: Fit
    outcome: Outcome
    loss: float
    seconds: float


class Auto:
    def __init__(self, experiment: Experiment, dataset: Dataset) -> None:
        if "validation" not in dataset.parts:
            raise LayerbookError(
                "The automatic network is chosen on validation rows, and there are none. "
                "Give them a share, or choose a network."
            )
        self.experiment, self.dataset = experiment, dataset
        self.candidates = candidates(dataset.parts["train"])
        self.stretches = held_stretches(dataset)
        self.budget = experiment.training.budget or USUAL_BUDGET

    def compile_scoring(self) -> None:
        self._fit(self.candidates[0], 0).compile_scoring()

    def run(self, report: Report | None = None, checkpoint: Checkpoint | None = None) -> Result:
        if checkpoint:
            raise LayerbookError("Go on with the result's own experiment, which names its network.")
        self._deadline = perf_counter() + self.budget * (1 - CLOSING_SHARE)
        self._tried: list[_Tried] = []
        self._report, self._stopped = report, False
        latest = [self._trial(x, 0) for x in self.candidates if self._has_time(2 * FIRST_WORK)]
        for survivors, ratio in ROUNDS if self.experiment.training.epochs is None else ():
            ranked = sorted(filter(None, latest), key=lambda tried: tried.loss)[:survivors]
            close = [tried for tried in ranked if tried.loss <= ratio * self._best().loss]
            latest = [self._longer(tried, is_alone=len(close) == 1) for tried in close]
        return self._result()

    def _longer(self, last: _Tried, *, is_alone: bool) -> _Tried | None:
        """None where there is no time for it, or two in a row have gained nothing."""
        rises = [1.0]
        if is_alone and not self._has_time(GROWTH**2 * last.seconds, after=GROWTH * last.seconds):
            rises = LAST_RISES
        rise = next((x for x in rises if self._has_time(GROWTH**x * last.seconds)), None)
        if rise is None:
            return None
        longer = self._trial(last.candidate, last.level + rise)
        own = [tried.loss for tried in self._tried if tried.candidate is last.candidate]
        # One trial without a gain may be chance.
        return longer if len(own) < 3 or min(own[-2:]) < WORTHWHILE * min(own[:-2]) else None

    def _has_time(self, seconds: float, after: float = 0) -> bool:
        """For a trial of that length, and for the refit."""
        if not self._tried:
            return True
        refit = REFIT_EPOCHS * 1.2 * max(seconds, self._best().seconds)
        return not self._stopped and perf_counter() + after + seconds + refit < self._deadline

    def _trial(self, candidate: Candidate, level: float) -> _Tried | None:
        stage = f"Round {ceil(level) + 1}: {candidate.title}"

        def report(progress: Progress) -> bool:
            told = replace(progress, stage=stage, checkpoint=None)  # only the best is kept
            self._stopped = bool(self._report and self._report(told))
            return self._stopped or (bool(self._tried) and perf_counter() > self._deadline)

        fit, is_over, started = self._fit(candidate, level), Event(), perf_counter()
        with ThreadPoolExecutor(STRETCHES) as threads:
            others = [
                threads.submit(fit.loss_without, stretch, lambda _: is_over.is_set())
                for stretch in self.stretches
            ]
            try:
                outcome = fit.trainer.run(report)
                is_cut = outcome.ending == "stopped"
                while not is_cut and wait(others, CHUNK_SECONDS).not_done:
                    is_cut = report(outcome.checkpoint.progress)
            finally:
                is_over.set()
        if is_cut and self._tried:
            return None
        seconds = perf_counter() - started
        losses = [fit.validation_loss(outcome), *(other.result() for other in others)]
        steps = [len(self.dataset.parts["validation"]), *(len(x.held) for x in self.stretches)]
        loss = float(np.average(losses, weights=steps))
        self._tried.append(_Tried(candidate, level, fit, outcome, loss, seconds))
        if self._report and self._best().fit is fit:
            kept = outcome.checkpoint
            told = replace(kept.progress, stage=stage, checkpoint=kept, choice=fit.experiment)
            self._stopped |= bool(self._report(told))
        return self._tried[-1]

    def _fit(self, candidate: Candidate, level: float) -> Fit:
        own = self.experiment.training.model_dump(exclude_defaults=True)
        training = Training().but(**candidate.settings | own | {"refit": True, "budget": None})
        if training.epochs is None:
            train = self.dataset.parts["train"]
            program = program_of(candidate.network, train.encoding.signature())
            plan = planned(training, program, train)
            learned = examples(train, program, plan)
            assert plan.batch_size
            work = _work(program, plan.batch_size, learned.steps) * len(learned) / plan.batch_size
            epochs = min(FIRST_WORK / work, FIRST_EPOCHS) * GROWTH**level
            if epochs < 1 and plan.stride and not training.stride:
                # A long series is thinned. An odd stride is less likely to fall in with a season.
                training = training.but(stride=round(plan.stride / epochs) | 1)
            training = training.but(epochs=int(np.clip(round(epochs), 1, MOST_EPOCHS)))
        return Fit(self.experiment.but(network=candidate.network, training=training), self.dataset)

    def _best(self) -> _Tried:
        """A later trial, being longer or more complex, must be clearly better."""
        best = self._tried[0]
        for tried in self._tried:
            best = tried if tried.loss < WORTHWHILE * best.loss else best
        return best

    def _result(self) -> Result:
        best = self._best()
        result = best.fit.finished(best.outcome, self._report, refit=not self._stopped)
        trials = [
            Trial(
                network=tried.candidate.title,
                epochs=tried.outcome.checkpoint.progress.epoch,
                seconds=tried.seconds,
                chosen=tried is best,
                **defined(validation_loss=tried.loss),
            )
            for tried in self._tried
        ]
        seconds = Seconds(
            compile=sum(tried.fit.compile_seconds for tried in self._tried),
            train=result.summary.seconds.train
            + sum(x.seconds for x in self._tried if x is not best),
        )
        kinds = len({tried.candidate.title for tried in self._tried})
        also = " and on held-out stretches of the training rows" * bool(self.stretches)
        note = (
            f"The automatic choice is '{best.candidate.title}': the best on the validation rows"
            f"{also} in {counted(len(trials), 'trial')} of {counted(kinds, 'network')}."
        )
        notes = (*result.summary.notes, note)
        return replace(
            result, summary=result.summary.but(trials=trials, seconds=seconds, notes=notes)
        )


def _work(program: Program, batch_size: int, steps: int) -> float:
    """Of one update: its products, its passes over values, and its steps that run one by one."""
    each = (program.operations() + 12 * program.values()) * (steps if program.per_step else 1)
    in_turn = steps * (program.recurs() + bool(program.fed_back))
    return 5e-5 + batch_size * each * 1.2e-10 + in_turn * 6e-6
