"""The trivial, naive and linear models, each as a program with weights."""

from typing import Any

import numpy as np

from layerbook.data.dataset import Part
from layerbook.data.encoding import Encoding, Floats
from layerbook.data.series.part import SeriesPart
from layerbook.data.windows import planned, to_solve
from layerbook.design.analysis import program_of
from layerbook.design.baselines import BaselineName
from layerbook.design.gallery import ready_network
from layerbook.design.gallery.series import LAGS, linear_arx
from layerbook.design.network import Network
from layerbook.design.training import Training
from layerbook.model.model import Model
from layerbook.program import fixed, learned
from layerbook.program.encoding import Doubles
from layerbook.program.primitive import Weights
from layerbook.program.program import INPUT, Builder, Program

LAGS_BESIDE_A_STATE = 32
MOST_TERMS = 1_024
UNSEEN_SHARE = 1e-12
"""For a class that no training row has."""


def fitted(name: BaselineName, training: list[Part], beside: Program | None = None) -> Model:
    """A linear model of a series looks as far back as the network that it stands `beside`."""
    encoding = training[0].encoding
    if name == "trivial":
        program, weights = _constant(encoding, trivial_answer(training))
    elif name != "linear":
        program, weights = _naive(encoding, seasonal=name == "last_season"), {}
    elif isinstance(training[0], SeriesPart):
        program, weights = _least_squares(training, beside)
    else:
        program, weights = _linear(training)
    arrays = {key: np.ascontiguousarray(array, np.float32) for key, array in weights.items()}
    return Model(encoding, program, arrays, baseline=name)


def trivial_answer(training: list[Part]) -> Doubles:
    """The classes' shares, or the targets' means."""
    truth, classes = np.concatenate([x.truth for x in training]), training[0].encoding.classes
    if classes:
        return np.bincount(truth.astype(np.intp), minlength=len(classes)) / len(truth)
    return np.asarray(truth.mean(axis=0))


def flat_rows(parts: list[Part]) -> tuple[Floats, Any]:
    """The encoded rows or sequences, and the outputs that are wanted for them."""
    features = np.concatenate([part.features.reshape(len(part), -1) for part in parts])
    return features, np.concatenate([x.encoding.wanted_outputs(x.truth) for x in parts])


def _started(encoding: Encoding) -> Builder:
    signature = encoding.signature()
    builder = Builder(per_step=signature.per_step, fed_back=signature.fed_back)
    builder.input(INPUT, signature.input_shape)
    builder.layer = "output"
    return builder


def _flattened(builder: Builder) -> str:
    shape = builder.shapes[INPUT]
    return builder.add(fixed.Reshape(shape=(int(np.prod(shape)),)), INPUT) if shape[1:] else INPUT


def _constant(encoding: Encoding, answer: Doubles) -> tuple[Program, Weights]:
    builder, signature = _started(encoding), encoding.signature()
    x = INPUT if signature.per_step else _flattened(builder)
    if signature.forecast:
        x = builder.add(fixed.Pick(steps=(0,) * signature.forecast.horizon), INPUT)
    step = builder.add(learned.Linear(units=signature.targets), x)
    bias: Any = (
        np.log(np.maximum(answer, UNSEEN_SHARE))
        if encoding.classes
        else encoding.wanted_outputs(answer)
    )
    kernel = np.zeros((builder.shapes[x][-1], signature.targets), np.float32)
    return builder.program(step), {f"{step}/kernel": kernel, f"{step}/bias": bias}


def _naive(encoding: Encoding, *, seasonal: bool) -> Program:
    builder, signature = _started(encoding), encoding.signature()
    series, first = signature.forecast, signature.features
    assert series
    steps = series.repeated_steps(seasonal=seasonal)
    targets = builder.add(fixed.Slice(start=first, stop=first + signature.targets), INPUT)
    return builder.program(builder.add(fixed.Pick(steps=steps), targets))


def _least_squares(training: list[Part], beside: Program | None) -> tuple[Program, Weights]:
    from layerbook.training.least_squares import start_of  # JAX takes a second to import

    first = training[0]
    series = first.encoding.series
    assert isinstance(first, SeriesPart) and series
    network = ready_network("arx", series)
    if series.per_step:
        lags = beside.reach() + 1 if beside and not beside.recurs() else LAGS_BESIDE_A_STATE
        if series.task == "feedback":
            lags = min(LAGS, max((series.warmup or 0) - 1, 1))
        room = int((first.spans.stop - first.spans.begin).max()) // 2
        lags = min(lags, room, MOST_TERMS // first.track.signals.shape[1])
        network = Network.of(linear_arx(max(lags, 1)))
    program = program_of(network, first.encoding.signature())
    train = to_solve(training, program, planned(Training(), program, first))
    return program, start_of(program, 0, lambda: train).weights


def _linear(training: list[Part]) -> tuple[Program, Weights]:
    """Each level of a large category gets a weight of its own, as if it were one-hot."""
    from scipy import sparse

    encoding = training[0].encoding
    signature, builder = encoding.signature(), _started(encoding)
    (x, wanted), terms = flat_rows(training), []
    embeddings = signature.embeddings if len(signature.input_shape) == 1 else ()
    for position, embed in embeddings:
        rows = np.flatnonzero(x[:, position] >= 0)
        cells = (np.ones(len(rows)), (rows, x[rows, position].astype(np.intp)))
        terms.append(sparse.csr_matrix(cells, (len(x), embed.levels)))
        x[:, position] = 0
    design = sparse.hstack([sparse.csr_matrix(x), *terms], "csr") if terms else x
    kernel, bias = _coefficients(design.astype(np.float64), wanted, signature.targets)
    steps = [builder.add(learned.Linear(units=signature.targets), _flattened(builder))]
    own, *tables = np.split(kernel, np.cumsum([part.shape[1] for part in (x, *terms)])[:-1])
    weights = {f"{steps[0]}/kernel": own, f"{steps[0]}/bias": bias}
    for (position, embed), table in zip(embeddings, tables, strict=True):
        codes = builder.add(fixed.Slice(start=position, stop=position + 1), INPUT)
        steps.append(builder.add(embed.but(size=signature.targets), codes))
        weights[f"{steps[-1]}/table"] = table
    return builder.program(builder.add(fixed.Add(), *steps) if terms else steps[0]), weights


def _coefficients(x: Any, wanted: Any, outputs: int) -> tuple[Any, Any]:
    from sklearn.linear_model import LogisticRegression, Ridge, RidgeCV  # slow to import

    if wanted.ndim > 1:
        is_small = np.prod(x.shape) * min(x.shape) < 2e9
        ridge = (RidgeCV(np.logspace(-3, 4, 15)) if is_small else Ridge()).fit(x, wanted)
        return ridge.coef_.reshape(outputs, -1).T, np.reshape(ridge.intercept_, outputs)
    logistic = LogisticRegression(max_iter=2_000).fit(x, wanted)
    kernel, bias = np.zeros((x.shape[1], outputs)), np.full(outputs, np.log(UNSEEN_SHARE))
    bias[logistic.classes_] = 0
    own = logistic.classes_[-len(logistic.coef_) :]  # of two classes, the second alone has weights
    kernel[:, own], bias[own] = logistic.coef_.T, logistic.intercept_
    return kernel, bias
