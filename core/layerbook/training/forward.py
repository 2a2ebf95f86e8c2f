"""Running a trained network on the CPU, in batches padded to a few sizes so that few compile."""

from collections.abc import Callable, Hashable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import reduce
from typing import Any

import jax
import numpy as np
from jax import Array
from numpy.typing import NDArray

from layerbook.data.table import Rows
from layerbook.design.training import Loss
from layerbook.machine import cores
from layerbook.program.primitive import Weights
from layerbook.program.program import Program
from layerbook.training.compiled import Manner, compiled, manner_for
from layerbook.training.losses import row_losses
from layerbook.training.network import Network, States
from layerbook.training.runtime import choose_device

SMALL_BATCH, LARGE_BATCH = 512, 4_096
MANY_ROWS = 32_769
"""From here on, the large batches pay for their compilation."""
STEPS_IN_A_BATCH = 16_384
SHORT_PIECE, LONG_PIECE = 64, 1_024


def outputs(
    program: Program, weights: Weights, features: NDArray[np.float32]
) -> NDArray[np.float32]:
    total = reduce(np.add, each_members_outputs(program, weights, features))
    return total / np.float32(program.members) if program.members > 1 else total


def each_members_outputs(
    program: Program, weights: Weights, features: NDArray[np.float32]
) -> Iterator[NDArray[np.float32]]:
    structure = program.structure()
    return (_batched(_forward, structure, [own], [features]) for own in program.shared_out(weights))


def along_runs(
    program: Program, weights: Weights, signals: NDArray[np.float32], starts: Rows, stops: Rows
) -> NDArray[np.float32]:
    """A per-step program's outputs over each run of steps, from a fresh state; NaN elsewhere."""
    found = np.full((len(signals), program.shapes()[program.output][-1]), np.nan, np.float32)
    lengths = stops - starts
    piece = LONG_PIECE if np.median(lengths) > 8 * SHORT_PIECE else SHORT_PIECE
    size = 1 if len(starts) <= 4 else 16 if piece == LONG_PIECE else 64
    fresh = {x: np.zeros((size, *shape), np.float32) for x, shape in program.states().items()}
    batch = np.zeros((size, piece, signals.shape[1]), np.float32)
    run = compiled(_run_on, program.structure(), choose_device("cpu"), weights, fresh, batch)
    order = np.argsort(lengths)
    for runs in np.split(order, np.arange(size, len(order), size)):
        firsts, ends, states = _padded(starts[runs], size), _padded(stops[runs], size), fresh
        for done in range(0, lengths[runs].max(), piece):
            steps = firsts[:, None] + done + np.arange(piece)
            values, states = run(weights, states, signals.take(steps, axis=0, mode="clip"))
            is_own = steps < ends[:, None]
            found[steps[is_own]] = np.asarray(values)[is_own]
    return found


def losses(loss: Loss, outputs: NDArray[np.float32], wanted: NDArray[Any]) -> NDArray[np.float32]:
    return _batched(row_losses, loss, [], [outputs, wanted])


def _forward(program: Program, weights: dict[str, Array], features: Array) -> Array:
    return Network(program, weights)(features)


def _run_on(
    program: Program, weights: dict[str, Array], states: States, signals: Array
) -> tuple[Array, States]:
    return Network(program, weights).run(signals, states)


def _batched(
    function: Callable[..., Array], static: Hashable, shared: list[Any], rows: list[NDArray[Any]]
) -> NDArray[np.float32]:
    count = len(rows[0])
    size = SMALL_BATCH if count < MANY_ROWS else LARGE_BATCH
    if rows[0].ndim > 2:
        size = min(SMALL_BATCH, max(STEPS_IN_A_BATCH // rows[0].shape[1], 1))
    batches = [
        [_padded(x[start : start + size], size) for x in rows] for start in range(0, count, size)
    ]
    device = choose_device("cpu")
    manner: Manner = "usual"
    if size == LARGE_BATCH and isinstance(static, Program):
        manner = manner_for(static, size * static.operations(), device)
    run = compiled(function, static, device, *shared, *batches[0], manner=manner)
    if size != LARGE_BATCH:
        return np.concatenate([run(*shared, *batch) for batch in batches])[:count]
    shared = jax.device_put(shared, device)
    with ThreadPoolExecutor(cores()) as threads:  # one batch alone keeps no core busy throughout
        found = threads.map(lambda batch: np.asarray(run(*shared, *batch)), batches)
        return np.concatenate(list(found))[:count]


def _padded(rows: NDArray[Any], size: int) -> NDArray[Any]:
    if len(rows) == size:
        return rows
    padded = np.zeros((size, *rows.shape[1:]), rows.dtype)
    padded[: len(rows)] = rows
    return padded
