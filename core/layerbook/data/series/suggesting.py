"""Guessing a series' settings from its columns."""

import re

import numpy as np
import pandas as pd

from layerbook.data.checks.identifiers import named_like_group
from layerbook.data.columns import Columns
from layerbook.data.kinds.column import Typed

_TIME_NAME = re.compile(r"(?i)(t|zeit|secs?|seconds|(.*[\W_])?time(stamp)?)(\W.*|_m?s|_sec)?")


def named_like_time(name: str) -> bool:
    return bool(_TIME_NAME.fullmatch(name))


def beats_regularly(column: Typed) -> bool:
    """One row at each tick of a clock or a calendar, in any order."""
    if column.kind not in ("date", "number") or column.missing or len(column.values) < 20:
        return False
    values = column.values.to_numpy()
    steps = np.diff(np.sort(values.view(np.int64) if column.kind == "date" else values))
    usual = np.median(steps)
    return bool(usual > 0 and np.mean(np.abs(steps - usual) <= 0.1 * usual) >= 0.9)


def is_smooth(column: Typed) -> bool:
    """Whether it rises and falls in steps that are small beside its spread. Sorted is not that."""
    numbers = column.numbers()
    if numbers is None or len(numbers := numbers[np.isfinite(numbers)]) < 50:
        return False
    steps = np.diff(numbers)
    return bool(steps.min() < 0 < steps.max() and steps.std() < 0.5 * numbers.std())


def time_column(columns: Columns) -> str | None:
    """Dates that are nearly all different, a rising column named so, or a first that counts."""
    for name, column in columns.items():
        if column.kind == "date" and column.distinct > 0.8 * len(column.values):
            return name
    for position, (name, column) in enumerate(columns.items()):
        if column.kind not in ("date", "number") or len(column.values) < 3:
            continue
        is_ordered = abs(np.sign(np.diff(column.values.dropna().to_numpy()).astype(float)).sum())
        is_named = named_like_time(name) or column.kind == "date"
        if is_ordered > 0.7 * len(column.values) and (
            is_named or (position == 0 and beats_regularly(column))
        ):
            return name
        if is_named and beats_regularly(column):
            return name
    return None


def recording_column(columns: Columns, time: str | None) -> str | None:
    """One that changes wherever the time starts again, or else one named like a recording's id."""
    restarts = None
    if time and (falls := (columns[time].values < columns[time].values.shift()).to_numpy()).any():
        restarts = falls if falls.mean() < 0.2 else None
    for name, column in columns.items():
        if name == time or not 1 < column.distinct <= len(column.values) / 5:
            continue
        changes = (column.values != column.values.shift()).to_numpy()
        if restarts is not None:
            if changes[restarts].all() and changes.sum() == column.distinct:
                return name
        elif named_like_group(name) and changes.sum() == column.distinct:
            return name
    return None


def is_constant_within(target: Typed, recordings: pd.Series) -> bool:
    return bool(target.values.groupby(recordings.cat.codes.to_numpy()).nunique().max() <= 1)
