"""One training run in a project's folder."""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from pydantic import Field
from safetensors import SafetensorError
from safetensors.numpy import load, save

from layerbook.design.experiment import Experiment
from layerbook.design.training import Stretch
from layerbook.errors import LayerbookError
from layerbook.evaluation.standing import Standing
from layerbook.files import read_file, write_atomically
from layerbook.jobs.result import Finished, Summary
from layerbook.model.file import SUFFIX
from layerbook.model.model import Model
from layerbook.program.primitive import Weights
from layerbook.training.progress import Checkpoint, History, Progress, Snapshot
from layerbook.workspace.activity import Activity, Status
from layerbook.workspace.memory import remembered
from layerbook.workspace.stored import Record


class RunRecord(Record):
    experiment: Experiment
    title: str
    """What was asked for, such as 'auto' or a ready network."""
    continues: int | None = None
    """The run whose checkpoint this one starts from."""
    refits: int | None = None
    """The run that this one trains again on all rows."""
    entrant: str | None = None
    """Its key, if a comparison made it."""
    summary: Summary | None = None
    standings: tuple[Standing, ...] = ()
    """On the validation rows, and then cross-validated."""
    error: str | None = None


class Label(Record):
    """The user's own words, in a file apart from the writer's."""

    name: str = Field("", max_length=80)
    note: str = Field("", max_length=10_000)


@dataclass(frozen=True)
class Run(Activity):
    @property
    def number(self) -> int:
        return int(self.folder.name)

    @property
    def model_file(self) -> Path:
        return self.folder / f"model{SUFFIX}"

    def record(self) -> RunRecord:
        return RunRecord.read(self.folder / "run.json")

    def model(self) -> Model:
        return stored_model(self.model_file)

    def label(self) -> Label:
        path = self.folder / "label.json"
        return Label.read(path) if path.exists() else Label()

    def relabel(self, **changes: str) -> None:
        self.label().but(**changes).write(self.folder / "label.json")

    def name(self) -> str:
        return " ".join(self.label().name.split()) or self.record().title

    def status(self) -> Status:
        record = self.record()
        # The writer lets go only after its last write, so the record is read again after that.
        if not (record.summary or record.error) and self.is_alive():
            return "active"
        record = self.record()
        return "done" if record.summary else "failed" if record.error else "interrupted"

    def progress(self) -> Progress | None:
        for name in ("checkpoint", "progress"):
            if (path := self.folder / f"{name}.safetensors").exists():
                return _decoded(path).progress
        return None

    def checkpoint(self) -> Checkpoint:
        return _decoded(self.folder / "checkpoint.safetensors")

    def delete(self) -> None:
        """The empty folder stays, so that no later run takes the number."""
        if self.status() == "active":
            raise LayerbookError("This run is still training. Stop it first.")
        for path in [self.folder / "run.json", *self.folder.iterdir()]:
            path.unlink(missing_ok=True)


class RunWriter:
    """A run's one writer. Its lock shows that the run is alive."""

    def __init__(self, run: Run, record: RunRecord) -> None:
        self.activity, self.record = run, record
        self._lock = run.claim()
        record.write(run.folder / "run.json")

    def report(self, progress: Progress) -> None:
        content = _encoded(Checkpoint(progress, []))
        write_atomically(self.activity.folder / "progress.safetensors", content, durable=False)

    def finish(self, finished: Finished) -> None:
        run = self.activity
        write_atomically(run.model_file, finished.model)
        write_atomically(run.folder / "checkpoint.safetensors", _encoded(finished.checkpoint))
        results = {x: getattr(finished, x) for x in ("experiment", "summary", "standings")}
        self._close(self.record.but(**results))

    def fail(self, message: str) -> None:
        self._close(self.record.but(error=message))

    def _close(self, record: RunRecord) -> None:
        assert self._lock
        try:
            record.write(self.activity.folder / "run.json")
        finally:
            self._lock.release()


def stored_model(path: Path) -> Model:
    """The same object until the file changes, as it does with a new threshold."""
    facts = path.stat()
    return remembered(_loaded, path, facts.st_mtime_ns, facts.st_ino)


def _loaded(path: Path, *version: int) -> Model:
    return Model.load(path)


def _encoded(checkpoint: Checkpoint) -> bytes:
    progress, history = checkpoint.progress, checkpoint.progress.history
    facts = {
        "progress": {
            x: getattr(progress, x) for x in ("step", "total_steps", "seconds", "device", "stage")
        },
        "history": {"metric": history.metric, "steps_per_epoch": history.steps_per_epoch},
        "state": len(checkpoint.state),
        "stretches": [stretch.model_dump(mode="json") for stretch in checkpoint.stretches],
    }
    arrays: dict[str, np.ndarray] = {
        "facts": np.frombuffer(json.dumps(facts).encode(), np.uint8),
        "epochs": history.epochs,
        "batches": history.batches,
    }
    for step, weights in checkpoint.snapshots or filter(None, [progress.latest]):
        arrays |= {f"snapshot/{step}/{name}": array for name, array in weights.items()}
    return save(arrays | {f"state/{index}": array for index, array in enumerate(checkpoint.state)})


def _decoded(path: Path) -> Checkpoint:
    try:
        arrays = load(read_file(path))
        facts = json.loads(arrays["facts"].tobytes())
        history = History(epochs=arrays["epochs"], batches=arrays["batches"], **facts["history"])
        state = [arrays[f"state/{index}"] for index in range(facts["state"])]
        by_step: dict[int, Weights] = {}
        for key in filter(lambda key: key.startswith("snapshot/"), arrays):
            _, step, name = key.split("/", 2)
            by_step.setdefault(int(step), {})[name] = arrays[key]
        snapshots = tuple(Snapshot(step, by_step[step]) for step in sorted(by_step))
        latest = snapshots[-1] if snapshots else None
        progress = Progress(history=history, latest=latest, **facts["progress"])
        return Checkpoint(
            progress, state, snapshots, tuple(map(Stretch.model_validate, facts["stretches"]))
        )
    except (SafetensorError, KeyError, ValueError) as error:
        raise LayerbookError(f"The run's file '{path.name}' is damaged. Train again.") from error
