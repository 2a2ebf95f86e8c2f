"""A network's graph, and its learned weights."""

from typing import Any

import numpy as np

from layerbook.design.analysis import Analysis
from layerbook.model.model import Model
from layerbook.report.figures import style
from layerbook.report.figures.style import COLOURS, GREY, Figure, figure, literal

HALF_WIDTH, HALF_HEIGHT = 0.7, 0.33
MOST_ROWS, MOST_UNITS = 100, 256


def diagram(analysis: Analysis) -> Figure:
    """Layers from top to bottom as listed. A connection that skips some bends round them."""
    level = {layer.name: -index for index, layer in enumerate(analysis.layers)}
    faulty = {problem.layer for problem in analysis.errors}
    shapes: list[dict[str, Any]] = []
    notes: list[dict[str, Any]] = []
    for layer in analysis.layers:
        y = level[layer.name]
        shade = COLOURS[5] if layer.name in faulty else COLOURS[0] if layer.trainable else "#66707C"
        corners = {
            "x0": -HALF_WIDTH,
            "x1": HALF_WIDTH,
            "y0": y - HALF_HEIGHT,
            "y1": y + HALF_HEIGHT,
        }
        shapes.append({"type": "rect", "fillcolor": shade, "line": {"width": 0}} | corners)
        text = f"<b>{literal(layer.name[:24])}</b>  {layer.shape_in_words or '?'}"
        notes.append(
            {
                "x": 0,
                "y": y,
                "text": text,
                "showarrow": False,
                "font": {"color": "white", "size": 13},
            }
        )
        for start in (level[source] for source in layer.sources if source in level):
            if start == y + 1:
                notes.append(_arrow((0, start - HALF_HEIGHT), (0, y + HALF_HEIGHT)))
                continue
            edge, bend = HALF_WIDTH + 0.08, HALF_WIDTH + 0.15 + min(0.06 * abs(start - y), 0.35)
            path = f"M {HALF_WIDTH},{start} C {bend},{start} {bend},{y} {edge},{y}"
            shapes.append({"type": "path", "path": path, "line": {"color": GREY, "width": 1.5}})
            notes.append(_arrow((edge, y), (HALF_WIDTH, y)))
    hidden = {"visible": False, "fixedrange": True}
    return figure(
        [],
        xaxis=hidden | {"range": [-0.8, 1.2]},
        yaxis=hidden | {"range": [0.5 - len(level), 0.5]},
        shapes=shapes,
        annotations=notes,
        height=max(120, 56 * len(level)),
        margin=dict.fromkeys("lrtb", 0),
    )


def _arrow(start: tuple[float, float], end: tuple[float, float]) -> dict[str, Any]:
    ends = {"ax": start[0], "ay": start[1], "x": end[0], "y": end[1], "axref": "x", "ayref": "y"}
    return ends | {"text": "", "arrowhead": 2, "arrowwidth": 1.5, "arrowcolor": GREY}


def weights(model: Model, layer: str) -> Figure:
    """A large layer shows its first rows and units."""
    table = model.weight_tables()[layer].iloc[:MOST_ROWS, :MOST_UNITS]
    limit = float(np.abs(table.to_numpy()).max()) or 1
    heat = {"type": "heatmap", "z": table.to_numpy(), "zmin": -limit, "zmax": limit} | {
        "x": style.literals(table.columns),
        "y": style.literals(table.index),
        "colorscale": style.DIVERGING,
        "colorbar": style.colour_bar("weight"),
        "texttemplate": "%{z:.6g}"
        if table.size <= 24
        else "%{z:.2f}"
        if table.shape[1] <= 12 and len(table) <= 30
        else "",
    }
    axes = {
        "xaxis": {"type": "category", "nticks": 14},
        "yaxis": {"type": "category", "autorange": "reversed", "dtick": 1},
    }
    # Tall enough to label every row, since neighbouring rows are of different inputs.
    return figure([heat], "to", "from", height=max(150 + 14 * len(table), 240), **axes)
