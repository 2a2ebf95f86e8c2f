"""The compiled loop's arguments, for a lone network or for each member of an ensemble."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import jax
import numpy as np
from numpy.typing import NDArray

from layerbook.data.examples import Batch, Examples
from layerbook.data.table import Rows
from layerbook.design.training import Optimizer, Training
from layerbook.errors import LayerbookError
from layerbook.program.program import Program
from layerbook.training import loop
from layerbook.training.batches import Batches
from layerbook.training.optimizers import Strengths, direction
from layerbook.training.watching import in_blocks
from layerbook.training.weights import Packing, Start

MOST_PADDED_CELLS = 2_000_000
NEVER = 2**31 - 1


class Lesson(NamedTuple):
    """What is one member's own. All members have as many rows."""

    seed: int
    start: Start
    rows: Rows
    watched: Sequence[Batch]
    """Scored after each epoch: training examples, then any held-out ones."""


class Member(NamedTuple):
    start: loop.State
    material: loop.Material
    settings: loop.Settings
    batches: Batches


def members_for(
    recipe: loop.Recipe,
    training: Training,
    train: Examples,
    lessons: Sequence[Lesson],
    dropout_rates: dict[str, float],
    target_scales: tuple[float, ...],
    most_rows: int,
) -> list[Member]:
    """With room for `most_rows`, a refit on more rows needs no other compiled loop."""
    program, size, is_alone = recipe.program, training.batch_size, len(lessons) == 1
    assert size
    parameters, statistics = (Packing.of(program, trainable=x) for x in (True, False))
    normalizes = any(name.endswith("/variance") for name in statistics.weights)
    if normalizes and train.steps == 1 and size < 3 <= len(train):
        raise LayerbookError(
            "Batch normalisation needs batches of 3 rows or more. Raise the batch size."
        )
    outputs, data = program.shapes()[program.output][-1], _padded(train, most_rows)
    class_weights = np.ones(outputs, np.float32)
    if recipe.weighs_classes:
        class_weights = _balanced(train.wanted, outputs)
    strengths = Strengths(
        momentum=np.float32(training.momentum),
        decay=parameters.decays() * np.float32(training.weight_decay),
        clip_norm=np.float32(training.clip_norm or 1),
    )
    optimizer = _optimizer_state(recipe.optimizer, recipe.clips, program)
    room = max(sum(len(batch.features) for batch in lesson.watched) for lesson in lessons)

    def member(lesson: Lesson) -> Member:
        seed, weights, paces = lesson.seed, lesson.start.weights, lesson.start.paces
        validates = len(lesson.watched) > 1
        snapshot, zero = (
            loop.Packed(parameters.pack(weights), statistics.pack(weights)),
            np.int32(0),
        )
        batches = Batches(lesson.rows, size, seed, shuffle=training.shuffle, even_out=normalizes)
        start = loop.State(
            now=snapshot,
            kept=snapshot,
            optimizer=jax.tree.map(lambda x: np.zeros(x.shape, x.dtype), optimizer),
            step=zero,
            # No member of an ensemble finds an epoch of its own better than this.
            best_loss=np.float32(np.inf if is_alone else -np.inf),
            best_epoch=zero,
            waited=zero,
            first_loss=np.float32(0),
            halt=np.int32(loop.RUNNING),
        )
        settings = loop.Settings(
            strengths=strengths,
            paces=parameters.spread(paces, 1) if paces else None,
            dropout_rates={name: np.float32(rate) for name, rate in dropout_rates.items()},
            seed=np.random.SeedSequence(seed).generate_state(1)[0],
            steps_per_epoch=np.int32(batches.per_epoch),
            patience=np.int32((is_alone and validates and training.patience) or NEVER),
            keep_best=np.bool_((training.keep_best and validates) or not is_alone),
        )
        watched = in_blocks(lesson.watched, train.steps, room)
        material = loop.Material(
            *data, *watched, class_weights, np.array(target_scales, np.float32)
        )
        return Member(start, material, settings, batches)

    return [member(lesson) for lesson in lessons]


@lru_cache(maxsize=16)
def _optimizer_state(name: Optimizer, clips: bool, program: Program) -> Any:
    optimizer = direction(name, clips, Strengths(0.9, 0, 1), program)
    return jax.eval_shape(optimizer.init, jax.ShapeDtypeStruct((program.parameters(),), np.float32))


def _padded(train: Examples, most_rows: int) -> tuple[Any, Any, Any]:
    """So that neither a small table's exact length nor the number of windows recompiles."""
    count = len(train.features)
    if train.windows is not None:
        return train.features, train.wanted, np.resize(train.windows, (count, 3))
    room = (
        1 << (max(count, most_rows) - 1).bit_length()
        if train.features.size < MOST_PADDED_CELLS
        else count
    )
    features, wanted = (
        x if room == count else np.resize(x, (room, *x.shape[1:]))
        for x in (train.features, train.wanted)
    )
    return features, wanted, None


def _balanced(labels: NDArray[np.int32], classes: int) -> NDArray[np.float32]:
    counts = np.bincount(labels, minlength=classes)
    weights = len(labels) / np.count_nonzero(counts) / np.maximum(counts, 1)
    return np.where(counts > 0, weights, 1).astype(np.float32)
