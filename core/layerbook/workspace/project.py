"""A project: its data files named by hash, a draft experiment, and runs."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path
from typing import Annotated, Any, Literal

from filelock import FileLock
from pydantic import Field

from layerbook.api import inspect, prepare
from layerbook.comparison.board import Attempt, Entry
from layerbook.comparison.contest import ContestProgress
from layerbook.data.combining import combine
from layerbook.data.dataset import Dataset
from layerbook.data.profile import Profile
from layerbook.data.reading.reader import read
from layerbook.data.table import Table
from layerbook.design.data import Data, Reading, Source
from layerbook.design.experiment import BUNDLED, Experiment
from layerbook.errors import LayerbookError
from layerbook.evaluation.evaluation import Evaluation, evaluate
from layerbook.files import read_file, safe_name, write_atomically
from layerbook.model.file import SUFFIX
from layerbook.workspace.activity import Errand
from layerbook.workspace.listing import Listed, listing
from layerbook.workspace.memory import remembered
from layerbook.workspace.run import Run, RunRecord, RunWriter
from layerbook.workspace.stored import Record
from layerbook.workspace.tables import source_of, table_at

UNDO_STEPS, LONGEST_NAME = 50, 80

_File = tuple[Path | str, Reading]


class ProjectRecord(Record):
    name: str
    revision: int = 0
    draft: Experiment | None = None
    """None in a project that only holds an opened model file."""


class Notes(Record):
    texts: dict[str, Annotated[str, Field(max_length=20_000)]] = Field(default_factory=dict)
    """By page and cell, as in 'Data: Split'."""


class Choice(Record):
    run: int | None = None
    """The one that the project opens on."""


class History(Record):
    """The drafts that Undo and Redo lead to, the nearest last. Kept as JSON, they load at once."""

    undo: tuple[str, ...] = ()
    redo: tuple[str, ...] = ()


@dataclass(frozen=True)
class Project:
    folder: Path

    @property
    def id(self) -> str:
        return self.folder.name

    @property
    def record_file(self) -> Path:
        return self.folder / "project.json"

    @property
    def opened_model_file(self) -> Path:
        return self.folder / f"model{SUFFIX}"

    def record(self) -> ProjectRecord:
        return ProjectRecord.read(self.record_file)

    def history(self) -> History:
        return History.read_or_new(self.folder / "history.json")

    def edit(self, revision: int, draft: Experiment) -> int:
        """`revision` is the one that the edit was made on. Gives the next, as undo and redo do."""
        with self._at(revision) as (left, history):
            return self._save(draft, History(undo=(*history.undo, left)[-UNDO_STEPS:]))

    def undo(self, revision: int) -> int:
        with self._at(revision) as (left, history):
            if not history.undo:
                return revision
            draft = Experiment.from_json(history.undo[-1], "The earlier draft")
            return self._save(draft, History(undo=history.undo[:-1], redo=(*history.redo, left)))

    def redo(self, revision: int) -> int:
        with self._at(revision) as (left, history):
            if not history.redo:
                return revision
            draft = Experiment.from_json(history.redo[-1], "The later draft")
            return self._save(draft, History(undo=(*history.undo, left), redo=history.redo[:-1]))

    @contextmanager
    def _at(self, revision: int) -> Iterator[tuple[str, History]]:
        """Holds the lock, and gives the draft as JSON."""
        with FileLock(self.folder / "lock"):
            record = self.record()
            assert record.draft
            if record.revision != revision:
                raise LayerbookError(
                    "This project was edited in another tab. "
                    "The page now shows the latest settings; make the edit again."
                )
            yield record.draft.model_dump_json(), self.history()

    def _save(self, draft: Experiment, history: History) -> int:
        record = self.record()
        record.but(revision=record.revision + 1, draft=draft).write(self.record_file)
        with suppress(LayerbookError):  # a full disk must not make a saved edit look refused
            history.write(self.folder / "history.json", durable=False)
        return record.revision + 1

    def begin(self, draft: Experiment) -> None:
        """The first draft of a project that has held only a model file."""
        with FileLock(self.folder / "lock"):
            if self.record().draft is None:
                self._save(draft, History())

    def rename(self, name: str) -> None:
        if not 0 < len(name := " ".join(name.split())) <= LONGEST_NAME:
            raise LayerbookError(f"A project's name needs 1 to {LONGEST_NAME} characters.")
        with FileLock(self.folder / "lock"):
            self.record().but(name=name).write(self.record_file)

    def before_refit(self, run: Run) -> RunRecord:
        """The record of the run that this one refits, if that is still there, or else its own."""
        record = run.record()
        runs = self.runs() if record.refits else []
        return next((x.record() for x in runs if x.number == record.refits), record)

    def chosen_run(self) -> int | None:
        return Choice.read_or_new(self.folder / "choice.json").run

    def choose_run(self, run: Run) -> None:
        with suppress(LayerbookError):  # a full disk must not keep anyone from looking at a run
            Choice(run=run.number).write(self.folder / "choice.json", durable=False)

    def notes(self) -> dict[str, str]:
        return Notes.read_or_new(self.folder / "notes.json").texts

    def write_note(self, place: str, text: str) -> None:
        with FileLock(self.folder / "lock"):
            texts = {key: x for key, x in (self.notes() | {place: text}).items() if x.strip()}
            Notes().but(texts=texts).write(self.folder / "notes.json")

    def add_file(self, name: str, content: bytes, beside: Iterable[Source] = ()) -> Source:
        """It is named unlike those `beside` it, since a script tells files by their names."""
        given, taken = Path(safe_name(name)), {source.file.casefold() for source in beside}
        names = (f"{given.stem} ({n}){given.suffix}" if n > 1 else given.name for n in count(1))
        source = source_of(next(x for x in names if x.casefold() not in taken), content)
        path = Path(self.locate(source))
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(path, content)
        return source

    def locate(self, source: Source) -> Path | str:
        """Never a path outside the project, whatever the source says."""
        if source.file.startswith(BUNDLED):
            return source.file
        return self.folder / "data" / str(source.sha256)[:20] / safe_name(source.file)

    def files(self, data: Data) -> dict[str, bytes]:
        """The project's copies, by name."""
        own = (source for source in data.sources() if not source.file.startswith(BUNDLED))
        return {safe_name(source.file): read_file(Path(self.locate(source))) for source in own}

    def table(self, source: Source) -> Table:
        return table_at(self.locate(source), source)

    def main_table(self, data: Data) -> Table:
        """With its responses, or its further recordings."""
        if not (data.responses_source or data.more_sources):
            return self.table(data.source)
        files = [(self.locate(x), x.reading) for x in (data.source, *data.more_sources)]
        beside = data.responses_source
        return remembered(
            _combined, files, (self.locate(beside), beside.reading) if beside else None
        )

    def profile(self, data: Data) -> Profile:
        return remembered(inspect, data, self.main_table(data))

    def other_tables(self, data: Data) -> dict[str, Table]:
        return {field: self.table(x) for field, x in data.part_sources().items()}

    def dataset(self, data: Data) -> Dataset:
        return remembered(prepare, self.profile(data), **self.other_tables(data))

    def evaluation(self, run: Run) -> Evaluation:
        return remembered(evaluate, run.model(), self.dataset(run.record().experiment.data))

    def listing(self) -> list[Listed]:
        return listing(self.folder / "runs")[0]

    def runs(self) -> list[Run]:
        return [listed.run for listed in self.listing()]

    def damaged_runs(self) -> dict[Run, str]:
        return listing(self.folder / "runs")[1]

    def run(self, number: int) -> Run:
        return Run(self.folder / "runs" / str(number))

    def start_run(self, experiment: Experiment, **facts: Any) -> RunWriter:
        """`facts` are fields of its record."""
        for number in count(max((run.number for run in self.runs()), default=0) + 1):
            with suppress(FileExistsError):  # another process took the number first
                self.run(number).folder.mkdir(parents=True)
                break
        facts = {"title": experiment.model_title()} | facts
        return RunWriter(self.run(number), RunRecord(experiment=experiment, **facts))

    def errand(self, kind: Literal["compare", "search"]) -> Errand:
        return Errand(self.folder / kind)

    def is_busy(self) -> bool:
        activities: list[Run | Errand] = [self.errand("compare"), self.errand("search")]
        return any(activity.status() == "active" for activity in [*activities, *self.runs()])

    def attempts(self, split: str) -> tuple[Attempt, ...]:
        """Those of the last comparison, if it was on this split."""
        progress = self.errand("compare").record().progress
        if isinstance(progress, ContestProgress) and progress.split == split:
            return progress.attempts
        return ()

    def entries(self) -> dict[tuple[str, int], list[Entry]]:
        """The finished runs, by the split and the number of folds that they were scored on."""
        groups: dict[tuple[str, int], list[Entry]] = {}
        for listed in self.listing():
            record, number = listed.record, listed.run.number
            for standing in record.standings:
                assert record.summary
                entry = Entry(listed.name, record.experiment, record.summary, standing, number)
                groups.setdefault((standing.split, standing.folds), []).append(entry)
        return {key: _told_apart(group) for key, group in groups.items()}


def _told_apart(entries: list[Entry]) -> list[Entry]:
    while max((uses := Counter(entry.name for entry in entries)).values()) > 1:
        entries = [
            replace(x, name=f"{x.name} (run {x.run})") if uses[x.name] > 1 else x for x in entries
        ]
    return entries


def _combined(files: list[_File], responses: _File | None) -> Table:
    return combine(*(read(*file) for file in files), responses=responses and read(*responses))
