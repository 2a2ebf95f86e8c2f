"""The model file: a zip of versioned JSON and safetensors arrays. It holds no code."""

import io
import json
import zipfile
import zlib
from typing import NamedTuple

import numpy as np
from pydantic import PositiveFloat
from safetensors import SafetensorError
from safetensors.numpy import load, save

from layerbook.data.encoding import Encoding
from layerbook.design.baselines import BaselineName
from layerbook.errors import LayerbookError
from layerbook.program.encoding import EncodingPrimitive
from layerbook.program.primitive import ShapeError, Weights
from layerbook.program.program import INPUT, Program
from layerbook.values import Value

FORMAT = 1
SUFFIX = ".layerbook"
MOST_BYTES = 1024**3
_DESCRIPTION, _WEIGHTS = "model.json", "weights.safetensors"
_BEFORE_REFIT = "before_refit.safetensors"


class Decision(Value):
    """What stands between a program's outputs and the answers."""

    temperature: PositiveFloat = 1
    """Logits are divided by it, so that a probability of 80% comes true 8 times in 10."""
    spreads: tuple[tuple[float, ...], ...] | None = None
    """A forecast's RMSE on validation rows, standardised: steps ahead x targets."""


class Predictor(NamedTuple):
    program: Program
    weights: Weights


class Contents(NamedTuple):
    encoding: Encoding
    program: Program
    weights: Weights
    decision: Decision
    baseline: BaselineName | None
    before_refit: Predictor | None


class _Description(Value):
    format: int
    encoding: Encoding
    program: Program
    decision: Decision
    baseline: BaselineName | None
    before_refit: Program | None


def packed(contents: Contents) -> bytes:
    encoding, program, weights, decision, baseline, earlier = contents
    description = _Description(
        format=FORMAT,
        encoding=encoding,
        program=program,
        decision=decision,
        baseline=baseline,
        before_refit=earlier.program if earlier else None,
    )
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        # A ZipInfo has a fixed date, so the same model gives the same bytes.
        archive.writestr(
            zipfile.ZipInfo(_DESCRIPTION), description.model_dump_json(), zipfile.ZIP_DEFLATED
        )
        archive.writestr(zipfile.ZipInfo(_WEIGHTS), save(weights))
        if earlier:
            archive.writestr(zipfile.ZipInfo(_BEFORE_REFIT), save(earlier.weights))
    return content.getvalue()


def unpacked(content: bytes, name: str) -> Contents:
    damaged = LayerbookError(
        f"'{name}' is not a whole Layerbook model file. Download or save it again."
    )
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            if sum(member.file_size for member in archive.infolist()) > MOST_BYTES:
                raise LayerbookError(f"'{name}' unpacks to more than 1 GB, which no model does.")
            text = archive.read(_DESCRIPTION)
            if json.loads(text)["format"] > FORMAT:
                raise LayerbookError(
                    f"'{name}' was saved by a newer Layerbook. Upgrade to open it."
                )
            facts = _Description.model_validate_json(text)
            final, earlier = Predictor(facts.program, load(archive.read(_WEIGHTS))), None
            if facts.before_refit:
                earlier = Predictor(facts.before_refit, load(archive.read(_BEFORE_REFIT)))
        encoding, spreads = facts.encoding, facts.decision.spreads
        is_whole = _fits(encoding, *final) and _fits(encoding, *earlier or final)
        is_whole &= spreads is None or np.shape(spreads) == encoding.signature().output_shape
    except (
        *(zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, SafetensorError),
        *(ShapeError, AssertionError, LookupError, TypeError, ValueError),
    ) as error:
        raise damaged from error
    if not is_whole:
        raise damaged
    return Contents(encoding, *final, facts.decision, facts.baseline, earlier)


def _fits(encoding: Encoding, program: Program, weights: Weights) -> bool:
    signature, shapes = encoding.signature(), program.shapes()
    members = (program.members,) * (program.members > 1)
    expected = {
        name: (members + weight.shape, np.dtype(np.float32))
        for name, weight in program.weights().items()
    }
    return (
        {name: (array.shape, array.dtype) for name, array in weights.items()} == expected
        and (shapes[INPUT], shapes[program.output])
        == (signature.input_shape, signature.output_shape)
        and (program.per_step, program.fed_back) == (signature.per_step, signature.fed_back)
        and not (members and program.per_step)
        and not any(isinstance(step.primitive, EncodingPrimitive) for step in program.steps)
    )
