"""Arrow's fields against the csv module's."""

import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from layerbook.data.reading import survey
from layerbook.data.reading.dialect import Dialect
from layerbook.data.reading.fields import Fields

CELLS = [
    "",
    "a",
    " b c ",
    "1.5",
    '"x,y; z"',
    ' "q"',
    '"say ""hi"""',
    '"two\nlines"',
    '5" nail',
    "é",
]


@pytest.mark.parametrize("separator", [",", ";", " ", "\t", "¦"])
@given(st.lists(st.lists(st.sampled_from(CELLS), max_size=4), min_size=2, max_size=6))
@settings(max_examples=40)
def test_any_records_are_split_as_the_csv_module_splits_them(monkeypatch, separator, rows):
    monkeypatch.setattr(survey, "HEAD_RECORDS", 0)  # which are parsed whatever they look like
    text = io.StringIO("".join(f"{separator.join(row)}\n" for row in rows))
    dialect = Dialect(separator)
    found = survey.survey(text, dialect, "f")
    width = max(found.widths.max(), 1)
    text.seek(0)
    expected = [row + [""] * (width - len(row)) for row in dialect.records(text)]
    fields = Fields(text, "f", dialect, found, range(len(expected)), width)
    (chunk,) = fields.chunks(list(range(width)))
    assert [[x.strip() for x in row.values()] for row in chunk.to_pylist()] == [
        [x.strip() for x in row] for row in expected
    ]
