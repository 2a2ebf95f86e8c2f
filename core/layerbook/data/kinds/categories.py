"""Categories: one level for all the spellings of a label, in a natural order."""

import re
import unicodedata
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from layerbook.data.kinds.numbers import number_text, plain_number
from layerbook.data.table import Mask, Rows


def label_key(label: str) -> str:
    """Equal for `yes`, `Yes ` and `YES`, and for `1` and `1.0`."""
    number = plain_number(label)
    if number is not None:
        return number_text(number)
    return " ".join(unicodedata.normalize("NFC", label).casefold().split())


def merged_levels(texts: pd.Series, counts: Rows, missing: Mask) -> tuple[list[str], Rows]:
    """The levels, each in its commonest spelling, and the level of each text (-1 if missing)."""
    spellings = texts.tolist()
    keys = [label_key(text) for text in spellings]
    labels: dict[str, str] = {}
    for index in np.argsort(-counts, kind="stable"):
        if not missing[index]:
            is_scientific = (
                "e" in spellings[index].lower() and plain_number(spellings[index]) is not None
            )
            labels.setdefault(keys[index], keys[index] if is_scientific else spellings[index])
    order = {key: code for code, key in enumerate(sorted(labels, key=_natural))}
    codes = np.array([order.get(key, -1) for key in keys], np.intp)
    return [labels[key] for key in order], np.where(missing, -1, codes)


def _natural(key: str) -> tuple[float, list[tuple[int, str]]]:
    """Numbers by value, and `level 2` before `level 10`."""
    number = plain_number(key)
    pieces = re.findall(r"([0-9]{1,18})|([^0-9]+)", key)
    return (np.inf if number is None else number), [(int(n or 0), s) for n, s in pieces]


def categorical(codes: Rows, levels: Sequence[str]) -> pd.Series:
    index = pd.Index(list(levels), dtype="str")
    return pd.Series(pd.Categorical.from_codes(codes, index, validate=False))


def recoded(column: pd.Series, new_codes: Sequence[int] | Rows) -> Rows:
    """Each row's entry in `new_codes`, which has one for each level. Missing rows get -1."""
    return np.append(np.asarray(new_codes, np.intp), -1)[column.cat.codes.to_numpy()]


def relabelled(column: pd.Series, labels: Mapping[str, str]) -> pd.Series:
    """The levels keep their order, and those that get one name become one."""
    if not labels:
        return column
    by_key = {label_key(old): new for old, new in labels.items()}
    names = [by_key.get(label_key(level), level) for level in column.cat.categories]
    codes, _ = pd.factorize(pd.Series([label_key(name) for name in names], dtype="str"))
    _, firsts = np.unique(codes, return_index=True)
    return categorical(recoded(column, codes), [names[first] for first in firsts])


def codes_among(column: pd.Series, levels: Sequence[str]) -> Rows:
    """Each row's place among `levels`, or -1."""
    places = {label_key(level): place for place, level in enumerate(levels)}
    return recoded(column, [places.get(label_key(level), -1) for level in column.cat.categories])
