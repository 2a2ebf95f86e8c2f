"""A training job as plain arrays and settings, so that no peer has to import Layerbook."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Job:
    name: str
    train: tuple[np.ndarray, np.ndarray]
    validation: tuple[np.ndarray, np.ndarray] | None
    """Scored after each epoch."""
    outputs: int
    lead: int
    """The first steps of a window, which have no target."""
    optimizer: str
    learning_rate: float
    batch_size: int
    epochs: int
    device: str = "cpu"

    @property
    def classifies(self) -> bool:
        return self.train[1].dtype.kind == "i"

    def loss(self, outputs: np.ndarray) -> float:
        """Cross-entropy or MSE on the training examples, by one rule for every side."""
        wanted, outputs = self.train[1], np.asarray(outputs, np.float64)
        if not self.classifies:
            return float(np.mean((outputs.reshape(wanted.shape) - wanted) ** 2))
        of_truth = outputs[np.arange(len(wanted)), wanted]
        return float(np.mean(np.logaddexp.reduce(outputs, axis=1) - of_truth))


DENSE = {
    "iris-mlp": ((10, 10), "relu"),
    "large MLP": ((256, 256), "relu"),
    "eleven-points": ((), "relu"),
    "xor": ((4,), "tanh"),
    "circles": ((6,), "tanh"),
    "spirals": ((16, 16), "tanh"),
}
"""The hidden layers and their activation, of the jobs that have no other layers."""
