"""One quick pass over delimited text, so that every line can be accounted for."""

import csv
import re
from array import array
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from typing import IO

import numpy as np

from layerbook.data.reading import limits
from layerbook.data.reading.dialect import SPACES, Dialect
from layerbook.data.reading.layout import Record
from layerbook.data.table import Mask, Rows
from layerbook.errors import LayerbookError

HEAD_RECORDS = 300
SAMPLE_EVERY = 997


@dataclass(frozen=True)
class Survey:
    lines: Rows
    """The line on which each record starts, and lastly the line after the file's end."""
    widths: Rows
    """Each record's number of fields."""
    is_plain: Mask
    """Whether a record is one line that any parser would split alike."""
    head: list[Record]
    sample: list[Record]
    """Records from all over the file."""


def survey(text: IO[str], dialect: Dialect, name: str) -> Survey:
    starts, widths, parsed = array("q"), array("q"), array("q")
    head: list[Record] = []
    sample: list[Record] = []
    numbered: Iterator[tuple[int, str]] = enumerate(text, 1)
    number = 0

    def continuation() -> Iterator[str]:
        nonlocal number
        for number, line in numbered:  # noqa: B007 (the caller reads `number`)
            yield line

    separator, quote, escape = dialect.separator, dialect.quote, dialect.escape
    # Counting separators is several times faster than parsing, and most lines allow it.
    plainly_quoted = re.compile(f"{quote}(?<![^{re.escape(separator)}]{quote})[^{quote}]*{quote}")
    for index, (number, line) in enumerate(numbered):
        starts.append(number)
        kept = head if index < HEAD_RECORDS else sample if index % SAMPLE_EVERY == 0 else None
        if kept is None:
            is_quoted = quote in line and separator != SPACES
            bare = plainly_quoted.sub("x", line) if is_quoted else line
            if quote not in bare and not (escape and escape in line):
                widths.append(
                    len(bare.split()) if separator == SPACES else bare.count(separator) + 1
                )
                continue
        try:
            record = next(dialect.records(chain([line], continuation())))
        except csv.Error as error:
            raise unclosed_quote(name, starts[-1]) from error
        widths.append(len(record))
        parsed.append(index)
        if kept is not None:
            limits.check_size(0, len(record), name)
            kept.append(record)
    starts.append(number + 1)
    is_plain = np.ones(len(widths), bool)
    is_plain[parsed] = False
    return Survey(np.array(starts, np.intp), np.array(widths, np.intp), is_plain, head, sample)


def unclosed_quote(name: str, line: int) -> LayerbookError:
    return LayerbookError(
        f"A quotation mark on line {line} of '{name}' is never closed. Close or remove it."
    )
