"""The workspace's records: versioned JSON, written atomically."""

import json
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Self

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
        content = read_file(path)
        with suppress(ValueError, LookupError, TypeError):  # validation names these faults below
            if json.loads(content)["format"] > FORMAT:
                raise LayerbookError("This was saved by a newer Layerbook. Upgrade to open it.")
        return cls.from_json(content, f"The stored file '{path.name}'")

    def write(self, path: Path) -> None:
        write_atomically(path, self.model_dump_json(indent=1).encode())
