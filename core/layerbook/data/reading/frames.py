"""Formats whose columns come named and typed: DataFrames, Parquet, JSON and bundled data."""

import json
from typing import IO, Any

import numpy as np
import pandas as pd

from layerbook.data.reading import limits
from layerbook.data.reading.choice import chosen_sheet
from layerbook.data.table import Skipped, Table, readable_names, text_cells
from layerbook.design.data import Reading
from layerbook.design.experiment import BUNDLED
from layerbook.errors import LayerbookError, unknown

BUNDLED_SETS = ("iris", "wine", "breast_cancer", "diabetes", "digits")


def read_frame(frame: pd.DataFrame, name: str, reading: Reading) -> Table:
    limits.check_size(*frame.shape, name)
    if any(frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    numbers = np.arange(1, len(frame) + 1)
    chosen = (numbers >= (reading.first_row or 1)) & (numbers <= (reading.last_row or len(frame)))
    skipped = [] if chosen.all() else [Skipped("outside the chosen rows", numbers[~chosen])]
    frame = (frame[chosen] if skipped else frame).reset_index(drop=True)
    given = (" ".join(map(str, x)) if isinstance(x, tuple) else x for x in frame.columns)
    columns = {new: frame.iloc[:, position] for position, new in enumerate(readable_names(given))}
    return Table(
        name,
        pd.DataFrame({new: _cells(column) for new, column in columns.items()}, copy=False),
        numbers[chosen],
        skipped=skipped,
        declared_categories=frozenset(new for new in columns if columns[new].dtype == "category"),
    )


def _cells(column: pd.Series) -> pd.Series:
    kind = column.dtype.kind
    if kind == "M":
        return pd.to_datetime(column, utc=True).dt.tz_localize(None)
    if kind == "f" or (kind in "iu" and not (column.astype("float64").abs() >= 1e15).any()):
        return pd.Series(column.to_numpy(np.float64, na_value=np.nan), copy=False)
    return text_cells(column)


def read_parquet(file: IO[bytes], name: str, reading: Reading) -> Table:
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        parquet = pq.ParquetFile(file)
        facts = parquet.metadata
        limits.check_size(facts.num_rows, facts.num_columns, name)
        groups = map(facts.row_group, range(facts.num_row_groups))
        limits.check_bytes(sum(group.total_byte_size for group in groups), name)
        frame = parquet.read().to_pandas(integer_object_nulls=True)
    except (pa.ArrowException, OSError) as error:
        raise LayerbookError(
            f"'{name}' is a damaged or incomplete Parquet file. Save it again."
        ) from error
    return read_frame(frame, name, reading)


def read_json(text: IO[str], name: str, reading: Reading) -> Table:
    documents = _json_documents(text.read(), name)
    tables = {"": documents} if len(documents) > 1 else _json_tables(documents[0])
    title = chosen_sheet(list(tables), reading.sheet if len(tables) > 1 else None, name)
    records = tables[title]
    if not all(isinstance(record, dict | list) for record in records):
        raise LayerbookError(f"'{name}' is JSON, but not a list of records. Save it as one.")
    # Objects keep the digits of a long id beside a null, which floats would not.
    frame = pd.DataFrame(list(map(_flattened, records)), dtype=object)
    table = read_frame(frame, name, reading)
    table.unit, table.sheets = "record", tuple(tables) if len(tables) > 1 else ()
    table.found = Reading(decimal=".", sheet=title if len(tables) > 1 else None)
    return table


def _json_documents(text: str, name: str) -> list[Any]:
    """One document, or one on each line."""
    lines = [(number, line) for number, line in enumerate(text.split("\n"), 1) if line.strip()]
    is_lines = (
        len(lines) > 1 and lines[0][1].rstrip()[-1] in "}]" and lines[1][1].lstrip()[0] in "{["
    )
    documents = []
    for number, document in lines if is_lines else [(1, text)]:
        try:
            documents.append(json.loads(document))
        except (ValueError, RecursionError) as error:
            line = number + getattr(error, "lineno", 1) - 1
            raise LayerbookError(f"Line {line} of '{name}' is not valid JSON. Mend it.") from error
    return documents


def _json_tables(document: Any) -> dict[str, list[Any]]:
    if isinstance(document, list):
        return {"": document}
    if {"columns", "data"} <= document.keys() and isinstance(document["data"], list):
        rows = (row for row in document["data"] if isinstance(row, list))
        return {"": [dict(zip(map(str, document["columns"]), row, strict=False)) for row in rows]}
    lists = {key: value for key, value in document.items() if isinstance(value, list) and value}
    if nested := {key: value for key, value in lists.items() if isinstance(value[0], dict)}:
        return nested
    values = list(document.values())
    by_column = all(isinstance(value, dict) for value in values) or (
        len(lists) == len(values) and len(set(map(len, values))) == 1
    )
    return {
        "": pd.DataFrame(document, dtype=object).to_dict("records") if by_column else [document]
    }


def _flattened(record: dict[str, Any] | list[Any], prefix: str = "") -> dict[str, Any]:
    if isinstance(record, list):
        return {f"column_{position}": cell for position, cell in enumerate(record, 1)}
    flat: dict[str, Any] = {}
    for key, cell in record.items():
        flat |= (
            _flattened(cell, f"{prefix}{key}.") if isinstance(cell, dict) else {prefix + key: cell}
        )
    return flat


def read_bundled(name: str, reading: Reading) -> Table:
    """A data set that scikit-learn ships, with its classes by name."""
    from sklearn import datasets

    key = name.removeprefix(BUNDLED)
    if key not in BUNDLED_SETS:
        raise unknown("data set in scikit-learn", key, BUNDLED_SETS)
    bundle = getattr(datasets, f"load_{key}")(as_frame=True)
    frame = bundle.frame
    if "target_names" in bundle:
        frame["target"] = bundle.target_names[frame["target"]]
    return read_frame(frame, name, reading)
