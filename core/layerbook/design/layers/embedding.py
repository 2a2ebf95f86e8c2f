"""The layer that gives a table's numbers a richer form."""

from typing import Literal

from pydantic import Field

from layerbook.design.layers.layer import Layer, Lowering
from layerbook.program import fixed, learned
from layerbook.program.primitive import ShapeError
from layerbook.program.program import INPUT

PIECES = 16


class NumberEmbedding(Layer):
    """Spreads each number evenly and adds learned waves of it, for sharp changes."""

    title = "Number embedding"
    type: Literal["number_embedding"] = "number_embedding"
    size: int = Field(4, ge=0, le=64)
    """The features added for each number. With 0, numbers are only spread."""
    waves: int = Field(16, ge=1, le=256)
    """How many waves these are mixed from."""

    def lower(self, to: Lowering, *inputs: str) -> str:
        signature, numbers = to.signature, to.signature.numbers()
        if signature.series or inputs[0] != to.source:
            raise ShapeError("works on a table's own columns. Connect the input to it directly.")
        if not numbers:
            return inputs[0]
        x = INPUT
        if len(numbers) < signature.features:
            x = to.add(fixed.Select(places=numbers), INPUT)
        parts = [to.add(learned.Warp(pieces=PIECES), x)]
        if self.size:
            parts.append(to.add(learned.Waves(count=self.waves, size=self.size), parts[0]))
        if signature.flags:
            parts.append(to.add(fixed.Select(places=tuple(sorted(signature.flags))), INPUT))
        vectors = [step.name for step in to.steps if isinstance(step.primitive, learned.Embed)]
        return to.concatenate(parts + vectors)
