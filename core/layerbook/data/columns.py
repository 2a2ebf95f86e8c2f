"""A table's columns as the user has set them up: renamed, typed, relabelled, scaled, filtered."""

import operator
from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd
from pydantic import Field

from layerbook.data.kinds.categories import codes_among, relabelled
from layerbook.data.kinds.column import Typed
from layerbook.data.kinds.conventions import Convention
from layerbook.data.kinds.deciding import typed
from layerbook.data.reading.frames import read_frame
from layerbook.data.table import Mask, Table
from layerbook.design.data import Column, Data, Filter, Kind, Reading
from layerbook.errors import LayerbookError, quoted, unknown
from layerbook.values import Value

Columns = dict[str, Typed]

_TESTS = {
    "=": operator.eq,
    "≠": operator.ne,
    "<": operator.lt,
    "≤": operator.le,
    ">": operator.gt,
    "≥": operator.ge,
}


class ColumnReader(Value):
    """Every decision about one column, to be replayed on any other file."""

    name: str
    source: str
    kind: Kind
    convention: Convention = Convention()
    labels: dict[str, str] = Field(default_factory=dict)
    scale: float = 1
    offset: float = 0

    def read(self, table: Table, name_in_table: str) -> Typed:
        column = typed(table, name_in_table, self.kind, self.convention)
        return _adjusted(column, self)

    def in_file_units(self, value: float) -> float:
        return (value - self.offset) / self.scale


def reader_for(name: str, column: Typed, settings: Column) -> ColumnReader:
    return ColumnReader(
        name=name,
        source=settings.source or name,
        kind=column.kind,
        convention=column.convention,
        labels=settings.labels,
        scale=settings.scale,
        offset=settings.offset,
    )


def _adjusted(column: Typed, settings: Column | ColumnReader) -> Typed:
    if column.kind == "category" and settings.labels:
        return replace(
            column, values=relabelled(column.values, settings.labels), level_numbers=None
        )
    if column.kind == "number" and (settings.scale, settings.offset) != (1, 0):
        return replace(column, values=column.values * settings.scale + settings.offset)
    return column


def column_names(table: Table, data: Data) -> list[str]:
    """In the file's order, after renaming."""
    renames = {column.source: name for name, column in data.columns.items() if column.source}
    for source in renames.keys() - set(table.names):
        raise unknown("column", source, table.names)
    names = [renames.get(source, source) for source in table.names]
    if len(set(names)) < len(names):
        repeated = {name for name in renames.values() if names.count(name) > 1}
        raise LayerbookError(f"Two columns are named {quoted(repeated)}. Give one another name.")
    return names


def set_up(table: Table, data: Data, name: str, kind: Kind | None = None) -> Typed:
    settings = data.column(name)
    if kind is None and settings.kind is None and (settings.scale, settings.offset) != (1, 0):
        kind = "number"
    known = Convention(sentinels=settings.sentinels)
    return _adjusted(typed(table, settings.source or name, kind or settings.kind, known), settings)


def matched(
    table: Table, readers: list[ColumnReader], layout: tuple[str, ...] | None
) -> dict[str, str]:
    """The name in `table` of each reader's column, for those that it has.

    With `layout`, the sources of the original file's columns, position decides.
    """
    if layout is not None:
        by_position = dict(zip(layout, table.names, strict=True))
        return {x.name: by_position[x.source] for x in readers if x.source in by_position}
    present = set(table.names)
    by_case = {name.casefold(): name for name in table.names}
    # Renamed columns may have swapped names, so a file is read by one set of names first.
    originals = sum(x.source in present for x in readers) >= sum(x.name in present for x in readers)
    found = {}
    for reader in readers:
        names = (reader.source, reader.name) if originals else (reader.name, reader.source)
        options = [name for name in names if name in present]
        if not options and len(by_case) == len(present):
            options = [by_case[name.casefold()] for name in names if name.casefold() in by_case]
        if options:
            found[reader.name] = options[0]
    return found


def passes(columns: Mapping[str, Typed], filters: tuple[Filter, ...], rows: int) -> Mask:
    kept = np.ones(rows, bool)
    for test in filters:
        kept &= _meets(columns[test.column], test)
    return kept


def _meets(column: Typed, test: Filter) -> Mask:
    """A row without a value passes `≠` alone."""
    if test.test == "has a value":
        return column.values.notna().to_numpy()
    numbers = column.numbers()
    if column.kind in ("category", "text") and test.test in "=≠":
        return np.asarray((codes_among(column.values, [test.value]) == 0) == (test.test == "="))
    if numbers is None and column.kind != "date":
        raise LayerbookError(f"The filter {test} needs numbers or dates. Use = or ≠ on categories.")
    kind: Kind = "date" if column.kind == "date" else "number"
    cell = read_frame(pd.DataFrame({test.column: [test.value]}), "the filter", Reading())
    bound = typed(cell, cell.names[0], kind, column.convention.but(sentinels=())).values[0]
    if pd.isna(bound):
        raise LayerbookError(f"The filter {test} needs a {kind} to compare with. Change its value.")
    return np.asarray(_TESTS[test.test](column.values if numbers is None else numbers, bound))
