"""C99: the model's header and source, and two host programs that try it."""

from collections.abc import Iterator
from itertools import accumulate
from string import Template

import numpy as np
import pandas as pd

from layerbook.data.encoders import CYCLE_DAYS
from layerbook.data.kinds.missing import CATEGORY_MARKERS, NUMBER_MARKERS
from layerbook.export.c.header import Header
from layerbook.export.c.source import Source
from layerbook.export.c.text import braced, double, indented, string, template
from layerbook.export.interface import Interface, Signal
from layerbook.export.vectors import Vectors
from layerbook.model.scored import csv_bytes


def sources(interface: Interface) -> dict[str, str]:
    """The model, and its form on plain arrays."""
    header, name = Header(interface), interface.name
    lines = [
        _copying(x, start, "input.{0} = {2}in[{1}];") for x, start in _placed(interface.inputs)
    ]
    call, reset, state = f"{name}_predict(&input, &output);", "*state = 0;", "int"
    if interface.frozen.series:
        call, reset, state = (
            f"{name}_step(state, &input, &output);",
            f"{name}_reset(state);",
            f"{name}_state",
        )
    lines += ["(void)state;"] * (not interface.frozen.series) + [call]
    lines += [
        _copying(x, start, "out[{1}] = output.{0};") for x, start in _placed(interface.outputs)
    ]
    flat = Template(template("flat.h")).substitute(
        name=name,
        inputs=sum(x.size for x in interface.inputs),
        outputs=sum(x.size for x in interface.outputs),
        state=state,
        reset=indented([reset]),
        step=indented(lines),
    )
    return {f"{name}.h": header.text(), f"{name}.c": Source(header).text(), "flat.h": flat}


def c_files(interface: Interface, vectors: Vectors) -> dict[str, str]:
    tolerances = braced(f"{x:.3g}" for x in vectors.tolerances)
    return sources(interface) | {
        "check.c": Template(template("check.c")).substitute(tolerances=tolerances),
        "predict.c": Template(template("predict.c")).substitute(
            tables="\n".join(_tables(interface))
        ),
        "Makefile": Template(template("Makefile")).substitute(name=interface.name),
        "test_vectors.csv": vectors.csv(interface),
    }


def _placed(signals: list[Signal]) -> list[tuple[Signal, int]]:
    return list(zip(signals, accumulate((x.size for x in signals), initial=0), strict=False))


def _copying(signal: Signal, start: int, statement: str) -> str:
    cast = "(int)" * signal.is_whole
    if signal.size == 1:
        return statement.format(signal.name, start, cast)
    loop = f"for (int i = 0; i < {signal.size}; ++i) "
    return loop + statement.format(f"{signal.name}[i]", f"{start} + i", cast)


def _tables(interface: Interface) -> Iterator[str]:
    """What the CSV reader knows of the columns."""
    frozen, encoding = interface.frozen, interface.frozen.model.encoding
    readers = {x.name: x for x in (*(x.reader for x in encoding.inputs), *encoding.targets)}
    placed, rows = _placed(interface.inputs), []
    for number, (port, (_, first)) in enumerate(zip(frozen.ports, placed, strict=False)):
        reader, codes = readers[port.column], {level: n for n, level in enumerate(port.levels)}
        codes |= {old: codes.get(new, -1) for old, new in reader.labels.items() if port.levels}
        numbers = [*codes.values(), *(CYCLE_DAYS[cycle] for cycle in port.cycles)]
        if codes:
            yield f"static const char *const LEVELS_{number}[] = {braced(map(string, codes))};"
        if numbers:
            yield f"static const double NUMBERS_{number}[] = {braced(map(double, numbers))};"
        kind = "MEASURED" if frozen.program.fed_back and not port.encoder else port.kind.upper()
        ahead = next((start for x, start in placed if x.port is port and x.is_future), -1)
        arrays = (
            f"LEVELS_{number}" if codes else "NULL",
            f"NUMBERS_{number}" if numbers else "NULL",
        )
        fields = (
            *map(string, (reader.source, reader.name)),
            kind,
            first,
            port.width,
            ahead,
            *arrays,
        )
        rows.append(f"{{{', '.join(map(str, fields))}, {len(numbers)}}},")
    yield f"static const column COLUMN[] = {{\n{indented(rows)}\n}};"
    chosen = next((x.convention.missing for x in readers.values() if x.convention.missing), None)
    for name, usual in (("NO_CATEGORY", CATEGORY_MARKERS), ("NO_NUMBER", NUMBER_MARKERS)):
        markers = [*map(string, sorted({"", *(chosen or usual)})), "NULL"]
        yield f"static const char *const {name}[] = {braced(markers)};"
    labels = [_fields([label]) for label in encoding.classes]
    yield f"static const char *const CLASSES[] = {braced(map(string, labels or ['']))};"
    names = list(frozen.model.named(np.zeros((1, frozen.signature.targets))).columns)
    steps = ["", *(f"_{step}_ahead" for step in range(2, frozen.horizon + 1))]
    # C99 promises strings of 4,095 characters, so the header is a list of pieces.
    header = [
        string("," * bool(n) + _fields([x]))
        for n, x in enumerate(x + step for x in names for step in steps)
    ]
    yield f"static const char *const HEADER[] = {braced(header)};"
    recording = encoding.clock and encoding.clock.recording
    yield f"static const char RECORDING[] = {string(recording.source if recording else '')};"
    warmup = (frozen.series.warmup or 0) if frozen.series and frozen.program.fed_back else -1
    is_sequence = int(bool(frozen.window and not frozen.horizon))
    yield f"enum {{ HORIZON = {frozen.horizon}, WARMUP = {warmup} }};"
    yield f"enum {{ ONE_ANSWER_A_RECORDING = {is_sequence} }};"


def _fields(texts: list[str]) -> str:
    return csv_bytes(pd.DataFrame(columns=texts)).decode().removesuffix("\n")
