"""Rows that belong together, and so decide how the table may be split."""

from math import prod

import numpy as np
import pandas as pd

from layerbook.data.checks.identifiers import named_like_group
from layerbook.data.columns import Columns
from layerbook.data.kinds.column import Typed
from layerbook.data.table import Rows


def record_hashes(columns: list[pd.Series]) -> np.ndarray:
    frame = pd.DataFrame(dict(enumerate(columns)), copy=False)
    return pd.util.hash_pandas_object(frame, index=False).to_numpy()


def copies(inputs: Columns) -> Rows | None:
    """A number for each row, shared by rows with equal inputs. None if there are no copies."""
    values = [column.values for column in inputs.values()]
    # A few varied columns usually tell all rows apart, at a fraction of the cost.
    varied = [x.values for x in inputs.values() if x.kind == "number"][:3]
    if not values or (varied and pd.Index(record_hashes(varied)).is_unique):
        return None
    records, distinct = pd.factorize(record_hashes(values))
    return None if len(distinct) == len(records) else records


def repeat_naturally(records: Rows, inputs: Columns) -> bool:
    """With few possible rows, new data repeats old rows too, so repeats are no leak."""
    distinct = records.max() + 1
    if distinct > len(records) / 2:
        return False
    possible = prod(column.distinct for column in inputs.values())
    are_categories = all(column.kind == "category" for column in inputs.values())
    return bool(distinct < 20 or possible <= len(records) * (10 if are_categories else 0.2))


def may_be_group(name: str, column: Typed) -> bool:
    """An id that several rows share, such as a customer's."""
    if column.kind == "date" or not named_like_group(name):
        return False
    return 10 <= column.distinct <= 0.8 * (len(column.values) - column.missing)


def settles(group: Typed, target: Typed) -> bool:
    """Whether the rows of a group nearly always share their target."""
    groups = pd.factorize(group.values)[0]
    answers = pd.factorize(target.values)[0]
    order = np.argsort(groups, kind="stable")
    neighbours = (np.diff(groups[order]) == 0) & (groups[order][1:] >= 0)
    differing = np.mean(np.diff(answers[order])[neighbours] != 0)
    by_chance = 1 - ((np.bincount(answers) / len(answers)) ** 2).sum()
    return bool(differing < 0.1 * by_chance)
