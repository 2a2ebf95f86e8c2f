"""Several models side by side. A model has one colour in all of these."""

from collections.abc import Mapping
from typing import Any, Literal

import numpy as np
import pandas as pd

from layerbook.comparison.board import Board
from layerbook.comparison.tuning import Search
from layerbook.data.split import PART_WORDS, PartName
from layerbook.data.table import evenly_spread
from layerbook.evaluation.evaluation import Evaluation
from layerbook.evaluation.thresholds import area_under_roc, average_precision
from layerbook.report.figures.classes import AXIS_WORDS, SHARE, thinned
from layerbook.report.figures.style import (
    COLOURS,
    GREY,
    PART_COLOURS,
    Figure,
    colour,
    figure,
    literal,
)
from layerbook.report.terms import score_name
from layerbook.training.progress import History

MOST_BARS, MOST_POINTS = 20, 500


def score_intervals(board: Board) -> Figure:
    """Each model's validation and test score, with 95% intervals."""
    table, traces = board.table()[:MOST_BARS], []
    parts: tuple[PartName, ...] = ("validation", "test")
    for part, shift in zip(parts, (-0.13, 0.13), strict=True):
        if f"{part} low" in table:
            values = table[f"{part} {board.metric}"]
            ends = {
                "array": table[f"{part} high"] - values,
                "arrayminus": values - table[f"{part} low"],
            }
            name = "cross-validation" if part == "validation" and board.folds > 1 else part
            traces.append(
                {"type": "scatter", "mode": "markers", "name": name, "x": values}
                | {
                    "y": np.arange(len(table)) + shift,
                    "error_x": ends | {"width": 0, "thickness": 1.5},
                }
                | {"marker": {"color": PART_COLOURS[part], "size": 9}, "hoverinfo": "x+name"}
            )
    names = {"tickvals": np.arange(len(table)), "ticktext": [literal(x) for x in table["model"]]}
    return figure(
        traces,
        _axis_title(board),
        xaxis=_format(board),
        yaxis=names | {"autorange": "reversed", "showgrid": False},
        height=130 + 32 * len(table),
        showlegend=True,
    )


def trade_off(board: Board, cost: Literal["seconds", "parameters"] = "seconds") -> Figure:
    """The validation score against the training time, or the size."""
    table, colours = board.table()[:MOST_BARS], _colours(board)
    table = table.assign(**{cost: table[cost].clip(1e-3 if cost == "seconds" else 1)})
    traces = [
        {"type": "scatter", "mode": "markers", "name": literal(row["model"]), "x": [row[cost]]}
        | {"y": [row.get(f"validation {board.metric}")], "hoverinfo": "x+y+name"}
        | {
            "marker": {
                "size": 13,
                "color": colours[row["model"]][0],
                "symbol": colours[row["model"]][1],
            }
        }
        for row in table.to_dict("records")
    ]
    across = "training time (s)" if cost == "seconds" else "parameters"
    return figure(
        traces,
        across,
        _axis_title(board),
        xaxis={"type": "log", "tickvals": _round_figures(list(table[cost]))},
        yaxis=_format(board),
        hoverlabel={"namelength": -1},
        legend={},
        height=380,
    )


def overlaid_curves(board: Board, histories: Mapping[str, History]) -> Figure:
    """Validation accuracy or RMSE, which unlike the loss is the same measure for every run."""
    traces = []
    for name, history in histories.items():
        if count := len(history.epochs):
            shown = evenly_spread(count, MOST_POINTS)
            traces.append(_line(board, name, name, shown + 1, history.epochs[shown, 3]))
    classifies = "accuracy" in board.metrics
    return figure(
        traces,
        "epoch",
        "validation accuracy" if classifies else "validation RMSE",
        yaxis={"tickformat": ".0%"} if classifies else {},
        showlegend=True,
        height=380,
    )


def overlaid_thresholds(
    board: Board,
    evaluations: Mapping[str, Evaluation],
    label: str,
    kind: Literal["roc", "precision_recall"] = "roc",
    part: PartName = "validation",
) -> Figure:
    """For the class `label` against the rest."""
    x, y = ("false alarms", "recall") if kind == "roc" else ("recall", "precision")
    traces = []
    for name, evaluation in evaluations.items():
        swept = evaluation.sweep(part, label)
        area = area_under_roc(swept) if kind == "roc" else average_precision(swept)
        shown = thinned(swept if kind == "roc" else swept[1:])
        traces.append(_line(board, name, f"{name} ({area:.3f})", shown[x], shown[y]))
    return figure(
        traces,
        f"{AXIS_WORDS[x]}, on the {PART_WORDS[part]} rows",
        AXIS_WORDS[y],
        xaxis=SHARE,
        yaxis=SHARE,
        legend={
            "title": {"text": "area under the curve" if kind == "roc" else "average precision"}
        },
        showlegend=True,
        height=380,
    )


def trials(search: Search) -> Figure:
    losses = pd.Series([x.loss for x in search.trials], range(1, len(search.trials) + 1), float)
    states = np.array([trial.state for trial in search.trials])
    traces: list[dict[str, Any]] = [
        {"type": "scatter", "mode": "markers", "name": name, "marker": marker | {"size": 9}}
        | {"x": losses.index[states == state], "y": losses[states == state]}
        for state, name, marker in (
            ("done", "finished", {"color": COLOURS[0]}),
            ("pruned", "given up early (pruned)", {"color": GREY, "symbol": "x-thin-open"}),
        )
    ]
    best = losses.where(states == "done").cummin().ffill()
    line = {"type": "scatter", "mode": "lines", "name": "best so far", "x": best.index, "y": best}
    traces.append(line | {"line": {"color": COLOURS[1], "shape": "hv"}})
    whole = {"dtick": len(losses) // 12 + 1, "range": [0.5, len(losses) + 1.5]}
    positive = {"rangemode": "nonnegative"}
    return figure(traces, "trial", "validation loss", xaxis=whole, yaxis=positive, showlegend=True)


def _round_figures(values: list[float]) -> list[float]:
    """For a logarithmic axis. Plotly's own ticks between the powers of ten are tiny."""
    low, high = np.log10(min(values)), np.log10(max(values))
    firsts = range(1, 10) if high - low < 0.7 else (1, 2, 5) if high - low < 3 else (1,)
    return [float(f"{x}e{n}") for n in range(int(low) - 2, int(high) + 2) for x in firsts]


def _colours(board: Board) -> dict[str, tuple[str, str]]:
    """In the order of arrival, so that none changes as the ranks do."""
    names = [x.name for x in sorted(board.entries, key=lambda x: (x.run or 0, x.name))]
    symbols = ["circle", "diamond", "square"]
    return {x: (colour(n), symbols[n // len(COLOURS) % 3]) for n, x in enumerate(names)}


def _line(board: Board, name: str, legend: str, x: Any, y: Any) -> dict[str, Any]:
    shade, symbol = _colours(board)[name]
    look = {"color": shade, "width": 2.5, "dash": "solid" if symbol == "circle" else "dot"}
    return {
        "type": "scatter",
        "mode": "lines",
        "name": literal(legend),
        "x": x,
        "y": y,
        "line": look,
    }


def _axis_title(board: Board) -> str:
    return f"{score_name(board.metric)} ({'higher' if board.sign < 0 else 'lower'} is better)"


def _format(board: Board) -> dict[str, str]:
    return {"tickformat": ".0%"} if board.metric == "accuracy" else {}
