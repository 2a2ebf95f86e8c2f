"""The one entry point: a file of any format, or a DataFrame, becomes a Table."""

import gzip
import io
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import IO, Any

import pandas as pd

from layerbook.data.reading import limits
from layerbook.data.reading.choice import chosen_sheet
from layerbook.data.reading.frames import read_bundled, read_frame, read_parquet
from layerbook.data.reading.matlab import read_matlab
from layerbook.data.reading.text import read_text
from layerbook.data.reading.workbook import read_workbook
from layerbook.data.table import Table
from layerbook.design.data import Reading
from layerbook.design.experiment import BUNDLED
from layerbook.errors import LayerbookError

Readable = str | Path | bytes | pd.DataFrame | Mapping[str, Any] | Table

NOT_TABLES = {
    b"\x89PNG": "a picture (PNG)",
    b"\xff\xd8\xff": "a picture (JPEG)",
    b"GIF87a": "a picture (GIF)",
    b"GIF89a": "a picture (GIF)",
    b"%PDF-": "a PDF document",
    b"7z\xbc\xaf": "a 7z archive",
    b"Rar!\x1a": "a RAR archive",
    b"\x89HDF": "an HDF5 file",
    b"SQLite format": "an SQLite database",
}
BINARY_FORMATS: dict[bytes, Callable[[IO[bytes], str, Reading], Table]] = {
    b"PAR1\x15": read_parquet,
    b"MATLAB 5.0": read_matlab,
    b"MATLAB 7.3": read_matlab,
    b"\xd0\xcf\x11\xe0": read_workbook,
}


def read(
    source: Readable, reading: Reading | None = None, name: str | None = None, **overrides: Any
) -> Table:
    """Read a path, a file's bytes, a DataFrame or a dict of columns.

    `overrides` are fields of `Reading`."""
    reading = (reading or Reading()).but(**overrides)
    if isinstance(source, Table):
        return source
    if isinstance(source, pd.DataFrame | Mapping):
        table = read_frame(pd.DataFrame(source), name or "the table", reading)
    elif isinstance(source, bytes):
        table = _read_file(io.BytesIO(source), name or "the file", reading)
    elif str(source).startswith(BUNDLED):
        table = read_bundled(str(source), reading)
    else:
        path = Path(source)
        try:
            with path.open("rb") as file:
                # A pipe cannot be read twice.
                content = file if file.seekable() else io.BytesIO(file.read(limits.MOST_BYTES + 1))
                table = _read_file(content, name or path.name, reading)
        except OSError as error:
            raise LayerbookError(f"Cannot open '{path}': {error.strerror or error}.") from error
    if not len(table):
        raise LayerbookError(f"'{table.name}' has no rows of data. Choose a file that has some.")
    return replace(table, reading=reading)


def _read_file(file: IO[bytes], name: str, reading: Reading, *, unpacked: bool = False) -> Table:
    """The content decides the format, since names often lie."""
    limits.check_bytes(file.seek(0, io.SEEK_END), name)
    file.seek(0)
    start = file.read(16)
    file.seek(0)
    for signature, what in NOT_TABLES.items():
        if start.startswith(signature):
            raise LayerbookError(f"'{name}' is {what}, not a table. Save the data as CSV or xlsx.")
    for signature, read_format in BINARY_FORMATS.items():
        if start.startswith(signature):
            return read_format(file, name, reading)
    if start.startswith(b"PK\x03\x04"):
        return _read_zip(file, name, reading, unpacked=unpacked)
    if start.startswith(b"\x1f\x8b"):
        _refuse_nesting(name, unpacked=unpacked)
        with _undamaged(name), gzip.open(file) as packed, _unpacked(packed, name) as content:
            return _read_file(content, name, reading, unpacked=True)
    return read_text(file, name, reading)


def _read_zip(file: IO[bytes], name: str, reading: Reading, *, unpacked: bool) -> Table:
    with _undamaged(name), zipfile.ZipFile(file) as archive:
        limits.check_bytes(sum(member.file_size for member in archive.infolist()), name)
        members = archive.namelist()
        if "content.xml" in members or any(member.startswith("xl/") for member in members):
            file.seek(0)
            return read_workbook(file, name, reading)
        if "[Content_Types].xml" in members:
            raise LayerbookError(f"'{name}' is a document, not a table. Save the data as CSV.")
        _refuse_nesting(name, unpacked=unpacked)
        tables = [member for member in members if _may_be_table(member)]
        # With one file inside, `sheet` is free to name a sheet of that file.
        inner = (
            reading if len(tables) == 1 and reading.sheet not in tables else reading.but(sheet=None)
        )
        member = chosen_sheet(tables, reading.sheet if len(tables) > 1 else None, name)
        if archive.getinfo(member).flag_bits & 1:
            raise LayerbookError(f"'{name}' is locked with a password. Unpack it first.")
        with archive.open(member) as packed, _unpacked(packed, name) as content:
            table = _read_file(content, name, inner, unpacked=True)
    if len(tables) == 1:
        return table
    return replace(table, sheets=tuple(tables), found=table.found.but(sheet=member))


def _may_be_table(member: str) -> bool:
    file = member.rpartition("/")[2].lower()
    return bool(file) and not file.startswith((".", "readme", "license", "licence"))


def _refuse_nesting(name: str, *, unpacked: bool) -> None:
    if unpacked:
        raise LayerbookError(f"'{name}' holds another archive. Unpack it first.")


@contextmanager
def _undamaged(name: str) -> Iterator[None]:
    try:
        yield
    except (
        zipfile.BadZipFile,
        gzip.BadGzipFile,
        zlib.error,
        EOFError,
        NotImplementedError,
    ) as error:
        raise LayerbookError(
            f"'{name}' is a damaged or incomplete workbook or archive. Save or download it again."
        ) from error


@contextmanager
def _unpacked(packed: IO[bytes] | gzip.GzipFile, name: str) -> Iterator[IO[bytes]]:
    with tempfile.TemporaryFile() as content:
        while block := packed.read(1 << 22):
            content.write(block)
            limits.check_bytes(content.tell(), name)
        yield content
