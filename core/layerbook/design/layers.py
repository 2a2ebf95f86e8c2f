"""The layers that users choose from. Each says how it is made of primitives."""

from abc import abstractmethod
from math import prod
from typing import Annotated, ClassVar, Literal, get_args

from pydantic import Field

from layerbook.program import fixed, learned
from layerbook.program.primitive import Initializer
from layerbook.program.program import Builder
from layerbook.values import Value

Width = Annotated[int, Field(ge=1, le=65_536)]
Span = Annotated[int, Field(ge=1, le=4_096)]


class Lowering(Builder):
    """A builder that also knows how many outputs the task needs."""

    def __init__(self, outputs: int) -> None:
        super().__init__()
        self.outputs = outputs

    def activated(self, x: str, function: Literal["none", fixed.Function]) -> str:
        return x if function == "none" else self.add(fixed.Activate(function=function), x)


class Layer(Value):
    title: ClassVar[str]
    merges: ClassVar[bool] = False

    name: str = ""
    """Unique in its network. Left empty, it is made from the layer's type."""
    inputs: tuple[str, ...] | None = None
    """The layers that feed this one. Left empty, it follows the layer before it."""

    @abstractmethod
    def lower(self, to: Lowering, *inputs: str) -> str:
        """Add this layer's primitives, and return the name of the last."""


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
        linear = learned.Linear(units=self.units or to.outputs, initializer=self.initializer)
        return to.activated(to.add(linear, *inputs), self.activation)


class Conv1D(Layer):
    """Slides small filters along the steps."""

    title = "1-D convolution"
    type: Literal["conv1d"] = "conv1d"
    filters: Width = 32
    """The number of output channels."""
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
            filters=self.filters,
            size=self.kernel_size,
            stride=self.stride,
            dilation=self.dilation,
            padding=paddings[self.padding],
            initializer=self.initializer,
        )
        return to.activated(to.add(convolution, *inputs), self.activation)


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
    reduction: Literal["average", "max"] = "average"
    """What is kept of all the steps."""

    def lower(self, to: Lowering, *inputs: str) -> str:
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


class BatchNorm(Layer):
    """Centres and scales each channel over the batch, and by running statistics in use."""

    title = "Batch normalisation"
    type: Literal["batch_norm"] = "batch_norm"

    def lower(self, to: Lowering, *inputs: str) -> str:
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
    slope: float = Field(0.01, ge=0, le=1)
    """Leaky ReLU's slope below zero."""

    def lower(self, to: Lowering, *inputs: str) -> str:
        return to.add(fixed.Activate(function=self.function, slope=self.slope), *inputs)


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


AnyLayer = (
    Dense
    | Conv1D
    | MaxPool
    | AveragePool
    | GlobalPool
    | Flatten
    | Reshape
    | BatchNorm
    | LayerNorm
    | Dropout
    | Activation
    | Add
    | Concatenate
)
LAYERS: tuple[type[AnyLayer], ...] = get_args(AnyLayer)
