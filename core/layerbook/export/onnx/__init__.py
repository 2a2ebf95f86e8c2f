"""ONNX from native operators, with a free batch size and one named input for each column."""

import json
from itertools import count
from typing import Any

import numpy as np
from onnx import TensorProto, ValueInfoProto, helper

from layerbook.data.encoders import AnyEncoder, CategoryEncoder, DateEncoder
from layerbook.data.encoding import Encoding
from layerbook.data.table import readable_names
from layerbook.export.freeze import Frozen, freeze
from layerbook.export.onnx.feedback import free_run
from layerbook.export.onnx.graph import Graph
from layerbook.model.model import Model

OPSET, IR_VERSION = 17, 8
"""Newer ones do not load in every onnxruntime."""


def to_onnx(model: Model) -> bytes:
    frozen, encoding = freeze(model), model.encoding
    outputs = ["prediction", *(["probabilities"] if encoding.classes else [])]
    pasts = [{"column": x.name, "kind": "number", "is_target": True} for x in encoding.targets]
    columns = [*map(_facts, encoding.inputs), *pasts][: len(frozen.program.inputs)]
    ports = readable_names([*outputs, *(x["column"] for x in columns)])[len(outputs) :]
    # More underscores than any column's name has, so no inner name can clash with one.
    prefix = "_" * (1 + max(len(name) - len(name.lstrip("_")) for name in ports))
    graph = Graph(frozen.weights, (f"{prefix}{number}" for number in count()))

    inputs, values = [], {}
    for port, column, (name, shape) in zip(ports, columns, frozen.program.inputs, strict=True):
        declared, values[name] = _input(graph, encoding, port, column, shape[-1])
        inputs.append(declared)
    answer = _answer(graph, frozen, encoding, values)
    graph.node("Identity", answer, output=outputs[-1])
    if encoding.classes:
        graph.node("ArgMax", answer, axis=1, keepdims=0, output="prediction")

    proto = helper.make_model(
        helper.make_graph(graph.nodes, "layerbook", inputs, _outputs(encoding), graph.constants),
        opset_imports=[helper.make_opsetid("", OPSET)],
        ir_version=IR_VERSION,
        producer_name="layerbook",
    )
    facts: dict[str, Any] = {
        "task": encoding.task,
        "targets": encoding.target_names,
        "classes": encoding.classes,
        "inputs": [{"input": port} | column for port, column in zip(ports, columns, strict=True)],
    }
    if encoding.series:
        facts["series"] = encoding.series.model_dump(exclude_none=True)
    helper.set_model_props(proto, {key: json.dumps(value) for key, value in facts.items()})
    return bytes(proto.SerializeToString())


def _facts(encoder: AnyEncoder) -> dict[str, Any]:
    facts = {"column": encoder.reader.name, "kind": encoder.kind}
    if isinstance(encoder, CategoryEncoder):
        return facts | {
            "levels": encoder.levels,
            "missing_code": encoder.missing_code,
            "other_code": -1,
        }
    if isinstance(encoder, DateEncoder):
        return facts | {"cycles": encoder.cycles}
    return facts


def _input(
    graph: Graph, encoding: Encoding, port: str, column: dict[str, Any], signals: int
) -> tuple[ValueInfoProto, str]:
    """Its declaration, and its value as the frozen program takes it."""
    value = graph.node("Cast", port, to=TensorProto.DOUBLE)
    steps: list[str | int] = ["steps"] if encoding.clock else []
    if series := encoding.signature().forecast:
        assert series.lookback
        unknown = 0 if column["column"] in series.known_ahead else series.horizon
        steps, value = (
            [series.lookback + series.horizon - unknown],
            graph.padded(value, 0, unknown, 1),
        )
    elif column.get("is_target"):  # a step reads the response of the one before
        value = graph.steps(graph.padded(value, 1, 0, np.nan), 0, -1)
    kind = TensorProto.INT64 if column["kind"] == "category" else TensorProto.DOUBLE
    return helper.make_tensor_value_info(port, kind, ["rows", *steps, signals]), value


def _answer(graph: Graph, frozen: Frozen, encoding: Encoding, values: dict[str, str]) -> str:
    program, series = frozen.program, encoding.series
    names = [step.name for step in program.steps]
    first, last = names.index(frozen.encoded) + 1, names.index(frozen.output) + 1
    graph.run(program.steps[:first], values)
    encoded = graph.cast(values[frozen.encoded], np.float32)
    if encoding.clock and series and series.task == "sequence" and series.lookback:
        encoded = graph.steps(graph.padded(encoded, series.lookback, 0), -series.lookback)
    values[frozen.encoded] = encoded
    if program.fed_back:
        values[frozen.output] = free_run(graph, frozen, program.steps[first:last], encoded)
    else:
        graph.run(program.steps[first:last], values)
    if not encoding.classes:
        values[frozen.output] = graph.cast(values[frozen.output], np.float64)
    graph.run(program.steps[last:], values)
    return values[program.output]


def _outputs(encoding: Encoding) -> list[ValueInfoProto]:
    signature, declare = encoding.signature(), helper.make_tensor_value_info
    shape: list[str | int] = ["rows", *signature.output_shape]
    if signature.per_step:
        shape[1] = "steps"
    if not encoding.classes:
        return [declare("prediction", TensorProto.DOUBLE, shape)]
    probabilities = declare("probabilities", TensorProto.FLOAT, shape)
    return [declare("prediction", TensorProto.INT64, ["rows"]), probabilities]
