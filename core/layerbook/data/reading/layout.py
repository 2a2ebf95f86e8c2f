"""Where the header and the data are among a file's first records."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import pairwise

from layerbook.data.kinds.dates import DATE_LIKE
from layerbook.data.kinds.missing import NUMBER_MARKERS

Record = list[str]

HEADER_WITHIN = 100
_NUMBER_LIKE = re.compile(r"[^\w]*\d[\d.,'’\s]*([eE][-+]?\d+)?[^\w]*")
_DATE_LIKE = re.compile(DATE_LIKE)


@dataclass(frozen=True)
class Layout:
    header: int | None
    first: int
    """Both index the records."""


def is_value(cell: str) -> bool:
    return bool(_NUMBER_LIKE.fullmatch(cell) or _DATE_LIKE.fullmatch(cell))


def is_word(cell: str) -> bool:
    return not is_value(cell) and cell.lower() not in NUMBER_MARKERS


class Head:
    """The first records, stripped, and what the lower ones tell about the columns."""

    def __init__(self, records: list[Record], comment: str) -> None:
        self.records = [[cell.strip() for cell in record] for record in records]
        self.filled = [sum(map(bool, record)) for record in self.records]
        self.comment = comment
        used = [i for i, count in enumerate(self.filled) if count and not self._is_comment(i)]
        widest = max((self.filled[i] for i in used), default=0)
        tabular = [i for i in used if self.filled[i] > 1 or widest == 1]
        self.body = [self.records[i] for i in tabular[len(tabular) // 2 :][-40:]]
        widths = Counter(sum(map(bool, record)) for record in self.body)
        self.usual_fill = max(widths, key=lambda fill: widths[fill], default=0)
        self.value_columns = [
            column
            for column in range(min(max(map(len, self.body), default=0), 300))
            if _mostly_values(self._cells(column))
        ]

    def layout(self) -> Layout:
        header = self._named_header()
        if header is None:
            rows = range(len(self.records))
            top = next((i for i in rows if self._is_full(i)), len(self.records))
            if top == len(self.records) or not self._heads_its_columns(top):
                return Layout(None, self._start_of_headless_data(top))
            header = top
        return Layout(header, self.first_data_after(header))

    def first_data_after(self, header: int) -> int:
        """Past empty rows, rulers, and rows of units or further names."""
        for index in range(header + 1, min(header + 6, len(self.records))):
            is_ruler = bool(re.fullmatch(r"([-=_:+]{3,})+", "".join(self.records[index])))
            if self.filled[index] and not is_ruler and not self._is_units(index):
                return index
        return header + 1

    def _cells(self, column: int) -> list[str]:
        return [record[column] for record in self.body if column < len(record)]

    def _above_values(self, index: int) -> list[str]:
        record = self.records[index]
        return [record[column] for column in self.value_columns if column < len(record)]

    def _is_comment(self, index: int) -> bool:
        record = self.records[index]
        first = record[0] if record else ""
        is_data = re.match(r"#(\w{3,8}$|[A-Z/0]+[!?]$|N/A)", first) and len(record) > 1
        return first.startswith(self.comment) and not is_data

    def _is_full(self, index: int) -> bool:
        enough = self.filled[index] >= max(min(2, self.usual_fill), self.usual_fill * 0.6)
        return self.filled[index] > 0 and enough and not self._is_comment(index)

    def _is_units(self, index: int) -> bool:
        cells = self._above_values(index)
        words, values = sum(map(is_word, cells)), sum(map(is_value, cells))
        return words > 0 and words >= 8 * values and not self._has_usual_label(index)

    def _has_usual_label(self, index: int) -> bool:
        """A row that shares a category with the data is data, whatever else it holds."""
        return any(
            is_word(cell) and column not in self.value_columns and cell in self._cells(column)
            for column, cell in enumerate(self.records[index][:300])
            if self.records[index] not in self.body
        )

    def _named_header(self) -> int | None:
        """The fullest row of words above the columns of numbers and dates."""
        best: int | None = None
        for index in range(min(len(self.records), HEADER_WITHIN)):
            if not self._may_name_columns(index):
                continue
            if best is None or self._is_better_header(index, best):
                best = index
        if best is None:
            return None
        # A row of words under data is a second header or a stray row, unless the data is a title.
        above = [i for i in range(best) if self._is_full(i) and self.filled[i] >= self.filled[best]]
        return None if above and all(self.filled[above[-1] : best]) else best

    def _may_name_columns(self, index: int) -> bool:
        record = self.records[index]
        if self._is_comment(index):
            following = self.records[index + 1] if index + 1 < len(self.records) else []
            fits = len(record) - (record[0] == self.comment) in (len(following), len(following) - 1)
            if not (fits and following and any(map(is_value, following))):
                return False
            if self._is_comment(index + 1) or self._is_units(index + 1):
                return False
        elif self.filled[index] < 2 and self.usual_fill > 1:
            # Only a saved index or a pivot table leaves a name out of a two-column header.
            tight = index + 1 < len(self.records) and self.filled[index + 1] == 2
            return len(record) == 2 == self.usual_fill and tight and self._has_no_values(index)
        cells = self._above_values(index)
        words, values = sum(map(is_word, cells)), sum(map(is_value, cells))
        if values and self._has_usual_label(index):
            return False
        return words > 0 and words >= values and self.filled[index] >= self.usual_fill * 0.5

    def _has_no_values(self, index: int) -> bool:
        return bool(self.value_columns) and not any(map(is_value, self.records[index]))

    def _is_better_header(self, index: int, best: int) -> bool:
        if self.records[index] == self.records[best]:
            return False
        between = range(best + 1, index)
        rows = sum(self._is_full(i) and self.filled[i] >= self.filled[index] for i in between)
        parted = not all(self.filled[i] for i in between)
        if self.filled[index] > self.filled[best]:
            return rows == 0
        return self.filled[index] == self.filled[best] and parted and rows < len(self.body)

    def _heads_its_columns(self, index: int) -> bool:
        """For a top row that has numbers over the numbers, or stands over words alone."""
        record = self.records[index]
        below = self.records[index + 1 :]
        if not below:
            return not any(map(is_value, record))
        if not self.value_columns:
            repeats = sum(
                any(other[column : column + 1] == [cell] for other in below)
                for column, cell in enumerate(record[:300])
            )
            return repeats <= len(record) / 2
        if _is_sequence(self._above_values(index + 1)):
            return False
        cells = self._above_values(index)
        has_name = any(
            is_word(record[column]) and not any(map(is_word, self._cells(column)))
            for column in self.value_columns
            if column < len(record)
        )
        counts_from_zero = record == [str(n) for n in range(len(record))] and len(record) > 2
        return (
            _is_sequence(cells)
            or counts_from_zero
            or (has_name and not self._has_usual_label(index))
        )

    def _start_of_headless_data(self, top: int) -> int:
        """Data whose first rows have gaps starts before the first full row."""
        while (
            top
            and self.filled[top - 1]
            and not self._is_comment(top - 1)
            and len(self.records[top - 1]) == len(self.records[min(top, len(self.records) - 1)])
            and (any(map(is_value, self._above_values(top - 1))) or self._has_usual_label(top - 1))
        ):
            top -= 1
        return top


def _mostly_values(cells: list[str]) -> bool:
    values = sum(map(is_value, cells))
    return values > 0 and values >= sum(map(is_word, cells))


def _is_sequence(cells: list[str]) -> bool:
    """Years, or five or more evenly spaced whole numbers, are names and not measurements."""
    if len(cells) < 2 or not all(cell.isdecimal() for cell in cells):
        return False
    numbers = [int(cell) for cell in cells]
    steps = {b - a for a, b in pairwise(numbers)}
    years = all(1800 <= number <= 2200 for number in numbers)
    return len(steps) == 1 and steps != {0} and (years or len(numbers) >= 5)
