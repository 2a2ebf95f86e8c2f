"""One training run in a project's folder."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
from filelock import FileLock, Timeout
from safetensors import SafetensorError
from safetensors.numpy import load, save

from layerbook.design.experiment import Experiment
from layerbook.errors import LayerbookError
from layerbook.files import read_file, write_atomically
from layerbook.jobs.result import Summary
from layerbook.model.file import SUFFIX
from layerbook.training.progress import Checkpoint, History, Progress
from layerbook.workspace.stored import Record

Status = Literal["active", "done", "failed", "interrupted"]


class RunRecord(Record):
    experiment: Experiment
    continues: int | None = None
    """The run whose checkpoint this one starts from."""
    summary: Summary | None = None
    error: str | None = None


@dataclass(frozen=True)
class Finished:
    """What a worker hands back."""

    experiment: Experiment
    summary: Summary
    model: bytes
    checkpoint: Checkpoint


@dataclass(frozen=True)
class Run:
    folder: Path

    @property
    def number(self) -> int:
        return int(self.folder.name)

    @property
    def model_file(self) -> Path:
        return self.folder / f"model{SUFFIX}"

    def record(self) -> RunRecord:
        return RunRecord.read(self.folder / "run.json")

    def status(self) -> Status:
        # The writer lets go only after its last write, so the lock is looked at first.
        is_alive = self._is_locked()
        record = self.record()
        if record.summary or record.error:
            return "done" if record.summary else "failed"
        return "active" if is_alive else "interrupted"

    def progress(self) -> Progress | None:
        for name in ("checkpoint", "progress"):
            if (path := self.folder / f"{name}.safetensors").exists():
                return _decoded(path).progress
        return None

    def checkpoint(self) -> Checkpoint:
        return _decoded(self.folder / "checkpoint.safetensors")

    def ask_to_stop(self) -> None:
        (self.folder / "stop").touch()

    def should_stop(self) -> bool:
        return (self.folder / "stop").exists()

    def lock(self) -> FileLock:
        return FileLock(self.folder / "lock", thread_local=False)

    def _is_locked(self) -> bool:
        # Readers take turns, or one reader's look at the lock would pass for a writer.
        with FileLock(self.folder / "look"):
            try:
                with self.lock().acquire(blocking=False):
                    return False
            except Timeout:
                return True


class RunWriter:
    """A run's one writer. Its lock shows that the run is alive."""

    def __init__(self, run: Run, record: RunRecord) -> None:
        self.run, self.record = run, record
        self._lock = run.lock()
        self._lock.acquire()
        record.write(run.folder / "run.json")

    def report(self, progress: Progress) -> None:
        content = _encoded(Checkpoint(progress, []))
        write_atomically(self.run.folder / "progress.safetensors", content, durable=False)

    def finish(self, finished: Finished) -> None:
        write_atomically(self.run.model_file, finished.model)
        write_atomically(self.run.folder / "checkpoint.safetensors", _encoded(finished.checkpoint))
        self._close(self.record.but(experiment=finished.experiment, summary=finished.summary))

    def fail(self, message: str) -> None:
        self._close(self.record.but(error=message))

    def _close(self, record: RunRecord) -> None:
        try:
            record.write(self.run.folder / "run.json")
        finally:
            self._lock.release()


def _encoded(checkpoint: Checkpoint) -> bytes:
    progress, history = checkpoint.progress, checkpoint.progress.history
    facts = {
        "progress": {
            x: getattr(progress, x) for x in ("step", "total_steps", "seconds", "device", "stage")
        },
        "history": {"metric": history.metric, "steps_per_epoch": history.steps_per_epoch},
        "state": len(checkpoint.state),
    }
    arrays: dict[str, np.ndarray] = {
        "facts": np.frombuffer(json.dumps(facts).encode(), np.uint8),
        "epochs": history.epochs,
        "batches": history.batches,
    }
    return save(arrays | {f"state/{index}": array for index, array in enumerate(checkpoint.state)})


def _decoded(path: Path) -> Checkpoint:
    try:
        arrays = load(read_file(path))
        facts = json.loads(arrays["facts"].tobytes())
        history = History(epochs=arrays["epochs"], batches=arrays["batches"], **facts["history"])
        state = [arrays[f"state/{index}"] for index in range(facts["state"])]
        return Checkpoint(Progress(history=history, **facts["progress"]), state)
    except (SafetensorError, KeyError, ValueError) as error:
        raise LayerbookError(f"The run's file '{path.name}' is damaged. Train again.") from error
