"""Splitting delimited text into fields. Arrow is fast but strict, so odd records are rewritten."""

import csv
import io
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice
from typing import IO, Any

import numpy as np
import pyarrow as pa
import pyarrow.csv

from layerbook.data.reading.dialect import SPACES, Dialect
from layerbook.data.reading.survey import Survey, unclosed_quote

CHUNK_CELLS = 2_000_000


@dataclass(frozen=True)
class Fields:
    text: IO[str]
    name: str
    dialect: Dialect
    survey: Survey
    records: range
    width: int

    def chunks(self, wanted: list[int]) -> Iterator[Any]:
        """Arrow tables of the `wanted` columns, as text."""
        self.text.seek(0)
        starts, size = self.survey.lines, max(2_000, CHUNK_CELLS // self.width)
        rest = islice(self.text, starts[self.records.start] - 1, None)
        for first in self.records[::size]:
            stop = min(first + size, self.records.stop)
            lines = list(islice(rest, starts[stop] - starts[first]))
            self._even_out(lines, first, stop)
            yield self._split(lines, list(map(str, wanted)))

    @property
    def _separator(self) -> str:
        return self.dialect.separator if self.dialect.separator.isascii() else ","

    def _even_out(self, lines: list[str], first: int, stop: int) -> None:
        """Gives every record the same width, and the plainest quoting."""
        starts, widths = self.survey.lines[first : stop + 1], self.survey.widths[first:stop]
        places, separator = (starts - starts[0]).tolist(), self._separator
        is_plain = self.survey.is_plain[first:stop] & (separator == self.dialect.separator)
        for index in np.flatnonzero(~is_plain).tolist():
            own = slice(places[index], places[index + 1])
            lines[own] = [self._rewritten(lines[own], starts[index])] + [""] * len(lines[own][1:])
        is_uneven = is_plain & ((widths < self.width) | (separator == SPACES))
        for index in np.flatnonzero(is_uneven).tolist():
            line = lines[places[index]].removesuffix("\n")
            line = " ".join(line.split()) if separator == SPACES else line
            lines[places[index]] = f"{line}{separator * (self.width - (widths[index] or 1))}\n"

    def _rewritten(self, lines: list[str], number: int) -> str:
        def past_the_end() -> Iterator[str]:
            raise unclosed_quote(self.name, number)
            yield

        record, line = next(self.dialect.records(chain(lines, past_the_end()))), io.StringIO()
        writer = csv.writer(line, delimiter=self._separator, quotechar=self.dialect.quote)
        writer.writerow(record + [""] * (self.width - len(record)))
        return line.getvalue()

    def _split(self, lines: list[str], wanted: list[str]) -> Any:
        names = list(map(str, range(self.width)))
        return pyarrow.csv.read_csv(
            pa.py_buffer("".join(lines).encode()),
            pyarrow.csv.ReadOptions(
                column_names=names, block_size=max(1 << 21, 8 * max(map(len, lines)))
            ),
            pyarrow.csv.ParseOptions(
                delimiter=self._separator,
                quote_char=self.dialect.quote,
                newlines_in_values=True,
                ignore_empty_lines=False,
            ),
            pyarrow.csv.ConvertOptions(
                check_utf8=False,
                column_types=dict.fromkeys(names, pa.string()),
                include_columns=wanted,
            ),
        )
