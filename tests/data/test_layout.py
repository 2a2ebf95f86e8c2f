"""Dialects, and finding the table among titles, units and footers."""

import csv
import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import layerbook as lb
from layerbook.data.reading import body, fields
from samples import profiled, values

CLEAN = "city,size,price\nZürich,1.5,10\nKöln,2.25,20\nZürich,3.5,35\nKöln,4.75,41\n"
TABLE = {
    "city": ["Zürich", "Köln", "Zürich", "Köln"],
    "size": [1.5, 2.25, 3.5, 4.75],
    "price": [10, 20, 35, 41],
}
HEADER, _, ROWS = CLEAN.partition("\n")

SAME_AS_CLEAN = {
    "comma": CLEAN,
    "semicolon": CLEAN.replace(",", ";"),
    "semicolon and decimal comma": CLEAN.replace(",", ";").replace(".", ","),
    "tab": CLEAN.replace(",", "\t"),
    "bar": CLEAN.replace(",", "|"),
    "aligned spaces": "".join("  {:<9}{:>6}{:>7}\n".format(*x.split(",")) for x in CLEAN.split()),
    "space after comma": CLEAN.replace(",", ", "),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "no final newline": CLEAN.strip(),
    "BOM": CLEAN.encode("utf-8-sig"),
    "UTF-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "Windows-1252": CLEAN.encode("cp1252"),
    "sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "all quoted": "".join(
        ",".join(f'"{x}"' for x in line.split(",")) + "\n" for line in CLEAN.split()
    ),
    "single quotes": CLEAN.replace("Zürich", "'Zürich'").replace("Köln", "'Köln'"),
    "title": "Sales report\n\n" + CLEAN,
    "padded title": "Sales report,,\nExported,2024-01-31,\n,,\n" + CLEAN,
    "title with a comma": "Sales, by city\n" + CLEAN,
    "comments": "# made by a logger, version 2\n# rate: 10\n" + CLEAN,
    "header as a comment": "# " + CLEAN,
    "units": f"{HEADER}\n,m²,EUR\n{ROWS}",
    "empty rows": CLEAN.replace("\n", "\n\n") + ",,\n",
    "footer": CLEAN + "\nSource: our own survey\n",
    "padded footer": CLEAN + ",,\nSource: our own survey,,\n",
    "total": CLEAN + "Total,12,106\n",
    "empty trailing columns": CLEAN.replace("\n", ",,\n"),
    "trailing comma below the header": f"{HEADER}\n" + ROWS.replace("\n", ",\n"),
    "empty first column": "".join(f",{line}\n" for line in CLEAN.split()),
    "padded names": CLEAN.replace("size,", " size ,"),
    "header again": CLEAN.replace("Zürich,3.5", f"{HEADER}\nZürich,3.5"),
    "two files joined": "\ufeff" + CLEAN.replace("Zürich,3.5", f"\ufeff{HEADER}\nZürich,3.5"),
}


@pytest.mark.parametrize("content", SAME_AS_CLEAN.values(), ids=SAME_AS_CLEAN)
def test_reads_as_the_clean_file(content):
    assert values(content) == TABLE


@pytest.mark.parametrize("text", [x for x in SAME_AS_CLEAN.values() if isinstance(x, str)])
def test_every_line_is_header_or_data_or_skipped_for_a_reason(text):
    table = lb.read(text.encode())
    skipped = [line for skip in table.skipped for line in skip.lines]
    lines = sorted([table.found.header_row, *table.lines, *skipped])
    assert lines == list(range(1, len(text.splitlines()) + 1))


def test_what_was_skipped_is_listed():
    assert lb.read(f"Report\n{HEADER}\n,m,EUR\n{ROWS}\nThe end\n".encode()).account() == [
        "Skipped line 1: above the table.",
        "Skipped line 3: between the header and the data.",
        "Skipped line 8: empty.",
        "Skipped line 9: a footer or total below the table.",
    ]


@pytest.mark.parametrize("first", ["a,1.5,10", "rare,?,10", "a,,", "#4711,0,1"])
def test_a_file_with_no_header_loses_no_row(first):
    table = lb.read(f"{first}\nb,2.5,20\na,3.5,35\nb,4.5,41\n".encode())
    assert (len(table), table.names) == (4, ["column_1", "column_2", "column_3"])


def test_repeated_and_blank_names_become_unique():
    assert lb.read(b"x,x,,x_2, y  z \n1,2,3,4,5\n6,7,8,9,1\n").names == [
        "x",
        "x_3",
        "column_3",
        "x_2",
        "y z",
    ]


@pytest.mark.parametrize("header", ["name,2019,2020", "0,1,2", "name,colour,size"])
def test_unusual_headers_are_headers(header):
    rows = "a,red,big\nb,blue,big\n" if "colour" in header else "7,1.5,30\n9,2.5,12\n"
    assert lb.read(f"{header}\n{rows * 3}".encode()).names == header.split(",")


def test_row_names_from_r_do_not_shift_the_columns():
    assert values('"x" "y"\n"a" 1.5 2\n"b" 2.5 7\n"c" 3.5 9\n')["x"] == [1.5, 2.5, 3.5]


def test_one_column_with_decimal_commas_is_not_split():
    assert values("x\n1,5\n2,25\n3,5\n") == {"x": [1.5, 2.25, 3.5]}


@pytest.mark.parametrize("line", [2, 250, 501])
def test_a_row_with_a_field_too_many_is_named(line):
    lines = ["a,b", *(f"{n},{n % 7}" for n in range(500))]
    lines[line - 1] += ",9"
    table = lb.read("\n".join(lines).encode())
    assert len(table) == 499
    assert table.account() == [f"Skipped line {line}: more fields than the table has columns."]


def test_a_short_row_is_kept_and_named():
    table = lb.read(CLEAN.replace("2.25,20", "2.25").encode())
    assert len(table) == 4
    assert "line 3" in table.account()[0]


def test_line_numbers_allow_for_cells_of_several_lines():
    assert list(lb.read(b'a,b\n1,"two\nlines"\n2,x\n3,x\n').lines) == [2, 4, 5]


def test_an_unclosed_quote_is_named():
    with pytest.raises(lb.LayerbookError, match="line 3"):
        lb.read(CLEAN.replace("Köln,2", '"Köln,2').encode())


@pytest.mark.parametrize(
    ("content", "reading", "expected"),
    [
        (CLEAN.replace(",", ":"), {"separator": ":"}, TABLE),
        (f"a,b,c\nq,1,2\n{CLEAN}q,7,7\n", {"header_row": 3, "last_row": 7}, TABLE),
        (f"{HEADER}\nq,1,2\n{ROWS}", {"first_row": 3}, TABLE),
        (CLEAN.encode("cp850"), {"encoding": "cp850"}, TABLE),
        ("x;y\n1.234;1\n2.500;7\n", {"decimal": ","}, {"x": [1234, 2500], "y": [1, 7]}),
        ("x,y\n0,a\n7,NA\n9,b\n", {"missing": ["0"]}, {"x": [None, 7, 9], "y": ["a", "NA", "b"]}),
        (
            "9,a\n1,2\n3,4\n",
            {"header_row": 0, "first_row": 2},
            {"column_1": [1, 3], "column_2": [2, 4]},
        ),
        ("a,b\nc,d\n", {"header_row": 0}, {"column_1": ["a", "c"], "column_2": ["b", "d"]}),
    ],
)
def test_every_decision_can_be_overridden(content, reading, expected):
    assert values(content, **reading) == expected


def test_every_decision_is_visible():
    text = "Títle\nday;size\n13/01/2024;1,5\n01/02/2024;2,5\n".encode("cp1252")
    assert profiled(text).reading() == lb.Reading(
        separator=";",
        decimal=",",
        header_row=2,
        first_row=3,
        last_row=4,
        encoding="cp1252",
        date_order="day_first",
    )


@pytest.mark.parametrize("decimal", [".", ","])
def test_a_large_file_reads_as_a_small_one_does(monkeypatch, decimal):
    random = np.random.default_rng(0)
    frame = pd.DataFrame({name: random.normal(size=5_000).round(5) for name in "abc"}).astype("str")
    frame = frame.apply(lambda column: column.str.replace(".", decimal))
    frame["count"], frame["id"] = random.integers(10**6, size=(2, 5_000)).astype(str)
    frame.loc[[700, 701], "a"] = ["n/a", "inf"]
    frame.loc[4_321, ["b", "id"]] = ["12..5", "1234567890123456789"]
    content = frame.to_csv(sep=";", index=False) + "\nThe end\n"
    as_small = values(content)
    monkeypatch.setattr(body, "LARGE_CELLS", 0)
    monkeypatch.setattr(fields, "CHUNK_CELLS", 0)
    assert lb.read(content.encode()).cells["c"].dtype == float
    assert values(content) == as_small


WORDS = ["red", "dark blue", "a, b", 'say "hi"', "x;y", "Größe", "it's", "a|b"]


@st.composite
def tables(draw):
    rows = draw(st.integers(4, 25))

    def column(cells):
        return st.lists(cells, min_size=rows, max_size=rows)

    fractions = (
        st.integers(-(10**6), 10**6).map(lambda n: n / 100 + 0.0025).map(lambda x: round(x, 4))
    )
    kinds = [
        column(fractions),
        column(st.integers(20, 10**6)),
        column(
            st.dates(pd.Timestamp("1990-01-01").date(), pd.Timestamp("2040-01-01").date()).map(
                pd.Timestamp
            )
        ),
        st.lists(st.sampled_from(WORDS), min_size=2, max_size=2).flatmap(
            lambda x: column(st.sampled_from(x))
        ),
    ]
    columns = [draw(kinds[0]), *draw(st.lists(st.one_of(kinds), min_size=1, max_size=5))]
    names = draw(st.permutations(["alpha", "two words", "é (°C)", "a, b", "x1", "Price $"]))
    return dict(zip(names, draw(st.permutations(columns)), strict=False))


@given(
    tables(),
    st.sampled_from(",;\t|"),
    st.sampled_from(".,"),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    st.sampled_from([[], [["Quarterly report"], []]]),
)
def test_a_random_table_in_a_random_dialect_reads_back_equal(
    table, separator, decimal, newline, encoding, quoting, title
):
    def spelled(cell):
        if isinstance(cell, float):
            return f"{cell:.4f}".replace(".", decimal)
        return f"{cell:%Y-%m-%d}" if isinstance(cell, pd.Timestamp) else cell

    text = io.StringIO(newline="")
    rows = [map(spelled, row) for row in zip(*table.values(), strict=True)]
    csv.writer(text, delimiter=separator, lineterminator=newline, quoting=quoting).writerows(
        [*title, table, *rows]
    )
    columns = {name: {"sentinels": []} for name in table}
    frame = profiled(text.getvalue().encode(encoding), columns=columns).frame()
    assert {name: list(column) for name, column in frame.items()} == table


@given(st.text('ab1.,;"\t \n\r#-/', max_size=40) | st.binary(max_size=40))
def test_no_content_gives_anything_but_a_table_or_a_message(content):
    try:
        profile = profiled(content)
    except lb.LayerbookError as error:
        assert "sample.csv" in str(error)  # noqa: PT017
    else:
        assert len(profile.table) == len(profile.table.lines) > 0


def test_a_wide_file_skips_the_stage_of_text_and_reads_the_same(monkeypatch):
    frame = pd.DataFrame(np.random.default_rng(0).integers(3, size=(60, 200)).astype(str))
    frame[1], frame[2] = "00" + frame[1], frame[2].replace("0", "low")
    frame.loc[7, [3, 4]] = ["n/a", "inf"]
    frame.loc[8:9, 5] = "-999"
    content = frame.add_prefix("x").to_csv(index=False)
    assert lb.read(content.encode()).cells["x0"].dtype == float
    as_wide = values(content)
    monkeypatch.setattr(body, "LARGE_CELLS", 10**9)
    assert as_wide == values(content)


def test_a_second_header_is_pointed_out_and_a_lone_percent_sign_is_no_percentage():
    rows = "".join(f"c{n},{n}.5,{2 * n}.5\n" for n in range(40))
    notes = profiled(f"land,use,share\nx,1,2\n,use,share\n,PJ,%\n{rows}").notes()
    assert any("set the header row to 3" in note for note in notes)
    assert not any("Percentages" in note for note in notes)
    assert not any("again" in note for note in profiled(f"land,use,share\n{rows}").notes())
