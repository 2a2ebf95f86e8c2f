"""Running a trained network on the CPU, in batches padded to a few sizes so that few compile."""

from collections.abc import Callable, Hashable
from typing import Any

import numpy as np
from jax import Array
from numpy.typing import NDArray

from layerbook.design.training import Loss
from layerbook.program.primitive import Weights
from layerbook.program.program import Program
from layerbook.training.compiled import compiled
from layerbook.training.losses import row_losses
from layerbook.training.network import Network
from layerbook.training.runtime import choose_device

SMALL_BATCH, LARGE_BATCH = 512, 8_192


def outputs(
    program: Program, weights: Weights, features: NDArray[np.float32]
) -> NDArray[np.float32]:
    return _batched(_forward, program.structure(), [weights], [features])


def losses(loss: Loss, outputs: NDArray[np.float32], wanted: NDArray[Any]) -> NDArray[np.float32]:
    return _batched(row_losses, loss, [], [outputs, wanted])


def _forward(program: Program, weights: dict[str, Array], features: Array) -> Array:
    return Network(program, weights)(features)


def _batched(
    function: Callable[..., Array], static: Hashable, shared: list[Any], rows: list[NDArray[Any]]
) -> NDArray[np.float32]:
    count = len(rows[0])
    size = SMALL_BATCH if count <= 4 * LARGE_BATCH else LARGE_BATCH
    batches = [
        [_padded(x[start : start + size], size) for x in rows] for start in range(0, count, size)
    ]
    run = compiled(function, static, choose_device("cpu"), *shared, *batches[0])
    return np.concatenate([run(*shared, *batch) for batch in batches])[:count]


def _padded(rows: NDArray[Any], size: int) -> NDArray[Any]:
    if len(rows) == size:
        return rows
    padded = np.zeros((size, *rows.shape[1:]), rows.dtype)
    padded[: len(rows)] = rows
    return padded
