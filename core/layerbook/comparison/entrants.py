"""The models that a comparison trains, and the folds on which they are judged."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from hashlib import sha256

import numpy as np

from layerbook.data.dataset import Dataset
from layerbook.data.folds import Fold
from layerbook.data.preparing import prepared
from layerbook.data.series.part import SeriesPart
from layerbook.design.analysis import analyze
from layerbook.design.baselines import BASELINES, suitable_baselines
from layerbook.design.experiment import AUTO, Experiment
from layerbook.design.gallery import gallery
from layerbook.design.training import Training
from layerbook.errors import LayerbookError
from layerbook.jobs.candidates import USUAL_BUDGET, Candidate, candidates

ENOUGH_VALIDATION_ROWS, ENOUGH_VALIDATION_STEPS = 250, 100
USUAL_FOLDS, FOLDS_IN_TIME, MOST_FOLDS = 5, 3, 20
FEWEST_ORDERED_COLUMNS = 30
WORK_A_SECOND = 8e9
"""Rough multiply-adds of forward passes that one core trains through."""


@dataclass(frozen=True)
class Entrant:
    name: str
    experiment: Experiment


def work_key(experiment: Experiment, folds: int = 1) -> str:
    """Equal for the same work, whose result a project may hold already."""
    if not (experiment.network or experiment.baseline):  # what `auto` does unasked
        budget = experiment.training.budget or (USUAL_BUDGET if experiment.data.series else None)
        experiment = experiment.but(training={"refit": True, "budget": budget})
    work = experiment.but(title="", description="", layout={}).model_dump_json()
    return sha256(f"{work} {folds}".encode()).hexdigest()[:16]


def entrants(experiment: Experiment, datasets: Sequence[Dataset], budget: float) -> list[Entrant]:
    """Cheapest first. Training settings go with the user's own network, or else with all."""
    own, dataset = experiment.training, datasets[0]
    shared = Training(device=own.device) if experiment.network else own.but(budget=None)
    base = experiment.but(network=None, baseline=None, layout={}, training=shared.but(refit=True))
    simple = [
        Entrant(BASELINES[name], base.but(baseline=name, training=Training(refit=True)))
        for name in suitable_baselines(dataset.encoding.series)
    ]
    given = shared.model_dump(exclude_defaults=True)
    networks = [
        Entrant(x.title, base.but(network=x.network, training=x.settings | given))
        for x in _ready_networks(dataset)
    ]
    if experiment.network:
        mine = base.but(network=experiment.network, training=own.but(refit=True))
        if mine not in [entrant.experiment for entrant in networks]:
            networks.append(Entrant("Your network", mine))
    costs = {x.name: _seconds(x.experiment, dataset) * len(datasets) for x in networks}
    networks.sort(key=lambda entrant: costs[entrant.name])
    if dataset.encoding.series:
        share = min(USUAL_BUDGET, budget / 2) / len(datasets)
        base = base.but(training={"budget": share})
    # The likely winner goes before any networks that would use its time up.
    place = np.searchsorted(np.cumsum([costs[x.name] for x in networks]), budget / 4)
    return [*simple, *networks[:place], Entrant(AUTO, base), *networks[place:]]


def _ready_networks(dataset: Dataset) -> list[Candidate]:
    """Without those that the linear baseline stands for."""
    encoding = dataset.encoding
    if encoding.series:
        linear = gallery(encoding.series).get("arx")
        found = candidates(dataset.parts["train"])
        return [x for x in found if not linear or x.title != linear.title]
    numbers = sum(encoder.kind == "number" for encoder in encoding.inputs)
    may_be_ordered = FEWEST_ORDERED_COLUMNS <= numbers == len(encoding.inputs)
    unsuited = ["blank", "linear"] + ["conv"] * (not may_be_ordered)
    return [
        Candidate(x.title, x.network) for name, x in gallery(None).items() if name not in unsuited
    ]


def _seconds(experiment: Experiment, dataset: Dataset) -> float:
    assert experiment.network
    analysis = analyze(experiment.network, dataset.encoding.signature())
    if analysis.errors:
        return 0  # it fails at once, and its row says why
    rows = len(dataset.parts["train"])
    plan = experiment.training.but(loss=None).resolved(dataset.encoding.task, rows)
    return 1 + analysis.operations * rows * (plan.epochs or 1) * plan.members / WORK_A_SECOND


def with_folds(dataset: Dataset, folds: int | None) -> list[Dataset]:
    """The whole, and then its folds. By default there are none where the validation rows are
    enough, or are the user's own choice."""
    data, validation = dataset.profile.data, dataset.parts.get("validation")
    if validation is None:
        raise LayerbookError("Models are ranked on validation rows. Give them a share.")
    if folds is not None:
        return [dataset, *_folded(dataset, folds)]
    in_time = isinstance(validation, SeriesPart)
    enough = ENOUGH_VALIDATION_STEPS if in_time else ENOUGH_VALIDATION_ROWS
    if len(np.unique(validation.rows)) < enough and not data.split.validation_rows:
        for count in range(FOLDS_IN_TIME if in_time else USUAL_FOLDS, 1, -1):
            with suppress(LayerbookError):
                return [dataset, *_folded(dataset, count)]
    return [dataset]


def _folded(dataset: Dataset, folds: int) -> list[Dataset]:
    """Each is encoded afresh, and its test part is the held-out fold. No test row is in any."""
    if not 1 <= folds <= MOST_FOLDS:
        raise LayerbookError(f"The folds must number 2 to {MOST_FOLDS}, or 1 for a single split.")
    if folds == 1:
        return []
    if dataset.profile.data.validation_source:
        raise LayerbookError("A validation file is given, so there can be no folds. Use 1.")
    too_few = LayerbookError(f"There are too few rows or groups for {folds} folds. Use fewer.")
    try:
        datasets = [prepared(dataset.profile, {}, Fold(n, folds)) for n in range(folds)]
    except LayerbookError as error:
        raise too_few from error
    if any(len(x.parts) < 3 or len(x.parts["train"]) < 4 for x in datasets):
        raise too_few
    return datasets
