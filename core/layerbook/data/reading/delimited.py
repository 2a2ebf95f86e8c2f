"""Delimited text: find the dialect and the layout, parse the body, and account for every line."""

from collections import deque
from itertools import islice
from typing import IO

import numpy as np
import pandas as pd

from layerbook.data.reading import limits
from layerbook.data.reading.body import Body
from layerbook.data.reading.dialect import ONE_COLUMN, SPACES, Dialect, find_dialect
from layerbook.data.reading.fields import Fields
from layerbook.data.reading.layout import HEADER_WITHIN, Head, Layout, is_word
from layerbook.data.reading.strays import stray_rows
from layerbook.data.reading.survey import HEAD_RECORDS, Survey, survey
from layerbook.data.table import Rows, Skipped, Table, is_blank, kept_cells, readable_names
from layerbook.design.data import Reading
from layerbook.errors import LayerbookError

SHOWN_FIELDS = 20


def read_delimited(
    text: IO[str], name: str, reading: Reading, dialect: Dialect | None = None
) -> Table:
    def from_line(line: int) -> IO[str]:
        text.seek(0)
        deque(islice(text, line - 1), maxlen=0)
        return text

    start = (reading.header_row or reading.first_row or 1, HEAD_RECORDS)
    if dialect is None:
        lines = list(islice(from_line(1), start[0] - 1, sum(start))) or [""]
        limits.check_size(0, max(lines[-1].count(mark) for mark in ",;\t|") // 2, name)
        dialect = find_dialect(lines, reading.separator)
    records = survey(from_line(1), dialect, name)
    layout, stop = _layout(records, reading, dialect, name)
    header = []
    if layout.header is not None:
        header = _names(next(dialect.records(from_line(records.lines[layout.header]))), dialect)

    widths = records.widths[layout.first : stop]
    widest = max(int(widths.max()), len(header), 1)
    limits.check_size(len(widths), widest, name)
    fields = Fields(text, name, dialect, records, range(layout.first, stop), widest)
    parsed, decimal = Body(fields, records.head[layout.first :] + records.sample, reading).parse()
    columns = [parsed[position] for position in range(widest)]

    usual = int(np.bincount(widths[widths > 1], minlength=2)[1:].argmax()) + 1
    if header and usual == len(header) + 1 and _has_row_names(columns, usual):
        header = ["", *header]
    width = max(usual, len(header))
    strays = stray_rows(columns, header, widths, width, dialect.comment)
    if reading.last_row:
        del strays["a footer or total below the table"]
    kept = np.ones(len(widths), bool)
    skipped = _skipped_outside(records, layout, stop)
    for reason, rows in strays.items():
        if (rows := rows & kept).any():
            skipped.append(Skipped(reason, records.lines[layout.first : stop][rows]))
            kept &= ~rows

    header += [""] * (width - len(header))
    cells = {}
    for column_name, given in zip(readable_names(header), header, strict=True):
        column = kept_cells(columns.pop(0), kept)
        if given or not is_blank(column).all():
            cells[column_name] = column
    lines_used = records.lines[layout.first : stop][kept]
    found = Reading(
        separator=None if dialect.separator == ONE_COLUMN else dialect.separator,
        decimal=decimal,
        header_row=0 if layout.header is None else int(records.lines[layout.header]),
        first_row=int(lines_used[0]) if kept.any() else None,
        last_row=int(lines_used[-1]) if kept.any() else None,
    )
    skipped.sort(key=lambda skip: int(skip.lines[0]))
    table = Table(
        name, pd.DataFrame(cells, copy=False), lines_used, reading, found, skipped, unit="line"
    )
    shown = enumerate(records.head[:HEADER_WITHIN])
    table.first_lines = {int(records.lines[n]): x[:SHOWN_FIELDS] for n, x in shown}
    spans = np.diff(records.lines)[layout.first : stop][kept]
    table.notes += _odd_rows(table, widths[kept], usual, spans)
    table.notes += _second_header(table, header)
    return table


def _layout(records: Survey, reading: Reading, dialect: Dialect, name: str) -> tuple[Layout, int]:
    """Also the index of the record after the last one of data."""

    def record_at(line: int) -> int:
        return int(np.searchsorted(records.lines[:-1], line))

    stop = record_at(reading.last_row + 1) if reading.last_row else len(records.widths)
    head = Head(records.head[:stop], dialect.comment)
    if reading.header_row is None:
        layout = head.layout()
    elif reading.header_row:
        header = record_at(reading.header_row)
        layout = Layout(header, head.first_data_after(header))
    else:
        found = head.layout()
        layout = Layout(None, found.first if found.header is None else found.header)
    if reading.first_row:
        first = record_at(reading.first_row)
        is_above = layout.header is not None and layout.header < first
        if reading.header_row and not is_above:
            raise LayerbookError("The first row of data must come after the header row.")
        layout = Layout(layout.header if is_above else None, first)
    if layout.first >= stop:
        if reading.header_row or reading.first_row or reading.last_row:
            raise LayerbookError(
                f"The chosen header, first and last rows leave no data of '{name}', which has "
                f"{records.lines[-1] - 1:,} lines. Change them."
            )
        raise LayerbookError(f"'{name}' has a header but no rows of data below it.")
    return layout, stop


def _names(record: list[str], dialect: Dialect) -> list[str]:
    """NumPy writes its header as a comment."""
    names = [cell.strip() for cell in record]
    if dialect.separator == SPACES and names[:1] == [dialect.comment]:
        return names[1:]
    return [name.removeprefix(f"{dialect.comment} ") for name in names[:1]] + names[1:]


def _has_row_names(columns: list[pd.Series], width: int) -> bool:
    """R leaves the name of its first column out of the header."""
    return not is_blank(columns[width - 1]).all() and columns[0].nunique() >= 0.9 * len(columns[0])


def _skipped_outside(records: Survey, layout: Layout, stop: int) -> list[Skipped]:
    top = layout.first if layout.header is None else layout.header
    stretches = {
        "above the table": (0, top),
        "between the header and the data": (top + 1, layout.first),
        "after the chosen last row": (stop, len(records.widths)),
    }
    return [
        Skipped(reason, np.arange(records.lines[start], records.lines[end]))
        for reason, (start, end) in stretches.items()
        if start < end
    ]


def _odd_rows(table: Table, widths: Rows, usual: int, spans: Rows) -> list[str]:
    oddities = {
        "Fewer fields than usual on {}: the last columns are taken as blank there.": widths < usual,
        "More fields than usual on {}.": widths > usual,
        "A quoted cell on {} runs over several lines, which are read as one row.": spans > 1,
    }
    return [
        note.format(table.place(table.lines[rows])) for note, rows in oddities.items() if rows.any()
    ]


def _second_header(table: Table, header: list[str]) -> list[str]:
    """A small table above the real one passes for its start."""
    read = set(table.lines[:HEADER_WITHIN].tolist())
    for line, fields in table.first_lines.items():
        pairs = zip(fields, header, strict=False)
        if line in read and sum(is_word(name) and x.strip() == name for x, name in pairs) > 1:
            return [
                "The column names come again further down. If the table begins there, set the "
                f"header row to {line}."
            ]
    return []
