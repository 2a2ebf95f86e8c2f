"""Series over time. A long one is thinned to its extremes, so that no spike is lost."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from layerbook.data.dataset import Dataset
from layerbook.data.series.part import RecordingsPart, SeriesPart
from layerbook.data.series.track import Track
from layerbook.data.split import PART_WORDS, PartName
from layerbook.data.table import Rows
from layerbook.evaluation.evaluation import Evaluation
from layerbook.model.model import Model
from layerbook.program.encoding import Doubles
from layerbook.report.figures import style
from layerbook.report.figures.style import COLOURS, GREY, PART_COLOURS, Figure, figure, literal

BUCKETS = 500
MOST_BREAKS = 200
PANEL_HEIGHT = 120
SHOWN_SEQUENCES = 40

Span = tuple[float, float] | tuple[str, str] | None
"""The stretch of the time axis to show, in full detail: two numbers, or two dates."""

_MODEL_COLOURS = [COLOURS[5], COLOURS[4], COLOURS[3], COLOURS[6]]


def extremes(values: Doubles, buckets: int = BUCKETS) -> Rows:
    """The places of each bucket's lowest and highest value, in order. An empty one gives a NaN."""
    if len(values) <= 2 * buckets:
        return np.arange(len(values))
    size = -(-len(values) // buckets)
    blocks = np.pad(values, (0, -len(values) % size), constant_values=np.nan).reshape(-1, size)
    is_blank = np.isnan(blocks)
    ends = [np.where(is_blank, np.inf, sign * blocks).argmin(axis=1) for sign in (1, -1)]
    return np.unique(np.column_stack(ends) + size * np.arange(len(blocks))[:, None])


def signals(dataset: Dataset, names: list[str] | None = None, between: Span = None) -> Figure:
    """Each column in a panel of its own, coloured by part. Another file's parts follow on."""
    encoding = dataset.encoding
    names = names or [*encoding.target_names, *(x.reader.name for x in encoding.inputs)][:6]
    parts = {x: part for x, part in dataset.parts.items() if isinstance(part, SeriesPart)}
    tracks = list(dict.fromkeys(part.track for part in parts.values()))
    times, title = _axis(tracks)
    shown = _shown(times, between)
    starts = _starts(tracks)[shown]
    panels = []
    for name in names:
        values = np.concatenate([_values(track, name) for track in tracks])[shown]
        lines = []
        for part_name, part in parts.items():
            own = [part.member if x is part.track else np.zeros(len(x), bool) for x in tracks]
            masked = np.where(np.concatenate(own)[shown], values, np.nan)
            word, colour = PART_WORDS[part_name], PART_COLOURS[part_name]
            lines.append(_line(times[shown], masked, word, colour, starts=starts))
        panels.append((name, lines))
    return _stacked(panels, title, [1] * len(panels), max(90 + PANEL_HEIGHT * len(panels), 320))


def over_time(
    evaluation: Evaluation, part: PartName, target: str | None = None, between: Span = None
) -> Figure:
    """The truth, the network and the linear baseline, above the network's residuals.

    Of a forecast it shows the backtests that follow one another without overlap.
    """
    rows, names = evaluation.dataset.parts[part], evaluation.model.encoding.target_names
    assert isinstance(rows, SeriesPart)
    index = evaluation.model.encoding.target_number(target)
    horizon = rows.is_scored.shape[1]
    chosen = np.repeat((rows.origins[-1] - rows.origins) % horizon == 0, rows.is_scored.sum(axis=1))
    times, title = _axis([rows.track])
    first, last = rows.rows.min(), rows.rows.max()
    shown = np.arange(first, last + 1)[_shown(times[first : last + 1], between)]

    def placed(values: Doubles, among: Any = chosen) -> Doubles:
        by_step = np.full(len(times), np.nan)
        by_step[rows.rows[among]] = values[among, index]
        return np.asarray(by_step[shown])

    truth, answers = placed(rows.truth, slice(None)), placed(evaluation.answers[part])
    line = partial(_line, times[shown], starts=_starts([rows.track])[shown])
    linear = [x for name, x in evaluation.rivals[part].items() if name == "linear"]
    lines = [
        line(truth, "true", GREY, 2),
        *(line(placed(x), "linear", COLOURS[4]) | {"visible": "legendonly"} for x in linear),
        line(answers, evaluation.model.title, _MODEL_COLOURS[0]),
    ]
    residuals = [line(truth - answers, "true less predicted", COLOURS[0])]
    return _stacked([(names[index], lines), ("residual", residuals)], title, [5, 2], 480)


def responses(predictions: pd.DataFrame) -> Figure:
    """What `model.predict` gave for a series, in the file's order."""
    rows = np.arange(1, len(predictions) + 1)
    panels = [
        (
            name.removeprefix("prediction_"),
            [_line(rows, values.to_numpy(), "predicted", COLOURS[5])],
        )
        for name, values in predictions.filter(regex="^prediction").iloc[:, :6].items()
        if isinstance(name, str)
    ]
    return _stacked(panels, "row", [1] * len(panels), max(140 + PANEL_HEIGHT * len(panels), 320))


def steps_ahead(evaluation: Evaluation, part: PartName, target: str | None = None) -> Figure:
    errors = evaluation.by_steps_ahead(part, target)
    lines = [
        _line(errors.index.to_numpy(), errors[name].to_numpy(), name, colour, 2.5)
        | {"mode": "lines+markers" if len(errors) <= 30 else "lines"}
        for name, colour in zip(errors.columns, _MODEL_COLOURS, strict=False)
    ]
    return figure(lines, "steps ahead", "RMSE", yaxis={"rangemode": "tozero"})


def forecast(
    model: Model, past: pd.DataFrame, ahead: pd.DataFrame, target: str | None = None
) -> Figure:
    """`past` is from `model.past`, and `ahead` from `model.predict`: one recording of each."""
    names = model.encoding.target_names
    target = target or names[0]
    suffix = f"_{target}" if names[1:] else ""
    time = [name for name in ahead.columns[:2] if not name.startswith("prediction")][-1]
    x, lines = ahead[time].to_numpy(), []
    if f"low{suffix}" in ahead:
        edges = np.r_[ahead[f"low{suffix}"], ahead[f"high{suffix}"][::-1]]
        band = {"fill": "toself", "fillcolor": "rgba(213,94,0,0.18)", "hoverinfo": "skip"}
        lines.append(_line(np.r_[x, x[::-1]], edges, "90% band", _MODEL_COLOURS[0], 0.0) | band)
    lines += [
        _line(
            past.index.get_level_values(-1).to_numpy(),
            past[target].to_numpy(),
            "past",
            COLOURS[0],
            2,
        ),
        _line(x, ahead[f"prediction{suffix}"].to_numpy(), "forecast", _MODEL_COLOURS[0], 2.5)
        | {"mode": "lines+markers" if len(x) <= 30 else "lines"},
    ]
    return figure(lines, str(time), target, height=380)


def sequences(dataset: Dataset, name: str | None = None) -> Figure:
    """Some training sequences, coloured by class. `name` picks one of a recording's inputs."""
    train, encoding = dataset.parts["train"], dataset.encoding
    picks = np.arange(0, len(train), len(train) // SHOWN_SEQUENCES + 1)
    if isinstance(train, RecordingsPart):
        name = name or encoding.inputs[0].reader.name
        values, firsts = _values(train.track, name), train.track.timeline.first_steps
        curves = [values[firsts[last] : last + 1] for last in train.rows[picks]]
    else:
        curves = list(train.frame(picks).to_numpy(np.float64))
    codes = train.truth[picks].astype(int) if encoding.classes else np.zeros(len(picks), int)
    labels = encoding.classes or ("training sequences",)
    lines = [
        _line(np.arange(1, len(curve) + 1), curve, labels[code], style.colour(code))
        | {"opacity": 0.6, "showlegend": code not in codes[:place]}
        for place, (curve, code) in enumerate(zip(curves, codes, strict=True))
    ]
    return figure(lines, "step", name or "value")


def _values(track: Track, name: str) -> Doubles:
    """A category is drawn by its code."""
    if name in track.encoding.target_names:
        return track.truth[:, track.encoding.target_names.index(name)]
    column = track.columns[name]
    numbers = column.numbers()
    return pd.factorize(column.values, sort=True)[0].astype(float) if numbers is None else numbers


def _axis(tracks: list[Track]) -> tuple[np.ndarray, str]:
    """The time where it runs one way throughout, and else the steps."""
    encoding = tracks[0].encoding
    times = pd.concat([track.timeline.times for track in tracks])
    if encoding.clock and encoding.clock.time and times.is_monotonic_increasing:
        return times.to_numpy(), encoding.clock.time.name
    steps = np.arange(len(times))
    if (
        encoding.series
        and encoding.series.sample_time
        and encoding.clock
        and not encoding.clock.time
    ):
        return steps * encoding.series.sample_time, "time (s)"
    return steps + 1, "step"


def _starts(tracks: list[Track]) -> np.ndarray:
    """Whether each step is the first of a recording."""
    return np.concatenate([np.isin(np.arange(len(x)), x.timeline.recording_starts) for x in tracks])


def _shown(times: np.ndarray, between: Span) -> slice:
    if between is None:
        return slice(None)
    ends = np.sort(pd.Series(between).astype(times.dtype if times.dtype.kind == "M" else float))
    first, last = np.searchsorted(times, ends)
    return slice(max(first - 1, 0), last + 1)


def _line(
    x: np.ndarray,
    y: Doubles,
    name: str,
    colour: str,
    width: float = 1.3,
    starts: np.ndarray | None = None,
) -> dict[str, Any]:
    """It breaks before the `starts`, unless they are too many to tell apart."""
    kept = extremes(y)
    breaks = np.flatnonzero(starts[1:]) + 1 if starts is not None else kept[:0]
    if 0 < len(breaks) <= MOST_BREAKS:
        kept = np.unique(np.r_[kept, breaks - 1, breaks])
        places = np.searchsorted(kept, breaks)
        x, y = np.insert(x[kept], places, x[breaks]), np.insert(y[kept], places, np.nan)
    else:
        x, y = x[kept], y[kept]
    look = {"color": colour, "width": width}
    names = {"name": literal(name), "legendgroup": literal(name)}
    return {"type": "scatter", "mode": "lines", "x": x, "y": y, "line": look} | names


def _stacked(
    panels: list[tuple[str, list[dict[str, Any]]]], title: str, shares: list[int], height: int
) -> Figure:
    """Panels from top to bottom, on one time axis."""
    edges = 1 - np.cumsum([0, *shares]) / sum(shares)
    traces, axes, seen = [], {}, set[str]()
    for number, (name, lines) in enumerate(panels, 1):
        suffix = str(number) if number > 1 else ""
        domain = [max(edges[number], 0), edges[number - 1] - 0.12 / sum(shares)]
        label = {"text": literal(name[:22]), "font": {"size": 12}}
        axes[f"yaxis{suffix}"] = {"domain": domain, "title": label, "fixedrange": True}
        for line in lines:
            traces.append(line | {"yaxis": f"y{suffix}", "showlegend": line["name"] not in seen})
            seen.add(line["name"])
    xaxis = {"anchor": f"y{len(panels) if len(panels) > 1 else ''}"}
    return figure(traces, title, height=height, xaxis=xaxis, hovermode="x", **axes)
