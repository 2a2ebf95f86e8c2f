"""Which kind of job an experiment is."""

from layerbook.data.dataset import Dataset
from layerbook.design.experiment import Experiment
from layerbook.jobs.auto import Auto
from layerbook.jobs.baseline import Baseline
from layerbook.jobs.fit import Fit
from layerbook.jobs.recipe import with_recipe


def job_for(
    experiment: Experiment, dataset: Dataset, until: int | None = None, *, replay: bool = False
) -> Baseline | Fit | Auto:
    if experiment.baseline:
        return Baseline(experiment, dataset)
    if experiment.network is None and dataset.encoding.series:
        return Auto(experiment, dataset)
    resolved = experiment if experiment.network else with_recipe(experiment, dataset)
    return Fit(resolved, dataset, until, replay=replay)
