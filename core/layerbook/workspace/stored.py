"""The workspace's records: versioned JSON, written atomically."""

import json
from contextlib import suppress
from datetime import UTC, datetime
from functools import lru_cache
from pathlib import Path
from typing import Self, cast

from pydantic import Field

from layerbook.errors import LayerbookError
from layerbook.files import read_file, write_atomically
from layerbook.values import Value

FORMAT = 1


class Record(Value):
    """Defaults are written out, so a later change of default cannot alter what was stored."""

    format: int = FORMAT
    created: datetime = Field(default_factory=lambda: datetime.now(UTC))

    @classmethod
    def read(cls, path: Path) -> Self:
        return cast(Self, _parsed(cls, read_file(path), path.name))

    def write(self, path: Path) -> None:
        write_atomically(path, self.model_dump_json(indent=1).encode())


@lru_cache(maxsize=2_048)
def _parsed(kind: type[Record], content: bytes, name: str) -> Record:
    """A page reads every run's record, and few have changed."""
    with suppress(ValueError, LookupError, TypeError):  # validation names these faults below
        if json.loads(content)["format"] > FORMAT:
            raise LayerbookError("This was saved by a newer Layerbook. Upgrade to open it.")
    return kind.from_json(content, f"The stored file '{name}'")
