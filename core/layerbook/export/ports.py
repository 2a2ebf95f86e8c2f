"""What an export takes in: each column's raw values, and the steps that encode them."""

from dataclasses import dataclass
from typing import Any

from layerbook.data.columns import ColumnReader
from layerbook.data.encoders import AnyEncoder, CategoryEncoder, Cycle, DateEncoder, NumberEncoder
from layerbook.data.encoding import Encoding
from layerbook.program.encoding import Blank, EncodingPrimitive, Fill, Hold, Log, Scale

OTHER, MISSING = -1, -2
"""A category's codes, beside each level's place."""


@dataclass(frozen=True, eq=False)
class Port:
    column: str
    encoder: AnyEncoder | None
    """None for a target, whose past is read."""
    steps: tuple[EncodingPrimitive | Hold, ...]
    features: slice
    """Where its features go in the encoded row."""
    is_known_ahead: bool = False

    @property
    def kind(self) -> str:
        return self.encoder.kind if self.encoder else "number"

    @property
    def levels(self) -> tuple[str, ...]:
        return self.encoder.levels if isinstance(self.encoder, CategoryEncoder) else ()

    @property
    def cycles(self) -> tuple[Cycle, ...]:
        return self.encoder.cycles if isinstance(self.encoder, DateEncoder) else ()

    @property
    def width(self) -> int:
        """Its raw values for one row or step."""
        return 1 + 2 * len(self.cycles)

    def facts(self) -> dict[str, Any]:
        facts: dict[str, Any] = {"column": self.column, "kind": self.kind}
        if isinstance(self.encoder, CategoryEncoder):
            return facts | {"levels": self.levels, "missing_code": MISSING, "other_code": OTHER}
        if isinstance(self.encoder, NumberEncoder):
            ends = map(self.encoder.reader.in_file_units, (self.encoder.low, self.encoder.high))
            return facts | {"training_range": sorted(ends)}
        return facts | ({"cycles": self.cycles} if self.encoder else {"is_target": True})


def ports_of(encoding: Encoding) -> list[Port]:
    signature, places = encoding.signature(), encoding.places()
    known = signature.forecast.known_ahead if signature.forecast else ()
    holding = [Hold()] if encoding.clock else []
    ports = []
    for encoder in encoding.inputs:
        name, steps = encoder.reader.name, [*_adjusting(encoder.reader), *holding]
        if isinstance(encoder, CategoryEncoder):
            steps = [Blank(values=(MISSING,)), *holding, Fill(values=(encoder.missing_code,))]
        ports.append(Port(name, encoder, (*steps, *encoder.steps), places[name], name in known))
    if signature.fed_back or signature.forecast:
        ports += [_past_target(encoding, index) for index in range(signature.targets)]
    return ports


def _past_target(encoding: Encoding, index: int) -> Port:
    assert encoding.restore
    reader, factor = encoding.targets[index], 1 / encoding.restore.factor[index]
    steps: list[EncodingPrimitive | Hold] = [
        *_adjusting(reader),
        *[Log()] * encoding.takes_logarithms,
    ]
    steps.append(Scale(factor=(factor,), offset=(-encoding.restore.offset[index] * factor,)))
    if encoding.signature().forecast:  # with feedback, NaN asks for the model's own answer
        steps += [Hold(), Fill(values=(0,))]
    place = encoding.signature().features + index
    return Port(reader.name, None, tuple(steps), slice(place, place + 1))


def _adjusting(reader: ColumnReader) -> list[EncodingPrimitive]:
    steps: list[EncodingPrimitive] = []
    if reader.kind == "number" and reader.convention.sentinels:
        steps.append(Blank(values=reader.convention.sentinels))
    if reader.kind == "number" and (reader.scale, reader.offset) != (1, 0):
        steps.append(Scale(factor=(reader.scale,), offset=(reader.offset,)))
    return steps
