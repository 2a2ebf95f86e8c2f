"""Dealing rows out to training, validation and test."""

from math import floor
from typing import Literal

import numpy as np
import pandas as pd

from layerbook.data.folds import UNPLACED, Fold, Ties
from layerbook.data.kinds.column import Typed
from layerbook.data.table import Rows
from layerbook.design.data import Split
from layerbook.errors import LayerbookError, counted

PartName = Literal["train", "validation", "test"]
PARTS: tuple[PartName, ...] = ("train", "validation", "test")
PART_WORDS: dict[PartName, str] = {"train": "training", "validation": "validation", "test": "test"}


def part_sizes(rows: int, split: Split) -> Rows:
    """Training and validation round down, and the last part that is wanted takes the rest."""
    train = floor(rows * (1 - split.validation - split.test) + 1e-9)
    validation = floor(rows * split.validation + 1e-9) if split.test else rows - train
    return np.array([train, validation, rows - train - validation])


def ties_of(
    split: Split, target: Typed, column: Typed | None = None, records: Rows | None = None
) -> Ties:
    """Rows that share a record, a group or a moment stay together."""
    if split.method == "time" and column:
        return Ties(_earlier_rows(column, str(split.column)), _strata(target), in_time=True)
    if split.method == "group" and column:
        records = _joined(pd.factorize(column.values)[0], records)
    return Ties(np.arange(len(target.values)) if records is None else records, _strata(target))


def split_rows(split: Split, ties: Ties, *, are_classes: bool, fold: Fold | None = None) -> Rows:
    """Each row's part, as an index into PARTS."""
    rows = len(ties.units)
    sizes = part_sizes(rows, split)
    if ties.in_time:
        parts: Rows = np.searchsorted(np.cumsum(sizes), ties.units, side="right")
    else:
        groups = ties.units if np.bincount(ties.units).max() > 1 else None
        random = np.random.default_rng(split.seed)
        parts = _stratified(ties.strata, groups, sizes, random, are_classes)
    counts = np.bincount(parts, minlength=len(PARTS))
    if counts[0] < 2 or (split.method != "stratified" and not counts[sizes > 0].all()):
        what = "rows" if split.method == "stratified" else f"different values of '{split.column}'"
        raise LayerbookError(
            f"There are too few {what} to split {counted(rows, 'row')} in this way. "
            "Lower the validation and test shares, or use more data."
        )
    if fold:
        pool, parts = np.flatnonzero(parts < 2), np.full(rows, UNPLACED)
        parts[pool] = fold.parts(ties.take(pool).places(split.seed), forward=ties.in_time)
    return parts


def _strata(target: Typed) -> Rows:
    if target.kind == "category":
        return target.values.cat.codes.to_numpy(np.intp)
    count = int(np.clip(len(target.values) // 20, 1, 10))
    values = target.values.to_numpy()
    return np.searchsorted(np.quantile(values, np.arange(1, count) / count), values)


def _earlier_rows(column: Typed, name: str) -> Rows:
    times = column.values.to_numpy() if column.kind == "date" else column.numbers()
    if times is None or column.missing:
        raise LayerbookError(
            f"A split by time needs a date or a number in every row of '{name}'. "
            "Choose another column, or filter out the rows without one."
        )
    # Rows of one moment all go where the first of them goes.
    return np.searchsorted(np.sort(times), times)


def _joined(groups: Rows, records: Rows | None) -> Rows:
    """A row with no group is its own. Copies that have none stay together."""
    own = np.arange(len(groups)) if records is None else records
    return pd.factorize(np.where(groups < 0, groups.max() + 1 + own, groups))[0]


def _stratified(
    strata: Rows, groups: Rows | None, sizes: Rows, random: np.random.Generator, are_classes: bool
) -> Rows:
    parts = np.full(len(strata), UNPLACED)
    if groups is not None:
        _place_groups(parts, strata, groups, sizes / sizes.sum(), random)
        # A class whose groups all went elsewhere could not be learned.
        for label in np.setdiff1d(strata, strata[parts <= 0]) if are_classes else ():
            parts[groups == groups[np.argmax(strata == label)]] = 0
    order = random.permutation(np.flatnonzero(parts == UNPLACED))
    order = order[np.argsort(strata[order], kind="stable")]
    if are_classes:
        # Every class needs a training row, which chance would not give the small ones.
        firsts = order[np.unique(strata[order], return_index=True)[1]]
        counts = np.bincount(strata)[strata[firsts]]
        lacking = ~np.isin(strata[firsts], strata[parts == 0]) & (
            counts * sizes[0] < 3 * sizes.sum()
        )
        parts[firsts[lacking]] = 0
        order = order[parts[order] == UNPLACED]
    room = np.maximum(sizes - np.bincount(parts[parts != UNPLACED], minlength=3), 0)
    # Spreading each part evenly over the rows, sorted by stratum, gives it its share of each.
    places = np.concatenate([(np.arange(count) + 0.5) / max(count, 1) for count in room])
    dealt = np.repeat(np.arange(3), room)[np.argsort(places, kind="stable")]
    parts[order] = dealt[np.arange(len(order)) * len(dealt) // max(len(order), 1)]
    return parts


def _place_groups(
    parts: Rows, strata: Rows, groups: Rows, shares: np.ndarray, random: np.random.Generator
) -> None:
    """Groups of several rows go first, each to the part that is emptiest for its stratum."""
    sizes = np.bincount(groups)
    stratum_of = np.empty_like(sizes)
    stratum_of[groups] = strata
    order = random.permutation(np.flatnonzero(sizes > 1))
    is_large = sizes[order] > shares[shares > 0].min() * len(groups) / 2
    order = order[np.argsort(np.where(is_large, -sizes[order], 0), kind="stable")]
    # Groups that mix strata, or that are few, can only be balanced by size.
    if (stratum_of[groups] != strata).mean() > 0.2 or len(order) < 7 * (strata.max() + 1):
        stratum_of[:] = 0
    open_parts = [(part, share) for part, share in enumerate(shares.tolist()) if share]
    used = np.zeros((strata.max() + 1, 3), int).tolist()
    part_of = np.full(len(sizes), UNPLACED)
    for group, size, stratum in zip(order, sizes[order].tolist(), stratum_of[order], strict=True):
        filled = used[stratum]
        part = min(((filled[part] + size / 2) / share, part) for part, share in open_parts)[1]
        filled[part] += size
        part_of[group] = part
    if len(order) == len(sizes) >= len(open_parts):
        for part, _ in open_parts:
            if not (part_of == part).any():
                donors = np.flatnonzero(part_of == np.bincount(part_of).argmax())
                part_of[donors[sizes[donors].argmin()]] = part
    parts[:] = part_of[groups]
