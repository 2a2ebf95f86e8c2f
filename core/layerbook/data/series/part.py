"""The training, validation or test part of a series."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from layerbook.data.dataset import Part
from layerbook.data.encoding import Floats
from layerbook.data.folds import Ties
from layerbook.data.series.track import Track
from layerbook.data.table import Mask, Rows
from layerbook.program.encoding import Doubles

MOST_SCORED_FORECASTS = 1_000_000
"""Origins x horizon. Beyond it, the origins are thinned evenly."""


class Spans(NamedTuple):
    """Unbroken runs of steps. A model starts at `begin`, and is scored from `start` to `stop`."""

    begin: Rows
    start: Rows
    stop: Rows


@dataclass(frozen=True, eq=False)
class SeriesPart(Part):
    """Its `rows` are the scored steps: for a forecast, those of each origin in turn."""

    track: Track
    member: Mask
    context: Mask
    """The steps that may be read, the part's own among them."""
    spans: Spans
    origins: Rows
    """The first step of each backtested forecast."""
    is_scored: Mask
    """Origins x horizon."""

    @classmethod
    def of(cls, track: Track, member: Mask, context: Mask) -> Self:
        series = track.encoding.series
        assert series
        start, stop = track.timeline.runs(member)
        begins = track.timeline.runs(context)[0]
        begin = begins[np.searchsorted(begins, start, side="right") - 1]
        if series.task == "feedback":
            begin = np.maximum(begin, start - (series.warmup or 0))
        unscored = series.lookback if series.task == "forecast" else series.warmup
        start = np.maximum(start, begin + (unscored or 0))
        horizon = series.horizon if series.task == "forecast" else 1
        kept = stop - start >= horizon
        spans = Spans(begin[kept], start[kept], stop[kept])
        origins = ranges(spans.start, spans.stop - horizon + 1)
        if series.task == "forecast":
            origins = origins[:: len(origins) * horizon // MOST_SCORED_FORECASTS + 1]
        steps = origins[:, None] + np.arange(horizon)
        is_scored = ~np.isnan(track.truth.sum(axis=1))[steps]
        rows = steps[is_scored]
        shared = (track.encoding, track.columns, rows, track.lines[rows])
        return cls(*shared, track, member, context, spans, origins, is_scored)

    @property
    def size(self) -> int:
        return int(self.member.sum())

    @cached_property
    def truth(self) -> Doubles:
        return self.track.truth[self.rows]

    @property
    def ties(self) -> Ties:
        horizon = self.is_scored.shape[1]
        return Ties(self.rows, np.zeros(len(self), np.intp), in_time=True, memory=horizon)

    def joined(self, other: Part) -> list[Part]:
        if not isinstance(other, SeriesPart) or other.track is not self.track:
            return [self, other]
        return [self.of(self.track, self.member | other.member, self.context | other.context)]


@dataclass(frozen=True, eq=False)
class RecordingsPart(Part):
    """Whole recordings with one target each. Its `rows` are their last steps."""

    track: Track

    @cached_property
    def features(self) -> Floats:
        return self.track.sequences(self.rows)


def ranges(starts: Rows, stops: Rows, stride: int = 1) -> Rows:
    """Every `range(start, stop, stride)`, end to end."""
    counts = np.maximum(-((starts - stops) // stride), 0)
    within = np.arange(counts.sum()) - np.repeat(np.cumsum(counts) - counts, counts)
    return np.asarray(np.repeat(starts, counts) + within * stride)
