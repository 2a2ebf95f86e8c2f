"""The header: the structs, codes and functions that a caller sees, and what they cost."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import prod
from string import Template

from layerbook.export.c.network import NetworkWriter
from layerbook.export.c.text import comment, double, indented, template
from layerbook.export.interface import Interface, Signal
from layerbook.export.names import identifiers, remark
from layerbook.program import encoding
from layerbook.program.program import INPUT

MOST_NAMED_LEVELS = 100


@dataclass(frozen=True)
class Footprint:
    """Counted from the arrays. The code adds a few kB of flash."""

    flash_bytes: int
    state_bytes: int
    stack_bytes: int
    operations: int
    """Multiply-adds for one prediction or step."""


class Header:
    def __init__(self, interface: Interface) -> None:
        self.interface, self.frozen, self.name = interface, interface.frozen, interface.name
        self.network, self.fed = NetworkWriter(self.frozen), self.frozen.program.fed_back
        self.channels = self.frozen.shapes[INPUT][-1]
        self.outputs = prod(self.frozen.shapes[self.frozen.program.output])
        self.holding = [x for x in self.frozen.ports if encoding.Hold() in x.steps]
        self.held = sum(port.width for port in self.holding)

    def footprint(self) -> Footprint:
        frozen, window = self.frozen, prod(self.frozen.shapes[INPUT])
        carried = sum(prod(shape) + 1 for shape in self.network.states.values())
        return Footprint(
            flash_bytes=4 * sum(x.size for own in frozen.members for x in own.values()),
            state_bytes=8 * self.held + 4 * (carried + (window + 1) * bool(frozen.window)),
            stack_bytes=4 * (self.network.work + self.outputs + window * (not frozen.window)),
            operations=frozen.program.operations() * len(frozen.members),
        )

    def text(self) -> str:
        name, frozen, interface = self.name, self.frozen, self.interface
        blocks = [*self._definitions(), *self._codes()]
        for suffix, signals in (("input", interface.inputs), ("output", interface.outputs)):
            fields = [line for x in signals for line in (comment(x.about), _declared(x))]
            blocks.append(f"typedef struct {{\n{indented(fields)}\n}} {name}_{suffix};")
        if frozen.series:
            about = comment(
                "What is carried from step to step. The caller owns it, and never reads it."
            )
            blocks.append(
                f"{about}\ntypedef struct {{\n{indented(self._state())}\n}} {name}_state;"
            )
            blocks.append(
                f"{comment('Call this before the first step of a run.')}\n{self.reset_signature};"
            )
        blocks.append(f"{comment(self.how_it_runs())}\n{self.signature};")
        targets = ", ".join(f"'{remark(x)}'" for x in frozen.model.encoding.target_names)
        parts = {"targets": targets, "guard": f"{name.upper()}_H", "body": "\n\n".join(blocks)}
        return Template(template("model.h")).substitute(parts)

    def how_it_runs(self) -> str:
        if self.frozen.window:
            return (
                "This network cannot stream: the state keeps a window "
                f"of the last {self.frozen.window} "
                "steps, and each step runs the network on all of it."
            )
        if self.frozen.series:
            return "Takes one step of the series, at a cost that never changes."
        return "Answers for one row. It keeps no state, so any number of threads may call it."

    @property
    def reset_signature(self) -> str:
        return f"void {self.name}_reset({self.name}_state *state)"

    @property
    def signature(self) -> str:
        name = self.name
        ends = f"const {name}_input *input, {name}_output *output"
        return (
            f"void {name}_step({name}_state *state, {ends})"
            if self.frozen.series
            else f"void {name}_predict({ends})"
        )

    def _definitions(self) -> Iterator[str]:
        series, prefix = self.frozen.series, f"#define {self.name.upper()}"
        if series and series.sample_time:
            yield f"{prefix}_SAMPLE_TIME {double(series.sample_time)}"
        if series and self.fed:
            about = comment("The measured steps that started each run when the model was scored.")
            yield f"{about}\n{prefix}_WARMUP {series.warmup or 0}"

    def _codes(self) -> Iterator[str]:
        named = [("class", self.frozen.model.encoding.classes)]
        named += [
            (x.name, x.port.levels) for x in self.interface.inputs if x.port and not x.is_future
        ]
        named = [(stem, levels) for stem, levels in named if 0 < len(levels) <= MOST_NAMED_LEVELS]
        texts = [f"{stem} {level}" for stem, levels in named for level in levels]
        names = iter(identifiers(texts, ["h", "sample_time", "warmup"]))
        for _, levels in named:
            members = (
                f"{self.name}_{next(names)}".upper() + f" = {code}," for code in range(len(levels))
            )
            yield f"enum {{\n{indented(members)}\n}};"

    def _state(self) -> Iterator[str]:
        yield from [f"double held[{self.held}];"] * bool(self.held)
        yield from [f"float responses[{self.fed}];"] * bool(self.fed)
        if self.frozen.window:
            yield f"float window[{self.frozen.window + self.frozen.horizon} * {self.channels}];"
            yield "int steps;"
        yield from self.network.state_fields()


def _declared(signal: Signal) -> str:
    return (
        f"{'int' if signal.is_whole else 'double'} "
        f"{signal.name}{f'[{signal.size}]' * (signal.size > 1)};"
    )
