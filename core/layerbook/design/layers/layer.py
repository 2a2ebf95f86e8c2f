"""What every layer is: settings, and one method that lowers it to primitives."""

from abc import abstractmethod
from typing import Annotated, ClassVar, Literal

from pydantic import Field

from layerbook.design.signature import Signature
from layerbook.program import fixed
from layerbook.program.primitive import Initializer, ShapeError, steps_and_channels
from layerbook.program.program import INPUT, Builder
from layerbook.values import Value

Width = Annotated[int, Field(ge=1, le=65_536)]
Span = Annotated[int, Field(ge=1, le=4_096)]


class Lowering(Builder):
    """A builder that also knows what the task needs."""

    def __init__(self, signature: Signature) -> None:
        super().__init__(per_step=signature.per_step, fed_back=signature.fed_back)
        self.signature = signature
        self.source = INPUT
        """The step that stands for the network's input."""

    def width(self, chosen: int | None, initializer: Initializer) -> int:
        if initializer == "least_squares" and (
            chosen not in (None, self.signature.outputs) or self.signature.task != "regression"
        ):
            raise ShapeError(
                "starts from least squares, which needs a number to predict and one unit for each "
                "output. Leave its width empty, or choose another initialiser."
            )
        return chosen or self.signature.outputs

    def last_step(self, x: str) -> str:
        steps, channels = steps_and_channels(self.shapes[x])
        return self.add(
            fixed.Reshape(shape=(channels,)), self.add(fixed.Pick(steps=(steps - 1,)), x)
        )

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
