"""The workspace's records: versioned JSON, written atomically."""

import json
from contextlib import suppress
from datetime import UTC, datetime
from functools import lru_cache
from pathlib import Path
from typing import Self, cast

from pydantic import Field, ValidationError

from layerbook.errors import LayerbookError
from layerbook.files import read_file, write_atomically
from layerbook.values import Value

FORMAT = 2


class Damaged(LayerbookError):
    """A stored file is not what was written."""


class Record(Value):
    """Defaults are written out, so a later change of default cannot alter what was stored."""

    format: int = FORMAT
    created: datetime = Field(default_factory=lambda: datetime.now(UTC))

    @classmethod
    def read(cls, path: Path) -> Self:
        return cast(Self, _parsed(cls, read_file(path), path.name))

    @classmethod
    def read_or_new(cls, path: Path) -> Self:
        """For a record that nothing depends on. A damaged one is put aside, under another name."""
        try:
            return cls.read(path) if path.exists() else cls()
        except Damaged:
            with suppress(FileNotFoundError):  # another reader was first
                path.replace(path.with_suffix(".damaged"))
            return cls()

    def write(self, path: Path, *, durable: bool = True) -> None:
        renewed = self.model_copy(
            update={"format": FORMAT}
        )  # it may have been read in an older one
        write_atomically(path, renewed.model_dump_json(indent=1).encode(), durable=durable)


@lru_cache(maxsize=64)
def _parsed(kind: type[Record], content: bytes, name: str) -> Record:
    """A page reads the same few records many times."""
    with suppress(ValueError, LookupError, TypeError):  # validation names these faults below
        if json.loads(content)["format"] > FORMAT:
            raise LayerbookError("This was saved by a newer Layerbook. Upgrade to open it.")
    try:
        return kind.model_validate_json(content)
    except ValidationError as error:
        raise Damaged(f"The stored file '{name}' is damaged.") from error
