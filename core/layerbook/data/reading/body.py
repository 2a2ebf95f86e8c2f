"""The columns of delimited text, in little more memory than the result needs."""

import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from layerbook.data.kinds.missing import NUMBER_MARKERS
from layerbook.data.reading.fields import Fields
from layerbook.data.reading.layout import Record
from layerbook.design.data import Decimal, Reading
from layerbook.machine import cores
from layerbook.program.encoding import Doubles

LARGE_CELLS = 400_000
"""From this size on, columns of plain numbers are kept as floats, without their spellings."""


@dataclass(frozen=True)
class Body:
    fields: Fields
    sample: list[Record]
    reading: Reading

    @property
    def rows(self) -> int:
        return len(self.fields.records)

    @property
    def width(self) -> int:
        return self.fields.width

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
        may_use_commas = self.fields.dialect.separator == ";" or any(commas)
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
            if fractions and mark != self.fields.dialect.separator:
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
        as_floats, done = partial(_floats, pa.array(self._markers()), decimal), 0
        with ThreadPoolExecutor(cores()) as threads:
            for chunk in self.fields.chunks(wanted):
                cells, rows = dict(zip(wanted, chunk.columns, strict=True)), len(chunk)
                parsed = threads.map(as_floats, [cells[column] for column in numbers])
                spelled = threads.map(_dictionary, [cells[column] for column in texts])
                for column, values in zip(list(numbers), parsed, strict=True):
                    if values is None:
                        del numbers[column]
                    else:
                        numbers[column][done : done + rows] = values
                for pieces, piece in zip(texts.values(), spelled, strict=True):
                    pieces.append(piece)
                done += rows
            columns = dict(zip(texts, threads.map(_joined, texts.values()), strict=True))
        return columns | {column: pd.Series(x, copy=False) for column, x in numbers.items()}


def _all_match(pattern: str, cells: set[str]) -> bool:
    return bool(cells) and all(map(re.compile(pattern).fullmatch, cells))


def _floats(markers: Any, decimal: Decimal, cells: Any) -> Doubles | None:
    """None if any is no plain number, or is a long code, whose last digits a float would lose."""
    cells = pc.ascii_trim_whitespace(cells)
    cells = pc.if_else(pc.is_in(cells, markers), None, cells)
    if decimal == ",":
        cells = pc.replace_substring(pc.replace_substring(cells, ".", "?"), ",", ".")
    try:
        values: Doubles = cells.cast(pa.float64()).to_numpy()
    except pa.ArrowInvalid:
        return None
    return None if (np.abs(values) >= 1e15).any() else values


def _dictionary(cells: Any) -> Any:
    return pc.ascii_ltrim(cells, " ").combine_chunks().dictionary_encode()


def _joined(pieces: list[Any]) -> pd.Series:
    joined = pa.chunked_array(pieces).unify_dictionaries().combine_chunks()
    pieces.clear()
    distinct = pd.Index(pd.array(joined.dictionary, dtype="str"))
    return pd.Series(pd.Categorical.from_codes(joined.indices.to_numpy(), distinct, validate=False))
