"""A column whose cells have been given a kind."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from layerbook.data.kinds.conventions import Convention
from layerbook.data.table import Mask, Rows, holds_text
from layerbook.design.data import Kind
from layerbook.program.encoding import Doubles


@dataclass(frozen=True, eq=False)
class Typed:
    kind: Kind
    values: pd.Series
    """Floats, dates, or a categorical for categories and text."""
    convention: Convention = field(default_factory=Convention)
    notes: tuple[str, ...] = ()
    level_numbers: Doubles | None = None
    """The value of each category, where all are written as numbers."""
    unreadable: Mask | None = None

    @cached_property
    def missing(self) -> int:
        return int(np.count_nonzero(pd.isna(self.values.array)))

    @cached_property
    def distinct(self) -> int:
        if holds_text(self.values):
            codes = self.codes()
            return int(np.count_nonzero(np.bincount(codes[codes >= 0])))
        return int(self.values.nunique())

    @cached_property
    def extent(self) -> tuple[Any, Any, Any]:
        """Of numbers or dates: the least, the greatest and the standard deviation."""
        return self.values.min(), self.values.max(), self.values.std()

    def numbers(self) -> Doubles | None:
        """The rows as floats, where they can be."""
        if self.kind == "number":
            return self.values.to_numpy()
        if self.level_numbers is None:
            return None
        return np.asarray(np.append(self.level_numbers, np.nan)[self.codes()])

    def codes(self) -> Rows:
        """Equal for rows of equal value, and -1 where it is missing."""
        if holds_text(self.values):
            return np.asarray(self.values.array.codes)
        return pd.factorize(self.values.to_numpy())[0]

    def take(self, rows: Rows) -> Typed:
        return replace(self, values=self.values.iloc[rows].reset_index(drop=True), unreadable=None)
