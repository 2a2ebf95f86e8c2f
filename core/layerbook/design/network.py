"""The layer graph, and the edits that a layer list makes to it."""

from collections import Counter
from collections.abc import Iterable
from itertools import count
from typing import Annotated, Self

from pydantic import Field, field_validator

from layerbook.design.layers import AnyLayer
from layerbook.program.program import INPUT
from layerbook.values import Value


class Network(Value):
    """Layers in a list, whose last is the output. One that names its `inputs` makes a branch."""

    layers: tuple[Annotated[AnyLayer, Field(discriminator="type")], ...] = Field(max_length=500)
    connected: bool = True
    """False while a drawing has nothing joined to its output."""

    @field_validator("layers")
    @classmethod
    def _name_layers(cls, layers: tuple[AnyLayer, ...]) -> tuple[AnyLayer, ...]:
        taken = Counter([INPUT, *(layer.name for layer in layers if layer.name)])
        if repeated := [name for name, uses in taken.items() if uses > 1]:
            raise ValueError(f"The name '{repeated[0]}' is taken. Give each layer its own")
        named = []
        for layer in layers:
            free = (name for n in count(1) if (name := f"{layer.type}_{n}") not in taken)
            named.append(layer if layer.name else layer.but(name=next(free)))
            taken[named[-1].name] += 1
        return tuple(named)

    @classmethod
    def of(cls, *layers: AnyLayer) -> Self:
        return cls(layers=layers)

    def sources(self) -> dict[str, tuple[str, ...]]:
        """What feeds each layer."""
        previous = [INPUT, *(layer.name for layer in self.layers)]
        return {
            layer.name: (before,) if layer.inputs is None else layer.inputs
            for layer, before in zip(self.layers, previous, strict=False)
        }

    def inserted(self, index: int, layer: AnyLayer) -> Self:
        return self.but(layers=(*self.layers[:index], layer, *self.layers[index:]))

    def replaced(self, index: int, layer: AnyLayer) -> Self:
        """Connections follow a change of name."""
        old = self.layers[index].name
        layer = layer.but(name=layer.name or old)
        layers = (*self.layers[:index], layer, *self.layers[index + 1 :])
        return self.but(layers=_rewired(layers, old, layer.name))

    def moved(self, index: int, to: int) -> Self:
        layers = list(self.layers)
        layers.insert(to, layers.pop(index))
        return self.but(layers=layers)

    def removed(self, index: int) -> Self:
        """What the layer fed is joined to what fed it."""
        name = self.layers[index].name
        source = next(iter(self.sources()[name]), INPUT)
        layers = list(self.layers)
        removed = layers.pop(index)
        if removed.inputs is not None and index < len(layers) and layers[index].inputs is None:
            layers[index] = layers[index].but(inputs=(source,))
        return self.but(layers=_rewired(layers, name, source))


def _rewired(layers: Iterable[AnyLayer], old: str, new: str) -> list[AnyLayer]:
    return [
        layer.but(inputs=[new if name == old else name for name in layer.inputs])
        if layer.inputs
        else layer
        for layer in layers
    ]
