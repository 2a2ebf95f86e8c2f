"""Primitives that own weights."""

from math import prod
from typing import Literal

from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt

from layerbook.program.primitive import (
    Initializer,
    Primitive,
    Shape,
    ShapeError,
    Weight,
    sees_the_future,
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

    @property
    def span(self) -> int:
        return (self.size - 1) * self.dilation + 1

    def output_shape(self, *inputs: Shape) -> Shape:
        steps, _ = steps_and_channels(inputs[0])
        count = window_count(steps + sum(self.padding), self.span, self.stride, "kernel size")
        return (count, self.filters)

    def weights(self, *inputs: Shape) -> dict[str, Weight]:
        return {
            "kernel": Weight((self.size, inputs[0][-1], self.filters), self.initializer),
            "bias": Weight((self.filters,), "zeros"),
        }

    def operations(self, *inputs: Shape) -> int:
        return prod(self.output_shape(*inputs)) * self.size * inputs[0][-1]

    def reach(self) -> int:
        if self.padding != (self.span - 1, 0):
            raise sees_the_future("reads later steps", "Set its padding to causal.")
        if self.stride > 1:
            raise ShapeError("skips steps, but every step needs an output. Set its stride to 1.")
        return self.span - 1

    def state(self, *inputs: Shape) -> Shape | None:
        return (self.span - 1, inputs[0][-1]) if self.size > 1 else None


class Recur(Primitive):
    """Flax's cells along the steps, giving the hidden state at each.

    A GRU's gates are reset, update, new; an LSTM's are input, forget, new, output.
    """

    op: Literal["recur"] = "recur"
    cell: Literal["gru", "lstm"]
    units: PositiveInt

    @property
    def gates(self) -> int:
        return 3 if self.cell == "gru" else 4

    def output_shape(self, *inputs: Shape) -> Shape:
        return (steps_and_channels(inputs[0])[0], self.units)

    def weights(self, *inputs: Shape) -> dict[str, Weight]:
        width = self.gates * self.units
        return {
            "input_kernel": Weight((inputs[0][-1], width), "glorot_uniform"),
            "hidden_kernel": Weight((self.units, width), "orthogonal"),
            "bias": Weight((width,), "zeros" if self.cell == "gru" else "open_forget_gate"),
        }

    def operations(self, *inputs: Shape) -> int:
        steps, channels = inputs[0]
        return steps * (channels + self.units) * self.gates * self.units

    def state(self, *inputs: Shape) -> Shape:
        """The hidden state, and under it an LSTM's cell state."""
        return (1 if self.cell == "gru" else 2, self.units)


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


class Affine(Primitive):
    """`x * factor + offset` for each channel: a batch normalisation, once it is frozen."""

    op: Literal["affine"] = "affine"

    def weights(self, *inputs: Shape) -> dict[str, Weight]:
        return {name: Weight(inputs[0][-1:], "zeros") for name in ("factor", "offset")}


class Embed(Primitive):
    """One code becomes a learned vector. Code -1, an unknown category, becomes zeros."""

    op: Literal["embed"] = "embed"
    levels: PositiveInt
    size: PositiveInt

    def output_shape(self, *inputs: Shape) -> Shape:
        return (*inputs[0][:-1], self.size)

    def weights(self, *inputs: Shape) -> dict[str, Weight]:
        return {"table": Weight((self.levels, self.size), "small_normal")}


class Warp(Primitive):
    """Each feature through a rising broken line of its own, which is flat beyond its ends.

    That is `start + sum(slopes * (clip(x, knots[:-1], knots[1:]) - knots[:-1]))`.
    """

    op: Literal["warp"] = "warp"
    pieces: PositiveInt

    def weights(self, *inputs: Shape) -> dict[str, Weight]:
        (width,) = inputs[0]
        shapes = {"knots": (self.pieces + 1, width), "slopes": (self.pieces, width)}
        return {
            x: Weight(shape, "zeros", False) for x, shape in (shapes | {"start": (width,)}).items()
        }

    def operations(self, *inputs: Shape) -> int:
        return inputs[0][0] * self.pieces


class Waves(Primitive):
    """Each feature becomes `count` waves of learned frequency and phase, mixed down to `size`.

    A wave is `8 t (1 - 2 |t|)`, where `t` is `x * frequency + phase` less its nearest whole number.
    It is close to a sine, and several times cheaper.
    """

    op: Literal["waves"] = "waves"
    count: PositiveInt
    size: PositiveInt

    def output_shape(self, *inputs: Shape) -> Shape:
        (width,) = inputs[0]
        return (width * self.size,)

    def weights(self, *inputs: Shape) -> dict[str, Weight]:
        shape = (inputs[0][0], self.count)
        return {
            "frequency": Weight(shape, "octaves"),
            "phase": Weight(shape, "any_phase"),
            "mix": Weight((*shape, self.size), "blend"),
        }

    def operations(self, *inputs: Shape) -> int:
        return inputs[0][0] * self.count * (self.size + 4)


class Trees(Primitive):
    """Decision trees as plain node arrays. The leaves that a row reaches are summed.

    A node's row of `splits` is its feature, its threshold and its two children. A row goes to the
    first where its feature is at most the threshold, and a leaf is its own child. Where `shared`
    is off, a leaf has one value, and the trees take turns to add to each output.
    """

    op: Literal["trees"] = "trees"
    count: PositiveInt
    nodes: int = Field(ge=1, le=2**24)
    """Up to here, float32 holds every node's number."""
    depth: int = Field(ge=0, le=1_000)
    outputs: PositiveInt
    shared: bool
    least_probability: PositiveFloat | None = None
    """Where the sums are probabilities, their logarithms are given, from this floor."""

    def output_shape(self, *inputs: Shape) -> Shape:
        if not self.shared and self.count % self.outputs:
            raise ShapeError("needs as many trees for each output.")
        return (self.outputs,)

    def weights(self, *inputs: Shape) -> dict[str, Weight]:
        shapes = {
            "roots": (self.count,),
            "splits": (self.nodes, 4),
            "leaves": (self.nodes, self.outputs if self.shared else 1),
            "bias": (self.outputs,),
        }
        return {name: Weight(shape, "zeros", name == "leaves") for name, shape in shapes.items()}

    def operations(self, *inputs: Shape) -> int:
        return self.count * self.depth
