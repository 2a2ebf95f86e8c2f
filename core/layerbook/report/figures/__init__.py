"""Every chart, as a Plotly figure."""

from layerbook.report.figures.columns import distribution, relation, scatter
from layerbook.report.figures.comparison import (
    overlaid_curves,
    overlaid_thresholds,
    score_intervals,
    trade_off,
    trials,
)
from layerbook.report.figures.network import diagram, weights
from layerbook.report.figures.scores import confusion, points, predicted_against_true
from layerbook.report.figures.series import (
    forecast,
    over_time,
    responses,
    sequences,
    signals,
    steps_ahead,
)
from layerbook.report.figures.tables import balance, correlations, missing, projection
from layerbook.report.figures.training import curves

__all__ = [
    "balance",
    "confusion",
    "correlations",
    "curves",
    "diagram",
    "distribution",
    "forecast",
    "missing",
    "over_time",
    "overlaid_curves",
    "overlaid_thresholds",
    "points",
    "predicted_against_true",
    "projection",
    "relation",
    "responses",
    "scatter",
    "score_intervals",
    "sequences",
    "signals",
    "steps_ahead",
    "trade_off",
    "trials",
    "weights",
]
