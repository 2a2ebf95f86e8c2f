"""Formats other than plain text, files that are no tables, and the limits."""

import gzip
import io
import json
import zipfile

import numpy as np
import pandas as pd
import pytest
import xlwt
from scipy.io import savemat

import layerbook as lb
from layerbook.data.reading import limits
from layerbook.errors import Question
from samples import csv, profiled, values

FRAME = pd.DataFrame(
    {"size": [1.234, 2.5, None, 4.125], "count": [10, 20, 35, 41], "city": ["Köln", "Bern"] * 2}
)
TABLE = {"size": [1.234, 2.5, None, 4.125], "count": [10, 20, 35, 41], "city": ["Köln", "Bern"] * 2}


def written(write):
    content = io.BytesIO()
    write(content)
    return content.getvalue()


def workbook(engine="openpyxl", **sheets):
    def write(content):
        with pd.ExcelWriter(content, engine=engine) as writer:
            for name, frame in sheets.items():
                frame.to_excel(writer, sheet_name=name, index=False, startrow=2, startcol=1)

    return written(write)


def old_workbook():
    book = xlwt.Workbook()
    sheet = book.add_sheet("data")
    for column, (name, cells) in enumerate(TABLE.items()):
        for row, cell in enumerate([name, *cells]):
            sheet.write(row, column, cell)
    return written(book.save)


def zipped(**members):
    def write(content):
        with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, member in members.items():
                archive.writestr(name, member)

    return written(write)


def matlab(**variables):
    return written(lambda content: savemat(content, variables))


ARFF = """% a comment, with a comma
@relation sample
@attribute size numeric
@ATTRIBUTE 'count' integer
@attribute city {'Köln', Bern}

@data
1.234,10,'Köln'
% it's a comment
2.5,20,Bern
?,35,'Köln'
4.125,41,Bern
"""
VECTORS = {name: FRAME[name].to_numpy() for name in FRAME}
FORMATS = {
    "gzip": lambda: gzip.compress(csv(FRAME)),
    "zip": lambda: zipped(
        **{"d/table.csv": csv(FRAME), "__MACOSX/._table.csv": "x", "README": "x"}
    ),
    "xlsx": lambda: workbook(
        empty=pd.DataFrame(), data=FRAME, notes=pd.DataFrame({"about": ["us"]})
    ),
    "zipped xlsx": lambda: zipped(book=workbook(data=FRAME)),
    "ods": lambda: workbook("odf", data=FRAME),
    "xls": old_workbook,
    "parquet": lambda: written(FRAME.to_parquet),
    "JSON records": lambda: FRAME.to_json(orient="records", indent=2),
    "JSON under a key": lambda: f'{{"version": 1, "rows": {FRAME.to_json(orient="records")}}}',
    "JSON columns": FRAME.to_json,
    "JSON lines": lambda: FRAME.to_json(orient="records", lines=True),
    "ARFF": lambda: ARFF,
    "mat vectors": lambda: matlab(**VECTORS, rate=10),
    "mat struct": lambda: matlab(log=VECTORS),
    "pasted": lambda: FRAME.to_csv(sep="\t", index=False, lineterminator="\r\n"),
}


@pytest.mark.parametrize("name", FORMATS)
def test_every_format_gives_the_same_table(name):
    assert values(FORMATS[name]()) == TABLE


def test_a_data_frame_gives_the_same_table():
    frame = FRAME.astype({"count": "Int64", "city": "category"}).set_axis([7, 3, 9, 1])
    profile = lb.inspect(lb.Data(source="frame"), frame)
    pd.testing.assert_frame_equal(profile.frame(), profiled(FRAME).frame())


def test_a_workbook_keeps_its_dates_and_row_numbers():
    days = pd.to_datetime(["2024-02-01", "2024-03-04 12:30"], format="ISO8601")
    content = workbook(data=pd.DataFrame({"when": days, "x": [1.5, 2.5]}))
    assert values(content)["when"] == list(days)
    assert list(lb.read(content).lines) == [4, 5]


def test_json_keeps_long_ids_and_flattens_nested_records():
    records = [{"id": 1234567890123456789, "at": {"x": 1.5}}, {"id": None, "at": {"x": 2.5}}]
    assert values(json.dumps(records)) == {"id": ["1234567890123456789", None], "at.x": [1.5, 2.5]}


def test_a_matlab_matrix_joins_vectors_of_its_length():
    matrix = np.arange(8).reshape(4, 2) / 2
    assert list(values(matlab(m=matrix))) == ["column_1", "column_2"]
    assert list(values(matlab(u=matrix, y=matrix[:, 0]))) == ["u_1", "u_2", "y"]


@pytest.mark.parametrize(
    ("content", "choice"),
    [
        (lambda: workbook(old=FRAME[:3], new=FRAME), "new"),
        (lambda: zipped(old=csv(FRAME[:3]), new=csv(FRAME)), "new"),
        (lambda: matlab(old=np.ones(3), **VECTORS), "size, count and city"),
    ],
)
def test_several_tables_are_a_choice(content, choice):
    with pytest.raises(Question) as asked:
        lb.read(content())
    assert list(asked.value.answers.values()) == ["old", choice]
    assert values(content(), sheet=choice) == TABLE


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (lambda: b"", "is empty"),
        (lambda: b" \n\n", "is empty"),
        (lambda: b"a,b,c\n", "no rows of data"),
        (lambda: b"\x89PNG\r\n\x1a\n" + bytes(range(256)), "picture"),
        (lambda: bytes(range(256)) * 9, "not a table"),
        (lambda: b"<!DOCTYPE html><p>Not found", "web page"),
        (lambda: workbook(data=FRAME)[:2000], "damaged or incomplete"),
        (lambda: old_workbook()[:700], "damaged or incomplete"),
        (lambda: gzip.compress(csv(FRAME))[:-12], "damaged or incomplete"),
        (lambda: written(FRAME.to_parquet)[:-20], "damaged or incomplete"),
        (lambda: matlab(**VECTORS)[:200], "damaged or incomplete"),
        (lambda: b'[{"a": 1},\n {"a": }]', "Line 2"),
        (lambda: gzip.compress(gzip.compress(csv(FRAME))), "another archive"),
    ],
)
def test_what_is_no_table_gets_a_sentence_with_the_cause(content, cause):
    with pytest.raises(lb.LayerbookError, match=cause):
        lb.read(content(), name="data.csv")


def test_the_limits_are_above_what_analysts_bring():
    limits.check_bytes(1024**3, "file")
    limits.check_size(10_000_000, 100, "file")
    limits.check_size(200_000, 5_000, "file")
    with pytest.raises(lb.LayerbookError, match="10,000 columns"):
        lb.read(b"1," * 10_001 + b"1\n")


@pytest.mark.parametrize("pack", [bytes, gzip.compress, lambda content: zipped(table=content)])
@pytest.mark.parametrize(("limit", "most"), [("MOST_BYTES", 5_000), ("MOST_ROWS", 1_000)])
def test_a_file_past_a_limit_is_refused_also_when_packed(monkeypatch, pack, limit, most):
    monkeypatch.setattr(limits, limit, most)
    with pytest.raises(lb.LayerbookError, match="which is the limit"):
        lb.read(pack(b"a,b\n" + b"1,2\n" * 2_000))
