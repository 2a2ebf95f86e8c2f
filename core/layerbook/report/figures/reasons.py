"""Why: what matters, how it acts, and what speaks for one answer."""

from typing import Any

import numpy as np
import pandas as pd

from layerbook.explanation.reasons import Contributions
from layerbook.model.model import Model
from layerbook.report.figures.style import (
    COLOURS,
    FOR_NAMED_BARS,
    GREY,
    SEQUENTIAL,
    Figure,
    colour_bar,
    figure,
    literal,
    literals,
)

MOST_BARS, MOST_REASONS, LONGEST_LABEL = 15, 7, 40


def importance_bars(model: Model, importance: pd.DataFrame) -> Figure:
    shown = importance[:MOST_BARS]
    bars = {"type": "bar", "orientation": "h", "x": shown["importance"], "y": np.arange(len(shown))}
    spread = {"array": shown["spread"], "thickness": 1.5, "width": 3, "color": GREY}
    error = "log loss" if model.encoding.classes else "RMSE"
    return figure(
        [bars | {"error_x": spread, "hoverinfo": "x", "marker": {"color": COLOURS[0]}}],
        f"rise in {error} when the input is shuffled",
        yaxis=_rows(shown.index),
        height=130 + 26 * len(shown),
        margin=FOR_NAMED_BARS,
    )


def lag_map(by_lag: pd.DataFrame) -> Figure:
    shown = by_lag.loc[by_lag.sum(axis=1).nlargest(MOST_BARS).index]
    heat = {
        "type": "heatmap",
        "z": shown.to_numpy(),
        "x": list(shown.columns),
        "colorscale": SEQUENTIAL,
        "zmin": 0,
        "xgap": 2,
        "ygap": 2,
        "colorbar": colour_bar("change in the answer"),
        "hovertemplate": "steps ago: %{x}<br>%{z:.3g}<extra></extra>",
    }
    return figure(
        [heat],
        "steps ago",
        xaxis={"type": "category", "showgrid": False, "tickangle": -45 * (shown.shape[1] > 10)},
        yaxis=_rows(shown.index),
        height=max(130 + 34 * len(shown), 250),
    )


def dependence(model: Model, found: pd.DataFrame, output: object) -> Figure:
    """`found` is a partial dependence of the class or target `output`."""
    x, axis = found.index, {}
    mean: dict[str, Any] = {"type": "scatter", "name": "mean", "y": found["mean"]}
    if isinstance(x, pd.CategoricalIndex):
        ends = {"array": found["high"] - found["mean"], "arrayminus": found["mean"] - found["low"]}
        mean |= {
            "x": literals(x),
            "mode": "markers",
            "name": "mean, and the middle 80% of the rows",
        }
        traces = [
            mean
            | {"error_y": ends | {"thickness": 1.5}, "marker": {"size": 11, "color": COLOURS[0]}}
        ]
        axis = {"type": "category"}
    else:
        band: dict[str, Any] = {
            "type": "scatter",
            "mode": "none",
            "name": "the middle 80% of the rows",
            "x": [*x, *x[::-1]],
            "y": [*found["low"], *found["high"].iloc[::-1]],
            "fill": "toself",
            "fillcolor": "rgba(0,114,178,0.15)",
            "hoverinfo": "skip",
        }
        traces = [mean | {"x": x, "mode": "lines", "line": {"color": COLOURS[0], "width": 3}}, band]
    is_class = bool(model.encoding.classes)
    return figure(
        traces,
        str(x.name),
        f"probability of {output}" if is_class else f"predicted {output}",
        xaxis=axis,
        yaxis={"tickformat": ".0%", "rangemode": "tozero"} if is_class else {},
        showlegend=True,
    )


def contribution_bars(model: Model, found: Contributions) -> Figure:
    """From a typical row's answer to this one's."""
    table = found.table[found.table["contribution"] != 0]
    shown, rest = table[:MOST_REASONS], table[MOST_REASONS:]
    names = [f"{name}: {value}" for name, value in shown["value"].items()]
    names += [f"{len(rest)} more"] * bool(len(rest))
    steps = np.array([*shown["contribution"], *[rest["contribution"].sum()] * bool(len(rest))])
    is_class = bool(model.encoding.classes)
    look = ".1%" if is_class else ",.6g"
    bars = {
        "type": "bar",
        "orientation": "h",
        "x": steps,
        "base": found.typical + np.cumsum(steps) - steps,
        "y": np.arange(len(steps)),
        "marker": {"color": np.where(steps > 0, COLOURS[5], COLOURS[0])},
        "text": [format(step if is_class else float(f"{step:.3g}"), f"+{look}") for step in steps],
        "textposition": "auto",
        "textangle": 0,
        "cliponaxis": False,
        "hoverinfo": "skip",
    }
    what = f"probability of {found.output}" if is_class else found.output
    typical, answer = (
        format(x if is_class else float(f"{x:.4g}"), look) for x in (found.typical, found.answer)
    )
    start = {"type": "line", "x0": found.typical, "x1": found.typical, "y0": 0, "y1": 1}
    return figure(
        [bars],
        f"{what}: from {typical} for a typical row to {answer}",
        xaxis={"tickformat": ".0%"} if is_class else {},
        yaxis=_rows(names),
        shapes=[start | {"yref": "paper", "line": {"color": GREY, "dash": "dot", "width": 1.5}}],
        margin={"l": 10, "r": 40, "t": 6, "b": 10},
        height=110 + 26 * len(steps),
    )


def _rows(names: Any) -> dict[str, Any]:
    short = (
        x if len(x) <= LONGEST_LABEL else x[: LONGEST_LABEL - 1] + "…" for x in map(str, names)
    )
    ticks = {"tickvals": np.arange(len(names)), "ticktext": [literal(name) for name in short]}
    return ticks | {"autorange": "reversed", "showgrid": False}
