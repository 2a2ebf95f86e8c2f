"""One or two columns."""

from typing import Any

import numpy as np
import pandas as pd

from layerbook.data.exploring import sampled
from layerbook.data.profile import Profile
from layerbook.errors import LayerbookError
from layerbook.report.figures import style
from layerbook.report.figures.style import COLOURS, Figure, figure


def distribution(profile: Profile, name: str) -> Figure:
    """How many rows hold each value."""
    places, bins, axis = _binned(profile.columns[name].values)
    counts = np.bincount(bins[bins >= 0], minlength=len(places))
    shade: Any = COLOURS[0]
    if profile.task == "classification" and name in profile.data.targets:
        levels = style.literals(profile.columns[name].values.cat.categories)
        shade = [style.colour(levels.index(place)) for place in places]
    bars = {"type": "bar", "x": places, "y": counts, "marker": {"color": shade}}
    return figure([bars], name, "rows", xaxis=axis, bargap=0.08)


def relation(profile: Profile, name: str) -> Figure:
    """A column against the first target: the classes' shares, or the target's mean and spread."""
    if not profile.data.targets:
        raise LayerbookError("No target is chosen. Name the column to predict.")
    target_name = profile.data.targets[0]
    target = profile.usable[target_name].values
    places, bins, axis = _binned(profile.usable[name].values, 12)
    known = bins >= 0
    if profile.task == "classification":
        totals = np.maximum(np.bincount(bins[known], minlength=len(places)), 1)
        bars = [
            {
                "type": "bar",
                "name": label,
                "x": places,
                "y": np.bincount(bins[known & rows], minlength=len(places)) / totals,
                "marker": {"color": shade},
            }
            for label, shade, rows in style.by_class(target)
        ]
        layout = {"barmode": "stack", "bargap": 0.08, "xaxis": axis, "yaxis": {"tickformat": ".0%"}}
        return figure(bars, name, f"share of {target_name}", **layout)
    spread = target[known].groupby(bins[known]).quantile(np.array([0.25, 0.5, 0.75])).unstack()
    lower, median, upper = (
        spread.reindex(index=range(len(places)), columns=[0.25, 0.5, 0.75]).to_numpy().T
    )
    trace = style.markers(places, median, 0, color=COLOURS[0]) | {
        "name": "median and middle half",
        "error_y": {"array": upper - median, "arrayminus": median - lower, "color": COLOURS[4]},
    }
    return figure([trace], name, target_name, xaxis=axis, showlegend=True)


def scatter(profile: Profile, x: str, y: str) -> Figure:
    """A sample of the rows, coloured by the first target."""
    targets = profile.data.targets[:1]
    columns = sampled(profile, [x, y, *targets])
    (across, x_axis), (up, y_axis) = (style.plotted(columns[name].values) for name in (x, y))
    target = columns[targets[0]].values if targets else None
    traces = style.coloured_by(across, up, target, "".join(targets))
    return figure(traces, x, y, xaxis=x_axis, yaxis=y_axis, height=420)


def _binned(values: pd.Series, count: int = 40) -> tuple[Any, np.ndarray, dict[str, Any]]:
    """Where each bar stands, each row's bar (-1 for none), and the axis."""
    if isinstance(values.dtype, pd.CategoricalDtype):
        codes = values.cat.codes.to_numpy()
        sizes = np.bincount(codes[codes >= 0], minlength=len(values.cat.categories))
        shown = np.sort(np.argsort(-sizes, kind="stable")[: style.MOST_LEVELS])
        bar_of = np.full(len(sizes) + 1, -1)
        bar_of[shown] = np.arange(len(shown))
        return style.literals(values.cat.categories[shown]), bar_of[codes], {"type": "category"}
    if values.iloc[:5_000].nunique() <= count and values.nunique() <= count:
        bins, places = pd.factorize(values, sort=True)
        return places.to_numpy(), bins, {}
    count = min(count, max(8, len(values) // 10))
    low, width = values.min(), (values.max() - values.min()) / count
    if values.dtype.kind == "f" and not (values.dropna() % 1).any():
        # Or some bars would hold one whole number more than their neighbours.
        low, width = low - 0.5, np.ceil(width + 1 / count)
        count = int((values.max() - low) // width) + 1
    bins = ((values - low) / width).clip(upper=count - 1).fillna(-1).to_numpy(int)
    return [low + width * (bar + 0.5) for bar in range(count)], bins, {}
