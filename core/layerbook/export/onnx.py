"""ONNX from native operators, with a free batch size and one named input for each column."""

import json
from functools import reduce
from typing import Any

import numpy as np
from onnx import NodeProto, TensorProto, helper, numpy_helper

from layerbook.data.encoders import AnyEncoder, CategoryEncoder, DateEncoder
from layerbook.data.table import readable_names
from layerbook.export.freeze import Frozen, freeze
from layerbook.model.model import Model
from layerbook.program import encoding, fixed, learned
from layerbook.program.program import Step

OPSET, IR_VERSION = 17, 8
"""Newer ones do not load in every onnxruntime."""

_FUNCTIONS = {"relu": "Relu", "elu": "Elu", "tanh": "Tanh", "sigmoid": "Sigmoid"} | {
    "softplus": "Softplus",
    "softmax": "Softmax",
}


def to_onnx(model: Model) -> bytes:
    frozen = freeze(model)
    classes, encoders = model.encoding.classes, model.encoding.inputs
    outputs = ["prediction", *(["probabilities"] if classes else [])]
    ports = readable_names([*outputs, *(x.reader.name for x in encoders)])[len(outputs) :]
    graph = _Graph(frozen, reserved={*outputs, *ports})
    inputs = []
    for port, encoder, (name, shape) in zip(ports, encoders, frozen.program.inputs, strict=True):
        kind = TensorProto.INT64 if isinstance(encoder, CategoryEncoder) else TensorProto.DOUBLE
        inputs.append(helper.make_tensor_value_info(port, kind, ["rows", *shape]))
        graph.values[name] = graph.node("Cast", port, to=TensorProto.DOUBLE)
    answer = graph.run(restores_units=not classes)

    width = len(classes or model.encoding.targets)
    declared: list[tuple[int, list[str | int]]]
    if classes:
        graph.node("ArgMax", answer, axis=1, keepdims=0, output="prediction")
        declared = [(TensorProto.INT64, ["rows"]), (TensorProto.FLOAT, ["rows", width])]
    else:
        declared = [(TensorProto.DOUBLE, ["rows", width])]
    graph.node("Identity", answer, output=outputs[-1])
    results = [
        helper.make_tensor_value_info(name, *x) for name, x in zip(outputs, declared, strict=True)
    ]
    proto = helper.make_model(
        helper.make_graph(graph.nodes, "layerbook", inputs, results, graph.constants),
        opset_imports=[helper.make_opsetid("", OPSET)],
        ir_version=IR_VERSION,
        producer_name="layerbook",
    )
    facts = {
        "task": model.encoding.task,
        "targets": model.encoding.target_names,
        "classes": classes,
        "inputs": [{"input": port} | _facts(x) for port, x in zip(ports, encoders, strict=True)],
    }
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


class _Graph:
    def __init__(self, frozen: Frozen, reserved: set[str]) -> None:
        self.frozen = frozen
        self.nodes: list[NodeProto] = []
        self.constants: list[TensorProto] = []
        self.values: dict[str, str] = {}
        self.float: type[np.floating] = np.float64
        # Longer than any column's name, so no inner name can clash with one.
        self.prefix = "_" * (1 + max(len(name) - len(name.lstrip("_")) for name in reserved))

    def run(self, *, restores_units: bool) -> str:
        for step in self.frozen.program.steps:
            value = self.step(step, *(self.values[name] for name in step.inputs))
            if step.name == self.frozen.encoded:
                value, self.float = self.node("Cast", value, to=TensorProto.FLOAT), np.float32
            if step.name == self.frozen.output and restores_units:
                value, self.float = self.node("Cast", value, to=TensorProto.DOUBLE), np.float64
            self.values[step.name] = value
        return self.values[self.frozen.program.output]

    def node(self, operator: str, *inputs: str, output: str = "", **attributes: Any) -> str:
        output = output or f"{self.prefix}{operator}_{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, inputs, [output], **attributes))
        return output

    def constant(self, values: Any, dtype: type[np.generic] | None = None) -> str:
        name = f"{self.prefix}constant_{len(self.constants)}"
        self.constants.append(
            numpy_helper.from_array(np.asarray(values, dtype or self.float), name)
        )
        return name

    def integers(self, *values: int) -> str:
        return self.constant(values, np.int64)

    def over_steps(self, operator: str, x: str, *others: str, **attributes: Any) -> str:
        """ONNX has channels before steps."""
        turned = self.node("Transpose", x, perm=[0, 2, 1])
        return self.node(
            "Transpose", self.node(operator, turned, *others, **attributes), perm=[0, 2, 1]
        )

    def step(self, step: Step, x: str, *others: str) -> str:
        node, constant = self.node, self.constant

        def weight(name: str) -> Any:
            return self.frozen.weights[f"{step.name}/{name}"]

        match spec := step.primitive:
            case learned.Linear():
                return node(
                    "Add", node("MatMul", x, constant(weight("kernel"))), constant(weight("bias"))
                )
            case learned.Convolution():
                return self.over_steps(
                    "Conv",
                    x,
                    constant(weight("kernel").T),
                    constant(weight("bias")),
                    strides=[spec.stride],
                    dilations=[spec.dilation],
                    pads=spec.padding,
                )
            case learned.Normalize():
                scale, bias = constant(weight("scale")), constant(weight("bias"))
                return node("LayerNormalization", x, scale, bias, epsilon=spec.epsilon)
            case learned.Embed():
                # The index -1 is the last row, which holds the zeros of an unknown category.
                table = constant(np.vstack([weight("table"), np.zeros(spec.size)]))
                codes = node("Squeeze", node("Cast", x, to=TensorProto.INT64), self.integers(-1))
                return node("Gather", table, codes)
            case fixed.Activate():
                return self.activation(spec, x)
            case fixed.Pool():
                operator = "MaxPool" if spec.reduction == "max" else "AveragePool"
                return self.over_steps(operator, x, kernel_shape=[spec.size], strides=[spec.stride])
            case fixed.Reduce():
                return node(
                    "ReduceMax" if spec.reduction == "max" else "ReduceMean",
                    x,
                    axes=[1],
                    keepdims=0,
                )
            case fixed.Reshape():
                return node("Reshape", x, self.integers(0, *spec.shape))
            case fixed.Slice():
                return node("Slice", x, *map(self.integers, (spec.start, spec.stop, -1)))
            case fixed.Add():
                return reduce(lambda total, term: node("Add", total, term), others, x)
            case fixed.Concatenate():
                return node("Concat", x, *others, axis=-1)
            case encoding.Blank():
                for value in spec.values:
                    x = node("Where", node("Equal", x, constant(value)), constant(np.nan), x)
                return x
            case encoding.Fill():
                return node("Where", node("IsNaN", x), constant(spec.values), x)
            case encoding.Scale():
                return node("Add", node("Mul", x, constant(spec.factor)), constant(spec.offset))
            case encoding.Clip():
                return node("Clip", x, constant(spec.low), constant(spec.high))
            case encoding.FillCode():
                return node("Where", node("Less", x, constant(0)), constant(spec.value), x)
            case encoding.OneHot():
                return node(
                    "Cast", node("Equal", x, constant(range(spec.levels))), to=TensorProto.DOUBLE
                )
        raise NotImplementedError(f"'{spec.op}' is never frozen")

    def activation(self, spec: fixed.Activate, x: str) -> str:
        node, constant = self.node, self.constant
        match spec.function:
            case "leaky_relu":
                return node("LeakyRelu", x, alpha=spec.slope)
            case "silu":
                return node("Mul", x, node("Sigmoid", x))
            case "gelu":
                # (1 + tanh(u)) / 2 is sigmoid(2u).
                cubic = node("Mul", node("Mul", node("Mul", x, x), x), constant(0.044715))
                doubled = node("Mul", node("Add", x, cubic), constant(2 * np.sqrt(2 / np.pi)))
                return node("Mul", x, node("Sigmoid", doubled))
        return node(_FUNCTIONS[spec.function], x)
