"""Dates and times as people write them, by one order for each column."""

import re
import warnings
from dataclasses import dataclass
from typing import get_args

import numpy as np
import pandas as pd
from pandas.tseries.api import guess_datetime_format

from layerbook.design.data import DateOrder
from layerbook.program.encoding import Doubles

_HALF_DAY = r" ?[AaPp]\.?[Mm]\.?"
_CLOCK = rf"\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?(?:{_HALF_DAY})?"
_TIME = rf"(?:,?[ T]+{_CLOCK} ?(?:Z|UTC|GMT|[-+]\d\d:?(?:\d\d)?)?)?"
_MONTH = r"(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-zA-Z]{0,6}\.?"
_WEEKDAY = r"(?:(?i:mon|tue|wed|thu|fri|sat|sun)[a-z]{0,6},? )?"
_YEAR_FIRST = rf"[12]\d{{3}}(?:[-/]\d\d?|[-/.]\d\d?[-/.]\d\d?{_TIME})"
_YEAR_LAST = rf"(\d\d?)[-/.](\d\d?)[-/.](\d{{4}}|\d\d)({_TIME})"
_DAY = r"\d\d?(?:st|nd|rd|th|\.)?"
_NAMED = (
    rf"{_WEEKDAY}(?:{_DAY}[- /]?{_MONTH}|{_MONTH}(?:[- /]{_DAY})?),?[- /]?(?:\d{{4}}|\d\d){_TIME}"
)
_MONTH_YEAR = r"(\d\d?)/([12]\d{3})"
DATE_LIKE = "|".join([_YEAR_FIRST, _YEAR_LAST, _NAMED, _MONTH_YEAR, _CLOCK])

TIME_OF_DAY_DATE = "1970-01-01"
"""The day on which a time without a date is placed."""


def dates_in_words(*moments: object) -> str:
    """One, or a range, without the part that no file had: midnight, or the day of a bare time."""
    text, day = " to ".join(map(str, moments)), f"{TIME_OF_DAY_DATE} "
    is_bare = text.count(day) == len(moments) and not text.endswith(" 00:00:00")
    return text.replace(day if is_bare else " 00:00:00", "")


@dataclass(frozen=True)
class DateReadings:
    """Distinct texts as dates, in each order. Both are the same where the order is no matter."""

    texts: pd.Series
    by_order: dict[DateOrder, pd.Series]

    @classmethod
    def of(cls, texts: pd.Series) -> DateReadings:
        if texts.str.fullmatch(_YEAR_FIRST).all():
            return cls(texts, dict.fromkeys(get_args(DateOrder), _parsed(texts)))
        dated = texts.where(texts.str.fullmatch(DATE_LIKE))
        year_last = dated.str.fullmatch(_YEAR_LAST)
        others = _parsed(_with_year_first(dated.where(~year_last)))
        if not year_last.any():
            return cls(texts, {"day_first": others, "month_first": others})
        numeric = _with_century(dated.where(year_last))
        orders: dict[DateOrder, str] = {"day_first": r"\3-\2-\1\4", "month_first": r"\3-\1-\2\4"}
        readings = {
            order: _parsed(numeric.str.replace(f"^{_YEAR_LAST}$", iso, regex=True)).fillna(others)
            for order, iso in orders.items()
        }
        dotted_times = _parsed(_dotted_times(texts))
        if dotted_times.count() > max(reading.count() for reading in readings.values()):
            readings = dict.fromkeys(orders, dotted_times)
        return cls(texts, readings)

    def order_matters(self) -> bool:
        return not self.by_order["day_first"].equals(self.by_order["month_first"])

    def proven_order(self) -> DateOrder | None:
        if not self.order_matters():
            return None
        counts = {order: dates.count() for order, dates in self.by_order.items()}
        if len(set(counts.values())) > 1:
            return max(counts, key=lambda order: counts[order])
        for order, dates in self.by_order.items():
            if dates.count() > 1 and (dates.dropna().dt.day == 1).all():
                return order
        # No country writes the month first with full stops.
        return "day_first" if self.texts.str.match(r"\d\d?\.\d\d?\.").any() else None

    def example(self) -> str:
        day_first, month_first = self.by_order.values()
        return str(self.texts[day_first.notna() & (day_first != month_first)].iloc[0])


def _with_century(texts: pd.Series) -> pd.Series:
    """As in spreadsheets, two-digit years are taken to lie near the present: 1950 to 2049."""
    for years, century in ((r"[0-4]\d", "20"), (r"[5-9]\d", "19")):
        pattern = rf"^(\d\d?[-/.]\d\d?)[-/.]({years})($|[ ,T])"
        texts = texts.str.replace(pattern, rf"\1/{century}\2\3", regex=True)
    return texts


def _with_year_first(texts: pd.Series) -> pd.Series:
    rewrites = [
        (rf"^({_CLOCK})$", rf"{TIME_OF_DAY_DATE} \1"),
        (rf"^{_MONTH_YEAR}$", r"\2-\1"),
        (rf"^({_MONTH})[- ](\d\d)$", r"1 \1 \2"),
    ]
    for pattern, replacement in rewrites:
        texts = texts.str.replace(pattern, replacement, regex=True)
    return texts


def _dotted_times(texts: pd.Series) -> pd.Series:
    pattern = r"^([01]?\d|2[0-3])\.([0-5]\d)\.([0-5]\d)$"
    times = texts.where(texts.str.match(pattern))
    return times.str.replace(pattern, rf"{TIME_OF_DAY_DATE} \1:\2:\3", regex=True)


def _parsed(texts: pd.Series) -> pd.Series:
    """In UTC where a zone is given. Each text is ISO, or has its month by name, or year first."""
    texts = _on_24_hour_clock(texts.str.replace(r"(:\d\d),(\d)", r"\1.\2", regex=True))
    dates = _in_format(texts, "ISO8601")
    for _ in range(12):
        left = texts[dates.isna()].dropna()
        with warnings.catch_warnings(action="ignore"):  # about an order that is not open here
            forms = [guess_datetime_format(text) for text in left.iloc[:: len(left) // 20 + 1]]
        known = [form for form in forms if form and not form.startswith("%Y-%d")]
        if not known or not (more := _in_format(left, known[0])).count():
            break
        dates = dates.fillna(more)
    named = texts[dates.isna() & texts.str.contains(_MONTH)]
    return dates.fillna(_in_format(named, "mixed"))


def _on_24_hour_clock(texts: pd.Series) -> pd.Series:
    """The format that pandas guesses from a morning's time ignores AM and PM."""
    if not texts.str.contains(_HALF_DAY).any():
        return texts

    def rewritten(time: re.Match[str]) -> str:
        return f"{int(time[1]) % 12 + 12 * (time[3] in 'Pp' or int(time[1]) > 12):02}{time[2]}"

    return texts.str.replace(r"(\d\d?)(:[\d:.]+) ?([AaPp])\.?[Mm]\.?", rewritten, regex=True)


def _in_format(texts: pd.Series, form: str) -> pd.Series:
    dates = pd.to_datetime(texts, format=form, errors="coerce", utc=True)
    return dates.dt.tz_localize(None).astype("datetime64[us]")


def dates_from_numbers(values: Doubles) -> pd.Series:
    """20240131, or a spreadsheet's day number such as 45322, or a year, or Unix time."""
    numbers = pd.Series(values)
    middle = numbers.median() if numbers.count() else 0
    if middle > 1e11:  # milliseconds
        numbers = numbers / 1000
    if 1e7 < middle < 3e7 or 1000 < middle < 3000:
        digits = numbers.where(numbers.between(1000, 3e7)).round().astype("Int64").astype("str")
        return _in_format(digits, "%Y%m%d" if middle > 1e7 else "%Y")
    origin, unit = ("1970-01-01", 1) if middle > 1e6 else ("1899-12-30", 86_400)
    seconds = (numbers * unit).where(lambda x: x.abs() < 8e9).round(3)
    return (np.datetime64(origin) + pd.to_timedelta(seconds, unit="s")).astype("datetime64[us]")
