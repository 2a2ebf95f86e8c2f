"""Remembering the results of calls, so that a page or a worker repeats no work."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from pathlib import Path
from threading import Lock
from typing import Any

from layerbook.data.table import Table
from layerbook.model.model import Model
from layerbook.values import Value

RESULTS_KEPT, MOST_KEPT, CELLS_KEPT = 4, 32, 30_000_000
"""For each function and owner. Small tables and models are kept for a whole team."""


_lock = Lock()
_ownerless: dict[Hashable, Any] = {}


@dataclass
class _Entry:
    arguments: list[object]
    results: list[Any] = field(default_factory=list)
    """Empty until the call has ended."""
    lock: Lock = field(default_factory=Lock)


class _Shelves(dict[Hashable, Any]):
    def __reduce__(self) -> tuple[type, tuple[()]]:
        """An owner that is sent to a cluster leaves its results behind."""
        return _Shelves, ()


def remembered[**P, T](function: Callable[P, T], *arguments: P.args, **keywords: P.kwargs) -> T:
    """Results are kept on the first large argument, such as a table, and are freed with it."""
    given = [getattr(function, "__self__", None), *arguments, *keywords.values()]
    owner = next((x for x in given if not _is_plain(x)), None)
    key = (*map(str, keywords), *map(_key, given))
    with _lock:
        shelves = _ownerless if owner is None else vars(owner).setdefault("_remembered", _Shelves())
        shelf = shelves.setdefault(getattr(function, "__func__", function), {})
        # The arguments are kept too, so that no other object can take over their ids.
        entry = shelf[key] = shelf.pop(key, None) or _Entry(given)
    with entry.lock:  # a second caller waits for the first one's result
        if not entry.results:
            try:
                entry.results.append(function(*arguments, **keywords))
            finally:
                with _lock:
                    _tidy(shelf, key)
    result: T = entry.results[0]
    return result


def _key(value: object) -> Hashable:
    if isinstance(value, Value):
        return value.model_dump_json()
    return repr(value) if _is_plain(value) else id(value)


def _tidy(shelf: dict[Hashable, _Entry], key: Hashable) -> None:
    if key in shelf and not shelf[key].results:  # the call failed
        del shelf[key]
    while _is_overfull([result for entry in shelf.values() for result in entry.results]):
        del shelf[next(iter(shelf))]


def _is_overfull(results: list[object]) -> bool:
    def cells(result: object) -> float:
        if isinstance(result, Model):
            return sum(array.size for array in result.weights.values())
        return result.cells.size if isinstance(result, Table) else CELLS_KEPT

    is_large = len(results) > MOST_KEPT or sum(map(cells, results)) > CELLS_KEPT
    return is_large and len(results) > RESULTS_KEPT


def forget() -> None:
    with _lock:
        _ownerless.clear()


def _is_plain(value: object) -> bool:
    return value is None or isinstance(
        value, Value | str | int | float | Path | tuple | list | dict | type
    )
