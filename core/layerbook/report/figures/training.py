"""Learning curves."""

from typing import Any

import numpy as np

from layerbook.data.split import PART_WORDS
from layerbook.data.table import evenly_spread
from layerbook.report.figures.style import GREY, PART_COLOURS, Figure, figure
from layerbook.training.progress import History

MOST_POINTS = 1_000


def curves(history: History, *, log: bool = False, kept: int | None = None) -> Figure:
    """Loss beside accuracy or RMSE. A line marks the `kept` epoch."""
    count = len(history.epochs)
    shown = evenly_spread(count, MOST_POINTS)
    traces: list[dict[str, Any]] = []
    for panel, suffix in enumerate(["", "2"]):
        lines: dict[str, tuple[Any, Any]] = {
            "mini-batch": (
                history.batches[:, 0] / history.steps_per_epoch,
                history.batches[:, 1 + panel],
            )
        }
        looks: dict[str, dict[str, Any]] = {
            "mini-batch": {"color": "rgba(86,180,233,0.4)", "width": 1}
        }
        if not len(history.batches):
            del lines["mini-batch"]
        for offset, part in enumerate(PART_COLOURS):
            if (
                offset < 2
                and np.isfinite(values := history.epochs[shown, 2 * offset + panel]).any()
            ):
                lines[PART_WORDS[part]] = (shown + 1, values)
                looks[PART_WORDS[part]] = {"color": PART_COLOURS[part], "width": 2.5}
        traces += [
            {"type": "scatter", "name": name, "legendgroup": name, "showlegend": not panel}
            | {"x": x, "y": y, "xaxis": f"x{suffix}", "yaxis": f"y{suffix}", "line": looks[name]}
            | {"mode": "lines+markers" if len(x) < 15 else "lines"}
            for name, (x, y) in lines.items()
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
        uirevision=f"curves {log}",
        showlegend=True,
        shapes=marks,
    )
