"""Settling a decimal mark or a date order from the column, then from the file, then by asking."""

from collections.abc import Iterator

import pandas as pd

from layerbook.data.kinds.dates import DateReadings
from layerbook.data.kinds.numbers import Numerals
from layerbook.data.table import Table, holds_text
from layerbook.design.data import DateOrder, Decimal
from layerbook.errors import Question
from layerbook.values import Value


class Convention(Value):
    """How a column's cells were read. A model keeps it, to read new files in the same way."""

    decimal: Decimal | None = None
    unit: str | None = None
    date_order: DateOrder | None = None
    sentinels: tuple[float, ...] | None = None
    missing: tuple[str, ...] | None = None
    na_is_level: bool | None = None
    is_numbered: bool | None = None
    """Whether a category's levels are numbers."""


def decimal_mark(table: Table, name: str, numerals: Numerals, known: Convention) -> Decimal | None:
    """None where no cell has a mark."""
    proven, two_ways = numerals.proven_mark(), numerals.two_ways()
    # A workbook's own numbers have a full stop, whatever mark its text cells use.
    if table.reading.decimal and not (proven and table.found.sheet):
        return table.reading.decimal
    if proven or two_ways.empty:
        return proven
    elsewhere = table.remembered("decimal marks", lambda: _proven_marks(table))
    has_comma = two_ways.str.contains(",").any()
    if len(elsewhere) == 1 and table.found.separator is not None:
        return next(iter(elsewhere))
    # 950 beside 1.234 smells of thousands, where commas are free to be decimal marks.
    has_hundreds = numerals.bare.str.fullmatch(r"-?\d{3}").any()
    if not has_comma and not (has_hundreds and table.found.separator == ";"):
        return "."
    if known.decimal:
        return known.decimal
    if table.found.separator == ",":
        return "."
    raise Question(
        table.name,
        f"In column '{name}' of '{table.name}', '{two_ways.iloc[0]}' could be a fraction or "
        "thousands. Which is the decimal mark?",
        "decimal",
        {"A full stop, as in 1,234.5": ".", "A comma, as in 1.234,5": ","},
    )


def _proven_marks(table: Table) -> set[Decimal]:
    others = map(Numerals.of, _samples(table))
    marks = {x.proven_mark() for x in others if x.is_numeral.mean() > 0.5} | {table.found.decimal}
    return {mark for mark in marks if mark}


def date_order(table: Table, name: str, dates: DateReadings, known: Convention) -> DateOrder | None:
    """None where the order is no matter."""
    if not dates.order_matters():
        return None
    counts = {reading.count() for reading in dates.by_order.values()}
    if len(counts) > 1 and not table.reading.date_order:
        return dates.proven_order()
    if order := table.reading.date_order or known.date_order or dates.proven_order():
        return order
    elsewhere = {DateReadings.of(sample).proven_order() for sample in _samples(table)} - {None}
    if len(elsewhere) == 1:
        return elsewhere.pop()
    raise Question(
        table.name,
        f"In column '{name}' of '{table.name}', '{dates.example()}' could have its day or its "
        "month first. Which is it?",
        "date_order",
        {
            "Day first, as in 31/01/2024": "day_first",
            "Month first, as in 01/31/2024": "month_first",
        },
    )


def _samples(table: Table) -> Iterator[pd.Series]:
    for name in table.names[:200]:
        if holds_text(table.cells[name]):
            yield pd.Series(table.cells[name].cat.categories[:500], dtype="str").str.strip()
