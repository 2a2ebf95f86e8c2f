"""What happens as the threshold for one class falls."""

import numpy as np
import pandas as pd

from layerbook.data.table import Mask
from layerbook.program.encoding import Doubles


def sweep(is_positive: Mask, probabilities: Doubles) -> pd.DataFrame:
    """A row for each distinct threshold, from flagging nothing to flagging everything."""
    order = np.argsort(-probabilities, kind="stable")
    ends = np.r_[np.flatnonzero(np.diff(probabilities[order])), len(order) - 1]
    flagged, hits = np.r_[0, ends + 1], np.r_[0, np.cumsum(is_positive[order])[ends]]
    misses = flagged - hits
    columns = {
        "threshold": np.r_[np.inf, probabilities[order][ends]],
        "flagged": flagged / len(order),
        "recall": hits / max(hits[-1], 1),
        "false alarms": misses / max(misses[-1], 1),
        "precision": np.where(flagged > 0, hits / np.maximum(flagged, 1), 1),
    }
    return pd.DataFrame(columns)


def area_under_roc(swept: pd.DataFrame) -> float:
    return float(np.trapezoid(swept["recall"], swept["false alarms"]))


def average_precision(swept: pd.DataFrame) -> float:
    return float((swept["recall"].diff() * swept["precision"]).sum())


def found_among(swept: pd.DataFrame, share: float) -> float:
    """The recall when that share of the rows, the likeliest first, is flagged."""
    return float(np.interp(share, swept["flagged"], swept["recall"]))


def cheapest(swept: pd.DataFrame, miss: float, false_alarm: float) -> float:
    """The threshold at which the two errors cost least, halfway to the next lower probability."""
    hits = swept["precision"] * swept["flagged"]
    costs = miss * (hits.iloc[-1] - hits) + false_alarm * (swept["flagged"] - hits)
    edges = np.r_[np.minimum(swept["threshold"], 1), 0]
    best = int(np.argmin(costs.round(12)))
    return float(edges[best] + edges[best + 1]) / 2
