"""Choosing a series' network on its validation rows, and a short one's by cross-validation.

Every candidate gets a short training, and the better ones ever longer ones, each from the start.
The work of a trial is fixed beforehand, so the time budget decides only which trials are made,
and the chosen one is an ordinary experiment that can be repeated.
"""

from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import replace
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
from layerbook.jobs.candidates import USUAL_BUDGET, candidates
from layerbook.jobs.fit import REFIT_EPOCHS, Fit
from layerbook.jobs.result import Result, Seconds, Trial
from layerbook.program.program import Program
from layerbook.training.progress import Checkpoint, Ending, Progress, Report, Tried
from layerbook.training.trainer import CHUNK_SECONDS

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


class Auto:
    def __init__(self, experiment: Experiment, dataset: Dataset) -> None:
        if "validation" not in dataset.parts:
            raise LayerbookError(
                "The automatic network is chosen on validation rows, and there are none. "
                "Give them a share, or choose a network."
            )
        self.experiment, self.dataset = experiment, dataset
        self.candidates = {x.title: x for x in candidates(dataset.parts["train"])}
        self.stretches = held_stretches(dataset)
        self.budget = experiment.training.budget or USUAL_BUDGET

    def compile_scoring(self) -> None:
        self._fit(next(iter(self.candidates)), 0).compile_scoring()

    def run(self, report: Report | None = None, checkpoint: Checkpoint | None = None) -> Result:
        """From a checkpoint, it skips the trials that have been made, and their time is spent."""
        if checkpoint and not checkpoint.tried:
            raise LayerbookError("Go on with the result's own experiment, which names its network.")
        self._tried = list(checkpoint.tried if checkpoint else ())
        spent = sum(tried.seconds for tried in self._tried)
        self._deadline = perf_counter() + self.budget * (1 - CLOSING_SHARE) - spent
        self._report, self._stopped, self._compile_seconds = report, False, 0.0
        if checkpoint:
            fit = self._fit(*self._best()[:2])
            outcome = fit.trainer.run(None, checkpoint, checkpoint.progress.step)
            ending: Ending = "finished" if outcome.ending == "finished" else "early"
            plain = replace(checkpoint, tried=())
            self._kept = fit, replace(outcome, ending=ending, checkpoint=plain)
        latest = [self._first(network) for network in self.candidates]
        for survivors, ratio in ROUNDS if self.experiment.training.epochs is None else ():
            ranked = sorted(filter(None, latest), key=lambda tried: tried.loss)[:survivors]
            close = [tried for tried in ranked if tried.loss <= ratio * self._best().loss]
            latest = [self._longer(tried, is_alone=len(close) == 1) for tried in close]
        return self._result()

    def _made(self, network: str, above: float) -> Tried | None:
        return next((x for x in self._tried if x.network == network and x.level > above), None)

    def _first(self, network: str) -> Tried | None:
        if made := self._made(network, -1):
            return made
        return self._trial(network, 0) if self._has_time(2 * FIRST_WORK) else None

    def _longer(self, last: Tried, *, is_alone: bool) -> Tried | None:
        """None where there is no time for it, or two in a row have gained nothing."""
        rises = [1.0]
        if is_alone and not self._has_time(GROWTH**2 * last.seconds, after=GROWTH * last.seconds):
            rises = LAST_RISES
        rise = next((x for x in rises if self._has_time(GROWTH**x * last.seconds)), None)
        longer = self._made(last.network, last.level)
        if longer is None and rise is not None:
            longer = self._trial(last.network, last.level + rise)
        if longer is None:
            return None
        own = [x.loss for x in self._tried if x.network == last.network and x.level <= longer.level]
        # One trial without a gain may be chance.
        return longer if len(own) < 3 or min(own[-2:]) < WORTHWHILE * min(own[:-2]) else None

    def _has_time(self, seconds: float, after: float = 0) -> bool:
        """For a trial of that length, and for the refit."""
        if not self._tried:
            return True
        refit = REFIT_EPOCHS * 1.2 * max(seconds, self._best().seconds)
        return not self._stopped and perf_counter() + after + seconds + refit < self._deadline

    def _trial(self, network: str, level: float) -> Tried | None:
        stage = f"Trying networks, round {ceil(level) + 1}: {network}"

        def report(progress: Progress) -> bool:
            told = replace(progress, stage=stage, checkpoint=None)  # only the best is kept
            self._stopped = bool(self._report and self._report(told))
            return self._stopped or (bool(self._tried) and perf_counter() > self._deadline)

        fit, is_over, started = self._fit(network, level), Event(), perf_counter()
        self._compile_seconds += fit.compile_seconds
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
        tried = Tried(network, level, outcome.checkpoint.progress.epoch, loss, seconds)
        self._tried.append(tried)
        if self._best() is tried:
            self._kept = fit, outcome
        if self._report and not is_cut and self._kept[1].ending != "diverged":
            kept = replace(self._kept[1].checkpoint, tried=tuple(self._tried))
            told = replace(outcome.checkpoint.progress, stage=stage, checkpoint=kept)
            self._stopped |= bool(self._report(told))
        return tried

    def _fit(self, network: str, level: float) -> Fit:
        candidate = self.candidates[network]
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

    def _best(self) -> Tried:
        """A later trial, being longer or more complex, must be clearly better."""
        best = self._tried[0]
        for tried in self._tried:
            best = tried if tried.loss < WORTHWHILE * best.loss else best
        return best

    def _result(self) -> Result:
        best, (fit, outcome) = self._best(), self._kept
        result = fit.finished(outcome, self._report, refit=not self._stopped)
        trials = [
            Trial(
                network=tried.network,
                epochs=tried.epochs,
                seconds=tried.seconds,
                chosen=tried is best,
                **defined(validation_loss=tried.loss),
            )
            for tried in self._tried
        ]
        seconds = Seconds(
            compile=self._compile_seconds,
            train=result.summary.seconds.train
            + sum(x.seconds for x in self._tried if x is not best),
        )
        kinds = len({tried.network for tried in self._tried})
        also = " and on held-out stretches of the training rows" * bool(self.stretches)
        note = (
            f"The automatic choice is '{best.network}': the best on the validation rows"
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
