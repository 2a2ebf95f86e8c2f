"""The layer graph, and the edits that a layer list makes to it."""

import re
from collections import Counter
from collections.abc import Container, Iterable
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
            name = layer.name or free_name(f"{layer.type}_1", taken)
            named.append(layer if layer.name else layer.but(name=name))
            taken[name] += 1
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
        """At the end of a branch, the new layer takes over what the one before it fed."""
        network = self.but(layers=(*self.layers[:index], layer, *self.layers[index:]))
        head, tail = network.layers[: index + 1], network.layers[index + 1 :]
        if layer.inputs is not None or not tail or tail[0].inputs is None:
            return network
        (before,) = network.sources()[head[-1].name]
        return self.but(layers=(*head, *_rewired(tail, before, head[-1].name)))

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
        sources = [source for source in self.sources()[name][:1] if source != name]
        layers = list(self.layers)
        removed = layers.pop(index)
        if removed.inputs is not None and index < len(layers) and layers[index].inputs is None:
            layers[index] = layers[index].but(inputs=sources)
        return self.but(layers=_rewired(layers, name, *sources))


def free_name(wanted: str, taken: Container[str]) -> str:
    """`wanted`, or the first free one of `wanted_1`, `wanted_2` and so on."""
    if wanted not in taken:
        return wanted
    stem = re.sub(r"_\d+$", "", wanted)
    return next(name for n in count(1) if (name := f"{stem}_{n}") not in taken)


def _rewired(layers: Iterable[AnyLayer], old: str, *new: str) -> list[AnyLayer]:
    return [
        layer.but(inputs=[x for name in layer.inputs for x in (new if name == old else [name])])
        if layer.inputs
        else layer
        for layer in layers
    ]
