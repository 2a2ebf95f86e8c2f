"""Rows inside or below the data that are not data."""

import re

import numpy as np
import pandas as pd

from layerbook.data.reading.layout import is_value, is_word
from layerbook.data.table import Mask, Rows, distinct_texts, holds_text, is_blank

TOO_MANY_FIELDS = "more fields than the table has columns"
FOOTER_WITHIN = 200
_TOTAL = re.compile(r"(?i)(grand |sub)?(totals?|sum|average|mean|summe|gesamt)\b.{0,12}")


def stray_rows(
    columns: list[pd.Series], header: list[str], widths: Rows, width: int, comment: str
) -> dict[str, Mask]:
    """The rows to skip, by reason. A row's first reason counts."""
    filled = np.zeros(len(widths), np.int32)
    spills = np.zeros(len(widths), bool)
    for position, column in enumerate(columns):
        has_value = ~is_blank(column)
        filled += has_value
        if position >= width:
            spills |= has_value
    commented = (
        _where(columns[0], distinct_texts(columns[0]).str.startswith(comment))
        if holds_text(columns[0])
        else np.zeros(len(widths), bool)
    )
    repeats = np.full(len(widths), len(header) > 1)
    for column, name in zip(columns, header, strict=False):
        if repeats.any():
            repeats &= holds_text(column) and _where(column, _unmarked(column) == name)
    return {
        "empty": filled == 0,
        "a comment": commented
        & ((widths != width) | (filled == 1))
        & (width > 1 or commented.mean() < 0.1),
        "the header again": repeats,
        "a footer or total below the table": _footer(columns, filled, widths, width),
        TOO_MANY_FIELDS: spills,
    }


def _where(column: pd.Series, spellings: pd.Series) -> Mask:
    return np.asarray(spellings.to_numpy()[column.cat.codes.to_numpy()])


def _unmarked(column: pd.Series) -> pd.Series:
    """Files that were joined end to end each bring their byte-order mark."""
    return distinct_texts(column).str.removeprefix("\ufeff")


def _footer(columns: list[pd.Series], filled: Rows, widths: Rows, width: int) -> Mask:
    footer = np.zeros(len(filled), bool)
    used = np.flatnonzero(filled)
    if len(used) < 2:
        return footer
    shown = columns[:100]
    upper = used[: max(1, min(len(used) // 2, 50))]
    numeric = [_holds_values(_texts(column, upper)) for column in shown]
    leftmost = next((position for position, x in enumerate(shown) if any(_texts(x, upper))), 0)
    usual = float(np.median(filled[upper]))
    tail = used[1:][-FOOTER_WITHIN:]
    records = list(zip(*(_texts(column, tail) for column in shown), strict=True))
    for row, record in zip(tail[::-1], records[::-1], strict=True):
        first = next((position for position, cell in enumerate(record) if cell), None)
        if first is None or not holds_text(shown[first]):
            break
        codes = shown[first].cat.codes.to_numpy()
        is_new = not (codes[:row] == codes[row]).any()
        has_values = any(
            is_number and is_value(cell) for is_number, cell in zip(numeric, record, strict=True)
        )
        is_misplaced = numeric[first] and is_word(record[first])
        is_apart = filled[row - 1] == 0 or widths[row] != width or is_misplaced
        is_remark = filled[row] == 1 and first <= leftmost and " " in record[first]
        is_note = not has_values and filled[row] < usual and (is_apart or is_remark)
        is_label = (
            is_misplaced and filled[row] <= usual / 2 and (filled[row - 1] == 0 or filled[row] <= 2)
        )
        is_total = bool(_TOTAL.fullmatch(record[first])) and any(numeric)
        if not (is_new and (is_note or is_label or is_total or (is_misplaced and not has_values))):
            break
        footer[row] = True
    return footer


def _texts(column: pd.Series, rows: Rows) -> list[str]:
    return ["" if pd.isna(cell) else str(cell).strip() for cell in column.iloc[rows]]


def _holds_values(cells: list[str]) -> bool:
    return sum(map(is_value, cells)) > sum(map(is_word, cells))
