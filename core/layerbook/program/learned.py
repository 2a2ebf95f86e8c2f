"""Primitives that own weights."""

from math import prod
from typing import Literal

from pydantic import NonNegativeInt, PositiveInt

from layerbook.program.primitive import (
    Initializer,
    Primitive,
    Shape,
    Weight,
    steps_and_channels,
    window_count,
)


class Linear(Primitive):
    """`x @ kernel + bias` on the last axis."""

    op: Literal["linear"] = "linear"
    units: PositiveInt
    initializer: Initializer = "glorot_uniform"

    def output_shape(self, *inputs: Shape) -> Shape:
        return (*inputs[0][:-1], self.units)

    def weights(self, *inputs: Shape) -> dict[str, Weight]:
        return {
            "kernel": Weight((inputs[0][-1], self.units), self.initializer),
            "bias": Weight((self.units,), "zeros"),
        }

    def operations(self, *inputs: Shape) -> int:
        return prod(inputs[0]) * self.units


class Convolution(Primitive):
    """Along the steps. The kernel is size x input channels x filters; padding is zeros."""

    op: Literal["convolution"] = "convolution"
    filters: PositiveInt
    size: PositiveInt
    stride: PositiveInt = 1
    dilation: PositiveInt = 1
    padding: tuple[NonNegativeInt, NonNegativeInt] = (0, 0)
    initializer: Initializer = "glorot_uniform"

    def output_shape(self, *inputs: Shape) -> Shape:
        steps, _ = steps_and_channels(inputs[0])
        span = (self.size - 1) * self.dilation + 1
        count = window_count(steps + sum(self.padding), span, self.stride, "kernel size")
        return (count, self.filters)

    def weights(self, *inputs: Shape) -> dict[str, Weight]:
        return {
            "kernel": Weight((self.size, inputs[0][-1], self.filters), self.initializer),
            "bias": Weight((self.filters,), "zeros"),
        }

    def operations(self, *inputs: Shape) -> int:
        return prod(self.output_shape(*inputs)) * self.size * inputs[0][-1]


class Normalize(Primitive):
    """Each channel over the batch and steps, or each step over its channels."""

    op: Literal["normalize"] = "normalize"
    over: Literal["batch", "layer"]
    epsilon: float = 1e-5

    def weights(self, *inputs: Shape) -> dict[str, Weight]:
        channels = inputs[0][-1:]
        learned = {"scale": Weight(channels, "ones"), "bias": Weight(channels, "zeros")}
        if self.over == "layer":
            return learned
        return learned | {
            "mean": Weight(channels, "zeros", trainable=False),
            "variance": Weight(channels, "ones", trainable=False),
        }


class Embed(Primitive):
    """One code becomes a learned vector. Code -1, an unknown category, becomes zeros."""

    op: Literal["embed"] = "embed"
    levels: PositiveInt
    size: PositiveInt

    def output_shape(self, *inputs: Shape) -> Shape:
        return (*inputs[0][:-1], self.size)

    def weights(self, *inputs: Shape) -> dict[str, Weight]:
        return {"table": Weight((self.levels, self.size), "small_normal")}
