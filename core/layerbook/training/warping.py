"""Fitting the broken lines that spread each number's training values evenly."""

import numpy as np

from layerbook.data.encoding import Floats
from layerbook.program import fixed, learned
from layerbook.program.encoding import Doubles
from layerbook.program.primitive import Weights
from layerbook.program.program import Program

MOST_ROWS = 20_000
SOFT_LIMIT = 3
"""Standard deviations."""


def fitted_warps(program: Program, features: Floats) -> Weights:
    """A warp reads the input itself, or a selection of it."""
    steps, weights = {step.name: step.primitive for step in program.steps}, {}
    for step in program.steps:
        if isinstance(step.primitive, learned.Warp):
            x = features[:: len(features) // MOST_ROWS + 1]
            if isinstance(source := steps.get(step.inputs[0]), fixed.Select):
                x = x[:, source.places]
            for name, array in _lines(x.astype(np.float64), step.primitive.pieces).items():
                weights[f"{step.name}/{name}"] = array.astype(np.float32)
    return weights


def _lines(x: Doubles, pieces: int) -> dict[str, Doubles]:
    """Halfway between a value's rank, which tames skew, and its z-score, which keeps distances."""
    shares = (1 - np.cos(np.linspace(0, np.pi, pieces + 1))) / 2  # closer in the tails
    knots = np.quantile(x, shares, axis=0, method="nearest")
    ranks = np.array([((x < knot).mean(axis=0) + (x <= knot).mean(axis=0)) / 2 for knot in knots])
    z = (knots - x.mean(axis=0)) / np.maximum(x.std(axis=0), 1e-30)
    levels = (np.sqrt(12) * (ranks - 0.5) + z / np.sqrt(1 + (z / SOFT_LIMIT) ** 2)) / 2
    slopes = np.diff(levels, axis=0) / np.maximum(np.diff(knots, axis=0), 1e-30)
    return {"knots": knots, "slopes": slopes, "start": levels[0]}
