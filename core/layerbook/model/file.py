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

Spreads = tuple[tuple[float, ...], ...]


class _Description(Value):
    format: int
    encoding: Encoding
    program: Program
    spreads: Spreads | None = None


class Contents(NamedTuple):
    encoding: Encoding
    program: Program
    weights: Weights
    before_refit: Weights | None
    spreads: Spreads | None


def packed(contents: Contents) -> bytes:
    encoding, program, weights, before_refit, spreads = contents
    description = _Description(format=FORMAT, encoding=encoding, program=program, spreads=spreads)
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        # A ZipInfo has a fixed date, so the same model gives the same bytes.
        archive.writestr(
            zipfile.ZipInfo(_DESCRIPTION), description.model_dump_json(), zipfile.ZIP_DEFLATED
        )
        archive.writestr(zipfile.ZipInfo(_WEIGHTS), save(weights))
        if before_refit:
            archive.writestr(zipfile.ZipInfo(_BEFORE_REFIT), save(before_refit))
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
            description = _Description.model_validate_json(text)
            weights = load(archive.read(_WEIGHTS))
            was_refitted = _BEFORE_REFIT in archive.namelist()
            earlier = load(archive.read(_BEFORE_REFIT)) if was_refitted else None
        encoding, program, spreads = description.encoding, description.program, description.spreads
        is_whole = all(_fits(encoding, program, x) for x in (weights, earlier or weights))
        is_whole &= spreads is None or np.shape(spreads) == encoding.signature().output_shape
    except (
        *(zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, SafetensorError),
        *(ShapeError, AssertionError, LookupError, TypeError, ValueError),
    ) as error:
        raise damaged from error
    if not is_whole:
        raise damaged
    return Contents(encoding, program, weights, earlier, spreads)


def _fits(encoding: Encoding, program: Program, weights: Weights) -> bool:
    signature, shapes = encoding.signature(), program.shapes()
    expected = {
        name: (weight.shape, np.dtype(np.float32)) for name, weight in program.weights().items()
    }
    return (
        {name: (array.shape, array.dtype) for name, array in weights.items()} == expected
        and (shapes[INPUT], shapes[program.output])
        == (signature.input_shape, signature.output_shape)
        and (program.per_step, program.fed_back) == (signature.per_step, signature.fed_back)
        and not any(isinstance(step.primitive, EncodingPrimitive) for step in program.steps)
    )
