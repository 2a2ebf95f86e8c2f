"""A network's weights as tables, whose rows and columns say what each weight joins."""

import numpy as np
import pandas as pd

from layerbook.data.encoders import CategoryEncoder
from layerbook.data.encoding import Encoding
from layerbook.program import fixed, learned
from layerbook.program.primitive import Primitive, Shape, Weights
from layerbook.program.program import INPUT, Program

_GATES = {"gru": ("reset", "update", "new"), "lstm": ("input", "forget", "new", "output")}


def weight_tables(
    encoding: Encoding, program: Program, weights: Weights
) -> dict[str, pd.DataFrame]:
    first, shapes = program.shared_out(weights)[0], program.shapes()
    past = [f"{x} (a step earlier)" if program.fed_back else x for x in encoding.target_names]
    channels = {INPUT: [*encoding.feature_names(), *past][: shapes[INPUT][-1]]}
    tables, answering = {}, {program.output}
    for step in reversed(program.steps):
        if step.name in answering and isinstance(step.primitive, fixed.Add):
            answering.update(step.inputs)
    for step, given in program.with_input_shapes():
        spec, width = step.primitive, shapes[step.name][-1]
        inputs = [channels[name] for name in step.inputs]
        channels[step.name] = _passed_on(spec, inputs, given[0]) or _numbered(step.layer, width)
        if not (rows := _row_names(spec, inputs[0], encoding)):
            continue
        units, title = _numbered("unit", width), step.layer
        if isinstance(spec, learned.Recur):
            units = [x for gate in _GATES[spec.cell] for x in _numbered(gate, width)]
        elif isinstance(spec, learned.Normalize):
            units = inputs[0]
        elif step.name in answering:
            units = list(encoding.classes) or encoding.target_names
        if isinstance(spec, learned.Embed):
            title = f"embedding of {inputs[0][0]}"
        blocks = [first[f"{step.name}/{x}"].reshape(-1, len(units)) for x in spec.weights(*given)]
        title += f" ({step.name})" * (title in tables)
        tables[title] = pd.DataFrame(np.concatenate(blocks), rows, units)
    return tables


def _numbered(name: str, count: int) -> list[str]:
    return [f"{name} #{number + 1}" for number in range(count)]


def _passed_on(spec: Primitive, inputs: list[list[str]], shape: Shape) -> list[str]:
    """The names of a step's channels, where these follow from those that came in."""
    names = inputs[0]
    match spec:
        case fixed.Concatenate():
            return [name for own in inputs for name in own]
        case fixed.Slice():
            return names[spec.start : spec.stop]
        case fixed.Select():
            return [names[place] for place in spec.places]
        case fixed.Reshape(shape=(_,)) if len(shape) == 2:
            return [f"{name}, step {step + 1}" for step in range(shape[0]) for name in names]
        case learned.Waves():
            return [x for name in names for x in _numbered(f"{name}, wave", spec.size)]
        case learned.Embed():
            return _numbered(names[0], spec.size)
        case learned.Linear() | learned.Convolution() | learned.Recur() | learned.Trees():
            return []
        case fixed.Add() | fixed.Reshape():
            return []
    return names


def _row_names(spec: Primitive, names: list[str], encoding: Encoding) -> list[str]:
    """Empty for a step whose weights nobody could read."""
    match spec:
        case learned.Linear():
            return [*names, "bias"]
        case learned.Convolution():
            offsets = np.arange(spec.size) * spec.dilation - spec.padding[0]
            return [*(f"{name}, step {x:+}" for x in offsets for name in names), "bias"]
        case learned.Recur():
            return [*names, *_numbered("its state", spec.units), "bias"]
        case learned.Normalize():
            return list(spec.weights((len(names),)))
        case learned.Embed():
            encoder = encoding.encoder(names[0])
            assert isinstance(encoder, CategoryEncoder)
            return encoder.coded_levels()
    return []
