"""Columns that say nothing about a row, or only which row it is."""

import re

import numpy as np

from layerbook.data.checks.finding import Exclusion
from layerbook.data.kinds.column import Typed

_ID_WORDS = {"id", "uid", "uuid", "guid", "key", "index", "idx", "rowid", "serial", "unnamed"}
_NUMBERED = {"no", "nr", "num", "number", "code"}
_ENTITIES = {
    *("customer", "client", "patient", "subject", "participant", "user", "person", "student"),
    *("account", "animal", "machine", "device", "unit", "engine", "vehicle", "specimen"),
    *("batch", "cycle", "session", "trial", "run", "recording", "group"),
}


def _words(name: str) -> list[str]:
    return [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)]


def named_like_id(name: str) -> bool:
    """'Air quality index' and 'number of rooms' are not."""
    words = _words(name)
    if len(words) == 1:
        return words[0] in _ID_WORDS | _NUMBERED or words[0].removesuffix("id") in _ENTITIES
    return bool(words) and (
        "id" in (words[0], words[-1]) or words[-1] in (_ID_WORDS - {"index"}) | _NUMBERED
    )


def named_like_group(name: str) -> bool:
    words = _words(name)
    if not words:
        return False
    is_entity = words[0].removesuffix("id") in _ENTITIES and set(words[1:]) <= {"name", *_NUMBERED}
    return is_entity or "id" in (words[0], words[-1])


def uninformative(name: str, column: Typed) -> Exclusion | None:
    rows = len(column.values)
    if column.missing == rows:
        return Exclusion("constant", (name,), "it has no values")
    if column.kind == "text":
        if column.values.iloc[:200].dropna().astype("str").str.count(" ").median() >= 3:
            return Exclusion("text", (name,), "it is free text")
        return Exclusion("id", (name,), "it is an id or a name, different in most rows")
    # A category that is either given or blank tells those two cases apart.
    is_flag = column.kind == "category" and column.missing > 0
    # The first rows spare a long column of numbers the count of its distinct values.
    may_be_constant = column.kind == "category" or column.values.iloc[:200].nunique() <= 1
    if may_be_constant and column.distinct == 1 and not is_flag:
        return Exclusion("constant", (name,), "it has one value only")
    return None


def identifier(name: str, column: Typed) -> Exclusion | None:
    """A row counter, or a number that was handed out to each row."""
    if column.kind != "number" or column.missing > 0.02 * len(column.values):
        return None
    values = column.values.to_numpy()
    start = values[:2000][~np.isnan(values[:2000])]
    if len(start) < 8 or (start % 1).any():
        return None
    # Copies of records repeat their counter, which then still rises through the file.
    steps = np.diff(start)
    is_rising = np.mean(np.abs(steps) == 1) >= 0.7 and abs(np.sign(steps).mean()) >= 0.7
    if len(np.unique(start)) < 0.9 * len(start) and not is_rising:
        return None
    if column.distinct < 0.9 * (len(values) - column.missing):
        return None
    low, high = np.nanmin(values), np.nanmax(values)
    if is_rising or high - low < 1.05 * column.distinct:
        return Exclusion("id", (name,), "it counts the rows")
    is_sorted = len(start) >= 50 and (steps > 0).all() and np.median(steps) <= 3
    is_long_code = low >= 1e8 and len(f"{low:.0f}") == len(f"{high:.0f}") and len(start) >= 30
    is_unique = column.distinct == len(values)
    if named_like_id(name) or is_sorted or (is_long_code and is_unique and high < 3 * low):
        return Exclusion("id", (name,), "it is an id, different in every row")
    return None
