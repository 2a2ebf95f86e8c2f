"""Cells that mean 'no value'."""

import re

import numpy as np
import pandas as pd

from layerbook.data.table import Mask
from layerbook.program.encoding import Doubles

CATEGORY_MARKERS = frozenset({"", "?", "na", "n/a", "n.a.", "<na>", "nan", "null", "\\n"}).union(
    ["#n/a", "#nv", "#value!", "#div/0!", "#ref!", "#num!", "#name?", "#null!"]
)
NUMBER_MARKERS = CATEGORY_MARKERS.union(
    ["-", "--", "–", "—", ".", "..", "...", "none", "nil", "missing", "unknown", "nat"],
    ["inf", "-inf", "+inf", "infinity", "-infinity"],
)
"""Among numbers and dates, more words can only mean that there is none."""


def is_marker(texts: pd.Series, usual: frozenset[str], chosen: tuple[str, ...] | None) -> Mask:
    if chosen is None:
        return texts.str.lower().isin(usual).to_numpy(copy=True)
    return texts.isin(["", *chosen]).to_numpy(copy=True)


def na_is_a_code(others: pd.Series) -> bool:
    """`NA` beside `EU` and `AS` is North America."""
    codes = others.str.fullmatch(r"[A-Z]{2,5}") & ~others.isin(["YES", "NO", "TRUE", "FALSE"])
    return bool(len(others) and codes.mean() > 0.5)


def sentinel_candidate(values: Doubles) -> tuple[float, bool] | None:
    """A repeated negative whole number that stands apart below all the other values.

    The flag says that it stands so far apart that it needs no other evidence.
    """
    lowest = float(np.fmin.reduce(values, initial=np.inf))
    if lowest > -9 or not lowest.is_integer() or np.count_nonzero(values == lowest) < 2:
        return None
    rest = values[values > lowest]
    if len(pd.unique(rest[:10_000])) < 4:
        return None
    gap, spread = rest.min() - lowest, np.ptp(rest)
    if gap < -lowest / 2:
        return None
    nines = bool(re.fullmatch(r"-9{2,}", f"{lowest:.0f}")) and (rest.min() >= 0 or gap > spread / 2)
    lower_quarter = np.quantile(rest, 0.25) - rest.min()
    return lowest, bool(nines or gap > spread or (rest.min() >= 0 and gap > 10 * lower_quarter > 0))
