"""Primitives as ONNX operators."""

from collections.abc import Iterator, Sequence
from functools import reduce
from typing import Any

import numpy as np
from onnx import NodeProto, TensorProto, helper, numpy_helper

from layerbook.program import encoding, fixed, learned
from layerbook.program.primitive import Weights
from layerbook.program.program import Step

_FUNCTIONS = {"relu": "Relu", "elu": "Elu", "tanh": "Tanh", "sigmoid": "Sigmoid"} | {
    "softplus": "Softplus",
    "softmax": "Softmax",
}
_GATE_ORDERS = {"gru": [1, 0, 2], "lstm": [0, 3, 1, 2]}
"""ONNX's order of our gates."""


class Graph:
    def __init__(self, weights: Weights, names: Iterator[str]) -> None:
        """`names` gives unused ones, and is shared with any graph inside this one."""
        self.weights, self.names = weights, names
        self.nodes: list[NodeProto] = []
        self.constants: list[TensorProto] = []
        self.float: type[np.floating] = np.float64
        self.states: dict[str, str] = {}
        """What the steps carry along, in a graph that takes one step at a time."""

    def node(self, operator: str, *inputs: str, output: str = "", **attributes: Any) -> str:
        output = output or next(self.names)
        self.nodes.append(helper.make_node(operator, inputs, [output], **attributes))
        return output

    def nodes_out(self, count: int, operator: str, *inputs: str, **attributes: Any) -> list[str]:
        outputs = [next(self.names) for _ in range(count)]
        self.nodes.append(helper.make_node(operator, inputs, outputs, **attributes))
        return outputs

    def constant(self, values: Any, dtype: type[np.generic] | None = None) -> str:
        name = next(self.names)
        self.constants.append(
            numpy_helper.from_array(np.asarray(values, dtype or self.float), name)
        )
        return name

    def integers(self, *values: int) -> str:
        return self.constant(values, np.int64)

    def cast(self, x: str, to: type[np.floating]) -> str:
        self.float = to
        return self.node("Cast", x, to=helper.np_dtype_to_tensor_dtype(np.dtype(to)))

    def steps(self, x: str, start: int, stop: int = 2**31) -> str:
        return self.node("Slice", x, *map(self.integers, (start, stop, 1)))

    def padded(self, x: str, before: int, after: int, value: float = 0) -> str:
        return self.node("Pad", x, self.integers(0, before, 0, 0, after, 0), self.constant(value))

    def over_steps(self, operator: str, x: str, *others: str, **attributes: Any) -> str:
        """ONNX has channels before steps."""
        turned = self.node("Transpose", x, perm=[0, 2, 1])
        return self.node(
            "Transpose", self.node(operator, turned, *others, **attributes), perm=[0, 2, 1]
        )

    def run(self, steps: Sequence[Step], values: dict[str, str]) -> None:
        for step in steps:
            values[step.name] = self.step(step, *(values[name] for name in step.inputs))

    def step(self, step: Step, x: str, *others: str) -> str:
        node, constant = self.node, self.constant

        def weight(name: str) -> Any:
            return self.weights[f"{step.name}/{name}"]

        match spec := step.primitive:
            case learned.Linear():
                return node(
                    "Add", node("MatMul", x, constant(weight("kernel"))), constant(weight("bias"))
                )
            case learned.Recur():
                return self.recur(step.name, spec, x)
            case learned.Convolution():
                padding = spec.padding
                if step.name in self.states:
                    x, padding = node("Concat", self.states[step.name], x, axis=1), (0, 0)
                    self.states[step.name] = self.steps(x, 1)
                return self.over_steps(
                    "Conv",
                    x,
                    constant(weight("kernel").T),
                    constant(weight("bias")),
                    strides=[spec.stride],
                    dilations=[spec.dilation],
                    pads=padding,
                )
            case learned.Normalize():
                scale, bias = constant(weight("scale")), constant(weight("bias"))
                return node("LayerNormalization", x, scale, bias, epsilon=spec.epsilon)
            case learned.Affine():
                factor, offset = constant(weight("factor")), constant(weight("offset"))
                return node("Add", node("Mul", x, factor), offset)
            case learned.Embed():
                # The index -1 is the last row, which holds the zeros of an unknown category.
                table = constant(np.vstack([weight("table"), np.zeros(spec.size)]))
                codes = node("Squeeze", node("Cast", x, to=TensorProto.INT64), self.integers(-1))
                return node("Gather", table, codes)
            case learned.Warp():
                low, high = constant(weight("knots")[:-1]), constant(weight("knots")[1:])
                inside = node("Min", node("Max", node("Unsqueeze", x, self.integers(1)), low), high)
                rises = node("Mul", node("Sub", inside, low), constant(weight("slopes")))
                total = node("ReduceSum", rises, self.integers(1), keepdims=0)
                return node("Add", total, constant(weight("start")))
            case learned.Waves():
                return self.waves(x, *map(constant, map(weight, ("frequency", "phase", "mix"))))
            case fixed.Select():
                return node("Gather", x, self.integers(*spec.places), axis=-1)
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
            case fixed.Pick():
                return node("Gather", x, self.integers(*spec.steps), axis=1)
            case fixed.Subtract():
                return node("Sub", x, *others)
            case fixed.Reshape():
                return node("Reshape", x, self.integers(0, *spec.shape))
            case fixed.Slice():
                return node("Slice", x, *map(self.integers, (spec.start, spec.stop, -1)))
            case fixed.Add():
                return reduce(lambda total, term: node("Add", total, term), others, x)
            case fixed.Concatenate():
                return node("Concat", x, *others, axis=-1)
        raise NotImplementedError(f"'{spec.op}' is never frozen")

    def encoded(self, x: str, spec: encoding.EncodingPrimitive | encoding.Hold) -> str:
        node, constant = self.node, self.constant
        match spec:
            case encoding.Hold():
                return self.held(x)
            case encoding.Log():
                return node("Log", x)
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

    def held(self, x: str) -> str:
        """The nth known value goes to place n of a table, and a step reads the latest place."""
        is_known = self.node("Cast", self.node("Not", self.node("IsNaN", x)), to=TensorProto.INT64)
        latest = self.node("CumSum", is_known, self.constant(1, np.int64))
        own = self.node("Mul", latest, is_known)
        table = self.node("ScatterElements", self.padded(x, 1, 0, np.nan), own, x, axis=1)
        return self.node("GatherElements", table, latest, axis=1)

    def waves(self, x: str, frequency: str, phase: str, mix: str) -> str:
        node, constant = self.node, self.constant
        turns = node("Add", node("Mul", node("Unsqueeze", x, self.integers(2)), frequency), phase)
        turns = node("Sub", turns, node("Round", turns))
        falling = node("Sub", constant(8), node("Mul", constant(16), node("Abs", turns)))
        by_feature = node("Transpose", node("Mul", turns, falling), perm=[1, 0, 2])
        return node("Flatten", node("Transpose", node("MatMul", by_feature, mix), perm=[1, 0, 2]))

    def recur(self, name: str, spec: learned.Recur, x: str) -> str:
        def gates(weight: str) -> np.ndarray:
            by_gate = np.split(self.weights[f"{name}/{weight}"].T, spec.gates)
            return np.concatenate([by_gate[gate] for gate in _GATE_ORDERS[spec.cell]])[None]

        def turned(value: str) -> str:
            return self.node("Transpose", value, perm=[1, 0, 2])

        bias = np.hstack([gates("bias"), np.zeros_like(gates("bias"))])
        weights = map(self.constant, (gates("input_kernel"), gates("hidden_kernel"), bias))
        count = spec.state()[0]
        first = [
            self.steps(self.states[name], n, n + 1) for n in range(count) if name in self.states
        ]
        hidden, *last = self.nodes_out(
            1 + count,
            spec.cell.upper(),
            *(turned(x), *weights, "", *map(turned, first)),
            hidden_size=spec.units,
            **({"linear_before_reset": 1} if spec.cell == "gru" else {}),
        )
        if first:
            self.states[name] = turned(self.node("Concat", *last, axis=0))
        return turned(self.node("Squeeze", hidden, self.integers(1)))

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
