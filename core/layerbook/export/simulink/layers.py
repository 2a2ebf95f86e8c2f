"""Primitives as MATLAB code. Every value is steps x channels, and plain features are one row."""

from collections.abc import Iterator
from itertools import batched
from math import prod
from typing import Any

import numpy as np

from layerbook.program import fixed, learned
from layerbook.program.primitive import Shape, Weights
from layerbook.program.program import Step

NUMBERS_ON_A_LINE = 6
_FUNCTIONS = {
    "relu": "max({x}, 0)",
    "leaky_relu": "max({x}, 0) + {slope} * min({x}, 0)",
    "elu": "max({x}, 0) + expm1(min({x}, 0))",
    "gelu": "{x} .* (1 + tanh(sqrt(2 / pi) * ({x} + 0.044715 * {x} .^ 3))) / 2",
    "silu": "{x} ./ (1 + exp(-{x}))",
    "tanh": "tanh({x})",
    "sigmoid": "1 ./ (1 + exp(-{x}))",
    "softplus": "max({x}, 0) + log1p(exp(-abs({x})))",
}


def matrix(values: Any) -> str:
    """All axes but the last are the rows. A float32 keeps its own shortest digits."""
    array = np.asarray(values)
    rows = []
    for row in array.reshape(-1, array.shape[-1]):
        texts = [str(x).removesuffix(".0") for x in row]
        pieces = batched(texts, NUMBERS_ON_A_LINE, strict=False)
        rows.append(", ...\n    ".join(map(", ".join, pieces)))
    return rows[0] if array.size == 1 else "[" + "; ...\n    ".join(rows) + "]"


def size_of(shape: Shape) -> tuple[int, int]:
    return prod(shape[:-1]), shape[-1]


def softmax(x: str, y: str, width: int) -> Iterator[str]:
    yield f"{y} = exp({x} - repmat(max({x}, [], 2), 1, {width}));"
    yield f"{y} = {y} ./ repmat(sum({y}, 2), 1, {width});"


def lines(step: Step, shapes: dict[str, Shape], weights: Weights, carries: bool) -> Iterator[str]:
    """A step that `carries` keeps its state in `<name>_state`. Code generation fixes each
    variable's size, so every step has variables of its own."""
    y, (x, *others), spec = step.name, step.inputs, step.primitive
    (rows, width), (steps, units) = size_of(shapes[x]), size_of(shapes[y])

    def own(name: str) -> str:
        return f"{y}_{name}"

    def each_row(name: str, count: int = rows) -> str:
        return own(name) if count == 1 else f"repmat({own(name)}, {count}, 1)"

    for name in spec.weights(*(shapes[source] for source in step.inputs)):
        yield f"{own(name)} = {matrix(weights[f'{y}/{name}'])};"
    match spec:
        case learned.Linear():
            yield f"{y} = {x} * {own('kernel')} + {each_row('bias')};"
        case learned.Convolution():
            before, after = (f"zeros({count}, {width})" for count in spec.padding)
            yield (
                f"{own('seen')} = [{own('state') if carries else before}; "
                f"{x}{f'; {after}' * bool(spec.padding[1])}];"
            )
            if carries:
                yield f"{own('state')} = {own('seen')}(2:end, :);"
            yield from (f"{y} = {each_row('bias', steps)};", f"for k = 0:{spec.size - 1}")
            taps = f"{own('seen')}(k * {spec.dilation} + 1 + (0:{steps - 1}) * {spec.stride}, :)"
            yield from (
                f"    {y} = {y} + {taps} * {own('kernel')}(k * {width} + (1:{width}), :);",
                "end",
            )
        case learned.Recur():
            yield from _recurrent(spec, x, y, rows, carries)
        case learned.Normalize():
            yield f"{y} = {x} - repmat(mean({x}, 2), 1, {width});"
            yield f"{y} = {y} ./ repmat(sqrt(mean({y} .^ 2, 2) + {spec.epsilon}), 1, {width});"
            yield f"{y} = {y} .* {each_row('scale')} + {each_row('bias')};"
        case learned.Affine():
            yield f"{y} = {x} .* {each_row('factor')} + {each_row('offset')};"
        case learned.Embed():
            yield from (f"{y} = zeros({rows}, {units});", f"for t = 1:{rows}")
            yield f"    if {x}(t) >= 0 && {x}(t) < {spec.levels}"
            yield from (
                f"        {y}(t, :) = {own('table')}(floor({x}(t)) + 1, :);",
                "    end",
                "end",
            )
        case learned.Warp():
            low, high = f"{own('knots')}(1:end - 1, :)", f"{own('knots')}(2:end, :)"
            yield f"{own('inside')} = min(max(repmat({x}, {spec.pieces}, 1), {low}), {high});"
            yield f"{y} = {own('start')} + sum({own('slopes')} .* ({own('inside')} - {low}), 1);"
        case learned.Waves():
            turn, count, size = own("turn"), spec.count, spec.size
            yield from (f"{y} = zeros(1, {units});", f"for k = 0:{width - 1}")
            yield (
                f"    {turn} = {x}(k + 1) * {own('frequency')}(k + "
                f"1, :) + {own('phase')}(k + 1, :);"
            )
            yield f"    {turn} = {turn} - round({turn});"
            mixed = (
                f"(8 * {turn} .* (1 - 2 * abs({turn}))) * {own('mix')}(k "
                f"* {count} + (1:{count}), :)"
            )
            yield from (f"    {y}(k * {size} + (1:{size})) = {mixed};", "end")
        case fixed.Activate(function="softmax"):
            yield from softmax(x, y, width)
        case fixed.Activate():
            yield f"{y} = {_FUNCTIONS[spec.function].format(x=x, slope=spec.slope)};"
        case fixed.Pool():
            window = _reduced(spec.reduction, f"{x}((t - 1) * {spec.stride} + (1:{spec.size}), :)")
            yield from (
                f"{y} = zeros({steps}, {units});",
                f"for t = 1:{steps}",
                f"    {y}(t, :) = {window};",
                "end",
            )
        case fixed.Reduce():
            yield f"{y} = {_reduced(spec.reduction, x)};"
        case fixed.Pick():
            yield f"{y} = {x}({matrix(np.add(spec.steps, 1))}, :);"
        case fixed.Select():
            yield f"{y} = {x}(:, {matrix(np.add(spec.places, 1))});"
        case fixed.Reshape():
            yield f"{y} = reshape({x}.', {units}, {steps}).';"
        case fixed.Slice():
            yield f"{y} = {x}(:, {spec.start + 1}:{spec.stop});"
        case fixed.Add() | fixed.Subtract():
            yield f"{y} = {(' + ' if spec.op == 'add' else ' - ').join([x, *others])};"
        case fixed.Concatenate():
            yield f"{y} = [{', '.join(step.inputs)}];"
        case _:
            raise NotImplementedError(f"'{spec.op}' is never frozen")


def _reduced(reduction: str, x: str) -> str:
    return f"max({x}, [], 1)" if reduction == "max" else f"mean({x}, 1)"


def _recurrent(spec: learned.Recur, x: str, y: str, steps: int, carries: bool) -> Iterator[str]:
    state, drive, echo, gates, units = (
        f"{y}_state",
        f"{y}_drive",
        f"{y}_echo",
        f"{y}_gates",
        spec.units,
    )
    first, second, third, fourth = (f"({n * units + 1}:{(n + 1) * units})" for n in range(4))
    if not carries:
        yield f"{state} = zeros({spec.state()[0]}, {units});"
    yield from (f"{y} = zeros({steps}, {units});", f"for t = 1:{steps}")
    yield f"    {drive} = {x}(t, :) * {y}_input_kernel + {y}_bias;"
    yield f"    {echo} = {state}(1, :) * {y}_hidden_kernel;"
    yield f"    {gates} = 1 ./ (1 + exp(-{drive} - {echo}));"
    if spec.cell == "gru":
        yield f"    {y}_new = tanh({drive}{third} + {gates}{first} .* {echo}{third});"
        yield f"    {state} = {y}_new + {gates}{second} .* ({state} - {y}_new);"
    else:
        yield f"    {y}_new = tanh({drive}{third} + {echo}{third});"
        yield f"    {state}(2, :) = {gates}{second} .* {state}(2, :) + {gates}{first} .* {y}_new;"
        yield f"    {state}(1, :) = {gates}{fourth} .* tanh({state}(2, :));"
    yield from (f"    {y}(t, :) = {state}(1, :);", "end")
