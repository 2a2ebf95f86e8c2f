"""The public functions. The package exports them beside the values they take."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from layerbook.data.dataset import Dataset, split_and_encode
from layerbook.data.profile import Profile, profile
from layerbook.data.reading.reader import Readable, read
from layerbook.design import analysis
from layerbook.design.data import Data, Source
from layerbook.design.experiment import Experiment
from layerbook.design.network import Network
from layerbook.errors import LayerbookError
from layerbook.jobs.result import Result
from layerbook.training.progress import Report
from layerbook.values import explained


def inspect(data: Data, table: Readable | None = None) -> Profile:
    """The columns' kinds and roles, the task and the data check. `table` stands in for the file."""
    return profile(data, read(data.source.file if table is None else table, data.source.reading))


def prepare(data: Data | Profile, table: Readable | None = None, **others: Readable) -> Dataset:
    """Check, split and encode.

    `table`, `validation_source` and `test_source` stand in for the files that `data` names.
    """
    inspected = data if isinstance(data, Profile) else inspect(data, table)
    tables = {
        field: read(others.get(field, source.file), source.reading)
        for field, source in inspected.data.sources().items()
        if field != "source"
    }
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

    `settings` change the experiment, as in `network="linear"` or `training={"epochs": 50}`.
    `resume` goes on from an earlier result, up to the experiment's epochs.
    """
    from layerbook.jobs.fit import Fit  # JAX takes a second to import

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
    experiment = what.but(**settings)
    if dataset is None and resume:
        dataset = resume.evaluation.dataset
    if dataset is not None and dataset.profile.data != experiment.data:
        raise LayerbookError(
            "The data set was prepared with other data settings. Prepare it again."
        )
    fit = Fit(experiment, dataset or prepare(experiment.data, frame))
    return fit.run(report, resume.checkpoint if resume else None)
