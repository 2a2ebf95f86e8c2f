"""Primitives with no weights."""

from math import prod
from typing import Literal

from pydantic import NonNegativeInt, PositiveInt

from layerbook.program.primitive import (
    Primitive,
    Shape,
    ShapeError,
    sees_the_future,
    shape_text,
    steps_and_channels,
    values_text,
    window_count,
)

Function = Literal[
    "relu", "leaky_relu", "elu", "gelu", "silu", "tanh", "sigmoid", "softplus", "softmax"
]


class Activate(Primitive):
    """`gelu` is the tanh approximation, and `softmax` works on the last axis."""

    op: Literal["activate"] = "activate"
    function: Function
    slope: float = 0.01


class Drop(Primitive):
    op: Literal["drop"] = "drop"
    rate: float


class Pool(Primitive):
    op: Literal["pool"] = "pool"
    reduction: Literal["max", "average"]
    size: PositiveInt
    stride: PositiveInt

    def output_shape(self, *inputs: Shape) -> Shape:
        steps, channels = steps_and_channels(inputs[0])
        return (window_count(steps, self.size, self.stride, "pool size"), channels)

    def reach(self) -> int:
        raise sees_the_future("merges neighbouring steps", "Use a causal convolution instead.")


class Reduce(Primitive):
    """Over all steps."""

    op: Literal["reduce"] = "reduce"
    reduction: Literal["max", "average"]

    def output_shape(self, *inputs: Shape) -> Shape:
        return steps_and_channels(inputs[0])[1:]

    def reach(self) -> int:
        raise sees_the_future("merges all steps", "Remove it, or use a GRU.")


class Pick(Primitive):
    """Chosen steps, in the order given."""

    op: Literal["pick"] = "pick"
    steps: tuple[NonNegativeInt, ...]

    def output_shape(self, *inputs: Shape) -> Shape:
        steps, channels = steps_and_channels(inputs[0])
        window_count(steps, max(self.steps) + 1, 1, "last step")
        return (len(self.steps), channels)

    def operations(self, *inputs: Shape) -> int:
        return 0

    def reach(self) -> int:
        raise sees_the_future("keeps the last step alone", "Let it give every step.")


class Reshape(Primitive):
    op: Literal["reshape"] = "reshape"
    shape: tuple[PositiveInt, ...]

    def output_shape(self, *inputs: Shape) -> Shape:
        if prod(self.shape) != prod(inputs[0]):
            raise ShapeError(
                f"cannot arrange {values_text((prod(inputs[0]),))} as {shape_text(self.shape)}. "
                f"Choose steps and channels whose product is {prod(inputs[0])}."
            )
        return self.shape

    def reach(self) -> int:
        raise sees_the_future("mixes the steps", "Remove it: Dense works on each step as it is.")


class Slice(Primitive):
    """A range of the last axis."""

    op: Literal["slice"] = "slice"
    start: NonNegativeInt
    stop: PositiveInt

    def output_shape(self, *inputs: Shape) -> Shape:
        return (*inputs[0][:-1], self.stop - self.start)


class Select(Primitive):
    """Chosen places of the last axis."""

    op: Literal["select"] = "select"
    places: tuple[NonNegativeInt, ...]

    def output_shape(self, *inputs: Shape) -> Shape:
        if max(self.places) >= inputs[0][-1]:
            raise ShapeError(f"reads past its input's {inputs[0][-1]} values.")
        return (*inputs[0][:-1], len(self.places))


class Add(Primitive):
    op: Literal["add"] = "add"

    def output_shape(self, *inputs: Shape) -> Shape:
        if len(set(inputs)) > 1:
            raise ShapeError(
                f"needs inputs of one shape, but gets {' and '.join(map(shape_text, inputs))}. "
                "Give them the same width, or use Concatenate."
            )
        return inputs[0]


class Subtract(Primitive):
    """The second input from the first."""

    op: Literal["subtract"] = "subtract"


class Concatenate(Primitive):
    """On the last axis."""

    op: Literal["concatenate"] = "concatenate"

    def output_shape(self, *inputs: Shape) -> Shape:
        if len({shape[:-1] for shape in inputs}) > 1:
            raise ShapeError(
                f"needs inputs with equal steps, but gets {' and '.join(map(shape_text, inputs))}. "
                "Use 'same' padding in the convolutions, or flatten each input first."
            )
        return (*inputs[0][:-1], sum(shape[-1] for shape in inputs))
