"""The public functions. The package exports them beside the values they take."""

import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from layerbook.comparison import contest, entrants, tuning
from layerbook.data.combining import combine
from layerbook.data.dataset import Dataset
from layerbook.data.preparing import prepared
from layerbook.data.profile import Profile, profile
from layerbook.data.reading.reader import Readable, read
from layerbook.data.table import Table
from layerbook.design import analysis
from layerbook.design.data import Data, Source
from layerbook.design.experiment import Experiment
from layerbook.design.network import Network
from layerbook.design.training import LONGEST_BUDGET
from layerbook.errors import LayerbookError, unknown
from layerbook.jobs import all_rows
from layerbook.jobs.result import Result
from layerbook.report.progress import progress_bar
from layerbook.report.verdict import score_in_words
from layerbook.training.progress import Report
from layerbook.values import explained

Trainable = Experiment | str | Path | pd.DataFrame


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
    return prepared(inspected, tables)


def analyze(network: Network, dataset: Dataset) -> analysis.Analysis:
    """Each layer's output shape and parameters, and what is wrong with the network."""
    return analysis.analyze(network, dataset.encoding.signature())


def train(
    what: Trainable,
    dataset: Dataset | None = None,
    *,
    target: str | Sequence[str] | None = None,
    report: Report | None = None,
    resume: Result | None = None,
    until: int | None = None,
    replay: bool = False,
    **settings: Any,
) -> Result:
    """Train an experiment, or a file or DataFrame with its `target`.

    `settings` change the experiment, as in `network="linear"` or `training={"epochs": 50}`;
    `series={"task": "forecast", "horizon": 12}` takes the rows for a series.
    `resume` goes on from an earlier result, up to the experiment's epochs or the step `until`.
    `replay` keeps the weights from along the way, for `figures.replay`.
    """
    from layerbook.jobs.choice import job_for  # JAX takes a second to import

    earlier = resume.evaluation.dataset if resume else None
    experiment, dataset = _set_up(what, dataset or earlier, target, settings)
    job = job_for(experiment, dataset, until, replay=replay)
    with progress_bar(shown=report is None and "ipykernel" in sys.modules) as bar:
        return job.run(report or bar, resume.checkpoint if resume else None)


def refit(result: Result, *, report: Report | None = None) -> Result:
    """Train again on every row. The new model keeps the old one's score, labelled as such."""
    experiment, earlier = result.experiment, result.evaluation
    whole = all_rows.on_all_rows(experiment, result.summary, result.model)
    others = (read(x.file, x.reading) for x in experiment.data.part_sources().values())
    dataset = prepare(whole.data, combine(earlier.dataset.profile.table, *others))
    return all_rows.inheriting(
        train(whole, dataset, report=report), result.model, score_in_words(earlier)
    )


def compare(
    what: Trainable,
    dataset: Dataset | None = None,
    *,
    target: str | Sequence[str] | None = None,
    budget: float = contest.USUAL_BUDGET,
    folds: int | None = None,
    models: Sequence[str] | None = None,
    cluster: str | None = None,
    report: Callable[[contest.ContestProgress], bool | None] | None = None,
    **settings: Any,
) -> contest.Comparison:
    """Train the baselines, the ready networks, `auto` and the experiment's own on the same rows.

    `folds` cross-validates, as small data is by default; 1 uses the validation rows alone.
    `models` names those to train, and `cluster` is a Dask scheduler's address.
    """
    experiment, dataset = _set_up(what, dataset, target, settings)
    datasets = entrants.with_folds(dataset, folds)
    offered = entrants.entrants(experiment, datasets, _checked(budget))
    for name in set(models or ()) - {entrant.name for entrant in offered}:
        raise unknown("model", name, (entrant.name for entrant in offered))
    chosen = [entrant for entrant in offered if models is None or entrant.name in models]
    return contest.contest(chosen, datasets, budget, cluster, report)


def search(
    what: Trainable,
    dataset: Dataset | None = None,
    *,
    target: str | Sequence[str] | None = None,
    budget: float = tuning.USUAL_BUDGET,
    trials: int | None = None,
    journal: str | Path | None = None,
    cluster: str | None = None,
    report: Callable[[tuning.Search], bool | None] | None = None,
    **settings: Any,
) -> tuning.Search:
    """Try other widths, depths, rates and regularisation. Train the answer's `best` afterwards.

    With a `journal` file, a later call goes on from the trials of this one.
    """
    from layerbook.comparison import searching  # JAX and Optuna are slow to import

    experiment, dataset = _set_up(what, dataset, target, settings)
    if trials is not None and trials < 1:
        raise LayerbookError("A search needs at least one trial.")
    path = Path(journal) if journal else None
    return searching.search(experiment, dataset, _checked(budget), trials, path, cluster, report)


def _checked(budget: float) -> float:
    if not 0 < budget <= LONGEST_BUDGET:
        raise LayerbookError(f"The budget must be over 0 and at most {LONGEST_BUDGET:,} seconds.")
    return budget


def _set_up(
    what: Trainable,
    dataset: Dataset | None,
    target: str | Sequence[str] | None,
    settings: dict[str, Any],
) -> tuple[Experiment, Dataset]:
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
    if dataset is not None and dataset.profile.data != experiment.data:
        raise LayerbookError(
            "The data set was prepared with other data settings. Prepare it again."
        )
    return experiment, dataset or prepare(experiment.data, frame)
