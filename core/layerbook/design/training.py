"""Training settings."""

from math import ceil, log2
from typing import Literal, Self

from pydantic import Field

from layerbook.design.data import Task
from layerbook.errors import LayerbookError
from layerbook.values import Value

Loss = Literal["cross_entropy", "squared_probability", "mse", "mae", "huber"]
Optimizer = Literal["adamw", "muon", "adam", "sgd", "momentum", "rmsprop"]

LONGEST_BUDGET = 86_400
LOSSES: dict[Task, tuple[Loss, ...]] = {
    "classification": ("cross_entropy", "squared_probability"),
    "regression": ("mse", "mae", "huber"),
}


class Training(Value):
    epochs: int | None = Field(None, ge=1, le=100_000)
    """Passes over the training rows. Left empty, it suits the table, and stops early by itself."""
    batch_size: int | None = Field(None, ge=1, le=10_000_000)
    """Rows in each update. Left empty, it suits the table's size."""
    learning_rate: float = Field(0.003, gt=0, le=1e6)
    """How far each update moves the weights."""
    optimizer: Optimizer = Field("adamw", title="Optimiser")
    """The rule that turns gradients into updates. AdamW suits most networks. Muon evens out each
    layer's update over all directions, and often needs fewer epochs."""
    loss: Loss | None = None
    """What training minimises. Left empty: cross-entropy for classes, MSE for numbers."""
    class_weights: Literal["none", "balanced"] = "none"
    """Balanced makes each class count equally, however few rows it has."""
    schedule: Literal["cosine", "constant", "step", "exponential"] = "cosine"
    """How the learning rate falls. Cosine also warms up; step divides by 10 twice."""
    weight_decay: float = Field(0.01, ge=0, le=100)
    """AdamW's and Muon's pull of the weights towards zero."""
    momentum: float = Field(0.9, ge=0, le=0.999)
    """How much of the last update SGD with momentum keeps."""
    clip_norm: float | None = Field(None, gt=0, title="Gradient clipping")
    """The greatest length of a gradient. Left empty, none is clipped."""
    patience: int | None = Field(None, ge=1, le=100_000, title="Early stopping")
    """Stop after this many epochs with no better validation loss. Left empty, a number of epochs
    that you set is run in full."""
    keep_best: bool = Field(True, title="Keep the best epoch")
    """Use the weights with the lowest validation loss, not the last ones."""
    shuffle: bool = Field(True, title="Shuffle each epoch")
    """Visit the training rows in a new order each epoch."""
    members: int = Field(1, ge=1, le=64, title="Ensemble size")
    """Networks whose outputs are averaged. Each leaves out its own fold of the training rows, and
    these folds choose the best epoch and calibrate the probabilities."""
    window: int | None = Field(None, ge=2, le=65_536, title="Window length")
    """The steps in each piece of a series that is trained on."""
    stride: int | None = Field(None, ge=1, le=1_000_000, title="Window stride")
    """The steps from one window's start to the next's."""
    refit: bool = Field(False, title="Refit with the validation rows")
    """Afterwards, train on with the validation rows too. Their score is the one from before."""
    budget: float | None = Field(None, gt=0, le=LONGEST_BUDGET, title="Time budget (s)")
    """The time that the automatic network may take. It ends any other run."""
    device: Literal["auto", "cpu", "gpu"] = "auto"
    """Automatic uses a GPU where there is one and the job is large enough to gain."""

    def suited_to(self, task: Task | None) -> Self:
        """Without a loss that was chosen for the other task."""
        return self.but(loss=None) if task and self.loss and self.loss not in LOSSES[task] else self

    def resolved(self, task: Task, rows: int, updates: int = 8_000) -> Self:
        """These settings with nothing left to choose, for `rows` training rows."""
        if self.loss and self.loss not in LOSSES[task]:
            raise LayerbookError(
                f"The loss '{self.loss}' does not suit {task}. "
                f"Choose {' or '.join(LOSSES[task])}, or leave it empty."
            )
        batch_size = min(rows, self.batch_size or 2 ** min(max(round(log2(rows / 64)), 5), 9))
        steps = ceil(rows / batch_size)
        # Small tables get 150 epochs, but never under 2,000 updates.
        epochs = max(min(ceil(updates / steps), 150), ceil(2_000 / steps), 5)
        return self.but(
            loss=self.loss or LOSSES[task][0],
            batch_size=batch_size,
            epochs=self.epochs or epochs,
            patience=self.patience or (None if self.epochs else max(epochs // 4, 5)),
        )


class Stretch(Value):
    """One call of training. A continued run has several."""

    training: Training
    until: int | None = None
    """The step at which it was stopped."""
