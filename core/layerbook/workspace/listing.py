"""A project's runs at a glance. Every page lists them, so only the changed ones are read again."""

import os
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from time import time

from layerbook.errors import LayerbookError
from layerbook.workspace.run import RECORD, Label, Run, RunRecord

SETTLED_SECONDS = 3
"""A folder's time is coarse, so until then a further change might not show in it."""


@dataclass(frozen=True)
class Listed:
    run: Run
    record: RunRecord
    label: Label

    @property
    def name(self) -> str:
        return self.label.or_title(self.record)


def listing(folder: Path) -> tuple[list[Listed], dict[Run, str]]:
    """Oldest first, and apart from them the runs that cannot be read, each with the reason."""
    entries: list[os.DirEntry[str]] = []
    with suppress(FileNotFoundError):
        entries = [entry for entry in os.scandir(folder) if entry.name.isdecimal()]
    listed, damaged, settled = [], {}, time() - SETTLED_SECONDS
    for entry in sorted(entries, key=lambda entry: int(entry.name)):
        try:
            changed = [os.stat(x).st_mtime for x in (entry, f"{entry.path}/{RECORD}")]  # noqa: PTH116
            read = _read if max(changed) < settled else _read.__wrapped__
            listed.append(read(entry.path, *changed))
        except FileNotFoundError:
            pass  # it is deleted, or not yet written
        except LayerbookError as error:
            damaged[Run(Path(entry))] = str(error)
    return listed, damaged


@lru_cache(maxsize=4_096)
def _read(folder: str, *changed: float) -> Listed:
    run = Run(Path(folder))
    return Listed(run, run.record(), run.label())
