"""Which inputs matter: over all rows, and for a series how long ago."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from layerbook.data.encoding import Floats
from layerbook.data.split import PartName
from layerbook.errors import LayerbookError
from layerbook.evaluation.evaluation import Evaluation
from layerbook.evaluation.scores import log_losses
from layerbook.explanation.probing import CELLS_AT_A_TIME, Probe, affordable, answers
from layerbook.model.model import Model
from layerbook.program.encoding import Doubles

REPEATS, FEWEST_ROWS, MOST_LAG_WINDOWS = 5, 16, 200
LAG_GROWTH = 1.35


def importance(evaluation: Evaluation, part: PartName | None = None) -> pd.DataFrame:
    """How much the log loss or RMSE rises when a column is shuffled, with its spread.

    Each of five repeats draws its own rows, as many as a second allows.
    """
    probe, random = _probe(evaluation, part), np.random.default_rng(0)
    model = probe.model
    groups = {x: own for x, own in probe.groups.items() if not _is_fed_back(model, own)}
    count = affordable(model, probe.shape) // (REPEATS * (len(groups) + 1))
    count, rises = min(max(count, FEWEST_ROWS), len(probe)), []
    for _ in range(REPEATS):
        features, truth = probe.take(random.choice(len(probe), count, replace=False))
        places = [np.s_[..., :0], *(np.s_[..., own] for own in groups.values())]
        errors = _swapped(model, features, places, partial(_error, truth))
        rises.append(np.subtract(errors[1:], errors[0]))
    columns = {"importance": np.mean(rises, axis=0), "spread": np.std(rises, axis=0, ddof=1)}
    frame = pd.DataFrame(columns, pd.Index(list(groups), name="input"))
    return frame.sort_values("importance", ascending=False, kind="stable")


def importance_by_lag(evaluation: Evaluation, part: PartName | None = None) -> pd.DataFrame:
    """How far the answer moves when an input's value so many steps ago is another window's.

    Older steps are taken in groups, and their figure is for one step of the group.
    """
    probe = _probe(evaluation, part)
    if len(probe.shape) < 2:
        raise LayerbookError("Importance by lag is for a series in time.")
    forecast = probe.model.encoding.signature().forecast
    seen = probe.shape[0] - (forecast.horizon if forecast else 0)
    edges = [0]
    while edges[-1] < seen:
        edges.append(min(max(edges[-1] + 1, int(edges[-1] * LAG_GROWTH)), seen))
    spans = list(pairwise(edges))
    places = [
        np.s_[:, seen - stop : seen - start, own]
        for own in probe.groups.values()
        for start, stop in spans
    ]
    count = np.clip(
        affordable(probe.model, probe.shape) // len(places), FEWEST_ROWS, MOST_LAG_WINDOWS
    )
    chosen = np.random.default_rng(0).permutation(len(probe))[:count]
    features = probe.take(chosen, free=False)[0]
    usual = answers(probe.model, features)
    moves = _swapped(probe.model, features, places, lambda x: np.sqrt(np.mean((x - usual) ** 2)))
    each = np.reshape(moves, (len(probe.groups), -1)) / np.sqrt(np.diff(edges))
    first = 1 if forecast else 0  # a forecast's last known step lies before its first answer
    lags = [f"{a + first}" if b == a + 1 else f"{a + first}–{b - 1 + first}" for a, b in spans]
    # A fed-back channel holds the response of the step before.
    names = [
        f"{name} (a step earlier)" if _is_fed_back(probe.model, own) else name
        for name, own in probe.groups.items()
    ]
    return pd.DataFrame(each, pd.Index(names, name="input"), pd.Index(lags, name="steps ago"))


def _probe(evaluation: Evaluation, part: PartName | None) -> Probe:
    part = part or evaluation.headline_part
    model = evaluation.model.validated() if part == "validation" else evaluation.model
    return Probe.of(model, evaluation.dataset.parts[part])


def _is_fed_back(model: Model, place: slice) -> bool:
    return bool(model.program.fed_back and place.start >= model.encoding.signature().features)


def _swapped(
    model: Model, features: Floats, places: Sequence[Any], measure: Callable[[Doubles], float]
) -> list[float]:
    """For each place: the answers' measure when every row has its neighbour's values there."""
    others, at_a_time = np.roll(features, 1, axis=0), max(CELLS_AT_A_TIME // features.size, 1)
    measures: list[float] = []
    for start in range(0, len(places), at_a_time):
        own = places[start : start + at_a_time]
        altered = np.repeat(features[None], len(own), axis=0)
        for rows, place in zip(altered, own, strict=True):
            rows[place] = others[place]
        found = answers(model, altered.reshape(-1, *features.shape[1:]))
        measures += map(measure, np.split(found, len(own)))
    return measures


def _error(truth: Any, found: Doubles) -> float:
    if truth.ndim == 1:
        return float(log_losses(truth, found).mean())
    squares = ((found - truth) ** 2).reshape(-1, truth.shape[-1])
    known = np.maximum(np.isfinite(truth).reshape(squares.shape).sum(axis=0), 1)
    return float(np.sqrt(np.nansum(squares, axis=0) / known).mean())
