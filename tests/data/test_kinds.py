"""What cells mean: numbers, missing values, categories, codes and dates."""

from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import layerbook as lb
from layerbook.errors import Question
from samples import profiled, values


def file_with(cells, name="x"):
    return f"{name}\tother\n" + "".join(f"{cell}\tq\n" for cell in cells)


def column(cells, **reading):
    return values(file_with(cells), **reading)["x"]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1,5", "2"], [1.5, 2]),
        (["1.234,50", "1.234"], [1234.5, 1234]),
        (["1,234.50", "1,234"], [1234.5, 1234]),
        (["1 234,5", "12\u00a0000"], [1234.5, 12_000]),
        (["1'234.5", "7"], [1234.5, 7]),
        (["$12", "(12)", "-$3", " $-   ", "$(4,53,375.00)"], [12, -12, -3, 0, -453_375]),
        (["12,50 €", "−3,00 €"], [12.5, -3]),
        (["45%", "7.5 %"], [0.45, 0.075]),
        (["6.75E-06", "3504.", ".5", "+2"], [6.75e-06, 3504, 0.5, 2]),
        (["1.5D+03", "2.0d-01"], [1500, 0.2]),
        (["1.2k", "3.4k", "7k", "500"], [1200, 3400, 7000, 500]),
        (["39.1 mm", "40 mm"], [39.1, 40]),
        (["21,5°C", "１２°C"], [21.5, 12]),
        (["0,125", "1,250"], [0.125, 1.25]),
        (["1.234", "2.500"], [1.234, 2.5]),
    ],
)
def test_numbers_follow_one_convention_in_a_column(cells, expected):
    assert column(cells) == expected


@given(
    st.lists(st.integers(-(10**10), 10**10), min_size=2, max_size=20),
    st.sampled_from([(",", "."), (".", ","), (" ", ","), ("", ","), ("'", ".")]),
    st.sampled_from(["{}", "${}", "{} €"]),
)
def test_amounts_in_any_style_read_back_equal(cents, marks, style):
    spellings = [
        style.format(f"{n / 100:,.2f}".translate(dict(zip(b",.", marks, strict=True))))
        for n in cents
    ]
    profile = profiled(file_with(spellings), columns={"x": {"kind": "number", "sentinels": []}})
    assert list(profile.columns["x"].values) == [n / 100 for n in cents]


def test_an_open_decimal_mark_is_settled_by_another_column_or_else_asked():
    assert values("x;y\n1,234;0,5\n2,500;1,5\n")["x"] == [1.234, 2.5]
    assert values("x;y\n1,234;0.5\n2,500;1.5\n")["x"] == [1234, 2500]
    assert values("x;y\n1.234;0,5\n950;1,5\n")["x"] == [1234, 950]
    with pytest.raises(Question, match=r"'1,234'.*decimal"):
        column(["1,234", "2,500"])


def test_markers_among_numbers_are_missing_and_counted():
    profile = profiled(file_with(["1.5", "", " ", "NA", "n/a", "?", "#N/A", "inf", "2.5"]))
    facts = profile.facts("x")
    assert (facts["kind"], facts["missing"], facts["mean"]) == ("number", 7, 2)


@pytest.mark.parametrize(
    "cells", [["NA", "EU", "AS"], ["None", "Low", "High"], ["1", "2", "4+"] * 5]
)
def test_words_that_are_real_categories_stay(cells):
    assert column(cells) == cells


@pytest.mark.parametrize("others", [["male", "female"], ["M", "F"], ["YES", "NO"]])
def test_na_beside_ordinary_words_is_missing(others):
    assert column([*others, "NA"]) == [*others, None]


@pytest.mark.parametrize(
    "cells", [["00123", "45678"], ["1234567890123456789", "1234567890123456788"]]
)
def test_codes_keep_their_digits(cells):
    assert column(cells) == cells


def test_one_bad_cell_among_numbers_is_reported():
    cells = [f"{n}.25" for n in range(1_000)]
    cells[500] = "12..5"
    profile = profiled(file_with(cells))
    assert (profile.columns["x"].kind, profile.columns["x"].missing) == ("number", 1)
    assert "'12..5' on line 502" in profile.notes()[0]


@pytest.mark.parametrize(
    ("cells", "first"),
    [
        (["01/02/2024", "13/02/2024"], "2024-02-01"),
        (["01/02/2024", "02/13/2024"], "2024-01-02"),
        (["1/2/24 3:04 PM", "2/13/24 11:00 AM"], "2024-01-02 15:04"),
        (["01.02.2024", "03.04.2024"], "2024-02-01"),
        (["01-02-2024", "01-03-2024"], "2024-02-01"),
        (["02/01/2024", "03/01/2024"], "2024-02-01"),
        (["2024-02-01", "2024-02-13 10:00"], "2024-02-01"),
        (["2024/2/1", "2024/2/13"], "2024-02-01"),
        (["1949-02", "1949-03"], "1949-02-01"),
        (["February 1, 2024", "May 3, 2024"], "2024-02-01"),
        (["01-Feb-24", "13-Mar-24"], "2024-02-01"),
        (["Feb-24", "Mar-24"], "2024-02-01"),
        (["2024-02-01T12:00:00+02:00", "2024-07-01T12:00:00Z"], "2024-02-01 10:00"),
        (["2024-02-01 10:00:00,250", "2024-02-01 10:00:01,500"], "2024-02-01 10:00:00.25"),
        (["18.00.00", "19.00.00"], "1970-01-01 18:00"),
        (["8:30", "19:05"], "1970-01-01 08:30"),
    ],
)
def test_dates_follow_the_evidence(cells, first):
    dates = column(cells)
    assert dates[0] == pd.Timestamp(first)
    assert None not in dates


@pytest.mark.parametrize("day", ["1/13/2024 ", "2024-01-13 ", "13 Jan 2024 ", ""])
@pytest.mark.parametrize(("am", "pm"), [(" AM", " PM"), ("am", "pm"), (" a.m.", " p.m.")])
def test_the_twelve_hour_clock_does_not_depend_on_the_first_row(day, am, pm):
    hours = {f"11:30{am}": 11, f"1:05{pm}": 13, f"12:00{am}": 0, f"12:30{pm}": 12}
    for times in permutations(hours, 2):
        dates = column([day + time for time in times])
        assert [date.hour for date in dates] == [hours[time] for time in times]


@pytest.mark.parametrize(
    "cells",
    [
        ["45323", "45400"],
        ["20240201", "20240418"],
        ["1706745600", "1713398400"],
        ["1706745600000", "1713398400000"],
    ],
)
def test_numbered_dates_are_dates_where_the_name_says_so(cells):
    assert values(file_with(cells, "order date"))["order date"][0] == pd.Timestamp("2024-02-01")
    assert column(cells) == [float(cell) for cell in cells]


def test_an_open_date_order_is_asked():
    cells = ["01/02/2024", "03/04/2024"]
    with pytest.raises(Question, match="date_order='day_first'"):
        column(cells)
    assert column(cells, date_order="month_first")[0] == pd.Timestamp("2024-01-02")


@pytest.mark.parametrize("sentinel", [-200, -999])
def test_a_sentinel_is_missing_and_one_click_restores_it(sentinel):
    profile = profiled(file_with([sentinel, *np.arange(-2, 30, 0.5), sentinel]))
    assert profile.columns["x"].missing == 2
    (finding,) = (x for x in profile.review.findings if x.topic == "sentinel")
    assert str(sentinel) in finding.message
    restored = finding.remedy.applied_to(lb.Experiment(data=profile.data))
    assert lb.inspect(restored.data, profile.table).columns["x"].missing == 0


def test_a_sentinel_among_numbered_categories_is_said_and_can_be_restored():
    profile = profiled(file_with([1, 2, 3, 4, 5, -999] * 10))
    assert (profile.columns["x"].kind, profile.columns["x"].missing) == ("category", 10)
    (finding,) = (x for x in profile.review.findings if x.topic == "sentinel")
    restored = finding.remedy.applied_to(lb.Experiment(data=profile.data))
    assert lb.inspect(restored.data, profile.table).columns["x"].missing == 0


@pytest.mark.parametrize(
    "cells", [[-20, -20, -18, -5, 0, 7, 30], [-10, 0, 10] * 3, [-999, 1, 2, 3, 4, 5]]
)
def test_honest_negative_numbers_are_no_sentinels(cells):
    assert column(cells) == cells


@pytest.mark.parametrize(
    ("cells", "kind"),
    [
        ([1, 2, 3, 4] * 20, "category"),
        (list(range(24)) * 10, "category"),
        ([4, 6, 8] * 20, "number"),
        (list(range(40)) * 10, "number"),
        ([f"C-{n}" for n in range(50)], "text"),
        ([f"we were not very happy with visit number {n % 25} at all" for n in range(100)], "text"),
    ],
)
def test_kinds_are_guessed_and_can_be_overridden(cells, kind):
    assert profiled(file_with(cells)).columns["x"].kind == kind
    assert (
        profiled(file_with(cells), columns={"x": {"kind": "category"}}).columns["x"].kind
        == "category"
    )
