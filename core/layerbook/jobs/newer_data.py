"""An experiment moved on to a newer file."""

from layerbook.data.profile import Profile
from layerbook.data.table import Table
from layerbook.design.data import Source, Split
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
    if keep_earlier and any(x.sha256 == source.sha256 for x in data.sources()):
        raise LayerbookError(
            f"This run has the rows of '{source.file}' already. Choose a newer file."
        )
    if data.split.method == "rows":  # the ranges are of the old file, and would leave new rows out
        data = data.but(split=Split())
    held: list[Source] = []
    if data.series and data.series.task == "forecast":  # which is tested on its latest steps
        held = [x for x in data.part_sources().values() if not x.by_position]
        data = data.but(validation_source=None, test_source=None)
    if keep_earlier:
        return experiment.but(data=data.followed_by(*held, source))
    alone = {"more_sources": (), "responses_source": None, "joins_files": False}
    return experiment.but(data=data.but(source=source, **alone))


def as_trained(model: Model) -> Experiment:
    """For a model file, whose held-out files are not at hand."""
    assert model.origin
    experiment = model.origin.experiment
    data = experiment.data.but(validation_source=None, test_source=None)
    if model.origin.earlier_verdict:  # it was refitted with nothing held out
        data = data.but(split=Split().model_dump(include={"validation", "test"}))
    return experiment.but(data=data, training={"device": "auto"})


def check_joined(profile: Profile) -> None:
    """Dates cannot start again, so a newer file that stays apart contradicts the earlier rows."""
    data, files = profile.data, profile.table.files
    if not (data.joins_files and data.series and data.series.time) or files is None:
        return
    newest = data.more_sources[-1].file
    is_dated = profile.columns[data.series.time].kind == "date"
    if is_dated and data.series.task != "sequence" and newest in files.cat.categories:
        raise LayerbookError(
            f"'{newest}' has other values than the earlier rows for the same dates. If it corrects "
            "them, retrain without the earlier rows. If it is of something else, add it under "
            "'More files' on the Data page."
        )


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
