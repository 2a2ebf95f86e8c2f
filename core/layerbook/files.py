"""Where Layerbook keeps things on disk, and how it writes them."""

import io
import os
import re
import sys
import time
import uuid
import zipfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from platformdirs import user_data_path

from layerbook.errors import LayerbookError

UNFINISHED = ".part"
TRIES = 40 if sys.platform == "win32" else 1


def home() -> Path:
    return Path(os.environ.get("LAYERBOOK_HOME") or user_data_path("layerbook", appauthor=False))


def private_folder(folder: Path) -> Path:
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


def shipped(name: str) -> Path:
    """A top-level folder of the repository, which a wheel carries inside the package."""
    package = Path(__file__).parent
    in_wheel = package / "shipped"
    return (in_wheel if in_wheel.is_dir() else package.parents[1]) / name


def read_file(path: Path) -> bytes:
    try:
        return _patiently(path.read_bytes)
    except OSError as error:
        raise LayerbookError(f"Cannot open '{path}': {error.strerror}.") from error


def zipped(members: Mapping[str, bytes]) -> bytes:
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, member in members.items():
            archive.writestr(name, member)
    return content.getvalue()


def write_atomically(path: Path, content: bytes, *, durable: bool = True) -> None:
    """Readers see the old file or the new one, never a part. `durable` waits for the disk."""
    unfinished = path.with_name(f".{uuid.uuid4().hex}{UNFINISHED}")
    try:
        with unfinished.open("wb") as file:
            file.write(content)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        _patiently(lambda: unfinished.replace(path))
    except OSError as error:
        unfinished.unlink(missing_ok=True)
        raise LayerbookError(f"Cannot write '{path.name}': {error.strerror}.") from error


def _patiently[T](action: Callable[[], T]) -> T:
    """Windows refuses to replace a file while it is read, and to read it while it is replaced."""
    for _ in range(TRIES - 1):
        with suppress(PermissionError):
            return action()
        time.sleep(0.025)
    return action()


@contextmanager
def disk_errors_explained() -> Iterator[None]:
    """A full disk or a missing right is the user's to mend, wherever it shows."""
    try:
        yield
    except OSError as error:
        if isinstance(error, ConnectionError) or error.strerror is None:
            raise
        file = f" '{Path(str(error.filename)).name}'" if error.filename else " the disk"
        raise LayerbookError(f"Cannot use{file}: {error.strerror}.") from error


def safe_name(name: str) -> str:
    """A file name that every system takes, with no way out of its folder."""
    safe = re.sub(r'[\x00-\x1f<>:"/\\|?*]', "_", name).strip(". ")
    safe = safe.encode()[-120:].decode(errors="ignore")
    is_device = re.match(r"(?i)(con|prn|aux|nul|com\d|lpt\d)(\.|$)", safe)
    return f"_{safe}" if is_device or not safe else safe
