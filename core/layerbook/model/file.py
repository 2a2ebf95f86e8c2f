"""The model file: a zip of versioned JSON and safetensors arrays. It holds no code."""

import io
import json
import zipfile
import zlib
from typing import NamedTuple

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load, save

from layerbook.data.encoding import Encoding
from layerbook.design.baselines import BaselineName
from layerbook.errors import LayerbookError
from layerbook.model.decision import Decision
from layerbook.model.origin import Origin
from layerbook.program.primitive import ShapeError, Weights
from layerbook.program.program import INPUT, Program
from layerbook.values import Value

FORMAT = 2
SUFFIX = ".layerbook"
MOST_BYTES, MOST_DESCRIPTION_BYTES = 1024**3, 128 * 1024**2
MOST_VALUES = 200_000_000
"""For one row. A few bytes of a program could otherwise ask for any amount of memory."""
_DESCRIPTION, _WEIGHTS = "model.json", "weights.safetensors"
_BEFORE_REFIT = "before_refit.safetensors"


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
    origin: Origin | None


class _Description(Value):
    format: int
    encoding: Encoding
    program: Program
    decision: Decision
    baseline: BaselineName | None
    before_refit: Program | None
    origin: Origin | None


def packed(contents: Contents) -> bytes:
    encoding, program, weights, decision, baseline, earlier, origin = contents
    description = _Description(
        format=FORMAT,
        encoding=encoding,
        program=program,
        decision=decision,
        baseline=baseline,
        origin=origin and origin.to_share(),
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
            if archive.getinfo(_DESCRIPTION).file_size > MOST_DESCRIPTION_BYTES:
                raise damaged
            text = _member(archive, _DESCRIPTION)
            if json.loads(text)["format"] > FORMAT:
                raise LayerbookError(
                    f"'{name}' was saved by a newer Layerbook. Upgrade to open it."
                )
            facts = _Description.model_validate_json(text)
            final, earlier = Predictor(facts.program, load(_member(archive, _WEIGHTS))), None
            if facts.before_refit:
                earlier = Predictor(facts.before_refit, load(_member(archive, _BEFORE_REFIT)))
        encoding = facts.encoding
        is_whole = _fits(encoding, *final) and _fits(encoding, *earlier or final)
        is_whole &= _suits(facts.decision, encoding)
    except (
        *(zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, SafetensorError, OverflowError),
        *(ShapeError, AssertionError, LookupError, TypeError, ValueError),
    ) as error:
        raise damaged from error
    if not is_whole:
        raise damaged
    return Contents(encoding, *final, facts.decision, facts.baseline, earlier, facts.origin)


def _member(archive: zipfile.ZipFile, name: str) -> bytes:
    """No more is unpacked than the archive admits to. Other methods than these know no bound."""
    member = archive.getinfo(name)
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise zipfile.BadZipFile
    with archive.open(member) as file:
        return file.read(member.file_size + 1)


def _suits(decision: Decision, encoding: Encoding) -> bool:
    return (
        (not decision.spreads or np.shape(decision.spreads) == encoding.signature().output_shape)
        and (not decision.threshold or decision.threshold.place < len(encoding.classes))
        and len(decision.margins) in (0, len(encoding.targets) * (not encoding.classes))
        and all(x.halves and list(x.edges) == sorted(x.edges) for x in decision.margins)
    )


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
        and program.values() + sum(sum(getattr(x.primitive, "padding", ())) for x in program.steps)
        <= MOST_VALUES
        and not any(step.primitive.op == "affine" for step in program.steps)
    )
