"""Running a model over a series, as it will be used."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from layerbook.data.columns import Columns
from layerbook.data.encoding import Encoding, Floats
from layerbook.data.series.part import SeriesPart, ranges
from layerbook.data.series.timeline import Stamps, laid_out
from layerbook.data.series.track import Track, by_step, measured
from layerbook.data.table import Mask, Rows, Table, readable_names
from layerbook.errors import LayerbookError, counted, quoted
from layerbook.model.flags import WARNING, unlike_training

if TYPE_CHECKING:
    from layerbook.model.model import Model

BAND = 1.645
"""Times the RMSE: 90% of normal errors lie within it."""
WINDOW_CELLS = 4_000_000


def scored_outputs(model: Model, part: SeriesPart, *, one_step: bool = False) -> Floats:
    """`one_step` gives a feedback model every true response, not only those of the warm-up."""
    if not model.program.per_step:
        return _forecasts(model, part.track.signals, part.origins)[part.is_scored]
    begin, start, stop = part.spans
    return _run(model, part.track, begin, stop if one_step else start, stop)[part.rows]


def spreads(model: Model, part: SeriesPart) -> list[list[float]] | None:
    errors = np.zeros((*part.is_scored.shape, len(part.encoding.targets)))
    errors[part.is_scored] = model.outputs_for(part) - part.encoding.wanted_outputs(part.truth)
    squares = (errors**2).sum(axis=0) / np.maximum(part.is_scored.sum(axis=0), 1)[:, None]
    # A later step is never taken for more certain than an earlier one.
    growing = np.maximum.accumulate(np.sqrt(squares))
    return list(growing.tolist()) if np.isfinite(growing).all() else None


def predictions(model: Model, table: Table, by_position: bool) -> tuple[pd.DataFrame, pd.Series]:
    """Each row's answers and warnings. A recording's one answer stands on all its rows."""
    series = model.encoding.series
    assert series
    columns, track = _track(model.encoding, table, by_position)
    starts = track.timeline.starts
    stops = np.append(starts[1:], len(track))
    rows = track.timeline.step_of_row
    causes = [("it has no time or recording", rows < 0)]
    if series.per_step:
        warm = np.minimum(starts + (series.warmup or 0), stops)
        outputs = _run(model, track, starts, warm, stops)
        if model.program.fed_back:
            known = np.r_[0, np.cumsum(~np.isnan(track.truth).any(axis=1))]
            is_cold = np.repeat(known[warm] == known[starts], stops - starts) & bool(series.warmup)
            is_early = np.arange(len(track)) < np.repeat(warm, stops - starts)
            causes.append(("no true response starts the run", (is_cold & is_early)[rows]))
    else:
        outputs = np.repeat(model.outputs(track.sequences(stops - 1)), stops - starts, axis=0)
        is_cut = np.repeat(stops - starts > (series.lookback or 0), stops - starts)
        read = counted(series.lookback or 0, "step")
        causes.append((f"the model reads only its recording's last {read}", is_cut[rows]))
    answers = model.named(model.answers(outputs)).reindex(rows).reset_index(drop=True)
    return answers, unlike_training(model.encoding, columns, *causes)


def warm_up_rows(model: Model, table: Table, by_position: bool) -> Mask:
    """Those at the start of each recording, and after each long gap, which are not scored."""
    assert model.encoding.series
    timeline = _track(model.encoding, table, by_position)[1].timeline
    steps = timeline.step_of_row
    return np.asarray(steps - timeline.first_steps[steps] < (model.encoding.series.warmup or 0))


def forecast(model: Model, table: Table, by_position: bool) -> pd.DataFrame:
    """The steps after each recording's last target value."""
    encoding, series = model.encoding, model.encoding.series
    assert series and series.lookback
    columns, track = _track(encoding, table, by_position)
    timeline, clock = track.timeline, encoding.clock_for(columns)
    known = np.where(np.isnan(track.truth).all(axis=1), -1, np.arange(len(track)))
    lasts = np.maximum.reduceat(known, timeline.recording_starts)
    seen = np.where(lasts < 0, 0, lasts + 1 - timeline.first_steps[lasts])
    if seen.min() < series.lookback:
        short = timeline.recordings.iloc[timeline.recording_starts[seen.argmin()]]
        raise LayerbookError(
            f"A forecast needs the last {counted(series.lookback, 'step')} without a long gap, "
            f"but '{short or table.name}' ends with {seen.min():,}. Give it more of the past."
        )
    stops = np.append(timeline.starts[1:], len(track))
    ahead = stops[np.searchsorted(timeline.starts, lasts, side="right") - 1] - lasts - 1
    if encoding.signature().ahead and ahead.min() < series.horizon:
        raise LayerbookError(
            f"This forecast needs {quoted(series.known_ahead)} for the "
            f"{counted(series.horizon, 'step')} ahead. Add those rows to the end of "
            f"'{table.name}', with the target left blank."
        )
    outputs = _forecasts(model, track.signals, lasts + 1).astype(np.float64)
    steps = np.tile(np.arange(1, series.horizon + 1), len(lasts))
    lasts = np.repeat(lasts, series.horizon)
    places = {}
    if clock.recording and clock.recording.name in columns:
        places[clock.recording.name] = timeline.recordings.iloc[lasts].astype("str").to_numpy()
    times = clock.later(timeline.times.iloc[lasts], steps)
    places[clock.time.name if clock.time else "row"] = times.to_numpy()

    def in_units(values: np.ndarray) -> pd.DataFrame:
        return model.named(encoding.restored(values.reshape(len(steps), -1)))

    blocks = [in_units(outputs)]
    if model.decision.spreads:
        for end, sign in (("low", -1), ("high", 1)):
            bound = in_units(outputs + sign * BAND * np.array(model.decision.spreads))
            blocks.append(renamed(end, bound))
    warnings = unlike_training(encoding, track.columns, ("", np.zeros(len(track), bool)))
    if (latest := warnings.iloc[lasts].reset_index(drop=True)).str.len().any():
        blocks.append(latest.to_frame(WARNING))
    answers = pd.concat(blocks, axis=1)
    names = readable_names([*answers.columns, *places])[answers.shape[1] :]
    return pd.concat(
        [pd.DataFrame(dict(zip(names, places.values(), strict=True))), answers], axis=1
    )


def renamed(word: str, predictions: pd.DataFrame) -> pd.DataFrame:
    """With `word` for 'prediction' in the names."""
    return predictions.set_axis(predictions.columns.str.replace("prediction", word, n=1), axis=1)


def past(model: Model, table: Table, by_position: bool) -> pd.DataFrame:
    encoding, series = model.encoding, model.encoding.series
    assert series and series.lookback
    timeline = (track := _track(encoding, table, by_position)[1]).timeline
    places = pd.MultiIndex.from_arrays(
        [timeline.recordings, timeline.times], names=["recording", "time"]
    )
    known = pd.DataFrame(track.truth, places, encoding.target_names).dropna(how="all")
    return known.groupby(level=0, observed=True).tail(max(4 * series.horizon, 2 * series.lookback))


def _track(encoding: Encoding, table: Table, by_position: bool) -> tuple[Columns, Track]:
    assert encoding.series
    needed = encoding.targets if encoding.series.task == "forecast" else ()
    columns = encoding.read(table, needed, by_position=by_position)
    clock = encoding.clock_for(columns)
    stamps = Stamps.of(columns, clock, np.arange(len(table)), table.files)
    timeline = laid_out(stamps, clock, encoding.series)
    truth = measured(columns, encoding.target_names, timeline)
    track = Track(encoding, timeline, by_step(columns, timeline), table.lines[timeline.rows], truth)
    return columns, track


def _run(model: Model, track: Track, begins: Rows, free_from: Rows, stops: Rows) -> Floats:
    """From `free_from` on, a feedback model reads its own outputs."""
    from layerbook.training import forward  # JAX takes a second to import

    signals = track.signals
    if fed := model.program.fed_back:
        signals = signals.copy()
        signals[ranges(free_from + 1, stops), -fed:] = np.nan
        signals[begins, -fed:] = np.nan
    return forward.along_runs(model.program, model.weights, signals, begins, stops)


def _forecasts(model: Model, signals: Floats, origins: Rows) -> Floats:
    """Origins x horizon x targets. The windows are cut a few at a time."""
    length, channels = model.encoding.signature().input_shape
    places = np.arange(length) - length + model.encoding.signature().output_shape[0]
    pieces = np.array_split(
        origins, min(len(origins), len(origins) * length * channels // WINDOW_CELLS + 1)
    )
    windows = (signals.take(piece[:, None] + places, axis=0, mode="clip") for piece in pieces)
    return np.concatenate([model.outputs(window) for window in windows])
