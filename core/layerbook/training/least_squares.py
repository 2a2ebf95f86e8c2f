"""Starting a linear layer from the least-squares solution."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from layerbook.data.examples import Examples
from layerbook.program import learned
from layerbook.program.encoding import Doubles
from layerbook.program.primitive import Weights
from layerbook.program.program import INPUT, Program, Step
from layerbook.training import forward
from layerbook.training.weights import Start, initial_weights

MOST_CELLS = 8_000_000
SOLVED_PACE, CORRECTION_PACE = 0.1, 3
"""Times the error that the solution leaves."""
RIDGES = np.logspace(-12, 1, 27)
"""Times the mean variance of the terms."""


def start_of(program: Program, seed: int, train: Callable[[], Examples]) -> Start:
    """A layer that starts from least squares gets what the rest of the network leaves over."""
    weights = initial_weights(program, seed)
    specs = program.weights()
    solved = [name for name, weight in specs.items() if weight.initializer == "least_squares"]
    if not solved:
        return Start(weights)
    step = next(step for step in program.steps if solved[0].startswith(f"{step.name}/"))
    terms, wanted = _regression(program, weights, step, train())
    kernel, bias = ridge(terms, wanted)
    weights[solved[0]] = kernel.reshape(specs[solved[0]].shape).astype(np.float32)
    weights[f"{step.name}/bias"] = bias.astype(np.float32)
    # Steps the size of the targets would undo a fit whose errors are far smaller.
    left = float(np.clip(np.std(wanted - terms @ kernel - bias), 1e-4, 1))
    corrections = [x for x, w in specs.items() if w.initializer == "zeros" and len(w.shape) > 1]
    paces = dict.fromkeys(corrections, min(CORRECTION_PACE * left, 1)) | {
        solved[0]: SOLVED_PACE * left
    }
    biases = {name.replace("/kernel", "/bias"): pace for name, pace in paces.items()}
    return Start(weights, paces | biases)


def _regression(
    program: Program, weights: Weights, step: Step, train: Examples
) -> tuple[Doubles, Doubles]:
    """With true responses wherever past ones are read."""
    width = weights[f"{step.name}/kernel"][..., 0].size
    cells = train.steps * (width if program.per_step else train.features.shape[-1]) + width
    forced = replace(train, cut=train.cut and replace(train.cut, fed_back=0))
    features, wanted, counts = forced.sample(MOST_CELLS // cells)
    program = program.but(fed_back=0)
    terms = features
    if step.inputs != (INPUT,):
        terms = forward.outputs(program.until(step.inputs[0]), weights, features)
    if isinstance(spec := step.primitive, learned.Convolution):
        padded = np.pad(terms, ((0, 0), spec.padding, (0, 0)))
        windows = np.lib.stride_tricks.sliding_window_view(padded, spec.span, axis=1)
        terms = windows[:, :: spec.stride, :, :: spec.dilation].swapaxes(2, 3)
    if program.output != step.name:
        wanted = wanted - forward.outputs(program, weights, features).reshape(wanted.shape)
    terms = terms.reshape(-1, width)
    wanted = wanted.reshape(len(terms), -1)
    is_whole = counts.reshape(len(terms), -1).all(axis=1)
    is_whole &= np.isfinite(terms).all(axis=1) & np.isfinite(wanted).all(axis=1)
    return terms[is_whole].astype(np.float64), wanted[is_whole].astype(np.float64)


def ridge(terms: Doubles, wanted: Doubles) -> tuple[Doubles, Doubles]:
    """Kernel and bias. The penalty is the one that best predicts the last fifth from the rest."""
    if len(terms) < 5:
        return np.zeros((terms.shape[1], wanted.shape[1])), np.zeros(wanted.shape[1])
    held = len(terms) * 4 // 5
    earlier = _Solutions(terms[:held], wanted[:held])
    later = (terms[held:] - earlier.centre) @ earlier.directions
    errors = [
        np.mean((later @ earlier.loads(penalty) + earlier.mean - wanted[held:]) ** 2)
        for penalty in RIDGES
    ]
    whole = _Solutions(terms, wanted)
    kernel = whole.directions @ whole.loads(RIDGES[np.argmin(errors)])
    return kernel, whole.mean - whole.centre @ kernel


class _Solutions:
    """One decomposition serves every penalty."""

    def __init__(self, terms: Doubles, wanted: Doubles) -> None:
        self.centre, self.mean = terms.mean(axis=0), wanted.mean(axis=0)
        x = terms - self.centre
        if x.shape[1] <= len(x):
            self.variances, self.directions = np.linalg.eigh(x.T @ x)
        else:
            _, singular, directions = np.linalg.svd(x, full_matrices=False)
            self.variances, self.directions = singular**2, directions.T
        self.pulls = self.directions.T @ (x.T @ (wanted - self.mean))

    def loads(self, penalty: float) -> Doubles:
        damped = np.maximum(self.variances, 0) + penalty * (self.variances.mean() or 1)
        return np.asarray(self.pulls / damped[:, None])
