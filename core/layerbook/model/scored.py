"""A file's rows with their predictions, as a CSV in which the user's text stays text."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from layerbook.data.table import Table
from layerbook.program.encoding import Doubles

BLOCK_CELLS = 1_000_000
_FORMULA = r"\s*(?:[=@]|[-+](?![\d\s.,'$€£%]*(?:[eE][-+]?\d+)?$)).|[\t\r]"


def with_predictions(table: Table, predictions: pd.DataFrame) -> pd.DataFrame:
    """An earlier column of the same name, such as an old prediction, is kept under another."""
    taken = {*predictions.columns, *table.names}
    renames = {}
    for name in set(table.names) & set(predictions.columns):
        renames[name] = f"{name}_in_file"
        while renames[name] in taken:
            renames[name] += "_"
    return pd.concat([table.cells.rename(columns=renames), predictions], axis=1)


def csv_text(frame: pd.DataFrame) -> str:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    # pandas formats floats one by one in Python, and Arrow's own writer quotes every text.
    lines = [",".join(_fields(pd.Series(frame.columns, dtype="str")).to_pylist())]
    spellers = [_speller(column) for _, column in frame.items()]
    step = max(2_000, BLOCK_CELLS // len(spellers))
    for start in range(0, len(frame), step):
        fields = [spelled(slice(start, start + step)).cast(pa.string()) for spelled in spellers]
        lines += pc.binary_join_element_wise(*fields, ",", null_handling="replace").to_pylist()
    return "\n".join([*lines, ""])


def _speller(column: pd.Series) -> Callable[[slice], Any]:
    """From a stretch of rows to their fields, as an Arrow array."""
    if column.dtype.kind == "f":
        return lambda rows: _numbers(column.to_numpy()[rows])
    codes, distinct = pd.factorize(column)
    fields = _fields(pd.Series(distinct).astype("str"))
    return lambda rows: fields.take(pa.array(codes[rows], mask=codes[rows] < 0))


def _numbers(values: Doubles) -> Any:
    """Arrow would give a whole number of eleven digits, such as an id, an exponent."""
    is_whole = (values == np.trunc(values)) & (np.abs(values) < 1e16)
    whole = pa.array(np.where(is_whole, values, 0).astype(np.int64), mask=~is_whole)
    others = pa.array(values, mask=is_whole | np.isnan(values))
    return pc.coalesce(whole.cast(pa.string()), others.cast(pa.string()))


def _fields(texts: pd.Series) -> Any:
    texts = texts.mask(texts.str.match(_FORMULA), "'" + texts)
    in_quotes = '"' + texts.str.replace('"', '""') + '"'
    return pa.chunked_array(texts.mask(texts.str.contains('[",\r\n]'), in_quotes)).combine_chunks()
