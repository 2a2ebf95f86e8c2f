"""Simulink: a script that builds one block for each layer, a plain function, and a self-check.

Both forms are made of the same blocks' code, on base MATLAB and base Simulink alone.
"""

import textwrap
from collections.abc import Iterable, Iterator
from pathlib import Path
from string import Template

from layerbook.export.interface import Interface
from layerbook.export.simulink.blocks import (
    MEMBER_MARK,
    NEXT_RESPONSES,
    RESPONSES,
    Block,
    blocks_of,
    wire,
)
from layerbook.export.simulink.layers import matrix, size_of
from layerbook.export.vectors import Vectors

LEFT, TOP, ACROSS, DOWN, WIDTH, PORT_HEIGHT = 40, 40, 230, 110, 150, 30
_DELAY = "Previous responses"


def simulink_files(interface: Interface, vectors: Vectors) -> dict[str, str]:
    name, blocks = interface.name, blocks_of(interface)
    facts = {
        "name": name,
        "sample_time": interface.sample_time or 1,
        "tolerances": matrix([float(f"{x:.3g}") for x in vectors.tolerances]),
    }
    for side, signals in (("input", interface.inputs), ("output", interface.outputs)):
        facts[f"{side}_names"] = "{" + ", ...\n    ".join(f"'{x.name}'" for x in signals) + "}"
        facts[f"{side}_sizes"] = matrix([signal.size for signal in signals])
    building = "\n".join(_building(interface, blocks))
    return {
        f"build_{name}.m": _template("build.m").substitute(facts, body=building),
        f"{name}_step.m": "\n".join([*_plain_function(interface, blocks), ""]),
        f"check_{name}.m": _template("check.m").substitute(facts),
        "test_vectors.csv": vectors.csv(interface),
    }


def _template(name: str) -> Template:
    return Template(Path(__file__).with_name(name).read_text(encoding="utf-8"))


def _signature(name: str, inputs: Iterable[str], outputs: Iterable[str]) -> str:
    def wrapped(names: Iterable[str]) -> str:
        return " ...\n    ".join(textwrap.wrap(", ".join(names), 80))

    return f"[{wrapped(outputs)}] = {name}({wrapped(inputs)})"


def _block_function(interface: Interface, block: Block) -> str:
    """Simulink may hand a row on as a plain vector, which a block would see as a column."""
    steps = {name: name.partition(MEMBER_MARK)[0] for name in block.inputs}
    known = interface.frozen.shapes
    sizes = {name: size_of(known[step]) for name, step in steps.items() if step in known}
    inputs = (f"{name}_in" if name in sizes else name for name in block.inputs)
    lines = [f"function {_signature('layer', inputs, block.outputs)}", f"% {block.about}"]
    for name, start in block.states.items():
        lines += [f"persistent {name}", f"if isempty({name}), {name} = {start}; end"]
    lines += [f"{x} = reshape({x}_in, {rows}, {width});" for x, (rows, width) in sizes.items()]
    return "\n".join([*lines, *block.code, "end"])


def _building(interface: Interface, blocks: list[Block]) -> Iterator[str]:
    sources: dict[str, str] = {}

    def place(column: int, top: int, width: int, height: int) -> str:
        left = LEFT + column * ACROSS
        return f"[{left}, {top}, {left + width}, {top + height}]"

    def add(kind: str, name: str, position: str, *settings: str) -> str:
        more = "".join(f", {setting}" for setting in settings)
        return f"add_block('simulink/{kind}', [model '/{name}'], 'Position', {position}{more});"

    yield "% The inputs."
    for number, signal in enumerate(interface.inputs):
        sources[wire(signal, "in")] = f"{signal.name}/1"
        settings = (f"'PortDimensions', '{signal.size}'", "'SampleTime', sample_time")
        yield add(
            "Sources/In1", signal.name, place(0, TOP + 8 + number * PORT_HEIGHT, 30, 14), *settings
        )
    if fed := interface.frozen.program.fed_back:
        sources[RESPONSES] = f"{_DELAY}/1"
        top = TOP + (len(interface.inputs) + 2) * PORT_HEIGHT
        settings = (f"'InitialCondition', 'zeros({fed}, 1)'", "'SampleTime', sample_time")
        yield add("Discrete/Unit Delay", _DELAY, place(0, top, 34, 34), *settings)
    for block in blocks:
        height = PORT_HEIGHT * max(len(block.inputs), len(block.outputs), 2)
        code = _block_function(interface, block).replace("'", "''").split("\n")
        yield from ("", f"% {block.about}")
        yield (
            f"add_function(model, '{block.name}', "
            f"{place(block.column, TOP + block.row * DOWN, WIDTH, height)}, {{"
        )
        yield from (*(f"    '{line}'" for line in code), "});")
        for port, name in enumerate(block.inputs.values(), 1):
            yield f"connect(model, '{sources[name]}', '{block.name}/{port}');"
        sources |= {
            name: f"{block.name}/{port}" for port, name in enumerate(block.outputs.values(), 1)
        }
    if fed:
        yield f"connect(model, '{sources[NEXT_RESPONSES]}', '{_DELAY}/1');"
    yield from ("", "% The outputs.")
    for number, signal in enumerate(interface.outputs):
        column = max(block.column for block in blocks) + 1
        yield add("Sinks/Out1", signal.name, place(column, TOP + 8 + number * PORT_HEIGHT, 30, 14))
        yield f"connect(model, '{sources[wire(signal, 'out')]}', '{signal.name}/1');"


def _plain_function(interface: Interface, blocks: list[Block]) -> Iterator[str]:
    """Each block is a local function, with its state passed in and out."""
    name, fed = f"{interface.name}_step", interface.frozen.program.fed_back
    yield f"function [outputs, state] = {name}(inputs, state)"
    yield f"%{name.upper()} The model's answers for one row, or for one step of a series."
    yield "%   Leave the state out at first, and pass the returned one to the next step."
    for side, signals in (("inputs", interface.inputs), ("outputs", interface.outputs)):
        yield from ("%", *(f"%   {side}.{signal.name}: {signal.about}" for signal in signals))
    carried = [
        {x: f"state.block_{n}_{x}" for x in block.states} for n, block in enumerate(blocks, 1)
    ]
    yield from ("", "if nargin < 2", f"    state.{RESPONSES} = zeros({fed}, 1);")
    for block, own in zip(blocks, carried, strict=True):
        yield from (f"    {own[variable]} = {start};" for variable, start in block.states.items())
    yield "end"
    outside = {wire(x, "in"): f"inputs.{x.name}" for x in interface.inputs}
    outside |= {wire(x, "out"): f"outputs.{x.name}" for x in interface.outputs}
    outside |= dict.fromkeys([RESPONSES, NEXT_RESPONSES], f"state.{RESPONSES}")
    for number, (block, own) in enumerate(zip(blocks, carried, strict=True), 1):
        ends = (
            [outside.get(x, x) for x in side.values()] for side in (block.inputs, block.outputs)
        )
        yield _signature(f"block_{number}", *([*names, *own.values()] for names in ends)) + ";"
    yield "end"
    for number, block in enumerate(blocks, 1):
        ends = ([*side, *block.states] for side in (block.inputs, block.outputs))
        yield from (
            "",
            f"function {_signature(f'block_{number}', *ends)}",
            f"% {block.about}",
            *block.code,
            "end",
        )
