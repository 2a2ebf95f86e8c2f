"""A table understood: its columns' kinds and roles, the task, and the data check."""

from collections import Counter
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from layerbook.data.checks.review import Review, review
from layerbook.data.columns import Columns, column_names, passes, set_up
from layerbook.data.joining import joined
from layerbook.data.kinds.column import Typed
from layerbook.data.table import Rows, Table
from layerbook.design.data import Data, Reading, Role, Task
from layerbook.errors import LayerbookError, counted, listed, quoted, unknown

MOST_CLASSES = 1_000
_JOINING = {"targets", "columns", "series"}


@dataclass(frozen=True, eq=False, repr=False)
class Profile:
    data: Data
    table: Table
    task: Task | None
    """None while there is no target."""
    columns: Columns
    """The rows that pass the filters."""
    usable: Columns
    """Of those, the rows that have a target."""
    kept: Rows
    """Where the rows that pass the filters are in the table."""
    rows: Rows
    """And where the usable ones are."""
    review: Review
    row_notes: list[str]

    def __repr__(self) -> str:
        return f"<Profile: {counted(len(self.columns), 'column')} of '{self.table.name}'>"

    def role(self, name: str) -> Role:
        if name in self.data.targets:
            return "target"
        if (series := self.data.series) and name in (series.time, series.recording):
            return "time" if name == series.time else "recording"
        return "ignored" if name in self.review.reasons else "input"

    def reading(self) -> Reading:
        """Every decision about the file, the user's and the reader's."""
        conventions = [column.convention for column in self.columns.values()]
        marks = Counter(x.decimal for x in conventions if x.decimal).most_common(1)
        return self.table.found.but(
            decimal=marks[0][0] if marks else self.table.found.decimal,
            date_order=next((x.date_order for x in conventions if x.date_order), None),
            missing=self.table.reading.missing,
        )

    def reading_notes(self) -> list[str]:
        cells = [f"'{name}': {note}" for name, x in self.columns.items() for note in x.notes]
        return self.table.account() + cells + self.row_notes

    def notes(self) -> list[str]:
        return self.reading_notes() + [finding.message for finding in self.review.findings]

    def facts(self, name: str) -> dict[str, Any]:
        column = self.columns[name]
        facts = {
            "name": name,
            "kind": column.kind,
            "role": self.role(name),
            "missing": column.missing,
        }
        numbers = column.numbers()
        if numbers is not None and column.missing < len(numbers):
            facts["mean"] = float(np.nanmean(numbers))
        if facts["role"] == "ignored":
            facts["reason"] = self.review.reasons[name]
        return facts

    def frame(self) -> pd.DataFrame:
        """The typed values."""
        return pd.DataFrame({name: x.values for name, x in self.columns.items()}, copy=False)


def profile(data: Data, table: Table) -> Profile:
    names = column_names(table, data)
    _check_names(data, names)
    if data.joins_files:
        table = table.remembered(
            data.model_dump_json(include=_JOINING), partial(joined, table, data)
        )
    filled = set(table.filled_names())
    wanted = {
        *data.targets,
        *(data.inputs or ()),
        *(x.column for x in data.filters),
        data.split.column,
        *_series_columns(data),
    }
    columns = {
        name: set_up(table, data, name)
        for name, source in zip(names, table.names, strict=True)
        if source in filled or name in wanted
    }
    task = _task(data, columns)
    for name in data.targets:
        kind = "category" if task == "classification" else "number"
        if columns[name].kind != kind:
            columns[name] = set_up(
                table, data, name, "category" if task == "classification" else "number"
            )
    columns |= _retyped_for_series(table, data, columns)

    notes = []
    rows = np.flatnonzero(passes(columns, data.filters, len(table)))
    if not len(rows):
        raise LayerbookError(f"No row passes where {listed(data.filters)}. Filter less strictly.")
    if len(rows) < len(table):
        notes.append(
            f"The filters keep {len(rows):,} of {len(table):,} rows: {listed(data.filters)}."
        )
    columns = taken(columns, rows)
    is_in_time = data.series and not data.has_a_sequence_a_row  # these keep their blank steps
    labelled = labelled_rows(
        columns, data.targets, len(rows), table.name, [] if is_in_time else notes
    )
    usable = taken(columns, labelled)
    for name in data.targets:
        _check_target(name, usable[name])
    return Profile(
        data, table, task, columns, usable, rows, rows[labelled], review(data, usable, table), notes
    )


def taken(columns: Columns, rows: Rows) -> Columns:
    return {name: x if len(rows) == len(x.values) else x.take(rows) for name, x in columns.items()}


def labelled_rows(
    columns: Columns, targets: tuple[str, ...], rows: int, file: str, notes: list[str]
) -> Rows:
    known = np.ones(rows, bool)
    for name in targets:
        known &= columns[name].values.notna().to_numpy()
    if not known.any():
        raise LayerbookError(
            f"No row of '{file}' has a usable value of {quoted(targets)}. Choose another "
            "target or task."
        )
    if not known.all():
        notes.append(
            f"Left out {counted(int((~known).sum()), 'row')} of '{file}' with no target value."
        )
    return np.flatnonzero(known)


def _series_columns(data: Data) -> list[str]:
    twins = [name for pair in data.test_columns.items() for name in pair]
    return twins + (data.series.columns() if data.series else [])


def _retyped_for_series(table: Table, data: Data, columns: Columns) -> Columns:
    """A time and the steps of a row are numbers, however few their values."""
    if (series := data.series) is None:
        return {}
    numeric = [*columns] if data.has_a_sequence_a_row else [*filter(None, [series.time])]
    retyped = {
        name: set_up(table, data, name, "number")
        for name in numeric
        if columns[name].level_numbers is not None and name not in data.targets
    }
    if series.time and (columns | retyped)[series.time].kind not in ("number", "date"):
        raise LayerbookError(f"The time '{series.time}' holds no dates or numbers. Choose another.")
    if series.recording:
        retyped[series.recording] = set_up(table, data, series.recording, "category")
    return retyped


def _check_names(data: Data, names: list[str]) -> None:
    used = [*data.targets, *(data.inputs or ()), *data.columns, *(x.column for x in data.filters)]
    known = set(names)
    for name in [*used, *filter(None, [data.split.column]), *_series_columns(data)]:
        if name not in known:
            raise unknown("column", name, names)
    if series := data.series:
        roles = [*data.targets, *filter(None, [series.time, series.recording])]
        if twice := [
            name for name in set(roles) if roles.count(name) > data.targets.count(name) > 0
        ]:
            raise LayerbookError(f"{quoted(twice)} cannot be a target and tell the time as well.")
        if series.time and series.time == series.recording:
            raise LayerbookError(f"'{series.time}' cannot be both the time and the recording.")
    if not (series and not data.has_a_sequence_a_row) and (
        data.test_columns or data.split.method == "rows"
    ):
        raise LayerbookError("Row ranges and test columns are for a series. Choose another split.")
    if len(set(data.targets)) < len(data.targets):
        raise LayerbookError("A target is named twice. Name each once.")
    if both := set(data.targets) & set(data.inputs or ()):
        raise LayerbookError(f"{quoted(both)} cannot be both a target and an input. Choose one.")


def _task(data: Data, columns: Columns) -> Task | None:
    if not data.targets:
        return None
    for name in data.targets:
        if columns[name].kind == "date":
            raise LayerbookError(f"The target '{name}' holds dates. Choose numbers or classes.")
        if columns[name].kind == "text":
            raise LayerbookError(
                f"The target '{name}' holds ids or free text. Choose another, or make "
                "it a category."
            )
    worded = [name for name in data.targets if columns[name].numbers() is None]
    if data.series and data.series.task != "sequence":
        if worded:
            raise LayerbookError(
                f"The target '{worded[0]}' holds classes, but this task predicts numbers. "
                "Label whole sequences, or treat the rows as independent."
            )
        return "regression"
    if len(data.targets) > 1 and (worded or data.task == "classification"):
        raise LayerbookError("Several targets must all be numbers. For classes, choose one target.")
    if data.task == "regression" and worded and not data.column(worded[0]).kind:
        raise LayerbookError(f"The target '{worded[0]}' holds no numbers. Choose classification.")
    if data.task or len(data.targets) > 1:
        return data.task or "regression"
    target = columns[data.targets[0]]
    if target.kind == "category":
        return "classification"
    if data.column(data.targets[0]).kind == "number":
        return "regression"
    values = target.values.dropna()
    repeats = target.distinct == 2 or target.distinct <= min(10, len(values) / 4)
    return "classification" if repeats and not (values % 1).any() else "regression"


def _check_target(name: str, target: Typed) -> None:
    if target.distinct < 2:
        raise LayerbookError(
            f"The target '{name}' has one value only, so there is nothing to learn."
        )
    if target.kind == "category" and target.distinct > MOST_CLASSES:
        raise LayerbookError(
            f"The target '{name}' has {target.distinct:,} classes, and the limit is "
            f"{MOST_CLASSES:,}. Choose regression, or merge classes."
        )
