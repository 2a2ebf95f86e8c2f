"""An experiment moved on to a newer file."""

from layerbook.data.table import Table
from layerbook.design.data import Source
from layerbook.design.experiment import Experiment
from layerbook.errors import LayerbookError, Question
from layerbook.model.model import Model


def on_newer_data(experiment: Experiment, source: Source, *, keep_earlier: bool) -> Experiment:
    data = experiment.data
    if any(x.sha256 == source.sha256 for x in data.part_sources().values()):
        raise LayerbookError(
            f"'{source.file}' is this run's held-out file, so a model that learned from it could "
            "not be tested. Choose a file of newer rows."
        )
    if not keep_earlier:
        return experiment.but(data={"source": source, "more_sources": (), "responses_source": None})
    if any(x.sha256 == source.sha256 for x in data.sources()):
        raise LayerbookError(
            f"This run has the rows of '{source.file}' already. Choose a newer file."
        )
    return experiment.but(data=data.followed_by(source))


def check_columns(model: Model, table: Table) -> None:
    try:
        model.encoding.read(table, model.encoding.targets)
    except Question as question:
        if question.setting != "by_position":
            raise
        raise LayerbookError(
            f"The columns of '{table.name}' have other names than the training file's. "
            "Give them the same."
        ) from question
