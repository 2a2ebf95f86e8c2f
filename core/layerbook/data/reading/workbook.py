"""xlsx, xls and ods. A sheet goes the way of delimited text, so one code finds every table."""

import csv
import io
from dataclasses import replace
from typing import IO

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    PasswordError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from layerbook.data.reading import limits
from layerbook.data.reading.choice import chosen_sheet
from layerbook.data.reading.delimited import read_delimited
from layerbook.data.reading.dialect import Dialect
from layerbook.data.table import Table
from layerbook.design.data import Reading
from layerbook.errors import LayerbookError


def read_workbook(file: IO[bytes], name: str, reading: Reading) -> Table:
    try:
        sheets = _sheets(CalamineWorkbook.from_filelike(file), reading.sheet)
    except PasswordError as error:
        raise LayerbookError(f"'{name}' is locked with a password. Save it without one.") from error
    except CalamineError as error:
        raise LayerbookError(
            f"'{name}' is a damaged or incomplete workbook. Save or download it again."
        ) from error
    # A cover sheet or a page of notes is no table, unless nothing else is.
    tables = [title for title, sheet in sheets.items() if sheet.height > 2 and sheet.width > 1]
    title = chosen_sheet(
        list(sheets) if reading.sheet else tables or list(sheets), reading.sheet, name
    )
    sheet = sheets[title]
    limits.check_size(sheet.height, sheet.width, name)
    text = io.StringIO()
    left = sheet.start[1] if sheet.start else 0
    rows = (map(_spelled, row[left:]) for row in sheet.to_python(skip_empty_area=False))
    csv.writer(text, lineterminator="\n").writerows(rows)
    table = read_delimited(text, name, reading.but(decimal=None), Dialect())
    found = table.found.but(separator=None, decimal=".", sheet=title)
    return replace(table, found=found, sheets=tuple(sheets), unit="row")


def _sheets(workbook: CalamineWorkbook, wanted: str | None) -> dict[str, CalamineSheet]:
    sheets = (
        workbook.get_sheet_by_name(sheet.name, load_merged_cells=False)
        for sheet in workbook.sheets_metadata
        if sheet.typ == SheetTypeEnum.WorkSheet
        and (sheet.visible == SheetVisibleEnum.Visible or sheet.name == wanted)
    )
    return {sheet.name: sheet for sheet in sheets if sheet.height}


def _spelled(cell: object) -> str:
    if isinstance(cell, float):
        spelling = repr(cell).removesuffix(".0")
        # A fourth decimal shows that 1.234 is a fraction, whatever the text cells look like.
        return spelling + "0" if spelling[-4:-3] == "." and "e" not in spelling else spelling
    if isinstance(cell, bool):
        return str(cell).upper()
    return " ".join(str(cell).splitlines())
