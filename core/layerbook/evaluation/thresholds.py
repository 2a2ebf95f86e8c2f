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
