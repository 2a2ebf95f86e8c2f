"""The largest table that Layerbook reads."""

from layerbook.errors import LayerbookError
from layerbook.machine import require_memory

MOST_BYTES = 2 * 1024**3
MOST_ROWS = 20_000_000
MOST_COLUMNS = 10_000
MOST_CELLS = 1_100_000_000


def check_bytes(size: int, name: str) -> None:
    if size > MOST_BYTES:
        raise LayerbookError(
            f"'{name}' holds more than {MOST_BYTES / 1024**3:g} GB, which is the limit. "
            "Use a sample of its rows."
        )
    require_memory(2 * size, f"Reading '{name}'", "Use a sample of its rows.")


def check_size(rows: int, columns: int, name: str) -> None:
    limits = {
        "rows": (rows, MOST_ROWS),
        "columns": (columns, MOST_COLUMNS),
        "cells": (rows * columns, MOST_CELLS),
    }
    for what, (count, most) in limits.items():
        if count > most:
            raise LayerbookError(
                f"'{name}' has more than {most:,} {what}, which is the limit. Use a part of it."
            )
    require_memory(8 * rows * columns, f"The cells of '{name}'", "Use a part of it.")
