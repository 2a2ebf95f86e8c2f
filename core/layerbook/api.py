"""The public functions. The package exports them beside the values they take."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from layerbook.data.combining import combine
from layerbook.data.dataset import Dataset, check_roles, split_and_encode
from layerbook.data.profile import Profile, profile
from layerbook.data.reading.reader import Readable, read
from layerbook.data.series.dataset import prepare_series
from layerbook.data.table import Table
from layerbook.design import analysis
from layerbook.design.data import Data, Source
from layerbook.design.experiment import Experiment
from layerbook.design.network import Network
from layerbook.errors import LayerbookError
from layerbook.jobs.result import Result
from layerbook.training.progress import Report
from layerbook.values import explained


def inspect(data: Data, table: Readable | None = None) -> Profile:
    """The columns' kinds and roles, the task and the data check. `table` replaces the files."""
    return profile(data, main_table(data) if table is None else read(table, data.source.reading))


def main_table(data: Data, first: Table | None = None) -> Table:
    """The main file, with its responses or further recordings. `first` is that file, if read."""

    def opened(source: Source) -> Table:
        return read(source.file, source.reading)

    responses = opened(data.responses_source) if data.responses_source else None
    more = map(opened, data.more_sources)
    return combine(first or opened(data.source), *more, responses=responses)


def prepare(data: Data | Profile, table: Readable | None = None, **others: Readable) -> Dataset:
    """Check, split and encode.

    `table`, `validation_source` and `test_source` stand in for the files that `data` names.
    """
    inspected = data if isinstance(data, Profile) else inspect(data, table)
    tables = {
        field: read(others.get(field, source.file), source.reading)
        for field, source in inspected.data.part_sources().items()
    }
    check_roles(inspected)
    if inspected.data.series and not inspected.data.has_a_sequence_a_row:
        return prepare_series(inspected, tables)
    return split_and_encode(inspected, tables)


def analyze(network: Network, dataset: Dataset) -> analysis.Analysis:
    """Each layer's output shape and parameters, and what is wrong with the network."""
    return analysis.analyze(network, dataset.encoding.signature())


def train(
    what: Experiment | str | Path | pd.DataFrame,
    dataset: Dataset | None = None,
    *,
    target: str | Sequence[str] | None = None,
    report: Report | None = None,
    resume: Result | None = None,
    **settings: Any,
) -> Result:
    """Train an experiment, or a file or DataFrame with its `target`.

    `settings` change the experiment, as in `network="linear"` or `training={"epochs": 50}`;
    `series={"task": "forecast", "horizon": 12}` takes the rows for a series.
    `resume` goes on from an earlier result, up to the experiment's epochs.
    """
    from layerbook.jobs.auto import job_for  # JAX takes a second to import

    frame = what if isinstance(what, pd.DataFrame) else None
    if not isinstance(what, Experiment):
        if target is None:
            raise LayerbookError("No target is chosen. Pass target='the column to predict'.")
        with explained():
            what = Experiment(
                data=Data(source=Source(file="table" if frame is not None else str(what)))
            )
    if target is not None:
        what = what.but(data={"targets": [target] if isinstance(target, str) else target})
    if "series" in settings:
        what = what.but(data={"series": settings.pop("series")})
    experiment = what.but(**settings)
    if dataset is None and resume:
        dataset = resume.evaluation.dataset
    if dataset is not None and dataset.profile.data != experiment.data:
        raise LayerbookError(
            "The data set was prepared with other data settings. Prepare it again."
        )
    job = job_for(experiment, dataset or prepare(experiment.data, frame))
    return job.run(report, resume.checkpoint if resume else None)
