"""Layers that keep their input's shape."""

from typing import Literal

from pydantic import Field

from layerbook.design.layers.layer import Layer, Lowering
from layerbook.program import fixed, learned
from layerbook.program.primitive import ShapeError


class BatchNorm(Layer):
    """Centres and scales each channel over the batch, and by running statistics in use."""

    title = "Batch normalisation"
    type: Literal["batch_norm"] = "batch_norm"

    def lower(self, to: Lowering, *inputs: str) -> str:
        if to.fed_back:
            raise ShapeError("cannot learn from fed-back outputs. Use Layer normalisation.")
        return to.add(learned.Normalize(over="batch"), *inputs)


class LayerNorm(Layer):
    """Centres and scales each row, or each step, over its channels."""

    title = "Layer normalisation"
    type: Literal["layer_norm"] = "layer_norm"

    def lower(self, to: Lowering, *inputs: str) -> str:
        return to.add(learned.Normalize(over="layer"), *inputs)


class Dropout(Layer):
    """Silences random values during training, against overfitting."""

    title = "Dropout"
    type: Literal["dropout"] = "dropout"
    rate: float = Field(0.1, ge=0, le=0.95)
    """The share of values silenced."""

    def lower(self, to: Lowering, *inputs: str) -> str:
        return to.add(fixed.Drop(rate=self.rate), *inputs)


class Activation(Layer):
    """Applies a function to each value."""

    title = "Activation"
    type: Literal["activation"] = "activation"
    function: fixed.Function = "relu"
    """A final softmax is accepted, and never applied twice."""

    def lower(self, to: Lowering, *inputs: str) -> str:
        return to.activated(inputs[0], self.function)


class LeakyReLU(Layer):
    """Keeps positive values, and shrinks negative ones."""

    title = "Leaky ReLU"
    type: Literal["leaky_relu"] = "leaky_relu"
    scale: float = Field(0.01, ge=0, le=1)
    """What negative values are multiplied by."""

    def lower(self, to: Lowering, *inputs: str) -> str:
        return to.add(fixed.Activate(function="leaky_relu", slope=self.scale), *inputs)


class InverseNorm(Layer):
    """Turns outputs back into the targets' units. That happens once, whether drawn or not."""

    title = "Inverse normalisation"
    type: Literal["inverse_norm"] = "inverse_norm"

    def lower(self, to: Lowering, *inputs: str) -> str:
        if to.signature.task == "classification":
            raise ShapeError("restores a number's units, but the target is a class. Remove it.")
        return inputs[0]
