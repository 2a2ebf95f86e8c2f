"""A frozen network in C: its weights, and one commented section for each layer."""

from collections.abc import Iterator
from math import prod

import numpy as np

from layerbook.export.c.text import braced, comment, single
from layerbook.export.freeze import Frozen
from layerbook.export.names import remark
from layerbook.program import fixed, learned
from layerbook.program.primitive import values_text
from layerbook.program.program import Step

_FUNCTIONS = {
    "relu": "{x} > 0.0f ? {x} : 0.0f",
    "leaky_relu": "{x} > 0.0f ? {x} : {slope} * {x}",
    "elu": "{x} > 0.0f ? {x} : expm1f({x})",
    "gelu": "{x} * sigmoid(1.5957692f * {x} * (1.0f + 0.044715f * {x} * {x}))",
    "silu": "{x} * sigmoid({x})",
    "tanh": "tanhf({x})",
    "sigmoid": "sigmoid({x})",
    "softplus": "fmaxf({x}, 0.0f) + log1pf(expf(-fabsf({x})))",
}


class NetworkWriter:
    """The values share one work array, in which a place is used again once its value is read."""

    def __init__(self, frozen: Frozen) -> None:
        self.frozen, self.shapes, steps = frozen, frozen.shapes, frozen.program.steps
        self.is_ensemble = len(frozen.members) > 1
        self.states = frozen.program.states() if frozen.program.per_step else {}
        self.places: dict[str, int] = {}
        self.work = 1
        last_read = {name: n for n, step in enumerate(steps) for name in step.inputs}
        alive: dict[str, range] = {}
        for number, step in enumerate(steps):
            size = prod(self.shapes[step.name]) + self._scratch(step)
            starts = sorted([0, *(taken.stop for taken in alive.values())])
            start = next(
                x for x in starts if all(x + size <= y.start or x >= y.stop for y in alive.values())
            )
            self.places[step.name], alive[step.name] = start, range(start, start + size)
            self.work = max(self.work, start + size)
            alive = {name: x for name, x in alive.items() if last_read.get(name, 0) > number}

    def _scratch(self, step: Step) -> int:
        """A recurrent layer's gates, and its state where none is carried, follow its output."""
        return 8 * step.primitive.units if isinstance(step.primitive, learned.Recur) else 0

    def constants(self) -> Iterator[str]:
        members = self.frozen.members
        for layer, steps in self.frozen.layers():
            arrays = []
            for step in steps:
                for name, first in members[0].items():
                    if name.startswith(f"{step.name}/"):
                        own = [
                            braced(map(single, x[name].ravel()), 4 * self.is_ensemble)
                            for x in members
                        ]
                        axis = f"[{len(members)}]" * self.is_ensemble
                        values = (
                            own[0] if len(own) == 1 else "{\n    " + ",\n    ".join(own) + "\n}"
                        )
                        sizes = " * ".join(map(str, first.shape))
                        arrays.append(
                            f"static const float {name.replace('/', '_')}{axis}[{sizes}] "
                            f"= {values};"
                        )
                if isinstance(spec := step.primitive, fixed.Pick | fixed.Select):
                    places = spec.steps if isinstance(spec, fixed.Pick) else spec.places
                    arrays.append(
                        f"static const int {step.name}_places[] = {braced(map(str, places))};"
                    )
            if arrays:
                yield "\n".join([comment(f"The constants of layer '{remark(layer)}'."), *arrays])

    def state_fields(self) -> Iterator[str]:
        for step in self.frozen.program.steps:
            if shape := self.states.get(step.name):
                yield f"float {step.name}[{' * '.join(map(str, shape))}];"
                if isinstance(step.primitive, learned.Convolution):
                    yield f"int {step.name}_oldest;"

    def body(self) -> Iterator[str]:
        yield f"float work[{self.work}];"
        for layer, steps in self.frozen.layers():
            values = values_text(self.shapes[steps[-1].name]).replace("×", "x")
            yield from ("", comment(f"Layer '{remark(layer)}' gives {values}."))
            for step in steps:
                yield f"float *const {step.name} = work + {self.places[step.name]};"
                yield from self._step(step)
        output = self.frozen.program.output
        yield ""
        yield f"for (int i = 0; i < {prod(self.shapes[output])}; ++i) sums[i] += {output}[i];"

    def _step(self, step: Step) -> Iterator[str]:
        y, (x, *others), spec = step.name, step.inputs, step.primitive
        given, made = self.shapes[x], self.shapes[y]
        rows, width, count = prod(given[:-1]), given[-1], prod(made)

        def call(kernel: str, *arguments: object) -> str:
            return f"{kernel}({', '.join(map(str, arguments))});"

        def weights(*names: str) -> list[str]:
            return [f"{y}_{name}{'[member]' * self.is_ensemble}" for name in names]

        def each(expression: str) -> str:
            return f"for (int i = 0; i < {count}; ++i)\n    {y}[i] = {expression};"

        match spec:
            case learned.Linear():
                yield call("dense", x, rows, width, *weights("kernel", "bias"), spec.units, y)
            case learned.Convolution() if y in self.states:
                past = (f"state->{y}", f"&state->{y}_oldest")
                sizes = (spec.size, spec.dilation)
                yield call(
                    "convolve_step",
                    x,
                    width,
                    *weights("kernel", "bias"),
                    *sizes,
                    *past,
                    spec.filters,
                    y,
                )
            case learned.Convolution():
                slide = (spec.size, spec.stride, spec.dilation, spec.padding[0])
                yield call("convolve", x, *given, *weights("kernel", "bias"), *slide, *made, y)
            case learned.Recur():
                state = f"state->{y}" if y in self.states else f"{y} + {count + 6 * spec.units}"
                if y not in self.states:
                    yield call("clear", state, 2 * spec.units)
                own = weights("input_kernel", "hidden_kernel", "bias")
                yield call(spec.cell, x, *given, *own, spec.units, state, f"{y} + {count}", y)
            case learned.Normalize():
                yield call(
                    "normalize", x, rows, width, *weights("scale", "bias"), single(spec.epsilon), y
                )
            case learned.Affine():
                yield call("rescale", x, rows, width, *weights("factor", "offset"), y)
            case learned.Embed():
                yield call("embed", x, rows, *weights("table"), spec.levels, spec.size, y)
            case learned.Warp():
                yield call("warp", x, width, *weights("knots", "slopes", "start"), spec.pieces, y)
            case learned.Waves():
                yield call(
                    "waves",
                    x,
                    width,
                    *weights("frequency", "phase", "mix"),
                    spec.count,
                    spec.size,
                    y,
                )
            case fixed.Activate(function="softmax"):
                yield call("softmax", x, rows, width, y)
            case fixed.Activate():
                yield each(_FUNCTIONS[spec.function].format(x=f"{x}[i]", slope=single(spec.slope)))
            case fixed.Pool():
                yield call(
                    "pool",
                    x,
                    width,
                    spec.size,
                    spec.stride,
                    int(spec.reduction == "max"),
                    made[0],
                    y,
                )
            case fixed.Reduce():
                yield call("pool", x, width, rows, 1, int(spec.reduction == "max"), 1, y)
            case fixed.Pick():
                yield call("gather", x, 1, 0, f"{y}_places", len(spec.steps), width, y)
            case fixed.Select():
                yield call("gather", x, rows, width, f"{y}_places", len(spec.places), 1, y)
            case fixed.Reshape():
                yield call("copy", x, count, y)
            case fixed.Slice():
                yield call(
                    "copy_channels", f"{x} + {spec.start}", width, rows, made[-1], y, made[-1]
                )
            case fixed.Add() | fixed.Subtract():
                sign = " + " if isinstance(spec, fixed.Add) else " - "
                yield each(sign.join(f"{name}[i]" for name in (x, *others)))
            case fixed.Concatenate():
                widths = [self.shapes[name][-1] for name in step.inputs]
                for name, own_width, start in zip(
                    step.inputs, widths, np.cumsum([0, *widths]), strict=False
                ):
                    yield call(
                        "copy_channels",
                        name,
                        own_width,
                        rows,
                        own_width,
                        f"{y} + {start}",
                        made[-1],
                    )
            case _:
                raise NotImplementedError(f"'{spec.op}' is never frozen")
