"""What all figures share: the template, the colours, and keeping the user's text literal."""

import html
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from plotly.graph_objects import Figure as Figure

from layerbook.data.split import PartName

COLOURS = ["#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#B8A800", "#7A7A7A"]
"""Okabe and Ito's, which people with any colour blindness can tell apart."""
PART_COLOURS: dict[PartName, str] = {
    "train": COLOURS[0],
    "validation": COLOURS[1],
    "test": COLOURS[2],
}
GREY = "#8A94A0"
SEQUENTIAL = [[0, "rgba(0,114,178,0.05)"], [1, COLOURS[0]]]
DIVERGING = [[0, COLOURS[5]], [0.5, "#E9ECEF"], [1, COLOURS[0]]]
MOST_LEVELS = 25
MARGINS = {"l": 84, "r": 16, "t": 48, "b": 72}
"""Enough for usual labels. Where Plotly has to widen one, it draws the chart a second time."""
FOR_NAMED_BARS = MARGINS | {"l": 140}

_TEMPLATE = {
    "layout": {
        "colorway": COLOURS,
        "xaxis": {"automargin": True, "zeroline": False},
        "yaxis": {"automargin": True, "zeroline": False},
    }
}


def literal(text: object) -> str:
    """Plotly would render tags, formulas and `%{...}` in the user's text."""
    return html.escape(str(text), quote=False).replace("$", "&#36;").replace("%{", "&#37;{")


def literals(texts: Iterable[object]) -> list[str]:
    return [literal(text) for text in texts]


def colour(index: int) -> str:
    return COLOURS[index % len(COLOURS)]


def colour_bar(title: str) -> dict[str, Any]:
    return {"title": {"text": literal(title), "side": "right"}, "thickness": 12}


def figure(traces: Sequence[dict[str, Any]], x: str = "", y: str = "", /, **layout: Any) -> Figure:
    """`x` and `y` title the axes."""
    axes = {
        name: {"title": {"text": literal(title)}, **layout.pop(name, {})}
        for name, title in (("xaxis", x), ("yaxis", y))
    }
    legend = {"orientation": "h", "y": 1.02, "yanchor": "bottom", "x": 0, "traceorder": "normal"}
    usual = {"height": 340, "margin": MARGINS, "legend": legend}
    return Figure(list(traces), {"template": _TEMPLATE} | usual | axes | layout)


def nothing() -> Figure:
    clear, hidden = "rgba(0,0,0,0)", {"visible": False}
    return figure(
        [], height=10, xaxis=hidden, yaxis=hidden, paper_bgcolor=clear, plot_bgcolor=clear
    )


def plotted(values: pd.Series) -> tuple[Any, dict[str, Any]]:
    """A column's values for an axis, and that axis's settings."""
    if not isinstance(values.dtype, pd.CategoricalDtype):
        return values.to_numpy(), {}
    # Points are spread within their category, or they would hide one another.
    values = values.cat.remove_unused_categories()
    levels, codes = values.cat.categories, values.cat.codes.to_numpy()
    spread = np.where(
        codes < 0, np.nan, codes + np.random.default_rng(0).uniform(-0.25, 0.25, len(codes))
    )
    ticks = np.arange(0, len(levels), len(levels) // MOST_LEVELS + 1)
    return spread, {"tickvals": ticks, "ticktext": literals(levels[ticks])}


def markers(x: Any, y: Any, count: int, **marker: Any) -> dict[str, Any]:
    """A cloud of points, which are smaller the larger the `count` in the whole figure."""
    size, opacity = (11, 0.9) if count < 100 else (7, 0.75) if count < 1_000 else (4, 0.55)
    return {
        "type": "scatter",
        "mode": "markers",
        "x": x,
        "y": y,
        "marker": {"size": size, "opacity": opacity} | marker,
    }


def coloured_by(x: Any, y: Any, target: pd.Series | None, name: str) -> list[dict[str, Any]]:
    if target is None:
        return [markers(x, y, len(x), color=COLOURS[0])]
    if not isinstance(target.dtype, pd.CategoricalDtype):
        bar = colour_bar(name)
        return [markers(x, y, len(x), color=target.to_numpy(), colorscale="Viridis", colorbar=bar)]
    return [
        markers(x[rows], y[rows], len(x), color=shade) | {"name": label}
        for label, shade, rows in by_class(target)
    ]


def by_class(target: pd.Series) -> list[tuple[str, str, np.ndarray]]:
    """Each class's label, colour and rows. Past the palette, the remaining classes are one."""
    levels, codes = target.cat.categories, target.cat.codes.to_numpy()
    shown = len(levels) if len(levels) <= len(COLOURS) else len(COLOURS) - 1
    classes = [(literal(levels[code]), colour(code), codes == code) for code in range(shown)]
    return classes + [("other classes", COLOURS[-1], codes >= shown)] * (shown < len(levels))
