"""What training draws its batches from: rows, or windows that are cut only when drawn."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Cut:
    """The form of every window."""

    length: int
    outputs_from: int = 0
    """A forecast answers for the steps after its look-back alone."""
    fed_back: int = 0
    """The channels that hold past responses. They are hidden once steps begin to count."""


class Batch(NamedTuple):
    features: Any
    wanted: Any
    """For each row, or for each step of each window in turn."""
    counts: Any
    """Which of those count in the loss."""


@dataclass(frozen=True)
class Examples:
    features: NDArray[np.float32]
    wanted: NDArray[Any]
    windows: NDArray[np.int32] | None = None
    """For each: its first step, and the places in it where counting starts and stops."""
    cut: Cut | None = None
    chosen: NDArray[Any] | None = None
    """The examples that count, where not all do."""

    def __len__(self) -> int:
        return len(next(x for x in (self.chosen, self.windows, self.features) if x is not None))

    @property
    def steps(self) -> int:
        """In one example."""
        if self.cut:
            return self.cut.length
        return self.features.shape[1] if self.features.ndim > 2 else 1

    def among(self, rows: NDArray[Any]) -> Self:
        return replace(self, chosen=rows)

    def sample(self, most: int) -> Batch:
        """Evenly spread examples."""
        count = min(len(self), max(most, 1))
        rows = np.arange(count) * len(self) // count
        rows = rows if self.chosen is None else self.chosen[rows]
        return drawn(self.cut, self.features, self.wanted, self.windows, rows, np)

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        first = parts[0]
        if len(parts) == 1:
            return first
        offsets = np.cumsum([0, *(len(part.features) for part in parts)])
        windows = [
            part.windows + np.array([offset, 0, 0], np.int32)
            for part, offset in zip(parts, offsets, strict=False)
            if part.windows is not None
        ]
        return replace(
            first,
            features=np.concatenate([part.features for part in parts]),
            wanted=np.concatenate([part.wanted for part in parts]),
            windows=np.concatenate(windows) if windows else None,
        )


def drawn(
    cut: Cut | None, features: Any, wanted: Any, windows: Any, rows: Any, numpy: Any
) -> Batch:
    """`numpy` is NumPy, or JAX's inside the compiled loop. A row below 0 pads the batch."""

    def taken(array: Any, indices: Any) -> Any:
        return numpy.take(array, indices, axis=0, mode="clip")

    if cut is None:
        return Batch(taken(features, rows), taken(wanted, rows), rows >= 0)
    first, start, stop = taken(windows, rows).T[..., None]
    places = numpy.arange(cut.length)
    # A window that overhangs its run repeats the run's last step, so it reads nothing of the next.
    steps = first + numpy.minimum(places, stop - 1)
    x, y = taken(features, steps), taken(wanted, steps[:, cut.outputs_from :])
    if cut.fed_back:
        is_response = numpy.arange(x.shape[-1]) >= x.shape[-1] - cut.fed_back
        x = numpy.where((places > start)[..., None] & is_response, numpy.nan, x)
    is_inside = (rows[:, None] >= 0) & (places >= start) & (places < stop)
    counts = is_inside[:, cut.outputs_from :] & ~numpy.isnan(y).any(axis=-1)
    y = numpy.where(counts[..., None], y, 0)
    return Batch(x, y.reshape(-1, y.shape[-1]), counts.ravel())
