"""Joining files that continue one another, so that no row counts twice."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from layerbook.data.checks.relatives import record_hashes
from layerbook.data.columns import set_up
from layerbook.data.kinds.categories import categorical
from layerbook.data.table import Rows, Table
from layerbook.design.data import Data
from layerbook.errors import counted
from layerbook.program.encoding import Doubles

SLIGHT_OVERLAP = 0.1
"""Of the earlier rows. Within it, all may be corrected, as a last day that was not yet over is."""
SLIGHT_CHANGE = 0.1
"""Of a target's mean change from one step to the next."""
TELLING_ROWS = 0.9
"""The share of a table's rows that must differ, for an equal row to be the same record."""
_TIME, _ROW = "time", "row"


class _Link(NamedTuple):
    """How a file goes on from a recording. The greater is the surer."""

    repeats: bool
    end: object
    recording: int
    replaced: Rows


def joined(table: Table, data: Data) -> Table:
    if not data.joins_files or table.files is None:
        return table
    if data.series is None:
        return _without_repeats(table, table.files)
    return table if data.series.task == "sequence" else _in_time(table, table.files, data)


def _without_repeats(table: Table, files: pd.Series) -> Table:
    rows, codes = pd.Series(record_hashes([x for _, x in table.cells.items()])), files.cat.codes
    if rows[codes == 0].nunique() < TELLING_ROWS * (codes == 0).sum():
        return table
    is_kept = (codes == codes.groupby(rows).transform("max")).to_numpy()
    said = f"Left out {counted(int((~is_kept).sum()), 'row')} that a later file has too."
    return replace(table, notes=table.notes + [said] * (not is_kept.all())).only(is_kept)


def _in_time(table: Table, files: pd.Series, data: Data) -> Table:
    """A file that starts its time again, or has other values at the same times, stays apart."""
    names, codes, steps = (
        files.cat.categories,
        files.cat.codes.to_numpy(),
        _steps(table, files, data),
    )
    targets = [set_up(table, data, name, "number").values.to_numpy() for name in data.targets]
    first_of, is_kept, notes = np.arange(len(names)), np.ones(len(table), bool), []
    for file in range(1, len(names)):
        later, links = steps[codes == file], []
        for recording in np.unique(first_of[:file]).tolist():
            earlier = steps[(first_of[codes] == recording) & is_kept]
            links.append(_link(earlier, later, targets, data, recording))
        if link := max(filter(None, links), key=lambda x: x[:3], default=None):
            first_of[file], is_kept[link.replaced] = link.recording, False
            rows = f", and replaces {counted(len(link.replaced), 'row')}" * bool(len(link.replaced))
            notes.append(f"'{names[file]}' joins the series of '{names[link.recording]}'{rows}.")
        else:
            notes.append(f"'{names[file]}' continues no earlier file, so it is a recording apart.")
    recordings = categorical(first_of[codes], list(names)).cat.remove_unused_categories()
    whole = replace(table, files=recordings if first_of.any() else None, notes=table.notes + notes)
    return whole.only(is_kept)


def _link(
    earlier: pd.DataFrame, later: pd.DataFrame, targets: list[Doubles], data: Data, recording: int
) -> _Link | None:
    assert data.series
    keys = [name for name in later.columns if name != _ROW]
    both = earlier.dropna().merge(later.drop_duplicates(keys), on=keys)
    old, new = both[f"{_ROW}_x"].to_numpy(), both[f"{_ROW}_y"].to_numpy()
    repeats, times = len(both) > 0 and all(_agree(y[old], y[new]) for y in targets), earlier[_TIME]
    if not (repeats or data.series.time):
        return _Link(False, 0, recording, old[:0]) if data.series.task == "forecast" else None
    is_after = (times >= later[_TIME].min()).mean() <= SLIGHT_OVERLAP
    is_before = times.dtype.kind == "M" and later[_TIME].max() < times.min()
    return _Link(repeats, times.max(), recording, old) if repeats or is_after or is_before else None


def _agree(old: Doubles, new: Doubles) -> bool:
    """Half must, but for rounding and slight changes. That leaves room for corrections."""
    both = np.isfinite(old) & np.isfinite(new)
    old, new = old[both], new[both]
    if len(old) < 2:
        return bool(np.allclose(old, new))
    units = (unit for unit in 10.0 ** -np.arange(7) if _is_in(unit, old) or _is_in(unit, new))
    tolerance = max(0.501 * next(units, 0), SLIGHT_CHANGE * np.abs(np.diff(old)).mean())
    is_telling = (old != np.median(old)) | (old != new)  # two idle series are alike in their zeros
    return not is_telling.any() or bool(np.median(np.abs(old - new)[is_telling]) <= tolerance)


def _is_in(unit: float, values: Doubles) -> bool:
    return bool(np.allclose(values / unit, np.round(values / unit), rtol=0, atol=1e-6))


def _steps(table: Table, files: pd.Series, data: Data) -> pd.DataFrame:
    """What places each row. Without a time column, that is its place in its recording."""
    series = data.series
    assert series
    steps = pd.DataFrame({"file": files.cat.codes})
    if series.recording:
        steps["recording"] = set_up(table, data, series.recording, "category").values.cat.codes
    times = steps.groupby(list(steps.columns)).cumcount()
    if series.time:
        is_date = set_up(table, data, series.time).kind == "date"
        times = set_up(table, data, series.time, "date" if is_date else "number").values
    return steps.drop(columns="file").assign(**{_TIME: times, _ROW: steps.index.to_series()})
