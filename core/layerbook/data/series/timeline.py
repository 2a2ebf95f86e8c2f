"""A table's rows as steps in time: in order, evenly spaced, and cut where a window must end."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from layerbook.data.columns import Columns
from layerbook.data.reading.limits import MOST_ROWS
from layerbook.data.series.clock import MONTH, Clock, are_months, spacing, usual_interval
from layerbook.data.table import Mask, Rows
from layerbook.design.series import Series
from layerbook.errors import LayerbookError, counted
from layerbook.program.encoding import Doubles

LONGEST_FILLED_GAP = 5
"""Steps. After a longer gap, the series starts afresh."""


@dataclass(frozen=True, eq=False)
class Timeline:
    rows: Rows
    """Each step's row. A step that has none holds the one before."""
    is_measured: Mask
    """False where a step only holds an earlier row."""
    starts: Rows
    """The first step of each stretch: a recording, or the part of one between long gaps."""
    recordings: pd.Series
    """Each step's, as a categorical."""
    times: pd.Series
    step_of_row: Rows
    """-1 for a row without a time."""
    notes: list[str]

    def __len__(self) -> int:
        return len(self.rows)

    @cached_property
    def first_steps(self) -> Rows:
        """For each step, the first of its stretch."""
        return np.repeat(self.starts, np.diff(self.starts, append=len(self)))

    @cached_property
    def recording_starts(self) -> Rows:
        return np.flatnonzero(np.diff(self.recordings.cat.codes, prepend=-1))

    def runs(self, chosen: Mask) -> tuple[Rows, Rows]:
        """The starts and stops of the unbroken runs of chosen steps."""
        continues = chosen[1:] & chosen[:-1]
        continues[self.starts[1:] - 1] = False
        starts = np.flatnonzero(chosen & ~np.r_[False, continues])
        return starts, np.flatnonzero(chosen & ~np.r_[continues, False]) + 1

    def held(self, values: pd.Series) -> pd.Series:
        """The rows' values for each step. A blank takes the last value of its own stretch."""
        steps = values.iloc[self.rows].reset_index(drop=True)
        if not steps.hasnans:
            return steps
        latest = np.maximum.accumulate(np.where(steps.isna(), 0, np.arange(len(self))))
        return steps.iloc[np.maximum(latest, self.first_steps)].reset_index(drop=True)


@dataclass(frozen=True, eq=False)
class Stamps:
    """When, and in which recording, each row was taken."""

    times: pd.Series
    recordings: pd.Series

    @classmethod
    def of(cls, columns: Columns, clock: Clock, rows: Rows, files: pd.Series | None) -> Stamps:
        """`rows` are the columns' places in their table. They stand in for an absent time."""
        times = pd.Series(rows + 1.0)
        if clock.time and clock.time.name in columns:
            times = columns[clock.time.name].values
        keys = [] if files is None else [files.iloc[rows].reset_index(drop=True)]
        if clock.recording and clock.recording.name in columns:
            keys.append(columns[clock.recording.name].values)
        if len(keys) < 2:
            return cls(times, (keys[0] if keys else pd.Series("", times.index)).astype("category"))
        pairs = keys[0].astype("str") + ": " + keys[1].astype("str")
        order = pairs.iloc[np.lexsort([key.cat.codes for key in reversed(keys)])]
        return cls(times, pairs.astype(pd.CategoricalDtype(order.dropna().unique().tolist())))

    def in_order(self, clock: Clock) -> tuple[Rows, Doubles]:
        """The rows that can be placed, and the interval before each: infinite for a first."""
        times, codes = clock.counted(self.times), self.recordings.cat.codes.to_numpy()
        order = np.lexsort([times, codes])
        order = order[~np.isnan(times[order]) & (codes[order] >= 0)]
        if not len(order):
            raise LayerbookError("No row has both a time and a recording. Choose other columns.")
        intervals = np.diff(times[order], prepend=-np.inf)
        return order, np.where(np.diff(codes[order], prepend=-1) == 0, intervals, np.inf)


def fitted_clock(clock: Clock, stamps: Stamps, series: Series) -> Clock:
    """`clock` with the interval that its time column shows."""
    if clock.time is None:
        return clock
    name, clock = clock.time.name, clock.but(unit="seconds" if clock.time.kind == "date" else "own")
    intervals = _intervals(stamps, clock)
    if not len(intervals):
        raise LayerbookError(f"The time in '{name}' never moves. Choose another column.")
    step = usual_interval(intervals)
    if series.resample:
        return clock.but(step=series.sample_time or step)
    if clock.unit == "seconds" and are_months(stamps.times, step):
        return clock.but(unit="months", step=round(step / MONTH))
    off_the_beat = np.abs(intervals / step - np.maximum(np.round(intervals / step), 1)) > 0.25
    return clock.but(step=step, is_even=off_the_beat.mean() <= 0.1)


def laid_out(stamps: Stamps, clock: Clock, series: Series) -> Timeline:
    order, intervals = stamps.in_order(clock)
    _check_times(stamps, clock, series, intervals)
    notes = _order_notes(stamps, clock, order, intervals)
    notes += [] if series.resample else _pace_notes(clock, intervals)
    is_first = np.isinf(intervals)
    if series.resample and clock.time:
        times = clock.counted(stamps.times)[order]
        since = times - times[np.maximum.accumulate(is_first * np.arange(len(order)))]
        advances = np.diff(np.ceil(since / clock.step - 1e-6), prepend=0)
    else:
        advances = np.maximum(np.round(intervals / clock.step), intervals > 0)
    is_gap = ~is_first & (advances > LONGEST_FILLED_GAP + 1) & (series.task != "sequence")
    if series.resample and is_gap.mean() > 0.9:
        raise LayerbookError(
            f"Steps that are {spacing(clock.step, clock)} would be mostly gaps between these "
            "rows. Choose a longer sample time."
        )
    if not clock.is_even or (series.task == "sequence" and not series.resample):
        advances = np.minimum(advances, 1)
    places = np.cumsum(np.where(is_first | is_gap, 1, advances).astype(np.intp)) - 1
    if places[-1] >= MOST_ROWS:
        raise LayerbookError(f"That makes over {MOST_ROWS:,} steps. Choose a longer sample time.")

    steps = np.arange(places[-1] + 1)
    latest = np.searchsorted(places, steps, side="right") - 1
    rows, waited = order[latest], steps - places[latest]
    step_of_row = np.full(len(stamps.times), -1)
    step_of_row[order] = places
    if waited.any():
        notes.append(
            f"No row has the time of {counted(int(np.count_nonzero(waited)), 'step')}. "
            "These hold the values before them, and are not scored."
        )
    if is_gap.any():
        notes.append(f"The series starts afresh after {counted(int(is_gap.sum()), 'long gap')}.")
    return Timeline(
        rows=rows,
        is_measured=waited == 0,
        starts=places[is_first | is_gap],
        recordings=stamps.recordings.iloc[rows].reset_index(drop=True),
        times=clock.later(stamps.times.iloc[rows], waited),
        step_of_row=step_of_row,
        notes=notes,
    )


def _intervals(stamps: Stamps, clock: Clock) -> Doubles:
    intervals = stamps.in_order(clock)[1]
    return intervals[np.isfinite(intervals) & (intervals > 0)]


def _check_times(stamps: Stamps, clock: Clock, series: Series, intervals: Doubles) -> None:
    """Sorting would weave several recordings into one, and another rate is another system."""
    moving = intervals[np.isfinite(intervals) & (intervals > 0)]
    if clock.time is None or not len(moving):
        return
    same = np.diff(stamps.recordings.cat.codes) == 0
    as_written = np.diff(clock.counted(stamps.times))[same]
    is_woven = np.mean(as_written > 0) > 0.8 and np.nanmedian(as_written) > 1.3 * np.median(moving)
    if is_woven or (np.mean(intervals == 0) > 0.2 and not series.resample):
        raise LayerbookError(
            f"The time in '{clock.time.name}' repeats or starts again, as with several "
            "recordings. Choose the column that tells them apart, or no time column."
        )
    if not series.resample and not 0.6 < (step := usual_interval(moving)) / clock.step < 1.7:
        scale = (clock.sample_time or 1) / clock.step
        raise LayerbookError(
            f"These rows are {spacing(step * scale, clock)}, but the training rows "
            f"{spacing(clock.step * scale, clock)}. Sample both alike, or train with resampling."
        )


def _order_notes(stamps: Stamps, clock: Clock, order: Rows, intervals: Doubles) -> list[str]:
    notes = []
    if lost := len(stamps.times) - len(order):
        notes.append(f"Left out {counted(lost, 'row')} with no time or recording.")
    if (np.diff(order)[np.isfinite(intervals[1:])] < 0).any():
        notes.append("The rows are put in time order.")
    if repeats := int(np.sum(intervals == 0)):
        notes.append(f"{counted(repeats, 'time stamp')} repeated. The last row of each is used.")
    return notes


def _pace_notes(clock: Clock, intervals: Doubles) -> list[str]:
    steps = intervals[np.isfinite(intervals) & (intervals > 0)] / clock.step
    ahead = np.cumsum(steps - np.round(steps))  # jitter cancels out, where another pace adds up
    drifts = len(ahead) > 10 and np.mean(np.abs(ahead[10:] - ahead[:-10]) > 0.75) > 0.2
    said = (
        "The rows are unevenly timed, yet each counts as one step. "
        "Resampling would put them on a regular grid."
    )
    return [said] if drifts or not clock.is_even else []
