"""What training reports, and what it leaves behind to be continued from."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from layerbook.design.training import Stretch
from layerbook.program.primitive import Weights

Ending = Literal["finished", "stopped", "early", "diverged"]

MOST_BATCH_POINTS = 1_000


@dataclass(frozen=True)
class History:
    metric: Literal["accuracy", "rmse"]
    steps_per_epoch: int
    epochs: NDArray[np.float32] = field(default_factory=lambda: np.zeros((0, 4), np.float32))
    """After each epoch: training loss and metric, then validation's (NaN without any)."""
    batches: NDArray[np.float64] = field(default_factory=lambda: np.zeros((0, 3)))
    """Step, loss and metric of evenly spaced mini-batches."""

    def extended(self, first_step: int, batches: NDArray[Any], epochs: NDArray[Any]) -> History:
        steps = first_step + np.arange(len(batches))
        points = np.concatenate([self.batches, np.column_stack([steps, batches])])
        stride = 1 << ((first_step + len(batches)) // MOST_BATCH_POINTS).bit_length()
        thinned = points[points[:, 0] % stride == 0]
        return History(
            self.metric, self.steps_per_epoch, np.concatenate([self.epochs, epochs]), thinned
        )

    def overfits_after(self) -> int | None:
        """The epoch since which the validation loss has risen while the training loss fell."""
        losses = pd.DataFrame(self.epochs[:, [0, 2]])
        if len(losses) < 10 or not np.isfinite(losses.to_numpy()).all():
            return None
        smooth = losses.rolling(max(len(losses) // 10, 3), 1, center=True).median().to_numpy()
        best = int(smooth[:, 1].argmin())
        training, validation = smooth[-1] / np.maximum(smooth[best], 1e-30)
        return best + 1 if validation > 1.15 and training < 0.85 else None

    def frame(self) -> pd.DataFrame:
        names = [
            f"{part} {x}" for part in ("training", "validation") for x in ("loss", self.metric)
        ]
        epochs = pd.RangeIndex(1, len(self.epochs) + 1, name="epoch")
        frame = pd.DataFrame(self.epochs, epochs, names)
        return frame if frame["validation loss"].notna().any() else frame[names[:2]]


class Snapshot(NamedTuple):
    """The weights at one step, for the replay. Of an ensemble, its first member's."""

    step: int
    weights: Weights


@dataclass(frozen=True)
class Progress:
    step: int
    total_steps: int
    seconds: float
    """Spent training, over all stretches of this run."""
    device: str
    history: History
    stage: str = ""
    """What is being trained, where a job trains more than once."""
    latest: Snapshot | None = None
    checkpoint: Checkpoint | None = None
    """Every few seconds, so that an interrupted run can go on."""

    @property
    def epoch(self) -> int:
        """Whole epochs done."""
        return self.step // self.history.steps_per_epoch

    @property
    def total_epochs(self) -> int:
        return self.total_steps // self.history.steps_per_epoch

    @property
    def seconds_left(self) -> float:
        return self.seconds / max(self.step, 1) * (self.total_steps - self.step)


class Tried(NamedTuple):
    """A finished trial of one candidate for the automatic network."""

    network: str
    level: float
    epochs: int
    loss: float
    seconds: float


@dataclass(frozen=True)
class Checkpoint:
    progress: Progress
    state: list[NDArray[Any]]
    """The loop's weights, optimiser state and counters."""
    snapshots: tuple[Snapshot, ...] = ()
    stretches: tuple[Stretch, ...] = ()
    tried: tuple[Tried, ...] = ()
    """While a network is being chosen. The state is then that of the best."""


Report = Callable[[Progress], bool | None]
"""Called between chunks of steps. Returning True stops training."""
