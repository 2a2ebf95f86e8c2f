"""The folder that holds all projects."""

import re
import secrets
import shutil
from pathlib import Path

from layerbook.design.data import Data, Source
from layerbook.design.experiment import BUNDLED, Experiment
from layerbook.errors import LayerbookError
from layerbook.files import home, private_folder, read_file, write_atomically
from layerbook.model.model import Model
from layerbook.workspace.memory import forget
from layerbook.workspace.project import Project, ProjectRecord


class Workspace:
    def __init__(self, folder: Path | None = None) -> None:
        self.folder = private_folder(private_folder(folder or home()) / "projects")

    def projects(self) -> list[Project]:
        """The last edited first."""
        records = sorted(self.folder.glob("*/project.json"), key=lambda path: -path.stat().st_mtime)
        return [Project(path.parent) for path in records]

    def project(self, project_id: str) -> Project:
        project = Project(self.folder / project_id)
        if not re.fullmatch("[0-9a-f]{10}", project_id) or not project.record_file.exists():
            raise LayerbookError("That project does not exist. It may have been deleted.")
        return project

    def create_from_file(self, name: str, content: bytes) -> Project:
        project = self._empty()
        draft = Experiment(data=Data(source=project.add_file(name, content)))
        ProjectRecord(name=Path(name).stem or name, draft=draft).write(project.record_file)
        return project

    def create_from_experiment(self, experiment: Experiment) -> Project:
        """The project gets its own copy of each data file."""
        project = self._empty()

        def copied(source: Source) -> Source:
            if source.file.startswith(BUNDLED):
                return source
            copy = project.add_file(Path(source.file).name, read_file(Path(source.file)))
            return source.but(file=copy.file, sha256=copy.sha256)

        draft = experiment.but(data=experiment.data.with_sources(copied))
        ProjectRecord(name=draft.title or draft.data.source.file, draft=draft).write(
            project.record_file
        )
        return project

    def create_from_model(self, name: str, content: bytes) -> Project:
        Model.from_bytes(content, name)
        project = self._empty()
        write_atomically(project.opened_model_file, content)
        ProjectRecord(name=Path(name).stem or name).write(project.record_file)
        return project

    def delete(self, project: Project) -> None:
        if project.is_busy():
            raise LayerbookError("This project is still training. Stop that first.")
        shutil.rmtree(project.folder)
        forget()

    def _empty(self) -> Project:
        return Project(private_folder(self.folder / secrets.token_hex(5)))
