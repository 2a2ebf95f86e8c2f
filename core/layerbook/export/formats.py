"""Each format's files, with a README and test vectors."""

from collections.abc import Iterator
from pathlib import Path
from string import Template
from typing import Literal, get_args

from layerbook.errors import counted, unknown
from layerbook.export.c import c_files
from layerbook.export.c.header import Footprint, Header
from layerbook.export.fmu import to_fmu
from layerbook.export.freeze import freeze
from layerbook.export.interface import MOST_LISTED_LEVELS, Interface
from layerbook.export.names import remark
from layerbook.export.simulink import simulink_files
from layerbook.export.vectors import vectors_for
from layerbook.files import safe_name
from layerbook.model.model import Model

Format = Literal["c", "simulink", "fmu", "onnx"]


def exported(model: Model, format: Format, name: str = "model") -> dict[str, bytes]:
    """Each file's name and content."""
    if format not in get_args(Format):
        raise unknown("format", format, get_args(Format))
    interface = Interface.of(freeze(model), name)
    vectors, facts = vectors_for(interface), _facts(interface)
    files: dict[str, str | bytes] = {}
    if format == "c":
        files |= c_files(interface, vectors)
    elif format == "simulink":
        files |= simulink_files(interface, vectors)
    elif format == "fmu":
        unit, host = to_fmu(interface, vectors)
        files = {f"{interface.name}.fmu": unit, "test_vectors.csv": vectors.csv(interface)}
        facts["binary"] = (
            f"a binary for {host}" if host else "no binary, since no C compiler built one"
        )
    else:
        from layerbook.export.onnx import to_onnx  # slow to import
        from layerbook.export.onnx import vectors as onnx_vectors

        facts["name"] = safe_name(name)
        files = {
            f"{facts['name']}.onnx": to_onnx(model),
            "test_vectors.json": onnx_vectors.as_json(interface, vectors),
        }
    readme = Path(__file__).with_name("readmes") / f"{format}.md"
    files["README.md"] = Template(readme.read_text(encoding="utf-8")).substitute(facts)
    return {file: x.encode() if isinstance(x, str) else x for file, x in files.items()}


def footprint(model: Model) -> Footprint:
    """Of the model in C."""
    return Header(Interface.of(freeze(model), "model")).footprint()


def _facts(interface: Interface) -> dict[str, str]:
    header, frozen, name = Header(interface), interface.frozen, interface.name
    size, each = header.footprint(), "step" if frozen.series else "prediction"
    calls = f"{name}_predict(&input, &output);"
    if frozen.series:
        calls = (
            f"{name}_state state;\n{name}_reset(&state);\n{name}_step(&state, "
            "&input, &output); /* at every step */"
        )
    return {
        "name": name,
        "targets": ", ".join(f"`{remark(x)}`" for x in frozen.model.encoding.target_names),
        "calls": calls,
        "signals": "\n".join(_signals(interface)),
        "behaviour": " ".join(_behaviour(interface, header)),
        "size": (
            f"The constants take {size.flash_bytes:,} bytes of "
            f"flash, the state {size.state_bytes:,} "
            f"of RAM and the arrays {size.stack_bytes:,} of stack. A {each} is about "
            f"{size.operations:,} multiply-adds."
        ),
    }


def _signals(interface: Interface) -> Iterator[str]:
    """In a code block, where the user's text is not Markdown."""
    yield "```text"
    for side, signals in (("Inputs", interface.inputs), ("Outputs", interface.outputs)):
        yield f"{side}:"
        yield from (f"  {x.name}{f'[{x.size}]' * (x.size > 1)}: {x.about}" for x in signals)
    codes = {x.column: x.levels for x in interface.frozen.ports}
    for column, levels in (codes | {"prediction": interface.frozen.model.encoding.classes}).items():
        if len(levels) > MOST_LISTED_LEVELS:
            yield f"Codes of '{remark(column)}':"
            yield from (f"  {code} '{remark(level)}'" for code, level in enumerate(levels))
    yield "```"


def _behaviour(interface: Interface, header: Header) -> Iterator[str]:
    frozen, series = interface.frozen, interface.frozen.series
    yield "Values go in and come out in the data's own units."
    if any(port.kind == "date" for port in frozen.ports):
        yield "You supply each date's parts, as listed."
    if series is None:
        return
    yield (
        f"The sample time is {series.sample_time:g}."
        if series.sample_time
        else "No sample time is known."
    )
    yield "A missing input takes the last value before it."
    if frozen.window:
        yield header.how_it_runs()
    if frozen.program.fed_back:
        yield (
            f"To start it as it was scored, give it the measured responses for the first "
            f"{counted(series.warmup or 0, 'step')}. After that it runs free, on its own answers."
        )
