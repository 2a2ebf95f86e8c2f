"""A part's examples for one network: its rows as they are, or its steps in windows."""

from dataclasses import dataclass
from math import ceil, log2

import numpy as np

from layerbook.data.dataset import Part
from layerbook.data.examples import Cut, Examples
from layerbook.data.series.part import SeriesPart, ranges
from layerbook.design.training import Training
from layerbook.errors import LayerbookError
from layerbook.program.program import Program

COUNTED_STEPS, ROLLED_OUT_STEPS = 128, 64
SETTLING_STEPS = 64
"""What a recurrent state is given to forget that it started from zero."""
WHOLE_RUNS_UP_TO = 512
WATCHED_STEPS = 1_024
FEWEST_WINDOWS, MOST_WINDOWS = 256, 20_000
STEPS_IN_A_BATCH, SERIES_UPDATES = 3_072, 3_000


def planned(training: Training, program: Program, train: Part) -> Training:
    """The settings with nothing left to choose."""
    encoding = train.encoding
    if encoding.series is None:
        return training.resolved(encoding.task, len(train))
    if isinstance(train, SeriesPart):
        training = Windows(program, train).chosen(training)
    if (program.recurs() or program.fed_back) and training.clip_norm is None:
        training = training.but(clip_norm=1)  # gradients through time can explode
    if not (count := len(examples(train, program, training))):
        raise LayerbookError("No target value lies far enough into a recording for this network.")
    batch_size = training.batch_size
    if training.window and program.per_step and not batch_size:
        batch_size = int(np.clip(2 ** round(log2(STEPS_IN_A_BATCH / training.window)), 8, 32))
    return training.but(batch_size=batch_size).resolved(encoding.task, count, SERIES_UPDATES)


def examples(part: Part, program: Program, training: Training) -> Examples:
    """To learn from. `training` is planned."""
    if not isinstance(part, SeriesPart):
        return Examples(part.features, part.encoding.wanted_outputs(part.truth))
    assert training.window and training.stride
    return Windows(program, part).to_learn(training.window, training.stride)


def watched(parts: list[Part], program: Program, training: Training) -> list[Examples]:
    """To score after each epoch: in long windows, so that the curves show a free run."""
    series = [Windows(program, part) for part in parts if isinstance(part, SeriesPart)]
    if not (series and program.per_step):
        return [examples(part, program, training.but(stride=1)) for part in parts]
    settings = parts[0].encoding.series
    assert settings
    lead = max(series[0].lead(WATCHED_STEPS), settings.warmup or 0)
    length = lead + min(series[-1].longest, WATCHED_STEPS)
    return [windows.to_watch(length, lead) for windows in series]


def to_solve(parts: list[Part], program: Program, training: Training) -> Examples:
    """For least squares.

    Many recordings have many first steps, and a line that never saw one goes wild there.
    """
    first = parts[0]
    if isinstance(first, SeriesPart) and program.per_step and len(first.spans.start) > 1:
        return Examples.joined(watched(parts, program, training))
    return Examples.joined([examples(part, program, training) for part in parts])


@dataclass(frozen=True)
class Windows:
    program: Program
    part: SeriesPart

    @property
    def longest(self) -> int:
        return int((self.part.spans.stop - self.part.spans.begin).max())

    def lead(self, length: int) -> int:
        """The steps at a window's start that do not count: the network has not seen enough yet."""
        series, reach = self.part.encoding.series, self.program.reach()
        assert series
        without_feedback = max(SETTLING_STEPS, length // 4)
        settling = (series.warmup or 0) if self.program.fed_back else without_feedback
        return max(reach, min(settling, length // 2)) if self.program.recurs() else reach

    def chosen(self, training: Training) -> Training:
        series, spans = self.part.encoding.series, self.part.spans
        assert series
        if not self.program.per_step:
            assert series.lookback
            stride = training.stride or ceil(len(self.part.origins) / MOST_WINDOWS)
            return training.but(window=series.lookback + series.horizon, stride=stride)
        reach = self.program.reach()
        usual = ROLLED_OUT_STEPS if self.program.fed_back else max(COUNTED_STEPS, 2 * reach)
        length = self.lead(2 * usual) + usual
        if self.program.recurs() and not self.program.fed_back and self.longest <= WHOLE_RUNS_UP_TO:
            length = self.longest
        length = min(training.window or length, self.longest)
        if length <= reach:
            cause = "window" if length < self.longest else "longest unbroken run of training steps"
            raise LayerbookError(
                f"The network looks {reach:,} steps back, but the {cause} has only {length:,}. "
                "Lengthen that, or use smaller kernels and dilations."
            )
        # Windows follow one another, and overlap where they would otherwise be few.
        room = int(np.maximum(spans.stop - spans.begin - length, 0).sum())
        few = max(FEWEST_WINDOWS - len(spans.stop), 1)
        stride = int(np.clip(room // few, 1, length - self.lead(length)))
        return training.but(window=max(length, 2), stride=training.stride or stride)

    def to_learn(self, length: int, stride: int) -> Examples:
        if not self.program.per_step:
            origins = self.part.origins[self.part.is_scored.any(axis=1)][::stride]
            lookback = length - self.part.is_scored.shape[1]
            return self._examples(Cut(length, lookback), origins - lookback, lookback, length)
        begin, _, stop = self.part.spans
        lasts = np.maximum(stop - length, begin)
        # One more than fits, and it is moved back to end with the run.
        firsts = ranges(begin, lasts + stride, stride)
        span = np.repeat(np.arange(len(begin)), -((begin - lasts - stride) // stride))
        firsts = np.minimum(firsts, lasts[span])
        # Where a run begins, a recurrent state of zero is the one that prediction starts from.
        is_fresh = (firsts == begin[span]) & (not self.program.fed_back)
        starts = np.where(is_fresh, self.program.reach(), self.lead(length))
        cut = Cut(length, 0, self.program.fed_back)
        return self._examples(cut, firsts, starts, stop[span] - firsts)

    def to_watch(self, length: int, lead: int) -> Examples:
        begin, start, stop = self.part.spans
        stride = length - lead
        counted = ranges(start, stop, stride)
        span = np.searchsorted(start, counted, side="right") - 1
        firsts = np.maximum(counted - lead, begin[span])
        stops = np.minimum(counted + stride, stop[span]) - firsts
        cut = Cut(length, 0, self.program.fed_back)
        return self._examples(cut, firsts, counted - firsts, stops)

    def _examples(self, cut: Cut, *columns: np.ndarray | int) -> Examples:
        first, start, stop = np.broadcast_arrays(*columns)
        stop = np.minimum(stop, cut.length)
        track = self.part.track
        known = np.r_[0, np.cumsum(~np.isnan(track.truth).any(axis=1))]
        is_useful = known[first + stop] > known[first + np.minimum(start, stop)]
        windows = np.column_stack([first, start, stop])[is_useful].astype(np.int32)
        return Examples(track.signals, track.wanted, windows, cut)
