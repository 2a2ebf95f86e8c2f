"""Flagging the rows that are unlike any in training."""

import numpy as np
import pandas as pd

from layerbook.data.columns import Columns
from layerbook.data.encoding import Encoding
from layerbook.data.table import Mask

WARNING = "warning"


def unlike_training(encoding: Encoding, columns: Columns, *more: tuple[str, Mask]) -> pd.Series:
    """For each row its causes in words, or an empty text. `more` are further causes."""
    causes = list(more)
    for encoder in encoding.inputs:
        name = encoder.reader.name
        column = columns[name]
        is_category = encoder.kind == "category"
        what = "a new or rare category" if is_category else "far outside the training range"
        causes.append((f"'{name}' is {what}", encoder.unfamiliar(column.values)))
        if column.unreadable is not None:
            causes.append((f"'{name}' could not be read", column.unreadable))
    warnings = np.full(len(causes[0][1]), "", object)
    for cause, rows in causes:
        warnings[rows] += f"{cause}; "
    return pd.Series(warnings, dtype="str").str.removesuffix("; ")
