"""The simple models that a network for a series must beat."""

from collections.abc import Callable

import numpy as np

from layerbook.data.dataset import Dataset, Part
from layerbook.data.series.part import SeriesPart
from layerbook.data.series.seasons import repeated
from layerbook.data.windows import planned, to_solve
from layerbook.design.analysis import analyze
from layerbook.design.gallery import ready_network
from layerbook.design.gallery.series import LAGS, linear_arx
from layerbook.design.network import Network
from layerbook.design.training import Training
from layerbook.model.model import Model
from layerbook.program.encoding import Doubles

LINEAR, LAST_VALUE, LAST_SEASON = "linear", "last value", "last season"
LAGS_BESIDE_A_STATE = 32
MOST_TERMS = 1_024

Baseline = Callable[[Part], Doubles]


def baselines(model: Model, dataset: Dataset, training: list[Part]) -> dict[str, Baseline]:
    """Fitted on the `training` parts, which are those that the model learned from."""
    series = dataset.encoding.series
    if series is None:
        return {}
    if series.task == "sequence":
        return {LINEAR: _linear_on_sequences(training)}
    found = {LINEAR: _least_squares(model, training)}
    if series.task == "forecast":
        found[LAST_VALUE] = _naive(1)
        if series.season and series.lookback and 1 < series.season <= series.lookback:
            found[LAST_SEASON] = _naive(series.season)
    return found


def _naive(period: int) -> Baseline:
    def answers(part: Part) -> Doubles:
        assert isinstance(part, SeriesPart)
        held = part.encoding.truth(part.columns).astype(np.float64)
        held = np.where(np.isnan(held), part.encoding.restored(np.zeros(held.shape[1])), held)
        return np.asarray(
            repeated(held, part.origins, period, part.is_scored.shape[1])[part.is_scored]
        )

    return answers


def _least_squares(model: Model, training: list[Part]) -> Baseline:
    """With the network's inputs, and its window where it has one."""
    from layerbook.training.least_squares import start_of  # JAX takes a second to import

    encoding, first = model.encoding, training[0]
    assert isinstance(first, SeriesPart) and encoding.series
    network = ready_network("arx", encoding.series)
    if model.program.per_step:
        lags = LAGS_BESIDE_A_STATE if model.program.recurs() else model.program.reach() + 1
        if model.program.fed_back:
            lags = min(LAGS, max((encoding.series.warmup or 0) - 1, 1))
        room = int((first.spans.stop - first.spans.begin).max()) // 2
        lags = min(lags, room, MOST_TERMS // first.track.signals.shape[1])
        network = Network.of(linear_arx(max(lags, 1)))
    program = analyze(network, encoding.signature()).program()
    train = to_solve(training, program, planned(Training(), program, first))
    linear = Model(encoding, program, start_of(program, 0, lambda: train).weights)
    return lambda part: linear.answers(linear.outputs_for(part))


def _linear_on_sequences(training: list[Part]) -> Baseline:
    from sklearn.linear_model import LogisticRegression, RidgeCV  # slow to import

    def flat(part: Part) -> np.ndarray:
        return part.features.reshape(len(part), -1).astype(np.float64)

    x = np.concatenate([flat(part) for part in training])
    truth, classes = np.concatenate([x.truth for x in training]), training[0].encoding.classes
    if not classes:
        ridge = RidgeCV(np.logspace(-3, 4, 15)).fit(x, truth)
        return lambda part: np.asarray(ridge.predict(flat(part))).reshape(len(part), -1)
    logistic = LogisticRegression(max_iter=2_000).fit(x, truth)
    return lambda part: logistic.predict_proba(flat(part)) @ np.eye(len(classes))[logistic.classes_]
