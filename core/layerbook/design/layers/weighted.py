"""Layers that mix their inputs by learned weights."""

from typing import Annotated, ClassVar, Literal

from pydantic import Field

from layerbook.design.layers.layer import Layer, Lowering, Span, Width
from layerbook.program import fixed, learned
from layerbook.program.primitive import Initializer


class Dense(Layer):
    """Every unit sees every input. On steps × channels it works on each step."""

    title = "Dense"
    type: Literal["dense"] = "dense"
    units: Width | None = None
    """Left empty: one for each class or target, as an output layer needs."""
    activation: Literal["none", fixed.Function] = "none"
    """The function applied to each unit's weighted sum."""
    initializer: Initializer = Field("glorot_uniform", title="Initialiser")
    """How the starting weights are drawn. Biases start at zero."""

    def lower(self, to: Lowering, *inputs: str) -> str:
        linear = learned.Linear(
            units=to.width(self.units, self.initializer), initializer=self.initializer
        )
        return to.activated(to.add(linear, *inputs), self.activation)


class Conv1D(Layer):
    """Slides small filters along the steps."""

    title = "1-D convolution"
    type: Literal["conv1d"] = "conv1d"
    filters: Width | None = 32
    """The number of output channels. Left empty: one for each target."""
    kernel_size: Span = 3
    """How many steps each filter sees."""
    activation: Literal["none", fixed.Function] = "none"
    """The function applied to each filter's response."""
    padding: Literal["valid", "same", "causal"] = "valid"
    """Valid adds nothing, same adds zeros at both ends, causal adds them at the start."""
    stride: Span = 1
    """How far a filter moves each time."""
    dilation: Span = 1
    """The distance between the steps that a filter sees."""
    initializer: Initializer = Field("glorot_uniform", title="Initialiser")
    """How the starting weights are drawn. Biases start at zero."""

    def lower(self, to: Lowering, *inputs: str) -> str:
        lost = (self.kernel_size - 1) * self.dilation
        paddings = {"valid": (0, 0), "same": (lost // 2, lost - lost // 2), "causal": (lost, 0)}
        convolution = learned.Convolution(
            filters=to.width(self.filters, self.initializer),
            size=self.kernel_size,
            stride=self.stride,
            dilation=self.dilation,
            padding=paddings[self.padding],
            initializer=self.initializer,
        )
        return to.activated(to.add(convolution, *inputs), self.activation)


class Residual(Layer):
    """Adds two causal convolutions, or on plain features two Dense layers, to its own input."""

    title = "Residual block"
    type: Literal["residual"] = "residual"
    filters: Width = 32
    """The number of output channels."""
    kernel_size: Span = 3
    """How many steps each filter sees."""
    dilation: Span = 1
    """The distance between the steps that a filter sees. Double it from block to block."""
    activation: fixed.Function = "relu"
    """The function between the two."""

    def lower(self, to: Lowering, *inputs: str) -> str:
        (x,) = inputs
        inner: Layer = Dense(units=self.filters)
        if len(to.shapes[x]) > 1:
            sizes = {"kernel_size": self.kernel_size, "dilation": self.dilation}
            inner = Conv1D(filters=self.filters, padding="causal").but(**sizes)
        change = inner.lower(to, inner.but(activation=self.activation).lower(to, x))
        if to.shapes[x][-1] != self.filters:
            x = Dense(units=self.filters).lower(to, x)
        return to.add(fixed.Add(), x, change)


class _Recurrent(Layer):
    cell: ClassVar[Literal["gru", "lstm"]]

    units: Annotated[int, Field(ge=1, le=4_096)] = 32
    """The size of the state."""
    gives: Literal["every_step", "last_step"] | None = None
    """Left empty: every step where the task answers at each, and else the last."""

    def lower(self, to: Lowering, *inputs: str) -> str:
        states = to.add(learned.Recur(cell=self.cell, units=self.units), *inputs)
        gives = self.gives or ("every_step" if to.per_step else "last_step")
        return states if gives == "every_step" else to.last_step(states)


class GRU(_Recurrent):
    """Carries a state along the steps, through two gates."""

    title = "GRU"
    cell = "gru"
    type: Literal["gru"] = "gru"


class LSTM(_Recurrent):
    """Carries a state and a long-term memory along the steps, through three gates."""

    title = "LSTM"
    cell = "lstm"
    type: Literal["lstm"] = "lstm"
