"""The examples that are scored after each epoch."""

from collections.abc import Sequence
from math import ceil
from typing import Any

import numpy as np

from layerbook.data.examples import Batch, Examples

TRAINING_ROWS, TRAINING_STEPS, VALIDATION_STEPS = 1_024, 8_192, 65_536
ROWS_IN_A_BLOCK, STEPS_IN_A_BLOCK = 4_096, 32_768
SIZES_IN_AN_OCTAVE = 4


def samples(parts: Sequence[Examples], members: int = 1) -> list[Batch]:
    """Evenly spread training examples, and then any validation ones."""
    steps = parts[0].steps
    limits = [min(TRAINING_ROWS, TRAINING_STEPS // steps) // min(members, 8), len(parts[-1])]
    if parts[0].cut:
        limits[1] = VALIDATION_STEPS // steps
    return [part.sample(most) for part, most in zip(parts, limits, strict=False)]


def in_blocks(batches: Sequence[Batch], steps: int, room: int = 0) -> tuple[Any, Any, Any]:
    """Features, wanted outputs and shares, in equal blocks that would hold `room` examples.

    The blocks come in few sizes, so that the folds of a table share their compiled loop.
    """
    features, wanted, counts = map(np.concatenate, zip(*batches, strict=True))
    is_training = np.arange(len(counts)) < len(batches[0].counts)
    sides = np.stack([counts & is_training, counts & ~is_training])
    shares = (sides / np.maximum(sides.sum(axis=1, keepdims=True), 1)).astype(np.float32)
    count = len(features)
    room = max(room, count)
    blocks = ceil(room / max(min(ROWS_IN_A_BLOCK, STEPS_IN_A_BLOCK // steps), 1))
    size = ceil(room / blocks)
    grain = max((1 << size.bit_length()) // (2 * SIZES_IN_AN_OCTAVE), 1)
    order = np.arange(blocks * ceil(size / grain) * grain).reshape(blocks, -1)
    shares = shares.reshape(2, count, -1)[:, order % count] * (order < count)[..., None]
    by_example = wanted.reshape(count, -1, *wanted.shape[1:])
    return (
        features[order % count],
        by_example[order % count].reshape(blocks, -1, *wanted.shape[1:]),
        np.ascontiguousarray(shares.reshape(2, blocks, -1).swapaxes(0, 1)),
    )
