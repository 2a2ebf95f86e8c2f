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
            lines = [_line(own.astype(np.float64), step.primitive.pieces) for own in x.T]
            knots, levels = np.transpose(lines, (1, 2, 0))
            slopes = np.diff(levels, axis=0) / np.maximum(np.diff(knots, axis=0), 1e-30)
            for name, array in {"knots": knots, "slopes": slopes, "start": levels[0]}.items():
                weights[f"{step.name}/{name}"] = np.ascontiguousarray(array, np.float32)
    return weights


def _line(x: Doubles, pieces: int) -> tuple[Doubles, Doubles]:
    """Knots and levels, halfway between the rank, which tames skew, and the z-score."""
    values, counts = np.unique(x, return_counts=True)
    # In full, a mass of zeros would take all the room from the values that differ.
    weights = np.sqrt(counts)
    ranks = (np.cumsum(weights) - weights / 2) / weights.sum()
    shares = (1 - np.cos(np.linspace(0, np.pi, pieces + 1))) / 2  # closer in the tails
    chosen = np.minimum(
        np.searchsorted(np.cumsum(weights), shares * weights.sum()), len(values) - 1
    )
    z = (values[chosen] - x.mean()) / max(x.std(), 1e-30)
    return values[chosen], (
        np.sqrt(12) * (ranks[chosen] - 0.5) + z / np.hypot(1, z / SOFT_LIMIT)
    ) / 2
