"""MATLAB files. Vectors, matrices and struct fields of equal length form one table."""

import zlib
from collections import defaultdict
from collections.abc import Iterator
from math import prod
from typing import IO, Any

import numpy as np
import pandas as pd

from layerbook.data.reading import limits
from layerbook.data.reading.choice import chosen_sheet
from layerbook.data.reading.frames import read_frame
from layerbook.data.table import Table
from layerbook.design.data import Reading
from layerbook.errors import LayerbookError, listed, quoted


def read_matlab(file: IO[bytes], name: str, reading: Reading) -> Table:
    variables = _load(file, name)
    by_length: dict[int, dict[str, np.ndarray]] = defaultdict(dict)
    left_out = []
    for path, value in _leaves(variables, ""):
        array = _as_columns(value)
        if array is None:
            left_out.append(path)
        else:
            by_length[len(array)][path] = array
    if not by_length:
        raise LayerbookError(
            f"'{name}' holds no vectors or matrices. Save a MATLAB table with writetable."
        )
    tables = {listed(arrays, 3): arrays for arrays in by_length.values()}
    title = chosen_sheet(list(tables), reading.sheet, name)
    limits.check_size(0, sum(array.shape[1] for array in tables[title].values()), name)
    table = read_frame(_frame(tables[title]), name, reading)
    table.sheets, table.found = tuple(tables), Reading(sheet=title)
    if left_out:
        table.notes.append(f"Left out {quoted(left_out)}: not a vector or a matrix.")
    return table


def _load(file: IO[bytes], name: str) -> dict[str, Any]:
    from scipy.io import loadmat, whosmat
    from scipy.io.matlab import MatReadError

    try:
        limits.check_bytes(sum(8 * prod(shape) for _, shape, _ in whosmat(file)), name)
        file.seek(0)
        variables = loadmat(file, simplify_cells=True)
    except NotImplementedError as error:
        raise LayerbookError(
            f"'{name}' is in MATLAB's 7.3 format. Save it with save(..., '-v7')."
        ) from error
    except (MatReadError, OSError, ValueError, TypeError, IndexError, zlib.error) as error:
        raise LayerbookError(f"'{name}' is a damaged or incomplete MATLAB file.") from error
    return {key: value for key, value in variables.items() if not key.startswith("__")}


def _leaves(struct: dict[str, Any], prefix: str) -> Iterator[tuple[str, Any]]:
    for key, value in struct.items():
        if isinstance(value, list) and value and all(isinstance(item, dict) for item in value):
            value = {field: [item[field] for item in value] for field in value[0]}
        if isinstance(value, dict):
            yield from _leaves(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


def _as_columns(value: Any) -> np.ndarray | None:
    """Rows x columns, or None for a scalar or anything nested."""
    if isinstance(value, list):
        if not all(np.isscalar(item) for item in value):
            return None
        value = np.array(value)
    if not isinstance(value, np.ndarray) or value.ndim not in (1, 2) or len(value) < 2:
        return None
    is_plain = value.dtype.kind in "biufU" or (
        value.dtype.kind == "O" and all(np.isscalar(x) or not np.size(x) for x in value.flat)
    )
    return value.reshape(len(value), -1) if is_plain else None


def _frame(arrays: dict[str, np.ndarray]) -> pd.DataFrame:
    fields = [path.rpartition(".")[2] for path in arrays]
    stems = fields if len(set(fields)) == len(fields) else list(arrays)
    columns = {}
    for stem, array in zip(stems, arrays.values(), strict=True):
        for index, column in enumerate(array.T, 1):
            name = (
                stem if array.shape[1] == 1 else f"{stem if len(arrays) > 1 else 'column'}_{index}"
            )
            columns[name] = (
                [x if np.size(x) else None for x in column] if array.dtype == object else column
            )
    return pd.DataFrame(columns)
