"""Every chart, as a Plotly figure."""

from layerbook.report.figures.classes import calibration, gains, precision_recall, roc
from layerbook.report.figures.columns import distribution, relation, scatter
from layerbook.report.figures.comparison import (
    overlaid_curves,
    overlaid_thresholds,
    score_intervals,
    trade_off,
    trials,
)
from layerbook.report.figures.learning import replay, surface
from layerbook.report.figures.network import diagram, weights
from layerbook.report.figures.reasons import contribution_bars, dependence, importance_bars, lag_map
from layerbook.report.figures.scores import (
    confusion,
    error_counts,
    points,
    predicted_against_true,
    residuals,
)
from layerbook.report.figures.series import (
    forecast,
    over_time,
    responses,
    sequences,
    signals,
    steps_ahead,
)
from layerbook.report.figures.style import nothing
from layerbook.report.figures.tables import balance, correlations, missing, projection
from layerbook.report.figures.training import curves

__all__ = [
    "balance",
    "calibration",
    "confusion",
    "contribution_bars",
    "correlations",
    "curves",
    "dependence",
    "diagram",
    "distribution",
    "error_counts",
    "forecast",
    "gains",
    "importance_bars",
    "lag_map",
    "missing",
    "nothing",
    "over_time",
    "overlaid_curves",
    "overlaid_thresholds",
    "points",
    "precision_recall",
    "predicted_against_true",
    "projection",
    "relation",
    "replay",
    "residuals",
    "responses",
    "roc",
    "scatter",
    "score_intervals",
    "sequences",
    "signals",
    "steps_ahead",
    "surface",
    "trade_off",
    "trials",
    "weights",
]
