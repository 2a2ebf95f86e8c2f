"""Making one series of files that follow on in time."""

from dataclasses import replace

import numpy as np
import pandas as pd

from layerbook.data.columns import set_up
from layerbook.data.kinds.categories import categorical
from layerbook.data.table import Table
from layerbook.design.data import Data
from layerbook.errors import counted

SLIGHT_OVERLAP = 0.1
"""Of the earlier rows. Within it, all may be corrected, as a last day that was not yet over is."""
_TIME, _ROW = "time", "row"


def joined(table: Table, data: Data) -> Table:
    """A file that starts its time again, or has other values at the same times, stays apart."""
    series = data.series
    if not (data.joins_files and series and series.task != "sequence") or table.files is None:
        return table
    names, files = table.files.cat.categories, table.files.cat.codes.to_numpy()
    steps = _steps(table, data)
    keys = [name for name in steps.columns if name != _ROW]
    targets = [set_up(table, data, name, "number").values.to_numpy() for name in data.targets]
    first_of, is_kept, notes = np.arange(len(names)), np.ones(len(table), bool), []
    for file in range(1, len(names)):
        earlier = steps[(first_of[files] == first_of[file - 1]) & is_kept]
        later = steps[files == file]
        both = earlier.dropna().merge(later.drop_duplicates(keys), on=keys)
        old, new = both[f"{_ROW}_x"].to_numpy(), both[f"{_ROW}_y"].to_numpy()
        # Most must agree, which leaves room for corrections and for blanks that are filled in.
        repeats = len(both) > 0 and all(np.isclose(y[old], y[new]).mean() >= 0.5 for y in targets)
        is_later = (earlier[_TIME] >= later[_TIME].min()).mean() <= SLIGHT_OVERLAP
        if repeats or (is_later if series.time else series.task == "forecast"):
            old = old if repeats or series.time else old[:0]
            first_of[file], is_kept[old] = first_of[file - 1], False
            replaced = f", and replaces {counted(len(old), 'row')} of it" * bool(len(old))
            notes.append(f"'{names[file]}' goes on from '{names[file - 1]}'{replaced}.")
    recordings = categorical(first_of[files], list(names)).cat.remove_unused_categories()
    whole = replace(table, files=recordings if first_of.any() else None, notes=table.notes + notes)
    return whole.only(is_kept)


def _steps(table: Table, data: Data) -> pd.DataFrame:
    """What places each row. Without a time column, that is its place in its file."""
    series, files = data.series, table.files
    assert series and files is not None
    steps = pd.DataFrame({"file": files.cat.codes})
    if series.recording:
        steps["recording"] = set_up(table, data, series.recording, "category").values.cat.codes
    times = steps.groupby(list(steps.columns)).cumcount()
    if series.time:
        is_date = set_up(table, data, series.time).kind == "date"
        times = set_up(table, data, series.time, "date" if is_date else "number").values
    return steps.drop(columns="file").assign(**{_TIME: times, _ROW: steps.index.to_series()})
