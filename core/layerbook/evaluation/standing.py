"""A model's held-out scores, with what intervals and paired comparisons need.

Rows are gathered into nearly independent blocks, and each score is taken again without each block
(the jackknife). So two runs can be compared row for row, long after, without their rows.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from hashlib import sha256
from math import sqrt
from pathlib import Path
from typing import Literal, Self

import numpy as np

from layerbook.data.dataset import Dataset, Part
from layerbook.evaluation.evaluation import Evaluation, scores_like
from layerbook.evaluation.scores import Scores, accuracy_interval, log_losses
from layerbook.program.encoding import Doubles
from layerbook.values import Value

Metric = Literal["log_loss", "accuracy", "rmse", "mae"]


@dataclass(frozen=True)
class Interval:
    value: float
    low: float
    high: float


class HeldOut(Value):
    rows: int
    scores: Scores
    left_out: dict[Metric, tuple[float, ...]]
    """Empty where the answers are not finite."""

    @classmethod
    def of(cls, answered: Sequence[tuple[Part, Doubles]]) -> Self:
        """One part with its answers, or each fold's."""
        parts, answers = [part for part, _ in answered], np.concatenate([x for _, x in answered])
        truth: np.ndarray = np.concatenate([part.truth for part in parts])
        numbers = [part.ties.blocks() + len(truth) * n for n, part in enumerate(parts)]
        blocks = np.unique(np.concatenate(numbers), return_inverse=True)[1]

        def means_without_each(terms: np.ndarray) -> np.ndarray:
            sums = np.array([np.bincount(blocks, x) for x in terms.reshape(len(blocks), -1).T])
            others = np.maximum(len(blocks) - np.bincount(blocks), 1)
            return np.asarray(np.maximum(sums.sum(axis=1, keepdims=True) - sums, 0) / others)

        means: dict[Metric, np.ndarray]
        if parts[0].encoding.classes:
            labels = truth.astype(np.intp)
            means = {
                "log_loss": means_without_each(log_losses(labels, answers)),
                "accuracy": means_without_each(answers.argmax(axis=1) == labels),
            }
        else:
            means = {
                "rmse": np.sqrt(means_without_each((answers - truth) ** 2)),
                "mae": means_without_each(np.abs(answers - truth)),
            }
        is_sound = all(np.isfinite(x).all() for x in means.values())
        left_out = {name: tuple(x.mean(axis=0).tolist()) for name, x in means.items() if is_sound}
        return cls(rows=len(truth), scores=scores_like(parts[0], truth, answers), left_out=left_out)

    def interval(self, metric: Metric) -> Interval | None:
        """95%."""
        if (value := self.scores[metric]) is None or not self.left_out:
            return None
        found = _jackknifed(value, np.array(self.left_out[metric]), 0.05)
        if metric != "accuracy":
            return Interval(value, max(found.low, 0), found.high)
        # The blocks alone would claim certainty for a model that made no mistake.
        low, high = accuracy_interval(value, self.rows)
        return Interval(value, max(min(low, found.low), 0), min(max(high, found.high), 1))

    def minus(self, other: Self, metric: Metric, risk: float) -> Interval | None:
        """The difference on the same rows. The interval misses it with the chance `risk`."""
        own, others = self.scores[metric], other.scores[metric]
        if own is None or others is None or not (self.left_out and other.left_out):
            return None
        differences = np.subtract(self.left_out[metric], other.left_out[metric])
        return _jackknifed(own - others, differences, risk)


def _jackknifed(value: float, left_out: np.ndarray, risk: float) -> Interval:
    freedom, apart = len(left_out) - 1, left_out - left_out.sum() / len(left_out)
    spread = sqrt(freedom * (apart @ apart) / len(left_out))
    half = _students_t(freedom, risk) * spread if freedom else np.inf
    return Interval(value, float(value - half), float(value + half))


@lru_cache
def _students_t(freedom: int, risk: float) -> float:
    from scipy.special import stdtrit  # slow to import

    return float(stdtrit(freedom, 1 - risk / 2))


class Standing(Value):
    split: str
    """Equal only for runs that learned from and were scored on the same rows."""
    folds: int = 1
    validation: HeldOut
    test: HeldOut | None

    @classmethod
    def of(cls, evaluation: Evaluation) -> Self | None:
        """None without validation rows."""
        held = {
            name: HeldOut.of([(part, evaluation.answers[name])])
            for name, part in evaluation.dataset.parts.items()
            if name != "train"
        }
        if "validation" not in held:
            return None
        split = fingerprint(evaluation.dataset)
        return cls(split=split, validation=held["validation"], test=held.get("test"))


def fingerprint(dataset: Dataset) -> str:
    """Of the file, the targets and each part's rows. The inputs and their encoding may differ."""
    source = dataset.profile.data.source
    digest = sha256(repr((source.sha256 or Path(source.file).name, dataset.encoding.task)).encode())
    for name, part in dataset.parts.items():
        digest.update(name.encode())
        for values in (part.lines, part.truth, part.ties.units):
            digest.update(np.ascontiguousarray(values, np.float64).tobytes())
    return digest.hexdigest()[:16]
