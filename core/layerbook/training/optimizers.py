"""Optimisers and learning-rate schedules. Their numbers are arguments, so none recompiles."""

from math import sqrt
from typing import Any, NamedTuple

import jax.numpy as jnp
import numpy as np
import optax
from jax import Array
from numpy.typing import NDArray

from layerbook.design.training import Optimizer, Training
from layerbook.program.program import Program
from layerbook.training.kernels import end_to_end
from layerbook.training.weights import Packing

MUON_MOMENTUM, NEWTON_SCHULZ_STEPS = 0.9, 3
MUON_SIZE = 0.8
"""Of an update's entries, where Adam's are up to 1."""


class Strengths(NamedTuple):
    momentum: Any
    decay: Any
    """AdamW's, for each weight."""
    clip_norm: Any


def direction(name: Optimizer, clips: bool, strengths: Strengths, program: Program) -> Any:
    """An Optax transformation up to the learning rate. All its state starts at zero."""
    decay = optax.stateless(lambda updates, weights: updates + strengths.decay * weights)
    rules = {
        "sgd": [optax.identity()],
        "momentum": [optax.trace(strengths.momentum)],
        "adam": [optax.scale_by_adam()],
        "adamw": [optax.scale_by_adam(), decay],
        "muon": [_scale_by_muon(program), decay],
        "rmsprop": [optax.scale_by_rms()],
    }
    return optax.chain(*[optax.clip_by_global_norm(strengths.clip_norm)] * clips, *rules[name])


def _scale_by_muon(program: Program) -> Any:
    """Muon for the hidden layers' kernels, and Adam for the rest.

    Optax's own takes a tree of weights. This one shares Adam's momentum in the packed vector.
    """
    adam, packing = optax.scale_by_adam(MUON_MOMENTUM, 0.95), Packing.of(program, trainable=True)
    *hidden, _ = [name for name in packing.weights if name.endswith("kernel")] or [""]

    def update(gradients: Array, state: Any, _: object = None) -> tuple[Array, Any]:
        steps, state = adam.update(gradients, state)
        ahead = packing.unpack(MUON_MOMENTUM * state.mu + (1 - MUON_MOMENTUM) * gradients)
        own = {}
        for name in hidden:
            matrix = ahead[name].reshape(-1, ahead[name].shape[-1])
            own[name] = orthogonalized(matrix) * (MUON_SIZE * sqrt(max(matrix.shape)))
        return packing.pack(packing.unpack(steps) | own, end_to_end), state

    return optax.GradientTransformation(adam.init, update)


def orthogonalized(matrix: Array) -> Array:
    """Newton-Schulz steps, which bring the larger singular values near 1."""
    if matrix.shape[0] > matrix.shape[1]:
        return orthogonalized(matrix.T).T
    matrix /= jnp.linalg.norm(matrix) + 1e-8
    for _ in range(NEWTON_SCHULZ_STEPS):
        gram = matrix @ matrix.T
        matrix = 3.4445 * matrix + (2.0315 * gram @ gram - 4.775 * gram) @ matrix
    return matrix


def learning_rates(training: Training, steps: NDArray[np.intp], total: int) -> NDArray[np.float32]:
    done = np.minimum(steps / total, 1)
    factor: NDArray[np.floating]
    match training.schedule:
        case "constant":
            factor = np.ones(len(steps))
        case "cosine":
            factor = np.minimum((steps + 1) / (0.03 * total), (1 + np.cos(np.pi * done)) / 2)
        case "step":
            factor = 0.1 ** np.digitize(done, [0.5, 0.75])
        case "exponential":
            factor = 0.01**done
    return (training.learning_rate * factor).astype(np.float32)
