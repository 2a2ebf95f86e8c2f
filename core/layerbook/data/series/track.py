"""One table's steps, encoded. Training and prediction both cut their windows from a track."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from layerbook.data.columns import Columns
from layerbook.data.encoding import Encoding, Floats, check_memory
from layerbook.data.series.timeline import Timeline
from layerbook.data.table import Rows
from layerbook.program.encoding import Doubles


@dataclass(frozen=True, eq=False)
class Track:
    encoding: Encoding
    timeline: Timeline
    columns: Columns
    """By step, with blanks filled from the past."""
    lines: Rows
    truth: Doubles
    """Steps x targets, NaN where none was measured."""

    def __len__(self) -> int:
        return len(self.timeline)

    @cached_property
    def wanted(self) -> Floats:
        return np.asarray(self.encoding.wanted_outputs(self.truth), np.float32)

    @cached_property
    def signals(self) -> Floats:
        """Steps x channels: the inputs, then the targets that the network may read."""
        encoding = self.encoding
        inputs = encoding.features(self.columns)
        signature = encoding.signature()
        if signature.fed_back:
            before = np.roll(self.wanted, 1, axis=0)
            before[self.timeline.starts] = np.nan
            return np.hstack([inputs, before])
        if signature.forecast:
            held = encoding.wanted_outputs(encoding.truth(self.columns))
            return np.hstack([inputs, np.nan_to_num(held)])
        return inputs

    def sequences(self, lasts: Rows) -> Floats:
        """The recordings that end at these steps, with zeros before the shorter ones."""
        length, channels = self.encoding.signature().input_shape
        check_memory(len(lasts), length * channels)
        steps = lasts[:, None] + np.arange(1 - length, 1)
        is_own = steps >= self.timeline.first_steps[lasts, None]
        return np.where(is_own[..., None], self.signals[np.maximum(steps, 0)], 0)


def by_step(columns: Columns, timeline: Timeline) -> Columns:
    return {
        name: replace(column, values=timeline.held(column.values), unreadable=None)
        for name, column in columns.items()
    }


def measured(columns: Columns, targets: list[str], timeline: Timeline) -> Doubles:
    truth = np.full((len(timeline), len(targets)), np.nan)
    for index, name in enumerate(targets):
        if name in columns and columns[name].kind == "number":
            values = columns[name].values.to_numpy()[timeline.rows]
            truth[:, index] = np.where(timeline.is_measured, values, np.nan)
    return truth
