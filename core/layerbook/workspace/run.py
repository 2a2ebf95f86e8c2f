"""One training run in a project's folder."""

from dataclasses import dataclass
from pathlib import Path

from pydantic import Field

from layerbook.design.experiment import Experiment
from layerbook.errors import LayerbookError
from layerbook.evaluation.standing import Standing
from layerbook.files import write_atomically
from layerbook.jobs.result import Finished, Summary
from layerbook.model.file import SUFFIX
from layerbook.model.model import Model
from layerbook.training.progress import Checkpoint, Progress
from layerbook.workspace.activity import Activity, Status
from layerbook.workspace.checkpoints import read_checkpoint, write_checkpoint
from layerbook.workspace.memory import remembered
from layerbook.workspace.stored import Record

RECORD = "run.json"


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
    asked: Experiment | None = None
    """As the user started it afresh, with nothing yet resolved."""
    threshold: tuple[str, float] | None = None
    """The class and the probability that it takes over from the model before it."""
    summary: Summary | None = None
    standings: tuple[Standing, ...] = ()
    """On the validation rows, and then cross-validated."""
    error: str | None = None


class Label(Record):
    """The user's own words, in a file apart from the writer's."""

    name: str = Field("", max_length=80)
    note: str = Field("", max_length=10_000)

    def or_title(self, record: RunRecord) -> str:
        return " ".join(self.name.split()) or record.title


@dataclass(frozen=True)
class Run(Activity):
    @property
    def number(self) -> int:
        return int(self.folder.name)

    @property
    def model_file(self) -> Path:
        return self.folder / f"model{SUFFIX}"

    @property
    def record_file(self) -> Path:
        return self.folder / RECORD

    def record(self) -> RunRecord:
        return RunRecord.read(self.record_file)

    def model(self) -> Model:
        return stored_model(self.model_file)

    def label(self) -> Label:
        return Label.read_or_new(self.folder / "label.json")

    def relabel(self, **changes: str) -> None:
        self.label().but(**changes).write(self.folder / "label.json")

    def name(self) -> str:
        return self.label().or_title(self.record())

    def status(self) -> Status:
        record = self.record()
        # The writer lets go only after its last write, so the record is read again after that.
        if not (record.summary or record.error) and self.is_alive():
            return "active"
        record = self.record()
        return "done" if record.summary else "failed" if record.error else "interrupted"

    @property
    def checkpoint_file(self) -> Path:
        """Written now and then during training, and at its end."""
        return self.folder / "checkpoint.safetensors"

    @property
    def progress_file(self) -> Path:
        return self.folder / "progress.safetensors"

    def progress(self) -> Progress | None:
        # A finishing writer removes the first of these after it has renewed the second.
        for path in (self.progress_file, self.checkpoint_file):
            try:
                return read_checkpoint(path).progress
            except LayerbookError:
                if path == self.checkpoint_file and path.exists():
                    raise
        return None

    def can_go_on(self) -> bool:
        return self.checkpoint_file.exists()

    def checkpoint(self) -> Checkpoint:
        return read_checkpoint(self.checkpoint_file)

    def delete(self) -> None:
        """The empty folder stays, so that no later run takes the number."""
        if self.is_alive():
            raise LayerbookError("This run is still training. Stop it first.")
        for path in [self.record_file, *self.folder.iterdir()]:
            path.unlink(missing_ok=True)


class RunWriter:
    """A run's one writer. Its lock shows that the run is alive."""

    def __init__(self, run: Run, record: RunRecord) -> None:
        self.activity, self.record = run, record
        self._lock = run.claim()
        record.write(run.record_file)

    def report(self, progress: Progress) -> None:
        run = self.activity
        write_checkpoint(run.progress_file, Checkpoint(progress, []), durable=False)
        if progress.checkpoint:
            write_checkpoint(run.checkpoint_file, progress.checkpoint)

    def finish(self, finished: Finished) -> None:
        run = self.activity
        write_checkpoint(run.checkpoint_file, finished.checkpoint)
        run.progress_file.unlink(missing_ok=True)
        write_atomically(run.model_file, finished.model)
        results = {x: getattr(finished, x) for x in ("experiment", "summary", "standings")}
        self._close(self.record.but(**results))

    def fail(self, message: str) -> None:
        self._close(self.record.but(error=message))

    def _close(self, record: RunRecord) -> None:
        assert self._lock
        try:
            record.write(self.activity.record_file)
        finally:
            self._lock.release()


def stored_model(path: Path) -> Model:
    """The same object until the file changes, as it does with a new threshold."""
    facts = path.stat()
    return remembered(_loaded, path, facts.st_mtime_ns, facts.st_ino)


def _loaded(path: Path, *version: int) -> Model:
    return Model.load(path)
