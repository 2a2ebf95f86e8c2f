"""A frozen model as blocks of MATLAB code: the encoding, each layer, and the answers."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from layerbook.export.interface import USE_MEASURED, Interface, Signal
from layerbook.export.names import identifiers, remark
from layerbook.export.ports import Port
from layerbook.export.simulink import layers
from layerbook.export.simulink.layers import matrix, size_of
from layerbook.program import encoding
from layerbook.program.program import FED_BACK_WITHIN, INPUT

MEMBER_MARK = "_of_"
RESPONSES, NEXT_RESPONSES = "responses", "next_responses"
"""The two ends of the delay that closes a feedback loop."""


@dataclass
class Block:
    name: str
    about: str
    inputs: dict[str, str]
    """Each variable's wire. A wire is named after the port or the step that gives it."""
    outputs: dict[str, str]
    code: list[str]
    states: dict[str, str] = field(default_factory=dict)
    """Each carried variable's starting value."""
    column: int = 0
    row: int = 0


def wire(signal: Signal, side: str) -> str:
    """With a prefix, no column's name can hide a function or one of our variables."""
    return f"{side}_{signal.name}"


def blocks_of(interface: Interface) -> list[Block]:
    """In running order, and placed by their distance from the inputs."""
    blocks = [_encoding(interface), *_layers(interface), _answers(interface)]
    if interface.frozen.program.fed_back:
        blocks.append(_feedback(interface))
    depths: dict[str, int] = {}
    for number, block in enumerate(blocks):
        block.column = 1 + max((depths.get(name, 0) for name in block.inputs.values()), default=0)
        block.row = sum(other.column == block.column for other in blocks[:number])
        depths |= dict.fromkeys(block.outputs.values(), block.column)
    return blocks


def _member_wire(interface: Interface, name: str, member: int) -> str:
    return (
        name
        if name == INPUT or len(interface.frozen.members) == 1
        else f"{name}{MEMBER_MARK}{member + 1}"
    )


def _layers(interface: Interface) -> Iterator[Block]:
    frozen, program = interface.frozen, interface.frozen.program
    states, groups = program.states() if program.per_step else {}, frozen.layers()
    ports = [signal.name for signal in (*interface.inputs, *interface.outputs)]
    names = identifiers((name for name, _ in groups), ports)
    for member, weights in enumerate(frozen.members):
        for name, (layer, steps) in zip(names, groups, strict=True):
            own = [step.name for step in steps]
            read_elsewhere = {
                x for step in program.steps if step.name not in own for x in step.inputs
            }
            wires = {
                x: _member_wire(interface, x, member)
                for step in steps
                for x in (*step.inputs, step.name)
            }
            yield Block(
                name if len(frozen.members) == 1 else f"{name} (member {member + 1})",
                f"Layer '{remark(layer)}'.",
                {x: named for x, named in wires.items() if x not in own},
                {x: wires[x] for x in own if x in read_elsewhere or x == program.output},
                [
                    x
                    for step in steps
                    for x in layers.lines(step, frozen.shapes, weights, step.name in states)
                ],
                {f"{x}_state": "zeros({}, {})".format(*states[x]) for x in own if x in states},
            )


def _encoding(interface: Interface) -> Block:
    frozen, fed = interface.frozen, interface.frozen.program.fed_back
    steps, channels = size_of(frozen.shapes[INPUT])
    block = Block("Encoding", "From raw values to the network's input.", {}, {INPUT: INPUT}, [])
    code, now = block.code, max(frozen.window, 1)
    code.append(f"{INPUT} = zeros({steps}, {channels});")
    if frozen.window:
        block.states["window"] = f"zeros({now}, {channels})"
        code.append(f"{INPUT}(1:{now - 1}, :) = window(2:{now}, :);")
    for signal in interface.inputs:
        if (port := signal.port) is None or (fed and not port.encoder):
            continue
        number, given = frozen.ports.index(port) + 1, wire(signal, "in")
        block.inputs[given] = given
        place, held = f"{port.features.start + 1}:{port.features.stop}", f"held_{number}"
        code.append(f"% {signal.about}")
        if signal.is_future:
            x, width = f"ahead_{number}", port.width
            code += [f"last_{number} = {held};", f"for t = 1:{frozen.horizon}"]
            code.append(
                f"    {x} = reshape(double({given}((t - 1) * {width} + (1:{width}))), 1, {width});"
            )
            code += [f"    {line}" for line in _steps(port, x, f"last_{number}")]
            code += [f"    {INPUT}({now} + t, {place}) = {_features(port, x)};", "end"]
            continue
        if encoding.Hold() in port.steps:
            block.states[held] = f"nan(1, {port.width})"
        x = f"x_{number}"
        code += [f"{x} = reshape(double({given}), 1, {port.width});", *_steps(port, x, held)]
        code.append(f"{INPUT}({now}, {place}) = {_features(port, x)};")
    if frozen.window:
        code.append(f"window = {INPUT}(1:{now}, :);")
    if fed:
        block.inputs[RESPONSES] = RESPONSES
        code.append(f"{INPUT}({channels - fed + 1}:{channels}) = {RESPONSES};")
    return block


def _steps(port: Port, x: str, held: str) -> Iterator[str]:
    """Each is written for all of a date's parts, which are missing together or not at all."""
    for step in port.steps:
        match step:
            case encoding.Blank():
                yield f"if any({x} == {matrix(step.values)}), {x} = NaN; end"
            case encoding.Hold():
                yield f"if any(isnan({x})), {x} = {held}; else, {held} = {x}; end"
            case encoding.Fill():
                yield f"if any(isnan({x})), {x} = {matrix(step.values)}; end"
            case encoding.FillCode():
                yield f"if {x} < 0, {x} = {step.value}; end"
            case encoding.Scale():
                yield f"{x} = {x} .* {matrix(step.factor)} + {matrix(step.offset)};"
            case encoding.Clip():
                yield f"{x} = min(max({x}, {step.low}), {step.high});"
            case encoding.Log():
                yield f"if {x} > 0, {x} = log({x}); else, {x} = NaN; end"


def _features(port: Port, x: str) -> str:
    last = port.steps[-1]
    return f"double({x} == (0:{last.levels - 1}))" if isinstance(last, encoding.OneHot) else x


def _answers(interface: Interface) -> Block:
    frozen, fitted = interface.frozen, interface.frozen.model.encoding
    outputs = [
        _member_wire(interface, frozen.program.output, n) for n in range(len(frozen.members))
    ]
    names = [wire(signal, "out") for signal in interface.outputs]
    title = "Class decision" if fitted.classes else "Inverse normalisation"
    total = " + ...\n    ".join(outputs)
    code = [f"y = ({total}) / {frozen.divisor};" if frozen.divisor != 1 else f"y = {total};"]
    block = Block(
        title,
        "From the network's outputs to the answers.",
        {x: x for x in outputs},
        {x: x for x in names},
        code,
    )
    if fitted.restore is None:
        code += [*layers.softmax("y", "y", len(fitted.classes)), f"{names[1]} = y(:);"]
        if threshold := frozen.model.decision.threshold:
            own = f"y({threshold.place + 1})"
            code.append(f"if {own} >= {threshold.probability}, {own} = 2; else, {own} = -1; end")
        code += ["[~, place] = max(y);", f"{names[0]} = place - 1;"]
        return block
    for index, name in enumerate(names[: len(fitted.targets)]):
        value = (
            f"y(:, {index + 1}) * {fitted.restore.factor[index]} + {fitted.restore.offset[index]}"
        )
        code.append(f"{name} = {f'exp({value})' if fitted.takes_logarithms else value};")
    if frozen.horizon:
        block.states["steps"] = "0"
        code += [
            f"steps = min(steps + 1, {frozen.window});",
            f"{names[-1]} = double(steps == {frozen.window});",
        ]
    return block


def _feedback(interface: Interface) -> Block:
    output, switch = interface.frozen.program.output, f"in_{USE_MEASURED}"
    measured = [x for x in interface.inputs if x.port and not x.port.encoder]
    code = [f"{NEXT_RESPONSES} = min(max({output}(:), -{FED_BACK_WITHIN}), {FED_BACK_WITHIN});"]
    for number, signal in enumerate(measured, 1):
        assert signal.port
        code += [f"x = double({wire(signal, 'in')});", *_steps(signal.port, "x", "")]
        code.append(f"if {switch} ~= 0 && ~isnan(x), {NEXT_RESPONSES}({number}) = x; end")
    inputs = {name: name for name in (output, *(wire(x, "in") for x in measured), switch)}
    about = "What the next step reads: the measured responses, or else the model's own."
    return Block("Feedback", about, inputs, {NEXT_RESPONSES: NEXT_RESPONSES}, code)
