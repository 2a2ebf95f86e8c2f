"""Parsing the rows of delimited text, in little more memory than the result needs."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import IO, Any

import numpy as np
import pandas as pd
import pyarrow as pa

from layerbook.data.kinds.missing import NUMBER_MARKERS
from layerbook.data.reading.dialect import SPACES, Dialect
from layerbook.data.reading.layout import Record
from layerbook.design.data import Decimal, Reading

LARGE_CELLS = 400_000
"""From this size on, columns of plain numbers skip the stage of text."""
CHUNK_CELLS = 2_000_000


@dataclass(frozen=True)
class Body:
    rewound: Callable[[], IO[str]]
    """The text, at the first row of data."""
    dialect: Dialect
    rows: int
    width: int
    sample: list[Record]
    reading: Reading

    def parse(self) -> tuple[dict[int, pd.Series], Decimal | None]:
        """The columns by position, and the decimal mark of those that are floats already."""
        samples = [
            {record[column].strip() for record in self.sample if column < len(record)}
            for column in range(self.width)
        ]
        # Text suits a column of few spellings, unless its fixed cost outweighs that of its rows.
        fewest = 0 if self.rows < 20 * self.width else len(self.sample) / 4
        varied = {column for column, cells in enumerate(samples) if len(cells) > fewest}
        decimal, floats = self._plain_numbers({column: samples[column] for column in varied})
        columns = self._columns(list(range(self.width)), floats, decimal or ".")
        if failed := [column for column in range(self.width) if column not in columns]:
            columns |= self._columns(failed, set(), ".")
        return columns, decimal

    def _plain_numbers(self, samples: dict[int, set[str]]) -> tuple[Decimal | None, set[int]]:
        if max(self.rows, 2_000) * self.width < LARGE_CELLS:
            return None, set()
        markers = self._markers()
        cells = {column: sample - markers for column, sample in samples.items()}
        whole = {column for column in cells if _all_match(r"-?(0|[1-9]\d{0,14})", cells[column])}
        commas = (re.search(r"\d,\d", cell) for record in self.sample[:50] for cell in record)
        may_use_commas = self.dialect.separator == ";" or any(commas)
        marks: list[Decimal] = [self.reading.decimal] if self.reading.decimal else [".", ","]
        for mark in marks:
            plain = rf"-?(0|[1-9]\d{{0,14}})([{mark}]\d+)?([eE][-+]?\d+)?"
            maybe_thousands = rf"-?\d{{1,3}}(?:(?<!^0)(?<!^-0)[{mark}]\d{{3}})?"
            is_settled = bool(self.reading.decimal) or (mark == "." and not may_use_commas)
            fractions = {
                column
                for column, sample in cells.items()
                if column not in whole
                and _all_match(plain, sample)
                and (is_settled or not _all_match(maybe_thousands, sample))
            }
            if fractions and mark != self.dialect.separator:
                return mark, whole | fractions
        return None, whole

    def _markers(self) -> set[str]:
        if self.reading.missing is not None:
            return {"", *self.reading.missing}
        spellings = (str.lower, str.upper, str.title)
        return {"NaN", *(spell(marker) for marker in NUMBER_MARKERS for spell in spellings)}

    def _columns(
        self, wanted: list[int], floats: set[int], decimal: Decimal
    ) -> dict[int, pd.Series]:
        """A column of `floats` that holds anything else is left out."""
        numbers = {column: np.empty(self.rows) for column in floats}
        texts: dict[int, list[Any]] = {column: [] for column in wanted if column not in floats}
        done = 0
        # Not "category", which would turn 007 into 7.
        types = dict.fromkeys(texts, "str")
        for chunk in self._chunks(wanted, types, floats, decimal):
            for column in list(numbers):
                if _are_exact_floats(chunk[column]):
                    numbers[column][done : done + len(chunk)] = chunk[column]
                else:
                    del numbers[column]
            for column, pieces in texts.items():
                pieces.append(_dictionary(chunk[column]))
            done += len(chunk)
        if done != self.rows:
            raise pd.errors.ParserError
        columns = {column: pd.Series(values, copy=False) for column, values in numbers.items()}
        return columns | {column: _joined(texts.pop(column)) for column in list(texts)}

    def _chunks(
        self, wanted: list[int], types: dict[int, str], floats: set[int], decimal: Decimal
    ) -> Iterator[pd.DataFrame]:
        separator = self.dialect.separator
        options: dict[str, Any] = {
            "sep": r"\s+" if separator == SPACES else separator,
            "quotechar": self.dialect.quote,
            "escapechar": self.dialect.escape,
            "skipinitialspace": True,
            "skip_blank_lines": False,
            "header": None,
            "names": range(self.width),
            "index_col": False,
            "usecols": wanted if len(wanted) < self.width else None,
            "nrows": self.rows,
            "dtype": types,
            "decimal": decimal,
            "keep_default_na": False,
            "na_values": dict.fromkeys(floats, self._markers()),
            "low_memory": False,
        }
        size = max(2_000, CHUNK_CELLS // self.width)
        with pd.read_csv(self.rewound(), chunksize=size, **options) as chunks:
            yield from chunks


def _all_match(pattern: str, cells: set[str]) -> bool:
    return bool(cells) and all(map(re.compile(pattern).fullmatch, cells))


def _are_exact_floats(column: pd.Series) -> bool:
    """Long whole numbers are codes, whose last digits a float would lose."""
    return column.dtype.kind in "if" and not (column.abs() >= 10**15).any()


def _dictionary(column: pd.Series) -> Any:
    return pa.chunked_array(column.fillna("")).combine_chunks().dictionary_encode()


def _joined(pieces: list[Any]) -> pd.Series:
    joined = pa.chunked_array(pieces).unify_dictionaries().combine_chunks()
    distinct = pd.Index(pd.array(joined.dictionary, dtype="str"))
    return pd.Series(pd.Categorical.from_codes(joined.indices.to_numpy(), distinct, validate=False))
