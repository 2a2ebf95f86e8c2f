"""A folder that one writer is at work in, and that anyone may watch or ask to stop."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from filelock import FileLock, Timeout

from layerbook.comparison.contest import ContestProgress
from layerbook.comparison.tuning import Search
from layerbook.errors import LayerbookError
from layerbook.workspace.stored import Record

Status = Literal["active", "done", "failed", "interrupted"]


@dataclass(frozen=True)
class Activity:
    folder: Path

    def ask_to_stop(self) -> None:
        (self.folder / "stop").touch()

    def should_stop(self) -> bool:
        return (self.folder / "stop").exists()

    def claim(self) -> FileLock | None:
        """The writer's lock, held, or None if there is a writer already."""
        # Callers take turns, or one reader's look at the lock would pass for a writer.
        with FileLock(self.folder / "look"), suppress(Timeout):
            lock = FileLock(self.folder / "lock", thread_local=False)
            lock.acquire(blocking=False)
            return lock
        return None

    def is_alive(self) -> bool:
        with FileLock(self.folder / "look"):
            try:
                with FileLock(self.folder / "lock", blocking=False):
                    return False
            except Timeout:
                return True


class ErrandRecord(Record):
    progress: ContestProgress | Search | None = None
    ended: bool = False
    error: str | None = None


@dataclass(frozen=True)
class Errand(Activity):
    """A project's latest comparison, or its latest search."""

    @property
    def journal(self) -> Path:
        return self.folder / "journal.log"

    def record(self) -> ErrandRecord:
        return ErrandRecord.read_or_new(self.folder / "state.json")

    def status(self) -> Status | None:
        """None before the first."""
        if not (self.folder / "state.json").exists():
            return None
        is_alive, record = self.is_alive(), self.record()
        if is_alive:
            return "active"
        return "failed" if record.error else "done" if record.ended else "interrupted"


class ErrandWriter:
    def __init__(self, errand: Errand) -> None:
        errand.folder.mkdir(exist_ok=True)
        if (lock := errand.claim()) is None:
            raise LayerbookError("That is under way already. Wait for it, or stop it.")
        self.activity, self._lock = errand, lock
        (errand.folder / "stop").unlink(missing_ok=True)
        self._write(ErrandRecord())

    def report(self, progress: ContestProgress | Search) -> None:
        self._write(self._record.but(progress=progress))

    def finish(self, progress: ContestProgress | Search) -> None:
        self._close(self._record.but(progress=progress, ended=True))

    def fail(self, message: str) -> None:
        self._close(self._record.but(error=message, ended=True))

    def _close(self, record: ErrandRecord) -> None:
        try:
            self._write(record)
        finally:
            self._lock.release()

    def _write(self, record: ErrandRecord) -> None:
        self._record = record
        record.write(self.activity.folder / "state.json")
