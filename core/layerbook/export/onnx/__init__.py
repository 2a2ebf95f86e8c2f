"""ONNX from native operators, with a free batch size and one named input for each column."""

import json
from functools import partial, reduce
from itertools import count
from typing import Any

import numpy as np
from onnx import TensorProto, ValueInfoProto, helper

from layerbook.data.table import readable_names
from layerbook.export.freeze import Frozen, freeze
from layerbook.export.onnx.feedback import free_run
from layerbook.export.onnx.graph import Graph
from layerbook.export.ports import Port
from layerbook.model.model import Model
from layerbook.program.program import INPUT

OPSET, IR_VERSION = 17, 8
"""Newer ones do not load in every onnxruntime."""
_OUTPUTS = ["prediction", "probabilities"]


def to_onnx(model: Model) -> bytes:
    frozen, encoding = freeze(model), model.encoding
    names = input_names(frozen)
    # More underscores than any column's name has, so no inner name can clash with one.
    prefix = "_" * (1 + max(len(name) - len(name.lstrip("_")) for name in names))
    graph = Graph({}, (f"{prefix}{number}" for number in count()))
    declared = map(partial(_input, graph, frozen), names, frozen.ports, strict=True)
    inputs, features = zip(*declared, strict=True)
    _answer(graph, frozen, _outputs(graph, frozen, graph.node("Concat", *features, axis=-1)))
    proto = helper.make_model(
        helper.make_graph(graph.nodes, "layerbook", inputs, _declared(frozen), graph.constants),
        opset_imports=[helper.make_opsetid("", OPSET)],
        ir_version=IR_VERSION,
        producer_name="layerbook",
    )
    facts: dict[str, Any] = {
        "task": encoding.task,
        "targets": encoding.target_names,
        "classes": encoding.classes,
        "inputs": [
            {"input": name} | x.facts() for name, x in zip(names, frozen.ports, strict=True)
        ],
    }
    if encoding.series:
        facts["series"] = encoding.series.model_dump(exclude_none=True)
    if model.decision.threshold:
        facts["threshold"] = model.decision.threshold.model_dump()
    helper.set_model_props(proto, {key: json.dumps(value) for key, value in facts.items()})
    return bytes(proto.SerializeToString())


def input_names(frozen: Frozen) -> list[str]:
    outputs = _OUTPUTS[: 1 + bool(frozen.model.encoding.classes)]
    return readable_names([*outputs, *(port.column for port in frozen.ports)])[len(outputs) :]


def _input(graph: Graph, frozen: Frozen, name: str, port: Port) -> tuple[ValueInfoProto, str]:
    """Its declaration, and its features."""
    value = graph.node("Cast", name, to=TensorProto.DOUBLE)
    steps: list[str | int] = ["steps"] if frozen.series else []
    if frozen.horizon:
        unknown = 0 if port.is_known_ahead else frozen.horizon
        steps = [frozen.window + frozen.horizon - unknown]
        value = graph.padded(value, 0, unknown, np.nan)
    elif port.encoder is None:  # a step reads the response of the one before
        value = graph.steps(graph.padded(value, 1, 0, np.nan), 0, -1)
    kind = TensorProto.INT64 if port.kind == "category" else TensorProto.DOUBLE
    declared = helper.make_tensor_value_info(name, kind, ["rows", *steps, port.width])
    return declared, reduce(graph.encoded, port.steps, value)


def _outputs(graph: Graph, frozen: Frozen, features: str) -> str:
    encoded, program, outputs = graph.cast(features, np.float32), frozen.program, []
    if frozen.window and not frozen.horizon:
        encoded = graph.steps(graph.padded(encoded, frozen.window, 0), -frozen.window)
    for weights in frozen.members:
        graph.weights, values = weights, {INPUT: encoded}
        if program.fed_back:
            values[program.output] = free_run(graph, program, encoded)
        else:
            graph.run(program.steps, values)
        outputs.append(values[program.output])
    return graph.node("Div", graph.node("Sum", *outputs), graph.constant(frozen.divisor))


def _answer(graph: Graph, frozen: Frozen, outputs: str) -> None:
    encoding, threshold = frozen.model.encoding, frozen.model.decision.threshold
    if encoding.restore:
        answers = graph.encoded(graph.cast(outputs, np.float64), encoding.restore)
        graph.node("Exp" if encoding.takes_logarithms else "Identity", answers, output="prediction")
        return
    ranked = graph.node("Softmax", outputs, output="probabilities")
    if threshold:
        is_own = graph.constant(np.arange(len(encoding.classes)) == threshold.place, np.bool_)
        is_met = graph.node("GreaterOrEqual", ranked, graph.constant(threshold.probability))
        forced = graph.node("Where", is_met, graph.constant(2), graph.constant(-1))
        ranked = graph.node("Where", is_own, forced, ranked)
    graph.node("ArgMax", ranked, axis=1, keepdims=0, output="prediction")


def _declared(frozen: Frozen) -> list[ValueInfoProto]:
    signature, declare = frozen.signature, helper.make_tensor_value_info
    shape: list[str | int] = ["rows", *signature.output_shape]
    if signature.per_step:
        shape[1] = "steps"
    if signature.task == "regression":
        return [declare("prediction", TensorProto.DOUBLE, shape)]
    probabilities = declare("probabilities", TensorProto.FLOAT, shape)
    return [declare("prediction", TensorProto.INT64, ["rows"]), probabilities]
