"""Choosing one table where a file holds several."""

from collections.abc import Sequence

from layerbook.errors import LayerbookError, Question, quoted, unknown


def chosen_sheet(sheets: Sequence[str], wanted: str | None, name: str) -> str:
    if not sheets:
        raise LayerbookError(f"'{name}' holds no table. Choose another file.")
    if wanted is not None and wanted in sheets:
        return wanted
    if wanted is not None:
        raise unknown("sheet", wanted, sheets)
    if len(sheets) > 1:
        message = f"'{name}' holds several tables: {quoted(sheets)}. Which one is meant?"
        raise Question(name, message, "sheet", {sheet: sheet for sheet in sheets})
    return sheets[0]
