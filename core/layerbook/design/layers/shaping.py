"""Layers that merge steps, rearrange values or join branches."""

from math import prod
from typing import ClassVar, Literal

from layerbook.design.layers.layer import Layer, Lowering, Span, Width
from layerbook.program import fixed


class _Pooling(Layer):
    reduction: ClassVar[Literal["max", "average"]]

    pool_size: Span = 2
    """How many steps become one."""
    stride: Span | None = None
    """How far the window moves. Left empty, it is the pool size."""

    def lower(self, to: Lowering, *inputs: str) -> str:
        stride = self.stride or self.pool_size
        pool = fixed.Pool(reduction=self.reduction, size=self.pool_size, stride=stride)
        return to.add(pool, *inputs)


class MaxPool(_Pooling):
    """Keeps the largest value of each window of steps."""

    title = "Max pooling"
    reduction = "max"
    type: Literal["max_pool"] = "max_pool"


class AveragePool(_Pooling):
    """Keeps the mean of each window of steps."""

    title = "Average pooling"
    reduction = "average"
    type: Literal["average_pool"] = "average_pool"


class GlobalPool(Layer):
    """Keeps one value for each channel."""

    title = "Global pooling"
    type: Literal["global_pool"] = "global_pool"
    reduction: Literal["average", "max", "last"] = "average"
    """What is kept of all the steps."""

    def lower(self, to: Lowering, *inputs: str) -> str:
        if self.reduction == "last":
            return to.last_step(*inputs)
        return to.add(fixed.Reduce(reduction=self.reduction), *inputs)


class Flatten(Layer):
    """Lays steps × channels out as plain features."""

    title = "Flatten"
    type: Literal["flatten"] = "flatten"

    def lower(self, to: Lowering, *inputs: str) -> str:
        return to.add(fixed.Reshape(shape=(prod(to.shapes[inputs[0]]),)), *inputs)


class Reshape(Layer):
    """Arranges the values as steps × channels, which convolution and pooling need."""

    title = "Reshape"
    type: Literal["reshape"] = "reshape"
    steps: Width | None = None
    """Left empty, as many as the values fill."""
    channels: Width = 1
    """The values in each step."""

    def lower(self, to: Lowering, *inputs: str) -> str:
        steps = self.steps or max(1, prod(to.shapes[inputs[0]]) // self.channels)
        return to.add(fixed.Reshape(shape=(steps, self.channels)), *inputs)


class Add(Layer):
    """Sums inputs of one shape, as a residual connection does."""

    title = "Add"
    merges = True
    type: Literal["add"] = "add"

    def lower(self, to: Lowering, *inputs: str) -> str:
        return to.add(fixed.Add(), *inputs)


class Concatenate(Layer):
    """Joins the features, or channels, of its inputs."""

    title = "Concatenate"
    merges = True
    type: Literal["concatenate"] = "concatenate"

    def lower(self, to: Lowering, *inputs: str) -> str:
        return to.add(fixed.Concatenate(), *inputs)
