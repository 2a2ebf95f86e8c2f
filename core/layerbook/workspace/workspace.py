"""The folder that holds all projects."""

import re
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from time import time

from layerbook.design.data import Data, Source
from layerbook.design.experiment import BUNDLED, Experiment
from layerbook.errors import LayerbookError
from layerbook.files import UNFINISHED, home, private_folder, read_file, write_atomically
from layerbook.model.model import Model
from layerbook.workspace.memory import forget
from layerbook.workspace.project import Project, ProjectRecord

ABANDONED_SECONDS = 3_600
_ID = "[0-9a-f]{10}"


class Workspace:
    def __init__(self, folder: Path | None = None) -> None:
        self.folder = private_folder(private_folder(folder or home()) / "projects")

    def projects(self) -> list[Project]:
        """The last edited first."""
        records = [x for x in self.folder.glob("*/project.json") if _is_id(x.parent)]
        return [Project(x.parent) for x in sorted(records, key=lambda path: -path.stat().st_mtime)]

    def project(self, project_id: str) -> Project:
        project = Project(self.folder / project_id)
        if not re.fullmatch(_ID, project_id) or not project.record_file.exists():
            raise LayerbookError("That project does not exist. It may have been deleted.")
        return project

    def create_from_file(self, name: str, content: bytes) -> Project:
        with self._new() as project:
            draft = Experiment(data=Data(source=project.add_file(name, content)))
            ProjectRecord(name=Path(name).stem or name, draft=draft).write(project.record_file)
        return project

    def create_from_experiment(self, experiment: Experiment) -> Project:
        """The project gets its own copy of each data file."""

        def copied(source: Source) -> Source:
            if source.file.startswith(BUNDLED):
                return source
            copy = project.add_file(Path(source.file).name, read_file(Path(source.file)))
            return source.but(file=copy.file, sha256=copy.sha256)

        with self._new() as project:
            draft = experiment.but(data=experiment.data.with_sources(copied))
            name = draft.title or draft.data.source.file
            ProjectRecord(name=name, draft=draft).write(project.record_file)
        return project

    def create_from_model(self, name: str, content: bytes) -> Project:
        Model.from_bytes(content, name)
        with self._new() as project:
            write_atomically(project.opened_model_file, content)
            ProjectRecord(name=Path(name).stem or name).write(project.record_file)
        return project

    def delete(self, project: Project) -> None:
        if project.is_busy():
            raise LayerbookError("This project is still training. Stop that first.")
        shutil.rmtree(project.folder.replace(project.folder.with_suffix(UNFINISHED)))
        forget()

    def sweep(self) -> None:
        """Removes what a killed process left half written or half deleted."""
        projects = map(Project, self.folder.iterdir())
        unfinished = [x.folder for x in projects if not (x.record_file.exists() or x.runs())]
        halves = [*self.folder.glob(f"*{UNFINISHED}"), *self.folder.rglob(f".*{UNFINISHED}")]
        for path in [*filter(_is_id, unfinished), *halves]:
            with suppress(OSError):  # as when another server is sweeping too
                if time() - path.stat().st_mtime > ABANDONED_SECONDS:
                    shutil.rmtree(path) if path.is_dir() else path.unlink()

    @contextmanager
    def _new(self) -> Iterator[Project]:
        """A project that could not be written whole leaves nothing behind."""
        project = Project(private_folder(self.folder / secrets.token_hex(5)))
        try:
            yield project
        except BaseException:
            shutil.rmtree(project.folder, ignore_errors=True)
            raise


def _is_id(folder: Path) -> bool:
    return bool(re.fullmatch(_ID, folder.name))
