"""Summaries of a profiled table, for looking at it. Large tables are sampled where noted."""

from collections import Counter

import numpy as np
import pandas as pd

from layerbook.data.columns import Columns
from layerbook.data.kinds.column import Typed
from layerbook.data.kinds.dates import dates_in_words
from layerbook.data.profile import Profile, taken

POINTS = 800


def sampled(profile: Profile, names: list[str], rows: int = POINTS) -> Columns:
    """The same random usable rows each time."""
    total = len(profile.rows)
    chosen = np.sort(np.random.default_rng(0).choice(total, min(rows, total), replace=False))
    return taken({name: profile.usable[name] for name in names}, chosen)


def summarize(profile: Profile) -> pd.DataFrame:
    """One row for each column."""
    rows = [profile.facts(name) | _spread(column) for name, column in profile.columns.items()]
    order = ["name", "kind", "role", "missing", "distinct", "values", "mean", "deviation", "reason"]
    return pd.DataFrame(rows, columns=order)


def _spread(column: Typed) -> dict[str, object]:
    values = column.values
    facts: dict[str, object] = {"distinct": column.distinct}
    if column.kind == "number":
        low, high, deviation = column.extent
        span = f"{low:.7g} to {high:.7g}" * (column.distinct > 0)
        return facts | {"values": span, "deviation": deviation}
    if column.kind == "date":
        low, high, _ = column.extent
        return facts | {"values": dates_in_words(low, high)}
    codes = values.cat.codes.to_numpy()[:2000]
    commonest = Counter(codes[codes >= 0].tolist()).most_common(4)
    levels = (str(values.cat.categories[code])[:30] for code, _ in commonest)
    return facts | {"values": ", ".join(levels) + ", …" * (column.distinct > len(commonest))}


def correlations(profile: Profile, most: int = 30) -> pd.DataFrame:
    """Pearson's, on a sample, of the numeric and two-level columns most related to the target."""
    used = [*profile.data.targets, *profile.review.inputs]
    series = {}
    for name, column in sampled(profile, used, min(20_000, 4_000_000 // max(len(used), 1))).items():
        numbers = column.numbers()
        if numbers is None and column.kind == "category" and column.distinct == 2:
            last = column.values.cat.categories[-1]
            series[f"{name} = {last}"] = (column.values == last).where(column.values.notna())
        elif numbers is not None:
            series[name] = pd.Series(numbers)
    frame = pd.DataFrame(series, dtype="float64")
    frame = frame.loc[:, frame.std() > 0]
    if frame.shape[1] > most:
        standard = ((frame - frame.mean()) / frame.std()).fillna(0)
        strongest = (standard.T @ standard.iloc[:, 0]).abs().nlargest(most).index
        frame = frame.loc[:, frame.columns.isin(strongest)]
    return frame.corr()


def projection(features: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The first two principal components, and the share of the variance in each."""
    from sklearn.decomposition import PCA

    padded = np.pad(features.astype(np.float64), ((0, 0), (0, max(0, 2 - features.shape[1]))))
    if not np.ptp(padded, axis=0).any():
        return np.zeros((len(padded), 2)), np.zeros(2)
    analysis = PCA(2, random_state=0)
    return analysis.fit_transform(padded), analysis.explained_variance_ratio_
