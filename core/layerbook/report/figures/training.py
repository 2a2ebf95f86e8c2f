"""Learning curves."""

from typing import Any

import numpy as np

from layerbook.data.table import evenly_spread
from layerbook.report.figures.style import GREY, PART_COLOURS, Figure, figure
from layerbook.training.progress import History

MOST_POINTS, MOST_LIVE_POINTS = 1_000, 250
_LOOKS = {
    "mini-batch": {"color": "rgba(86,180,233,0.4)", "width": 1},
    "training": {"color": PART_COLOURS["train"], "width": 2.5},
    "validation": {"color": PART_COLOURS["validation"], "width": 2.5},
}


def curves(
    history: History, *, log: bool = False, kept: int | None = None, live: bool = False
) -> Figure:
    """Loss beside accuracy or RMSE. A line marks the `kept` epoch. A `live` one draws faster."""
    most = MOST_LIVE_POINTS if live else MOST_POINTS
    shown = evenly_spread(len(history.epochs), most)
    batches = history.batches[evenly_spread(len(history.batches), most)]
    lines: dict[str, tuple[Any, Any]] = {
        "mini-batch": (batches[:, 0] / history.steps_per_epoch, batches[:, 1:]),
        "training": (shown + 1, history.epochs[shown, :2]),
        "validation": (shown + 1, history.epochs[shown, 2:]),
    }
    traces = [
        {"type": "scatter", "name": name, "legendgroup": name, "showlegend": not panel}
        | {"x": x, "y": y[:, panel], "xaxis": f"x{suffix}", "yaxis": f"y{suffix}"}
        | {"line": _LOOKS[name], "mode": "lines+markers" if len(x) < 15 else "lines"}
        for panel, suffix in enumerate(["", "2"])
        for name, (x, y) in lines.items()
        if np.isfinite(y[:, panel]).any()
    ]
    scale = {"type": "log"} if log else {"type": "linear", "rangemode": "tozero"}
    metric = {"title": {"text": "RMSE"}, **scale}
    if history.metric == "accuracy":
        metric = {"title": {"text": "accuracy"}, "tickformat": ".0%"}
    mark: dict[str, Any] = {
        "type": "line",
        "x0": kept,
        "x1": kept,
        "y0": 0,
        "y1": 1,
        "yref": "paper",
    }
    mark |= {"line": {"color": GREY, "dash": "dot", "width": 1.5}, "name": "kept epoch"}
    marks = [mark | {"xref": axis, "showlegend": axis == "x"} for axis in ("x", "x2") if kept]
    return figure(
        traces,
        "epoch",
        "loss",
        xaxis={"domain": [0, 0.45]},
        yaxis=scale,
        xaxis2={"domain": [0.55, 1], "anchor": "y2", "title": {"text": "epoch"}},
        yaxis2={"anchor": "x2", **metric},
        showlegend=True,
        shapes=marks,
    )
