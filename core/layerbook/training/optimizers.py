"""Optimisers and learning-rate schedules. Their numbers are arguments, so none recompiles."""

from typing import Any, NamedTuple

import numpy as np
import optax
from numpy.typing import NDArray

from layerbook.design.training import Optimizer, Training


class Strengths(NamedTuple):
    momentum: Any
    decay: Any
    """AdamW's, for each weight."""
    clip_norm: Any


def direction(name: Optimizer, clips: bool, strengths: Strengths) -> Any:
    """An Optax transformation up to the learning rate. All its state starts at zero."""
    decay = optax.stateless(lambda updates, weights: updates + strengths.decay * weights)
    rules = {
        "sgd": [optax.identity()],
        "momentum": [optax.trace(strengths.momentum)],
        "adam": [optax.scale_by_adam()],
        "adamw": [optax.scale_by_adam(), decay],
        "rmsprop": [optax.scale_by_rms()],
    }
    return optax.chain(*[optax.clip_by_global_norm(strengths.clip_norm)] * clips, *rules[name])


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
