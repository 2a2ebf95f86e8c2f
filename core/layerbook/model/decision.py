"""What stands between a program's outputs and the answers: calibration, threshold, intervals."""

from math import ceil
from typing import Self

import numpy as np
from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat

from layerbook.data.table import Rows
from layerbook.program.encoding import Doubles
from layerbook.values import Value

COVERAGE = 0.9
ROWS_IN_A_BAND, MOST_BANDS = 300, 5


class Threshold(Value):
    """The class is predicted from this probability on, and else the likeliest of the others."""

    place: NonNegativeInt
    """Of the class."""
    probability: float = Field(ge=0, le=1)


class Margins(Value):
    """Half of one target's conformal interval, for each band of its predictions."""

    edges: tuple[float, ...]
    halves: tuple[NonNegativeFloat, ...]

    @classmethod
    def fit(cls, truth: Doubles, predictions: Doubles) -> Self | None:
        """On rows that were not learned from. None if they are too few, as under 9 are."""
        count = int(np.clip(len(truth) // ROWS_IN_A_BAND, 1, MOST_BANDS))
        errors = np.abs(predictions - truth)
        if not np.isfinite(errors).all():
            return None
        for bands in range(count, 0, -1):  # equal predictions can leave a band all but empty
            edges = np.quantile(predictions, np.arange(1, bands) / bands)
            own = [np.sort(errors[np.digitize(predictions, edges) == n]) for n in range(bands)]
            ranks = [ceil((len(x) + 1) * COVERAGE - 1e-9) for x in own]
            if all(rank <= len(x) for rank, x in zip(ranks, own, strict=True)):
                halves = (x[rank - 1] for rank, x in zip(ranks, own, strict=True))
                return cls(edges=tuple(edges), halves=tuple(halves))
        return None

    def around(self, predictions: Doubles) -> Doubles:
        return np.asarray(np.take(self.halves, np.digitize(predictions, self.edges), mode="clip"))


class Decision(Value):
    temperature: PositiveFloat = 1
    """Logits are divided by it, so that a probability of 80% comes true 8 times in 10."""
    threshold: Threshold | None = None
    margins: tuple[Margins, ...] = ()
    """For each target, where there were validation rows."""
    spreads: tuple[tuple[float, ...], ...] | None = None
    """A forecast's RMSE on validation rows, standardised: steps ahead x targets."""

    def classes(self, probabilities: Doubles) -> Rows:
        if self.threshold is None:
            return np.asarray(probabilities.argmax(axis=1))
        place, adjusted = self.threshold.place, probabilities.copy()
        adjusted[:, place] = np.where(probabilities[:, place] >= self.threshold.probability, 2, -1)
        return np.asarray(adjusted.argmax(axis=1))

    def halves(self, predictions: Doubles) -> Doubles:
        """Rows x targets."""
        own = zip(self.margins, predictions.T, strict=True)
        return np.column_stack([margins.around(values) for margins, values in own])
