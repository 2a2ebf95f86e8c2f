"""Watching a network learn: its answers over two inputs, live or replayed."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from plotly.colors import hex_to_rgb

from layerbook.data.dataset import Part
from layerbook.data.table import evenly_spread
from layerbook.errors import LayerbookError
from layerbook.explanation.dependence import Plane, hidden_layers
from layerbook.model.model import Model
from layerbook.report.figures import style
from layerbook.report.figures.style import COLOURS, GREY, Figure, figure, literal
from layerbook.training.progress import Checkpoint, History, Snapshot

MOST_POINTS, MOST_CURVE_POINTS, UNITS_ACROSS, FRAME_MILLISECONDS = 400, 300, 4, 160
MOST_UNITS = 8
REPLAY_WIDTH = 0.46
"""The surface's share of the figure."""


def surface(model: Model, train: Part, x: str, y: str) -> Figure:
    """The model's answers over two inputs, with the others at typical values."""
    plane = Plane.over(train, x, y)
    traces, axes = _surface(model, plane, train)
    return figure(traces, x, y, **axes, height=400)


def at_snapshot(model: Model, snapshot: Snapshot) -> Model:
    return Model(model.encoding, model.program.but(members=1), snapshot.weights)


def replay(
    model: Model, checkpoint: Checkpoint, train: Part, x: str, y: str, layer: str | None = None
) -> Figure:
    """The curve, the surface and a hidden layer's responses, moving together."""
    if not checkpoint.snapshots:
        raise LayerbookError("This run kept no snapshots. Train a table with replay=True.")
    plane, history = Plane.over(train, x, y), checkpoint.progress.history
    layer = layer or next(iter(hidden_layers(model)), None)
    stages = [at_snapshot(model, snapshot) for snapshot in checkpoint.snapshots]
    epochs = [snapshot.step / history.steps_per_epoch for snapshot in checkpoint.snapshots]
    (background, *points), axes = _surface(stages[-1], plane, train, REPLAY_WIDTH)
    moving = [[{"type": "heatmap", "z": _heights(stage, plane)}] for stage in stages]
    traces = [background]
    if layer:
        # Many units are silent on any one plane, so those that end up the most varied are shown.
        spreads = plane.responses(stages[-1], layer).std(axis=(1, 2))
        shown = np.sort(np.argsort(-spreads, kind="stable")[:MOST_UNITS])
        responses = np.array([plane.responses(stage, layer)[shown] for stage in stages])
        # Each unit in each frame is scaled by itself, so that its shape shows from the start.
        responses /= np.maximum(np.abs(responses).max(axis=(2, 3), keepdims=True), 1e-9)
        for frame, units in zip(moving, responses, strict=True):
            frame.append({"type": "heatmap", "z": _mosaic(units)})
        look = {"colorscale": style.DIVERGING, "zmin": -1, "zmax": 1, "showscale": False}
        traces.append(moving[-1][1] | look | {"xaxis": "x3", "yaxis": "y3", "hoverinfo": "skip"})
    for frame, epoch in zip(moving, epochs, strict=True):
        frame += _curves(history, epoch)
    traces += moving[-1][len(traces) :]
    losses = history.epochs[:, [0, 2]]
    top = 1.1 * float(np.max(losses, initial=1e-9, where=np.isfinite(losses)))
    hidden = {"showticklabels": False, "showgrid": False, "ticks": "", "fixedrange": True}
    whole = figure(
        [*traces, *points],
        x,
        y,
        xaxis=axes["xaxis"] | {"domain": [0, REPLAY_WIDTH]},
        yaxis=axes["yaxis"],
        xaxis2={"domain": [0.62, 1], "anchor": "y2", "range": [0, epochs[-1]]},
        yaxis2={"domain": [0.62 * bool(layer), 1], "anchor": "x2", "range": [0, top]}
        | {"title": {"text": "loss by epoch"}},
        xaxis3=hidden
        | {"domain": [0.62, 1], "anchor": "y3", "title": {"text": literal(f"units of {layer}")}},
        yaxis3=hidden | {"domain": [0, 0.5], "anchor": "x3"},
        height=520,
        margin=style.MARGINS | {"b": 132},
        **_player(epochs),
    )
    whole.frames = [
        {"name": str(n), "data": frame, "traces": list(range(len(frame)))}
        for n, frame in enumerate(moving)
    ]
    return whole


def _heights(model: Model, plane: Plane) -> np.ndarray:
    """The first target, or the class's number plus how sure the model is of it."""
    answers = plane.answers(model)
    if not model.encoding.classes:
        return answers[..., 0].astype(np.float32)
    even = 1 / answers.shape[-1]
    sureness = np.clip((answers.max(axis=-1) - even) / (1 - even), 0.01, 0.99)
    return np.asarray(answers.argmax(axis=-1) % len(COLOURS) + sureness, np.float32)


def _surface(
    model: Model, plane: Plane, train: Part, width: float = 1
) -> tuple[list[dict[str, Any]], dict[str, Any]]:
    shown = np.random.default_rng(0).choice(len(train), min(len(train), MOST_POINTS), replace=False)
    truth, classes = train.truth[shown], model.encoding.classes
    frame = {x: train.columns[x].values.iloc[train.rows[shown]] for x in (plane.x, plane.y)}
    across, x, x_axis = _placed(plane.across, frame[plane.x])
    up, y, y_axis = _placed(plane.up, frame[plane.y])
    heat: dict[str, Any] = {"type": "heatmap", "z": _heights(model, plane), "x": across, "y": up}
    heat |= {"hoverinfo": "skip", "showscale": False}
    rim = {"line": {"color": "white", "width": 0.7}, "opacity": 1}
    if classes:
        count = min(len(classes), len(COLOURS))
        scale = [
            [(n + end) / count, f"rgba{(*hex_to_rgb(COLOURS[n]), opacity)}"]
            for n in range(count)
            for end, opacity in ((0, 0.03), (1, 0.55))
        ]
        heat |= {"colorscale": scale, "zmin": 0, "zmax": count}
        points = [
            style.markers(x[truth == n], y[truth == n], len(x), color=style.colour(n), **rim)
            | {"name": literal(label), "showlegend": n < count}
            for n, label in enumerate(classes)
        ]
    else:
        low, high = np.quantile(truth[:, 0], [0.01, 0.99])
        heat |= {"colorscale": "Viridis", "zmin": low, "zmax": high, "opacity": 0.75}
        colouring = {"color": truth[:, 0], "colorscale": "Viridis", "cmin": low, "cmax": high}
        bar = style.colour_bar(model.encoding.target_names[0]) | {"x": width, "xanchor": "left"}
        heat |= {"showscale": True, "colorbar": bar}
        points = [style.markers(x, y, len(x), **colouring, **rim) | {"showlegend": False}]
    return [heat, *points], {"xaxis": x_axis, "yaxis": y_axis}


def _placed(grid: pd.Series, values: pd.Series) -> tuple[Any, Any, dict[str, Any]]:
    """The grid's and the rows' places on an axis, and that axis."""
    if not isinstance(grid.dtype, pd.CategoricalDtype):
        ends = [grid.iloc[0], grid.iloc[-1]]
        return grid.to_numpy(), values.to_numpy(), {"range": ends, "showgrid": False}
    places = values.astype(object).map({level: n for n, level in enumerate(grid)}).to_numpy(float)
    spread = places + np.random.default_rng(len(grid)).uniform(-0.3, 0.3, len(places))
    ticks = {"tickvals": np.arange(len(grid)), "ticktext": style.literals(grid), "showgrid": False}
    return np.arange(len(grid)), spread, ticks | {"range": [-0.5, len(grid) - 0.5]}


def _mosaic(units: np.ndarray) -> np.ndarray:
    """The units' maps in rows from the top, with a gap round each."""
    blanks = -len(units) % UNITS_ACROSS
    tiles = np.pad(units, ((0, blanks), (0, 1), (0, 1)), constant_values=np.nan)
    rows = tiles.reshape(-1, UNITS_ACROSS, *tiles.shape[1:])[::-1]
    return np.asarray(np.hstack(list(np.hstack(list(rows)))), np.float32)


def _curves(history: History, until: float) -> list[dict[str, Any]]:
    count = int(until)
    shown = evenly_spread(count, MOST_CURVE_POINTS)
    # In grey, since the colours here stand for classes.
    lines = {"training": (0, "solid"), "validation": (2, "dot")}
    return [
        {"type": "scatter", "mode": "lines", "xaxis": "x2", "yaxis": "y2", "name": f"{name} loss"}
        | {"x": shown + 1, "y": history.epochs[shown, column]}
        | {"line": {"color": GREY, "width": 2.5, "dash": dash}}
        for name, (column, dash) in lines.items()
        if np.isfinite(history.epochs[:, column]).any()
    ]


def _player(epochs: Sequence[float]) -> dict[str, Any]:
    """It runs in the browser, so it is smooth whatever the server is doing."""

    def options(milliseconds: int) -> dict[str, Any]:
        frame = {"duration": milliseconds, "redraw": True}
        return {"frame": frame, "transition": {"duration": 0}, "mode": "immediate"}

    play = [None, options(FRAME_MILLISECONDS) | {"fromcurrent": True}]
    buttons = [
        {"label": "Play", "method": "animate", "args": play},
        {"label": "Pause", "method": "animate", "args": [[None], options(0)]},
    ]
    steps = [
        {
            "label": f"{x:.1f}" if x < 10 else f"{x:,.0f}",
            "method": "animate",
            "args": [[str(n)], options(0)],
        }
        for n, x in enumerate(epochs)
    ]
    place = {"y": 0, "yanchor": "top", "xanchor": "left"}
    menu = {"type": "buttons", "direction": "left", "showactive": False, "buttons": buttons}
    slider = {"steps": steps, "active": len(steps) - 1, "x": 0.14, "len": 0.86, "ticklen": 0}
    return {
        "updatemenus": [
            menu | place | {"x": 0, "pad": {"t": 72}, "bordercolor": GREY, "font": {"color": GREY}}
        ],
        "sliders": [slider | place | {"pad": {"t": 52}, "currentvalue": {"prefix": "epoch "}}],
    }
