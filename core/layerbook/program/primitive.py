"""What every primitive states: its output shape, its weights and its cost."""

from dataclasses import dataclass
from math import prod
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from layerbook.errors import LayerbookError
from layerbook.values import Value

Shape = tuple[int, ...]
"""One row's shape, without the batch axis: (features,) or (steps, channels).

A per-step program takes any number of steps, and states its shapes for one.
"""

Weights = dict[str, NDArray[np.float32]]
"""Arrays named `step/weight`."""

Initializer = Literal[
    "glorot_uniform",
    "glorot_normal",
    "he_uniform",
    "he_normal",
    "lecun_normal",
    "zeros",
    "least_squares",
]


_InnerInitializer = Literal[
    "ones", "small_normal", "orthogonal", "open_forget_gate", "octaves", "any_phase", "blend"
]


@dataclass(frozen=True)
class Weight:
    shape: Shape
    initializer: Initializer | _InnerInitializer
    trainable: bool = True

    @property
    def size(self) -> int:
        return prod(self.shape)


class ShapeError(LayerbookError):
    """A primitive cannot take what it is given. The analysis adds the layer's name."""


class Primitive(Value):
    """By default: one input, whose shape is kept, and no weights."""

    def output_shape(self, *inputs: Shape) -> Shape:
        return inputs[0]

    def weights(self, *inputs: Shape) -> dict[str, Weight]:
        return {}

    def operations(self, *inputs: Shape) -> int:
        """Roughly the multiply-adds for one row."""
        return prod(self.output_shape(*inputs))

    def reach(self) -> int:
        """How many earlier steps one output step reads. Refuses if it reads later ones."""
        return 0

    def state(self, *inputs: Shape) -> Shape | None:
        """What a per-step program carries from one call to the next. It starts at zero."""
        return None


def sees_the_future(how: str, remedy: str) -> ShapeError:
    return ShapeError(f"{how}, so an output would see the future. {remedy}")


def shape_text(shape: Shape) -> str:
    return " × ".join(map(str, shape))


def values_text(shape: Shape) -> str:
    return "1 value" if shape == (1,) else f"{shape_text(shape)} values"


def steps_and_channels(shape: Shape) -> tuple[int, int]:
    if len(shape) != 2:
        raise ShapeError(
            f"needs steps × channels, but gets {shape_text(shape)} plain features. "
            "Put a Reshape layer before it."
        )
    return shape[0], shape[1]


def window_count(steps: int, span: int, stride: int, setting: str) -> int:
    if span > steps:
        raise ShapeError(
            f"spans {span} steps, but its input has only {steps}. Make its {setting} smaller."
        )
    return (steps - span) // stride + 1
