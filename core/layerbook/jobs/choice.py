"""Which kind of job an experiment is."""

from layerbook.data.dataset import Dataset
from layerbook.design.experiment import Experiment
from layerbook.jobs.auto import Auto
from layerbook.jobs.baseline import Baseline
from layerbook.jobs.fit import Fit
from layerbook.jobs.recipe import with_recipe


def job_for(experiment: Experiment, dataset: Dataset) -> Baseline | Fit | Auto:
    if experiment.baseline:
        return Baseline(experiment, dataset)
    if experiment.network:
        return Fit(experiment, dataset)
    if dataset.encoding.series:
        return Auto(experiment, dataset)
    return Fit(with_recipe(experiment, dataset), dataset)
