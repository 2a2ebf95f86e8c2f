"""Making one table of several files: more columns beside it, or more recordings under it."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from layerbook.data.kinds.categories import categorical
from layerbook.data.kinds.deciding import typed
from layerbook.data.reading import limits
from layerbook.data.table import Table, holds_text, readable_names, text_cells
from layerbook.errors import LayerbookError, counted, quoted


def combine(table: Table, *more: Table, responses: Table | None = None) -> Table:
    """`responses` holds more columns of the same rows, and each of `more` another recording."""
    if responses and more:
        raise LayerbookError(
            "More columns can be added to one file only. With several files of rows, put all "
            "the columns in each."
        )
    if responses:
        return _side_by_side(table, responses)
    return _stacked([table, *more]) if more else table


def _side_by_side(table: Table, other: Table) -> Table:
    if len(other) != len(table):
        raise LayerbookError(
            f"'{table.name}' has {counted(len(table), 'row')} and '{other.name}' {len(other):,}, "
            "so they cannot be paired. Give both files the same rows."
        )
    is_named = table.found.header_row != 0 and other.found.header_row != 0
    shared = [name for name in other.filled_names() if is_named and name in table.names]
    for name in shared:
        ours, theirs = (typed(x, name).values.astype(object) for x in (table, other))
        if (differs := (ours != theirs) & (ours.notna() | theirs.notna())).any():
            raise LayerbookError(
                f"'{name}' differs between '{table.name}' and '{other.name}', first on "
                f"{other.place(other.lines[differs][:1])}. Put the rows in one order, or rename "
                "one of the columns."
            )
    added = other.cells[[name for name in other.filled_names() if name not in shared]]
    names = readable_names([*table.names, *(added.columns if is_named else [""] * added.shape[1])])
    cells = pd.concat([table.cells, added], axis=1).set_axis(names, axis=1)
    return replace(table, cells=cells, notes=_notes([table, other]), memo={})


def _stacked(tables: Sequence[Table]) -> Table:
    first, names = tables[0], tables[0].filled_names()
    for other in tables[1:]:
        if absent := [name for name in names if name not in other.names]:
            raise LayerbookError(
                f"'{other.name}' lacks {quoted(absent)}. Every file needs the same columns."
            )
    rows = sum(map(len, tables))
    limits.check_size(rows, len(names), f"{first.name} with the other recordings")
    cells = pd.DataFrame({name: _joined(tables, name) for name in names}, copy=False)
    files, titles = [], list[str]()
    for table in tables:  # one that is made of several keeps them apart
        own = (
            categorical(np.zeros(len(table), np.intp), [table.name])
            if table.files is None
            else table.files
        )
        files.append(own.cat.codes.to_numpy(np.intp) + len(titles))
        titles += list(own.cat.categories)
    return replace(
        first,
        cells=cells,
        lines=np.concatenate([table.lines for table in tables]),
        files=categorical(np.concatenate(files), readable_names(titles)),
        notes=_notes(tables),
        memo={},
    )


def _joined(tables: Sequence[Table], name: str) -> pd.Series:
    """Files that write a column in different ways are each read by their own."""
    columns = [typed(table, name) for table in tables]
    numbers = [x.numbers() for x in columns]
    if any(x.kind == "number" for x in columns) and all(x is not None for x in numbers):
        return pd.Series(np.concatenate([x for x in numbers if x is not None]))
    if all(x.kind == "date" for x in columns):
        return pd.concat([x.values for x in columns], ignore_index=True)
    cells = [table.cells[name] for table in tables]
    if not any(map(holds_text, cells)):
        return pd.concat(cells, ignore_index=True)
    texts = [typed(table, name, "text").values.astype("str") for table in tables]
    return text_cells(pd.concat(texts, ignore_index=True))


def _notes(tables: Sequence[Table]) -> list[str]:
    others = [f"In '{table.name}': {note}" for table in tables[1:] for note in table.account()]
    return tables[0].notes + others
