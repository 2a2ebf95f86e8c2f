"""One class against the rest: its thresholds and its probabilities."""

from typing import Any

import pandas as pd

from layerbook.data.split import PartName
from layerbook.data.table import evenly_spread
from layerbook.evaluation import breakdown
from layerbook.evaluation.evaluation import Evaluation
from layerbook.evaluation.thresholds import area_under_roc, average_precision
from layerbook.report.figures.style import GREY, PART_COLOURS, Figure, figure

MOST_POINTS = 500
SHARE = {"tickformat": ".0%", "range": [-0.01, 1.01]}
AXIS_WORDS = {
    "false alarms": "false alarms (false positive rate)",
    "recall": "found (recall)",
    "precision": "right when flagged (precision)",
    "flagged": "rows flagged, the likeliest first",
}


def roc(evaluation: Evaluation, part: PartName, label: str) -> Figure:
    swept = evaluation.sweep(part, label)
    name = f"ROC, area {area_under_roc(swept):.3f}"
    return _curve(swept, "false alarms", "recall", part, name, [0, 1])


def precision_recall(evaluation: Evaluation, part: PartName, label: str) -> Figure:
    swept = evaluation.sweep(part, label)
    name = f"average precision {average_precision(swept):.3f}"
    return _curve(swept[1:], "recall", "precision", part, name, [swept["precision"].iloc[-1]] * 2)


def gains(evaluation: Evaluation, part: PartName, label: str) -> Figure:
    return _curve(evaluation.sweep(part, label), "flagged", "recall", part, "gains", [0, 1])


def calibration(evaluation: Evaluation, part: PartName, label: str) -> Figure:
    bins = breakdown.calibration(evaluation, part, label)
    line: dict[str, Any] = {
        "type": "scatter",
        "mode": "lines+markers",
        "name": "rows, grouped by their probability",
    }
    line |= {"x": bins["said"], "y": bins["true"], "line": {"color": PART_COLOURS[part]}}
    traces = [line, _dashed("perfect", [0, 1])]
    return figure(traces, "probability given", "share that came true", xaxis=SHARE, yaxis=SHARE)


def thinned(swept: pd.DataFrame) -> pd.DataFrame:
    return swept.iloc[evenly_spread(len(swept), MOST_POINTS)]


def _curve(
    swept: pd.DataFrame, x: str, y: str, part: PartName, name: str, chance: list[float]
) -> Figure:
    shown = thinned(swept)
    line = {
        "type": "scatter",
        "mode": "lines",
        "name": name,
        "x": shown[x],
        "y": shown[y],
        "line": {"color": PART_COLOURS[part], "width": 2.5},
        "customdata": shown["threshold"].clip(upper=1).round(3),
        "hovertemplate": "%{x:.1%}, %{y:.1%} at the threshold %{customdata:.3f}<extra></extra>",
    }
    traces = [line, _dashed("by chance", chance)]
    return figure(traces, AXIS_WORDS[x], AXIS_WORDS[y], xaxis=SHARE, yaxis=SHARE)


def _dashed(name: str, ends: list[float]) -> dict[str, Any]:
    look = {"color": GREY, "dash": "dash", "width": 1.5}
    return {"type": "scatter", "mode": "lines", "name": name, "x": [0, 1], "y": ends, "line": look}
