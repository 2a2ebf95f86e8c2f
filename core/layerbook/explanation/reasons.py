"""What each input contributes to one row's answer, against a typical row's."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from layerbook.data.encoding import Floats
from layerbook.data.kinds.dates import dates_in_words
from layerbook.data.reading.reader import Readable, read
from layerbook.data.table import Rows
from layerbook.explanation.dependence import check_rows
from layerbook.explanation.probing import CELLS_AT_A_TIME, affordable, answers, watched_output
from layerbook.model.model import Model
from layerbook.program.encoding import Doubles

MOST_ORDERS, SHARE_FOR_ONE_ROW = 64, 0.02
"""One row takes a fiftieth of an explanation's work, so that a form answers at once."""


@dataclass(frozen=True, eq=False)
class Contributions:
    output: str
    """The class whose probability this is, or the target."""
    typical: float
    answer: float
    table: pd.DataFrame
    """Each input's value and contribution, largest first. They add up to `answer - typical`."""


def contributions(model: Model, row: Readable, output: object | None = None) -> Contributions:
    """For the first row given. By default, for the class that is predicted."""
    check_rows(model)
    encoding = model.encoding
    columns = encoding.read(read(row))
    features = encoding.features(columns, slice(1))
    ends = answers(model, np.vstack([encoding.typical_features(), features]))
    place = watched_output(model, output)
    if encoding.classes and output is None:
        place = int(model.decision.classes(ends)[1])
    orders = SHARE_FOR_ONE_ROW * affordable(model, features.shape[1:]) / (len(encoding.inputs) + 1)
    shares = shapley(model, features, np.array([place]), int(np.clip(orders, 2, MOST_ORDERS)))[0]
    names = list(encoding.places())
    values = [value_text(columns[name].values.iloc[0]) for name in names]
    table = pd.DataFrame({"value": values, "contribution": shares}, pd.Index(names, name="input"))
    table = table.iloc[np.argsort(-np.abs(shares), kind="stable")]
    name = (encoding.classes or encoding.target_names)[place]
    return Contributions(name, float(ends[0, place]), float(ends[1, place]), table)


def shapley(
    model: Model,
    features: Floats,
    places: Rows,
    orders: int = 2,
    tell: Callable[[float], object] | None = None,
) -> Doubles:
    """Rows x inputs, for each row's own place among the answers.

    The inputs go from their typical values to the row's one by one, and each is credited with the
    change that it makes. Every random order is also taken backwards, which is exact for pairs.
    """
    encoding, random = model.encoding, np.random.default_rng(0)
    widths = [own.stop - own.start for own in encoding.places().values()]
    turns = np.array([random.permutation(len(widths)) for _ in range(orders // 2)])
    turns = np.vstack([turns, len(widths) - 1 - turns])
    stages = np.arange(len(widths) + 1)[:, None]
    is_own = stages > np.repeat(turns, widths, axis=1)[:, None]
    typical, at_a_time = encoding.typical_features(), max(CELLS_AT_A_TIME // is_own.size, 1)
    shares = []
    for start in range(0, len(features), at_a_time):
        rows = slice(start, start + at_a_time)
        altered = np.where(is_own, features[rows, None, None], typical)
        found = answers(model, altered.reshape(-1, len(typical))).reshape(*altered.shape[:3], -1)
        watched = np.take_along_axis(found, places[rows, None, None, None], axis=-1)[..., 0]
        shares.append(np.take_along_axis(np.diff(watched), turns[None], axis=-1).mean(axis=1))
        if tell:
            tell(min(rows.stop / len(features), 1))
    return np.concatenate(shares)


def value_text(value: object) -> str:
    if pd.isna(value):
        return "missing"
    if isinstance(value, pd.Timestamp):
        return dates_in_words(value)
    return f"{value:.6g}" if isinstance(value, float) else str(value)
