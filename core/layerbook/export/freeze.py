"""One program from raw values to answers, for all exporters.

The encoding is joined on, dropout is dropped and batch normalisation is folded away. An ensemble's
members are laid side by side, and their outputs averaged.
"""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from layerbook.data.columns import ColumnReader
from layerbook.data.encoders import AnyEncoder, DateEncoder, NumberEncoder
from layerbook.data.encoding import Encoding
from layerbook.errors import LayerbookError
from layerbook.model.model import Model
from layerbook.program import fixed, learned
from layerbook.program.encoding import Blank, EncodingPrimitive, Exp, Fill, Log, Scale
from layerbook.program.primitive import Shape, Weights
from layerbook.program.program import INPUT, Builder, Program, Step


@dataclass(frozen=True)
class Frozen:
    program: Program
    """Its inputs are `column_1`, `column_2` and so on, one for each encoder.

    One for each target follows, where past targets are read.
    """
    weights: Weights
    encoded: str
    """The step that gives the encoded row. Up to here, values need float64."""
    output: str
    """The step that gives the network's own outputs. Restoring units needs float64 again."""


def freeze(model: Model) -> Frozen:
    if model.program.has_trees():
        raise LayerbookError(
            f"A {model.title} model is made of trees, which do not export. Choose a network."
        )
    encoding, signature = model.encoding, model.encoding.signature()
    builder = Builder(per_step=signature.per_step, fed_back=signature.fed_back)
    steps = signature.input_shape[:-1]
    columns = [_encoded(builder, steps, encoder) for encoder in encoding.inputs]
    if signature.fed_back or signature.forecast:
        columns += [_past_target(builder, steps, encoding, n) for n in range(signature.targets)]
    builder.layer = INPUT
    encoded, weights = builder.add(fixed.Concatenate(), *columns), Weights()
    members = model.program.shared_out(model.weights)
    outputs = [_network(builder, model.program, own, encoded, weights) for own in members]
    builder.layer = "answer"
    output = builder.add(fixed.Add(), *outputs) if outputs[1:] else outputs[0]
    if (divisor := len(members) * model.decision.temperature) != 1:
        output = builder.add(Scale(factor=(1 / divisor,), offset=(0,)), output)
    answer = builder.add(model.encoding.restore or fixed.Activate(function="softmax"), output)
    if encoding.takes_logarithms:
        answer = builder.add(Exp(), answer)
    return Frozen(builder.program(answer), weights, encoded, output)


def _network(builder: Builder, program: Program, given: Weights, x: str, weights: Weights) -> str:
    """Adds one member's steps, and its arrays to `weights`."""
    names = {INPUT: x}
    readers = Counter(name for step in program.steps for name in step.inputs)
    # A step's output may be changed in place only if nothing else reads it.
    private: set[str] = set()
    for step, shapes in program.with_input_shapes():
        builder.layer = step.layer
        inputs = [names[name] for name in step.inputs]
        own = {key: given[f"{step.name}/{key}"] for key in step.primitive.weights(*shapes)}
        if isinstance(step.primitive, fixed.Drop):
            names[step.name] = inputs[0]
        elif "variance" in own:
            foldable = step.inputs[0] in private
            names[step.name] = _folded(builder, step, own, inputs[0], weights if foldable else None)
        else:
            name = names[step.name] = builder.add(step.primitive, *inputs)
            weights |= {f"{name}/{key}": array for key, array in own.items()}
            if "kernel" in own and readers[step.name] == 1:
                private.add(step.name)
    return names[program.output]


def _encoded(builder: Builder, steps: Shape, encoder: AnyEncoder) -> str:
    signals = len(encoder.feature_names()) if isinstance(encoder, DateEncoder) else 1
    adjusting = _adjusting(encoder.reader) if isinstance(encoder, NumberEncoder) else []
    return _column(builder, encoder.reader, (*steps, signals), [*adjusting, *encoder.steps])


def _past_target(builder: Builder, steps: Shape, encoding: Encoding, index: int) -> str:
    assert encoding.restore
    reader, factor = encoding.targets[index], 1 / encoding.restore.factor[index]
    primitives = _adjusting(reader)
    if encoding.takes_logarithms:
        primitives.append(Log())
    primitives.append(Scale(factor=(factor,), offset=(-encoding.restore.offset[index] * factor,)))
    if not builder.fed_back:  # with feedback, NaN asks for the model's own answer
        primitives.append(Fill(values=(0,)))
    return _column(builder, reader, (*steps, 1), primitives)


def _adjusting(reader: ColumnReader) -> list[EncodingPrimitive]:
    primitives: list[EncodingPrimitive] = []
    if reader.convention.sentinels:
        primitives.append(Blank(values=reader.convention.sentinels))
    if (reader.scale, reader.offset) != (1, 0):
        primitives.append(Scale(factor=(reader.scale,), offset=(reader.offset,)))
    return primitives


def _column(
    builder: Builder, reader: ColumnReader, shape: Shape, primitives: list[EncodingPrimitive]
) -> str:
    builder.layer = reader.name
    value = builder.input(f"column_{len(builder.inputs) + 1}", shape)
    for primitive in primitives:
        value = builder.add(primitive, value)
    return value


def _folded(builder: Builder, step: Step, own: Weights, x: str, weights: Weights | None) -> str:
    """Into the weights of step `x` where they are given, and else as a scale of its own."""
    assert isinstance(step.primitive, learned.Normalize)
    factor = own["scale"] / np.sqrt(own["variance"] + step.primitive.epsilon)
    if weights is None:
        offset = own["bias"] - own["mean"] * factor
        return builder.add(Scale(factor=tuple(factor.tolist()), offset=tuple(offset.tolist())), x)
    weights[f"{x}/kernel"] = weights[f"{x}/kernel"] * factor
    weights[f"{x}/bias"] = (weights[f"{x}/bias"] - own["mean"]) * factor + own["bias"]
    return x
