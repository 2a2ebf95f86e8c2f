"""Tables remembered by their content, so that projects with the same file share the work on it."""

from hashlib import sha256
from pathlib import Path

from pydantic import Field

from layerbook.api import prepare
from layerbook.data.dataset import Dataset
from layerbook.data.reading.reader import read
from layerbook.data.table import Table
from layerbook.design.data import Data, Source
from layerbook.design.experiment import BUNDLED
from layerbook.files import read_file, safe_name
from layerbook.values import Value
from layerbook.workspace.memory import remembered


class _Located(Value):
    source: Source
    path: Path | str = Field(exclude=True)


def source_of(name: str, content: bytes) -> Source:
    return Source(file=safe_name(name), sha256=sha256(content).hexdigest())


def table_at(path: Path | str, source: Source) -> Table:
    return remembered(_read, _Located(source=source, path=path))


def prepare_example(data: Data) -> Dataset:
    """Its table is then at hand for a project that is made from it."""
    source = data.source
    if not source.file.startswith(BUNDLED):
        path = Path(source.file)
        source = source_of(path.name, read_file(path)).but(reading=source.reading)
    return prepare(data, table_at(data.source.file, source))


def _read(file: _Located) -> Table:
    return read(file.path, file.source.reading)
