"""A file's rows with their predictions, as CSV or xlsx in which the user's text stays text."""

import io
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from layerbook.data.table import Table
from layerbook.errors import LayerbookError
from layerbook.machine import cores
from layerbook.program.encoding import Doubles

BLOCK_CELLS = 1_000_000
MOST_SHEET_ROWS, MOST_SHEET_CELLS = 1_048_575, 10_000_000
_PLAIN_NUMBER = r"-?(?:0|[1-9]\d{0,10})(?:\.\d+)?|"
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


def csv_bytes(frame: pd.DataFrame) -> bytes:
    """In UTF-8. Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    # pandas formats floats one by one in Python, and Arrow's own writer quotes every text.
    step = max(2_000, BLOCK_CELLS // frame.shape[1])

    def block(start: int) -> bytes:
        fields = [spelled(slice(start, start + step)).cast(pa.string()) for spelled in spellers]
        lines = pc.binary_join_element_wise(*fields, ",", null_handling="replace")
        return "\n".join([*lines.to_pylist(), ""]).encode()

    header = ",".join(_fields(pd.Series(frame.columns, dtype="str")).to_pylist())
    with ThreadPoolExecutor(cores()) as threads:
        spellers = list(threads.map(_speller, [column for _, column in frame.items()]))
        return b"".join([f"{header}\n".encode(), *threads.map(block, range(0, len(frame), step))])


def xlsx_bytes(frame: pd.DataFrame) -> bytes:
    """Text is stored as text, so none can be a formula or a link."""
    import xlsxwriter

    if len(frame) > MOST_SHEET_ROWS or frame.size > MOST_SHEET_CELLS:
        raise LayerbookError(f"{len(frame):,} such rows are too many for a workbook. Choose CSV.")
    content = io.BytesIO()
    options = dict.fromkeys(["strings_to_formulas", "strings_to_urls"], False)
    options |= dict.fromkeys(["constant_memory", "nan_inf_to_errors", "remove_timezone"], True)
    with xlsxwriter.Workbook(
        content, options | {"default_date_format": "yyyy-mm-dd hh:mm"}
    ) as book:
        sheet = book.add_worksheet("Predictions")
        # Without this, text such as {=A1} would still become an array formula.
        sheet.add_write_handler(str, type(sheet).write_string)
        sheet.freeze_panes(1, 0)
        sheet.write_row(
            0, 0, [str(name) for name in frame.columns], book.add_format({"bold": True})
        )
        for line, cells in enumerate(zip(*(_cells(x) for _, x in frame.items()), strict=True), 1):
            sheet.write_row(line, 0, cells)
    return content.getvalue()


def _cells(column: pd.Series) -> Any:
    """A column of plainly written numbers becomes numbers. Codes such as 007 stay text."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        texts = column.astype("str")
        is_plain = pd.Series(column.cat.categories, dtype="str").str.fullmatch(_PLAIN_NUMBER).all()
        column = pd.to_numeric(texts) if is_plain else texts
    return column.astype(object).where(column.notna() & (column != ""), None).tolist()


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
    suspects = texts[~texts.str.match("[0-9A-Za-z]")]  # the full test is slow
    formulas = suspects.index[suspects.str.match(_FORMULA)]
    texts = texts.mask(texts.index.isin(formulas), "'" + texts)
    in_quotes = '"' + texts.str.replace('"', '""') + '"'
    return pa.chunked_array(texts.mask(texts.str.contains('[",\r\n]'), in_quotes)).combine_chunks()
