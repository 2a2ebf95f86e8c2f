"""A feedback model's free run, as one Scan over the steps."""

import numpy as np
from onnx import TensorProto, ValueInfoProto, helper

from layerbook.export.onnx.graph import Graph
from layerbook.program.primitive import Shape
from layerbook.program.program import FED_BACK_WITHIN, INPUT, Program


def free_run(outer: Graph, program: Program, encoded: str) -> str:
    body = Graph(outer.weights, outer.names)
    body.float = np.float32
    shapes, (_, channels) = program.states(), program.shapes()[INPUT]
    body.states = {name: next(body.names) for name in shapes}
    row = next(body.names)
    inputs = [*map(_declared, body.states.values(), shapes.values(), strict=True)]
    inputs.append(_declared(row, (channels,)))

    known = channels - program.fed_back
    given, past = body.nodes_out(2, "Split", row, body.integers(known, program.fed_back), axis=1)
    past = body.node("Where", body.node("IsNaN", past), body.states[INPUT], past)
    whole = body.node("Concat", given, past, axis=1)
    values = {INPUT: body.node("Unsqueeze", whole, body.integers(1))}
    body.run(program.steps, values)
    output = body.node("Squeeze", values[program.output], body.integers(1))
    limits = map(body.constant, (-FED_BACK_WITHIN, FED_BACK_WITHIN))
    body.states[INPUT] = body.node("Clip", output, *limits)
    outputs = [*map(_declared, body.states.values(), shapes.values(), strict=True)]
    outputs.append(_declared(output, (program.fed_back,)))

    rows = outer.node("Shape", encoded, end=1)
    sizes = (outer.node("Concat", rows, outer.integers(*x), axis=0) for x in shapes.values())
    return outer.nodes_out(
        len(outputs),
        "Scan",
        *(outer.node("ConstantOfShape", size) for size in sizes),
        encoded,
        body=helper.make_graph(body.nodes, "step", inputs, outputs, body.constants),
        num_scan_inputs=1,
        scan_input_axes=[1],
        scan_output_axes=[1],
    )[-1]


def _declared(name: str, shape: Shape) -> ValueInfoProto:
    return helper.make_tensor_value_info(name, TensorProto.FLOAT, ["rows", *shape])
