"""Starting weights, drawn in NumPy so that nothing is compiled, and their packing into vectors."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from math import prod, sqrt
from typing import Any

import numpy as np
from numpy.typing import NDArray

from layerbook.program.primitive import Weight, Weights
from layerbook.program.program import Program


@dataclass(frozen=True)
class Start:
    weights: Weights
    paces: dict[str, float] = field(default_factory=dict)
    """For the weights that start nearly right, their share of the learning rate."""


def initial_weights(program: Program, seed: int) -> Weights:
    """Of one member."""
    random = np.random.default_rng([seed, 0])
    return {name: _draw(w, random).astype(np.float32) for name, w in program.weights().items()}


def _draw(weight: Weight, random: np.random.Generator) -> NDArray[np.float64]:
    shape = weight.shape
    if weight.initializer in ("zeros", "ones", "least_squares"):
        return np.full(shape, float(weight.initializer == "ones"))
    if weight.initializer == "open_forget_gate":
        return np.repeat([0.0, 1, 0, 0], shape[0] // 4)
    if weight.initializer == "octaves":
        # Some members see a number smoothly and others in fine detail, which helps their mean.
        return np.asarray(
            2 ** (random.uniform(-4, 1, shape) + random.uniform(-2, 2, (shape[0], 1)))
        )
    if weight.initializer == "any_phase":
        return random.uniform(0, 1, shape)
    if weight.initializer == "blend":
        return random.normal(0, sqrt(1 / shape[1]), shape)
    if weight.initializer == "orthogonal":
        gates = random.normal(size=(shape[1] // shape[0], shape[0], shape[0]))
        rotations, triangles = np.linalg.qr(gates)
        return np.hstack(list(rotations * np.sign(triangles.diagonal(0, 1, 2))[:, None]))
    fan_in, fan_out = prod(shape[:-1]), prod(shape[:-2]) * shape[-1]
    family, distribution = weight.initializer.split("_")
    variances = {
        "glorot": 2 / (fan_in + fan_out),
        "he": 2 / fan_in,
        "lecun": 1 / fan_in,
        "small": 0.01,
    }
    if distribution == "uniform":
        return random.uniform(-1, 1, shape) * sqrt(3 * variances[family])
    return random.normal(0, sqrt(variances[family]), shape)


@dataclass(frozen=True)
class Packing:
    """Weights end to end in one vector, so that the optimiser is a few kernels for any network."""

    weights: dict[str, Weight]

    @classmethod
    def of(cls, program: Program, *, trainable: bool) -> Packing:
        return cls({name: w for name, w in program.weights().items() if w.trainable == trainable})

    def pack(self, arrays: Mapping[str, Any], join: Callable[..., Any] = np.concatenate) -> Any:
        pieces = [arrays[name].ravel() for name in self.weights]
        return join(pieces) if pieces else np.zeros(0, np.float32)

    def unpack(self, vector: Any) -> dict[str, Any]:
        arrays, start = {}, 0
        for name, weight in self.weights.items():
            arrays[name] = vector[start : start + weight.size].reshape(weight.shape)
            start += weight.size
        return arrays

    def decays(self) -> NDArray[np.float32]:
        """1 for kernels and embeddings, 0 for biases, scales and the shapes of waves."""
        spared = ("octaves", "any_phase")
        weights = self.weights.items()
        return self.spread(
            {x: len(w.shape) > 1 and w.initializer not in spared for x, w in weights}, 0
        )

    def spread(self, values: Mapping[str, float], otherwise: float) -> NDArray[np.float32]:
        """A vector with one value for all the entries of each weight."""
        each = [values.get(name, otherwise) for name in self.weights]
        return np.repeat(each, [w.size for w in self.weights.values()]).astype(np.float32)
