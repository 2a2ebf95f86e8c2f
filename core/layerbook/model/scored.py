"""A file's rows with their predictions, as a CSV in which the user's text stays text."""

import pandas as pd

from layerbook.data.kinds.numbers import number_text
from layerbook.data.table import Table, holds_text

_FORMULA = r"\s*(?:[=@]|[-+](?![\d\s.,'$€£%]*(?:[eE][-+]?\d+)?$)).|[\t\r]"


def with_predictions(table: Table, predictions: pd.DataFrame) -> pd.DataFrame:
    """An earlier column of the same name, such as an old prediction, is kept under another."""
    taken = {*predictions.columns, *table.names}
    renames = {}
    for name in set(table.names) & set(predictions.columns):
        renames[name] = f"{name}_in_file"
        while renames[name] in taken:
            renames[name] += "_"
    return pd.concat([table.cells.rename(columns=renames), predictions], axis=1)


def csv_text(frame: pd.DataFrame) -> str:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    columns = [_inert_column(column) for _, column in frame.items()]
    safe = pd.DataFrame(dict(enumerate(columns)), copy=False)
    header = _inert(pd.Series(frame.columns, dtype="str")).tolist()
    return safe.to_csv(index=False, header=header, lineterminator="\n", float_format=number_text)


def _inert_column(column: pd.Series) -> pd.Series:
    return _inert(column.astype("str")) if holds_text(column) or column.dtype == "str" else column


def _inert(texts: pd.Series) -> pd.Series:
    return texts.mask(texts.str.match(_FORMULA), "'" + texts)
