"""Fitting a simple model in place of a network. Each becomes a program like any other."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from time import perf_counter
from types import FrameType
from typing import Any

import numpy as np

from layerbook.data.dataset import Dataset, Part
from layerbook.design.baselines import BASELINES, suitable_baselines
from layerbook.design.experiment import Experiment
from layerbook.errors import LayerbookError, quoted
from layerbook.evaluation import baselines
from layerbook.evaluation.evaluation import evaluate
from layerbook.jobs.result import Result, Seconds, summarized
from layerbook.model.model import Model
from layerbook.program.program import INPUT, Builder
from layerbook.training.progress import Checkpoint, History, Progress, Report

TELL_SECONDS = 0.1
_SOLVER_STEPS = ("loss_gradient", "split_next")
"""Of a logistic regression, and of a boosted tree."""


class Stopped(LayerbookError):
    """A baseline that is cut short has nothing to keep."""


class Baseline:
    """With `refit`, a second one is fitted to the training and validation rows together."""

    def __init__(self, experiment: Experiment, dataset: Dataset) -> None:
        assert experiment.baseline
        self.experiment, self.dataset, self.name = experiment, dataset, experiment.baseline
        if self.name not in (suitable := suitable_baselines(dataset.encoding.series)):
            raise LayerbookError(
                f"The baseline '{self.name}' does not suit this data. "
                f"Choose from {quoted(suitable)}."
            )

    def compile_scoring(self) -> None:
        """Its program is known only once it is fitted."""

    def run(self, report: Report | None = None, checkpoint: Checkpoint | None = None) -> Result:
        if checkpoint:
            raise LayerbookError("A baseline is fitted in one go, so it cannot go on.")
        started, train = perf_counter(), self.dataset.parts["train"]
        history = History("accuracy" if train.encoding.classes else "rmse", 1)

        def progress(share: float) -> Progress:
            seconds, stage = perf_counter() - started, f"Fitting: {BASELINES[self.name]}"
            return Progress(round(100 * share), 100, seconds, "CPU", history, stage)

        def tell(share: float) -> None:
            if report and report(progress(share)):
                raise Stopped("Stopped before it was fitted.")

        tell(0)
        model = self._fitted([train], tell)
        validation = self.dataset.parts.get("validation")
        if validation and self.experiment.training.refit:
            model = self._fitted(train.joined(validation), tell).refitted_from(model)
        done = progress(0)
        evaluation = evaluate(model.with_intervals(validation), self.dataset)
        summary = summarized(evaluation, Seconds(compile=0, train=done.seconds))
        return Result.of(self.experiment, evaluation, Checkpoint(done, []), summary)

    def _fitted(self, parts: list[Part], tell: Callable[[float], None]) -> Model:
        if self.name not in ("forest", "boosting"):
            with _now_and_then(partial(tell, 0)):
                return baselines.fitted(self.name, parts)
        from layerbook.jobs import trees  # scikit-learn is slow to import

        encoding, seed = self.dataset.encoding, self.experiment.seed
        signature = encoding.signature()
        x, wanted = baselines.flat_rows(parts)
        if self.name == "forest":
            forest: Any = trees.forest(x, wanted, signature.targets, seed, tell)
            spec, arrays = trees.forest_arrays(forest, signature.targets)
        else:
            with _now_and_then(partial(tell, 0)):
                boosted = trees.boosting(x, wanted, seed)
            spec, arrays = trees.boosting_arrays(boosted, signature.targets)
        builder = Builder()
        builder.layer = "trees"
        step = builder.add(spec, builder.input(INPUT, signature.input_shape))
        weights = {f"{step}/{name}": np.asarray(array) for name, array in arrays.items()}
        return Model(encoding, builder.program(step), weights, baseline=self.name)


@contextmanager
def _now_and_then(tell: Callable[[], None]) -> Iterator[None]:
    """scikit-learn cannot be asked to stop, so `tell` is slipped in between its solvers' calls."""
    due, earlier = perf_counter() + TELL_SECONDS, sys.gettrace()

    def before_call(frame: FrameType, *_: object) -> None:
        nonlocal due
        if frame.f_code.co_name in _SOLVER_STEPS and perf_counter() > due:
            due = perf_counter() + TELL_SECONDS
            tell()

    sys.settrace(before_call)
    try:
        yield
    finally:
        sys.settrace(earlier)
