"""Scores of answers against the truth."""

import numpy as np

from layerbook.data.table import Rows
from layerbook.model.origin import Scores as Scores
from layerbook.program.encoding import Doubles


def class_scores(truth: Rows, probabilities: Doubles, predicted: Rows | None = None) -> Scores:
    right = (probabilities.argmax(axis=1) if predicted is None else predicted) == truth
    counts = np.bincount(truth)
    recalls = np.bincount(truth, right)[counts > 0] / counts[counts > 0]
    return defined(
        accuracy=right.mean(),
        balanced_accuracy=recalls.mean(),
        log_loss=log_losses(truth, probabilities).mean(),
    )


def log_losses(truth: Rows, probabilities: Doubles) -> Doubles:
    of_truth = probabilities[np.arange(len(truth)), truth]
    return -np.log(np.maximum(of_truth, np.finfo(np.float64).eps))


def number_scores(truth: Doubles, predictions: Doubles, *, with_fit: bool = False) -> Scores:
    """Rows x targets. Several targets' scores are averaged, as scikit-learn does.

    The fit, which engineers quote, is 1 less the RMSE over the truth's standard deviation.
    """
    errors = predictions - truth
    squared, spread = (errors**2).mean(axis=0), truth.var(axis=0)
    left = squared / spread if np.ptp(truth, axis=0).all() else np.array(np.nan)
    scores = defined(rmse=np.sqrt(squared).mean(), mae=np.abs(errors).mean(), r2=1 - left.mean())
    return scores | (defined(fit=1 - np.sqrt(left).mean()) if with_fit else {})


def defined(**scores: float | np.floating) -> Scores:
    return {name: float(score) if np.isfinite(score) else None for name, score in scores.items()}


def accuracy_interval(accuracy: float, rows: int) -> tuple[float, float]:
    """Wilson's 95% interval."""
    z = 1.959964
    centre = accuracy + z**2 / (2 * rows)
    half = z * np.sqrt(accuracy * (1 - accuracy) / rows + z**2 / (4 * rows**2))
    return (centre - half) / (1 + z**2 / rows), (centre + half) / (1 + z**2 / rows)
