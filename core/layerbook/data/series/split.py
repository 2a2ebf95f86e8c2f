"""Dealing a series' steps out to training, validation and test."""

import numpy as np

from layerbook.data.folds import UNPLACED, Fold
from layerbook.data.series.timeline import Timeline
from layerbook.data.split import PARTS, part_sizes
from layerbook.data.table import Rows
from layerbook.design.data import Split, row_ranges
from layerbook.design.series import Series
from layerbook.errors import LayerbookError, counted

WHOLE_RECORDINGS_FROM = 5


def resolved(split: Split, series: Series, timeline: Timeline) -> Split:
    if split.method == "stratified":
        raise LayerbookError(
            "A series cannot be split at random, since neighbouring steps give each other away. "
            "Split it by time, by recording or by rows."
        )
    if split.method != "auto":
        return split
    is_many = len(timeline.recording_starts) >= WHOLE_RECORDINGS_FROM
    return split.but(method="group" if is_many and series.task != "forecast" else "time")


def split_steps(split: Split, timeline: Timeline, places: Rows, rows_in_file: int) -> Rows:
    """Each step's index into PARTS, or UNPLACED. `places` are the steps' rows in the file."""
    lengths = np.diff(timeline.recording_starts, append=len(timeline))
    if split.method == "rows":
        return _by_rows(split, places, rows_in_file)
    if split.method == "group":
        return np.repeat(_last_recordings(split, len(lengths)), lengths)
    return np.concatenate([np.repeat(np.arange(3), part_sizes(n, split)) for n in lengths])


def folded(assigned: Rows, split: Split, timeline: Timeline, fold: Fold) -> Rows:
    """Forward in time within each recording, or from recording to recording."""
    pool = np.flatnonzero((assigned == 0) | (assigned == 1))
    recordings = np.searchsorted(timeline.recording_starts, pool, side="right")
    _, firsts, own, sizes = np.unique(recordings, True, True, True)
    places = (np.arange(len(pool)) - firsts[own] + 0.5) / sizes[own]
    if split.method == "group":
        places = (own + 0.5) / len(sizes)
    parts = np.full(len(assigned), UNPLACED)
    parts[pool] = fold.parts(places, forward=True)
    return parts


def _last_recordings(split: Split, count: int) -> Rows:
    held = [max(round(count * share), share > 0) for share in (split.validation, split.test)]
    if sum(held) >= count:
        raise LayerbookError(
            f"There are too few recordings ({count}) to give each part its own. Split by time."
        )
    return np.repeat(np.arange(3), [count - sum(held), *held])


def _by_rows(split: Split, places: Rows, rows_in_file: int) -> Rows:
    of_row = np.full(rows_in_file, UNPLACED)
    for index, part in enumerate(PARTS):
        text = getattr(split, f"{part}_rows")
        for first, last in row_ranges(text) if text else ():
            if last > rows_in_file:
                raise LayerbookError(
                    f"The range {first}-{last} goes past the file's "
                    f"{counted(rows_in_file, 'row')}. Shorten it."
                )
            if not np.isin(of_row[first - 1 : last], (UNPLACED, index)).all():
                raise LayerbookError(
                    f"The range {first}-{last} overlaps another part's. Give each row one part."
                )
            of_row[first - 1 : last] = index
    if split.train_rows is None:
        of_row[of_row == UNPLACED] = 0
    parts: Rows = of_row[places]
    if split.validation_rows is None:
        training = np.flatnonzero(parts == 0)
        parts[training[part_sizes(len(training), split.but(test=0))[0] :]] = 1
    return parts
