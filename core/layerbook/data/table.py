"""A table as it stands in its file, with an account of how it was found."""

from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field, replace
from typing import Any, cast

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from layerbook.design.data import Reading
from layerbook.errors import listed

Rows = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]


@dataclass(frozen=True)
class Skipped:
    reason: str
    lines: Rows


@dataclass(eq=False)
class Table:
    name: str
    cells: pd.DataFrame
    """Text stays text, in categorical columns. Floats and dates come from typed formats,
    and floats also from the plainly numeric columns of a large file."""
    lines: Rows
    """Each row's line in the file, from 1."""
    reading: Reading = field(default_factory=Reading)
    """The user's overrides."""
    found: Reading = field(default_factory=Reading)
    """What was used for the separator, header, sheet and character set."""
    skipped: list[Skipped] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    sheets: tuple[str, ...] = ()
    declared_categories: frozenset[str] = frozenset()
    unit: str = "row"
    files: pd.Series | None = None
    """Each row's file, in a table that is made of several."""
    first_lines: dict[int, list[str]] = field(default_factory=dict, repr=False)
    """The fields at the top of a text file or a sheet, by line, whatever became of them."""
    memo: dict[Hashable, Any] = field(default_factory=dict, repr=False)
    """Work on the columns, kept so that an edit repeats none of it."""

    def __len__(self) -> int:
        return len(self.cells)

    @property
    def names(self) -> list[str]:
        return list(self.cells.columns)

    def filled_names(self) -> list[str]:
        """The columns that hold anything."""
        return self.remembered(
            "filled", lambda: [name for name in self.names if not is_blank(self.cells[name]).all()]
        )

    def only(self, kept: Mask) -> Table:
        cells = pd.DataFrame(
            {x: kept_cells(own, kept) for x, own in self.cells.items()}, copy=False
        )
        files = None if self.files is None else kept_cells(self.files, kept)
        return replace(self, cells=cells, lines=self.lines[kept], files=files, memo={})

    def remembered[T](self, key: Hashable, work: Callable[[], T]) -> T:
        if key not in self.memo:
            self.memo[key] = work()
        return cast(T, self.memo[key])

    def place(self, lines: Iterable[int] | Rows) -> str:
        """`line 4`, or `lines 1 to 3 and 9`."""
        numbers = np.asarray(lines)
        breaks = np.flatnonzero(np.diff(numbers) != 1)
        starts, ends = numbers[np.r_[0, breaks + 1]], numbers[np.r_[breaks, -1]]
        runs = (f"{a}" if a == b else f"{a} to {b}" for a, b in zip(starts, ends, strict=True))
        return f"{self.unit}{'s' if len(numbers) > 1 else ''} {listed(runs)}"

    def account(self) -> list[str]:
        """What became of every line that is not plain data."""
        skips = [f"Skipped {self.place(skip.lines)}: {skip.reason}." for skip in self.skipped]
        return skips + self.notes


def holds_text(cells: pd.Series) -> bool:
    return isinstance(cells.dtype, pd.CategoricalDtype)


def kept_cells(cells: pd.Series, kept: Mask) -> pd.Series:
    if kept.all():
        return cells
    cells = cells[kept].reset_index(drop=True)
    return cells.cat.remove_unused_categories() if holds_text(cells) else cells


def distinct_texts(cells: pd.Series) -> pd.Series:
    """Each spelling once, without its padding. `cells.cat.codes` indexes it."""
    return pd.Series(cells.cat.categories, dtype="str").str.strip()


def is_blank(cells: pd.Series) -> Mask:
    if not holds_text(cells):
        return cells.isna().to_numpy()
    return np.asarray((distinct_texts(cells) == "").to_numpy()[cells.cat.codes.to_numpy()])


def text_cells(texts: pd.Series) -> pd.Series:
    codes, distinct = pd.factorize(texts.astype("str").fillna(""))
    return pd.Series(pd.Categorical.from_codes(codes, pd.Index(distinct), validate=False))


def readable_names(given: Iterable[object]) -> list[str]:
    """Unique and unpadded. A blank one is named by its position."""
    tidy = [" ".join(str(name).split()) for name in given]
    taken, names = set(tidy), dict[str, None]()
    for position, name in enumerate(tidy, 1):
        stem = candidate = name or f"column_{position}"
        copy = 1
        while candidate in names or (candidate != name and candidate in taken):
            copy += 1
            candidate = f"{stem}_{copy}"
        names[candidate] = None
    return list(names)


def evenly_spread(count: int, most: int) -> Rows:
    """At most `most` of `count` places, with the first and the last."""
    return np.linspace(0, count - 1, min(count, most)).round().astype(np.intp)
