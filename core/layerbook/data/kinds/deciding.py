"""Deciding a column's kind, and reading its cells as that kind."""

import re
from functools import cached_property, partial

import numpy as np
import pandas as pd

from layerbook.data.kinds import missing
from layerbook.data.kinds.categories import categorical, merged_levels, recoded
from layerbook.data.kinds.column import Typed
from layerbook.data.kinds.conventions import Convention, date_order, decimal_mark
from layerbook.data.kinds.dates import DATE_LIKE, DateReadings, dates_from_numbers
from layerbook.data.kinds.numbers import Numerals, number_text, plain_number
from layerbook.data.table import Mask, Rows, Table, distinct_texts, holds_text
from layerbook.design.data import Kind
from layerbook.errors import counted, listed, quoted
from layerbook.program.encoding import Doubles

_DATE_NAME = re.compile(r"(?i)(^|[^a-z])(date|datum|timestamp)|date$")


def typed(
    table: Table, name: str, kind: Kind | None = None, known: Convention | None = None
) -> Typed:
    """`known` replays earlier decisions, where this file's cells leave them open."""
    known = known or Convention()
    return table.remembered((name, kind, known), lambda: _Cells(table, name, known).read_as(kind))


class _Cells:
    """One column. Work is done on its distinct spellings, which are often few."""

    def __init__(self, table: Table, name: str, known: Convention) -> None:
        self.table, self.name, self.known = table, name, known
        self.cells = table.cells[name]
        self.markers = table.reading.missing if table.reading.missing is not None else known.missing

    def read_as(self, kind: Kind | None) -> Typed:
        if kind is None:
            return self.guessed()
        readers = {"number": self.as_number, "date": self.as_date, "text": self.as_text}
        return readers.get(kind, self.as_category)()

    def guessed(self) -> Typed:
        if self.name in self.table.declared_categories:
            return self.as_category()
        if self.cells.dtype.kind == "M":
            return self.as_date()
        if self.holds_numbers():
            number = self.as_number()
            if self.holds_numbered_dates(number):
                return self.as_date()
            return self.as_category(number) if _are_codes(number) else number
        if (
            self.has_digits
            and self.share(self.texts[:2000].str.fullmatch(DATE_LIKE).to_numpy()) > 0.5
        ):
            dates = self.date_readings.by_order.values()
            if max(self.share(reading.notna().to_numpy()) for reading in dates) >= 0.8:
                return self.as_date()
        return self.as_text() if self.holds_free_text() else self.as_category()

    @cached_property
    def spelled(self) -> pd.Series:
        if holds_text(self.cells):
            return self.cells
        codes, distinct = pd.factorize(self.cells, use_na_sentinel=False)
        spell = number_text if self.cells.dtype.kind == "f" else str
        return categorical(codes, ["" if pd.isna(x) else spell(x) for x in distinct])

    @cached_property
    def texts(self) -> pd.Series:
        return distinct_texts(self.spelled)

    @cached_property
    def codes(self) -> Rows:
        return self.spelled.cat.codes.to_numpy()

    @cached_property
    def counts(self) -> Rows:
        return np.bincount(self.codes, minlength=len(self.texts))

    @cached_property
    def no_value(self) -> Mask:
        return missing.is_marker(self.texts, missing.NUMBER_MARKERS, self.markers)

    @cached_property
    def has_digits(self) -> bool:
        """A cheap test that spares a column of words the costly ones for numbers and dates."""
        return bool(re.search(r"\d", "".join(self.texts[:2000].tolist())))

    @cached_property
    def numerals(self) -> Numerals:
        return Numerals.of(self.texts, self.known.unit)

    @cached_property
    def date_readings(self) -> DateReadings:
        return DateReadings.of(self.texts)

    def share(self, chosen: Mask) -> float:
        """Of the rows that have a value. `chosen` may cover only the first spellings."""
        weights = np.where(self.no_value, 0, self.counts)[: len(chosen)]
        return float(weights[chosen].sum()) / max(int(weights.sum()), 1)

    def holds_numbers(self) -> bool:
        if not holds_text(self.cells):
            return True
        if not self.has_digits:
            return False
        if len(self.texts) > 2000 and self.share(Numerals.of(self.texts[:2000]).is_numeral) < 0.3:
            return False
        is_numeral = self.numerals.is_numeral
        odd_counts = self.counts[~is_numeral & ~self.no_value]
        # 1, 2, 3, "4+" are levels, and one slip among a handful of numbers is a slip.
        are_levels = len(self.texts) <= 12 and odd_counts.max(initial=0) > max(
            2, len(self.cells) / 50
        )
        enough = 0.6 if odd_counts.sum() == 1 else 0.8
        return self.share(is_numeral) >= enough and not are_levels and not self.numerals.are_codes()

    def holds_numbered_dates(self, number: Typed) -> bool:
        if not _DATE_NAME.search(self.name) or not number.values.count():
            return False
        low, high = number.values.min(), number.values.max()
        spans = [(15_000, 70_000), (19_000_101, 21_001_231), (3e8, 4e9), (3e11, 4e12)]
        return any(start <= low and high <= end for start, end in spans) and (
            dates_from_numbers(number.values.to_numpy()).count() == number.values.count()
        )

    def holds_free_text(self) -> bool:
        rows, distinct = self.counts[~self.no_value].sum(), np.count_nonzero(~self.no_value)
        is_prose = distinct > 20 and self.texts[:2000].str.count(" ").median() >= 7
        return bool(is_prose or distinct > max(20, rows / 2) or distinct == rows >= 6)

    def as_number(self) -> Typed:
        mark, notes, unreadable, unit = self.table.found.decimal, list[str](), None, None
        if self.cells.dtype.kind == "f":
            values = self.cells.to_numpy()
            marked = [x for x in map(plain_number, self.markers or ()) if x is not None]
            values = _without(values, np.isinf(values) | np.isin(values, marked))
        else:
            mark = decimal_mark(self.table, self.name, self.numerals, self.known)
            parsed = self.numerals.values(mark or ".")
            failed = np.isnan(parsed) & ~self.no_value
            unreadable = self.report(failed, "a number", notes)
            if unit := self.numerals.unit:
                notes.append(f"The unit '{unit}' is taken off the numbers.")
            if (self.numerals.is_percentage & ~np.isnan(parsed)).any():
                notes.append("Percentages are read as fractions, so 45% is 0.45.")
            values = np.where(self.no_value | np.isinf(parsed), np.nan, parsed)[self.codes]
        sentinels = (
            self.known.sentinels if self.known.sentinels is not None else self.sentinels(values)
        )
        convention = Convention(decimal=mark, unit=unit, sentinels=sentinels, missing=self.markers)
        values = _without(values, np.isin(values, sentinels))
        return Typed(
            "number", pd.Series(values, copy=False), convention, tuple(notes), None, unreadable
        )

    def sentinels(self, values: Doubles) -> tuple[float, ...]:
        """A doubtful one counts if it is beyond doubt in another column."""
        candidate = missing.sentinel_candidate(values)
        if candidate is None:
            return ()
        value, is_certain = candidate
        elsewhere = partial(_certain_sentinels, self.table)
        is_certain = is_certain or value in self.table.remembered("sentinels", elsewhere)
        return (value,) if is_certain else ()

    def as_date(self) -> Typed:
        if self.cells.dtype.kind == "M":
            return Typed("date", self.cells.astype("datetime64[us]"))
        if self.holds_numbers():
            return Typed("date", dates_from_numbers(self.as_number().values.to_numpy()))
        order = date_order(self.table, self.name, self.date_readings, self.known)
        dates = self.date_readings.by_order[order or "day_first"]
        notes = [f"Dates are read {order.replace('_', ' ')}."] if order else []
        unreadable = self.report(dates.isna().to_numpy() & ~self.no_value, "a date", notes)
        values = pd.Series(dates.to_numpy()[self.codes])
        convention = Convention(date_order=order, missing=self.markers)
        return Typed("date", values, convention, tuple(notes), None, unreadable)

    def as_category(self, number: Typed | None = None) -> Typed:
        """`number` is the same column as numbers, where it has been read so already."""
        sentinels = (number.convention if number else self.known).sentinels
        if self.cells.dtype.kind == "f" and self.markers is None:
            return _numbered_category(self.cells.to_numpy(), sentinels)
        absent = missing.is_marker(self.texts, missing.CATEGORY_MARKERS, self.markers)
        if self.markers is None:
            others = self.texts[~absent]
            na_is_level = self.known.na_is_level
            if na_is_level or (na_is_level is None and missing.na_is_a_code(others)):
                absent &= (self.texts != "NA").to_numpy()
        if number is not None:
            absent = np.bincount(self.codes, number.values.notna(), len(self.texts)) == 0
        elif self.known.is_numbered is not False and self.holds_numbers():
            number = self.as_number()
        # "none" is missing among numbers and a level among words, whatever a later file holds.
        if number or self.known.is_numbered:
            absent |= self.no_value
        if sentinels:
            absent |= [plain_number(text) in sentinels for text in self.texts]
        levels, level_of_text = merged_levels(self.texts, self.counts, absent)
        codes = recoded(self.spelled, level_of_text)
        notes = list(number.notes) if number and number.missing == (codes < 0).sum() else []
        respelled = [
            f"'{text}' as '{levels[level]}'"
            for text, level in zip(self.texts, level_of_text, strict=True)
            if level >= 0 and text != levels[level] and not number
        ]
        if respelled:
            notes.append(f"Rarer spellings are read as the commonest: {listed(respelled)}.")
        level_numbers = None
        if number:
            level_numbers = np.full(len(levels) + 1, np.nan)
            level_numbers[codes] = number.values
            level_numbers = level_numbers[:-1]
        convention = Convention(
            sentinels=sentinels,
            missing=self.markers,
            na_is_level="NA" in levels,
            is_numbered=number is not None,
        )
        return Typed(
            "category", categorical(codes, levels), convention, tuple(notes), level_numbers
        )

    def as_text(self) -> Typed:
        absent = missing.is_marker(self.texts, missing.CATEGORY_MARKERS, self.markers)
        return Typed(
            "text", self.spelled.mask(absent[self.codes]) if absent.any() else self.spelled
        )

    def report(self, failed: Mask, what: str, notes: list[str]) -> Mask | None:
        """Note the spellings that could not be read, and return their rows."""
        if not failed.any():
            return None
        rows: Mask = failed[self.codes]
        notes.append(
            f"{counted(int(rows.sum()), 'cell')} not {what}, and taken as missing: "
            f"{quoted(self.texts[failed].str.slice(0, 40), 3)} on "
            f"{self.table.place(self.table.lines[rows])}."
        )
        return rows


def _certain_sentinels(table: Table) -> set[float]:
    columns = (typed(table, name, None, Convention(sentinels=())) for name in table.names)
    found = (missing.sentinel_candidate(x.values.to_numpy()) for x in columns if x.kind == "number")
    return {value for value, is_certain in filter(None, found) if is_certain}


def _without(values: Doubles, absent: Mask) -> Doubles:
    """Copies only if it must, since a large table's numbers should be held once."""
    return np.where(absent, np.nan, values) if absent.any() else values


def _numbered_category(values: Doubles, sentinels: tuple[float, ...] | None) -> Typed:
    """Floats have one spelling each, so they need none of the work on text."""
    absent = np.isinf(values) | np.isin(values, sentinels or ())
    codes, distinct = pd.factorize(_without(values, absent), sort=True)
    levels = categorical(codes, [number_text(value) for value in distinct])
    convention = Convention(sentinels=sentinels, na_is_level=False, is_numbered=True)
    return Typed("category", levels, convention, level_numbers=distinct)


def _are_codes(number: Typed) -> bool:
    """Whole numbers that count up from 0 or 1 without a gap: a few, or the hours of a day."""
    values = number.values.to_numpy()
    low, high = np.fmin.reduce(values, initial=np.inf), np.fmax.reduce(values, initial=-np.inf)
    if low not in (0, 1) or not (1 <= high <= 12 or (low, high) == (0, 23)):
        return False
    known = values[~np.isnan(values)]
    levels = np.sort(pd.unique(known))
    is_run = len(levels) > 1 and np.array_equal(levels, np.arange(int(low), int(high) + 1))
    return is_run and len(known) >= 10 * len(levels)
