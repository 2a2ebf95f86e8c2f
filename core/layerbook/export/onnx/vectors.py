"""The test vectors in the shapes that the ONNX graph takes."""

import json

import numpy as np

from layerbook.export.interface import Interface
from layerbook.export.onnx import input_names
from layerbook.export.vectors import Vectors


def as_json(interface: Interface, vectors: Vectors) -> str:
    """A list of calls, each with its inputs and outputs by name. Null stands for NaN."""
    frozen, calls = interface.frozen, []
    for inputs, outputs in zip(vectors.inputs, vectors.outputs, strict=True):
        ends = np.cumsum([signal.size for signal in interface.inputs])[:-1]
        blocks = dict(zip(interface.inputs, np.split(inputs, ends, axis=1), strict=True))
        feed = {}
        for name, port in zip(input_names(frozen), frozen.ports, strict=True):
            values, *future = (block for signal, block in blocks.items() if signal.port is port)
            if frozen.horizon:
                later = [block[-1].reshape(frozen.horizon, -1) for block in future]
                values = np.vstack([values[-frozen.window :], *later])
            elif port.encoder is None:
                values = np.where(inputs[:, -1:] == 1, values, np.nan)
            feed[name] = values[None] if frozen.series else values
        answers = outputs[-1:] if frozen.window else outputs
        expected = {"prediction": answers[None] if frozen.signature.per_step else answers}
        if frozen.horizon:
            expected = {"prediction": answers[0, :-1].reshape(-1, frozen.horizon).T[None]}
        elif frozen.model.encoding.classes:
            expected = {"prediction": answers[:, 0], "probabilities": answers[:, 1:]}
        calls.append({"inputs": _listed(feed), "outputs": _listed(expected)})
    return json.dumps(
        {"tolerance": vectors.tolerances[: -1 if frozen.horizon else None].max(), "calls": calls}
    )


def _listed(arrays: dict[str, np.ndarray]) -> dict[str, object]:
    return {name: np.where(np.isnan(x), np.array(None), x).tolist() for name, x in arrays.items()}
