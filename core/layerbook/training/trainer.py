"""Driving the compiled loop: set it up, then feed it chunks and report between them.

An ensemble's members run the same compiled loop in step, each on a thread. Their folds are too
small to judge alone, so the best epoch is chosen here, on their mean, at fixed epochs.
"""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from math import ceil
from time import perf_counter
from typing import Any, NamedTuple

import jax
import numpy as np
from numpy.typing import NDArray

from layerbook.data.examples import Batch, Examples
from layerbook.data.table import Rows
from layerbook.design.training import Optimizer, Stretch, Training
from layerbook.errors import LayerbookError
from layerbook.machine import cores
from layerbook.program.primitive import Weights
from layerbook.program.program import Program
from layerbook.training import loop
from layerbook.training.batches import Batches
from layerbook.training.compiled import compiled
from layerbook.training.film import Film
from layerbook.training.losses import classifies
from layerbook.training.optimizers import Strengths, direction, learning_rates
from layerbook.training.progress import Checkpoint, Ending, History, Progress, Report
from layerbook.training.runtime import choose_device, device_name
from layerbook.training.watching import in_blocks
from layerbook.training.weights import Packing, Start

CHUNK_SECONDS = 0.1
FIRST_CHUNK_OPERATIONS = 200_000_000
MOST_PADDED_CELLS = 2_000_000
NEVER = 2**31 - 1
LOOKS, LAST_WITHIN = 25, 1.015
"""An ensemble gains more from a finished training than its members do, so that wins a near tie."""


class Lesson(NamedTuple):
    """What is one member's own. All members have as many rows."""

    seed: int
    start: Start
    rows: Rows
    watched: Sequence[Batch]
    """Scored after each epoch: training examples, then any held-out ones."""


@dataclass(frozen=True)
class Outcome:
    members: list[Weights]
    kept_epoch: int | None
    """The epoch whose weights these are, where they are not the latest."""
    ending: Ending
    checkpoint: Checkpoint

    @property
    def weights(self) -> Weights:
        first, *others = self.members
        return {x: np.stack([own[x] for own in self.members]) for x in first} if others else first


class _Member(NamedTuple):
    start: loop.State
    material: loop.Material
    settings: loop.Settings
    batches: Batches


class Trainer:
    """Making one compiles its loop, unless an earlier one has compiled the same shapes."""

    def __init__(
        self,
        program: Program,
        training: Training,
        train: Examples,
        lessons: Sequence[Lesson],
        target_scales: tuple[float, ...] = (1,),
        most_rows: int = 0,
    ) -> None:
        """`training` is resolved, and `target_scales` turn outputs into the targets' units.

        With room for `most_rows`, a refit on more rows needs no other compiled loop.
        """
        assert training.batch_size and training.epochs and training.loss
        self.program, self.training, size = program, training, training.batch_size
        self.validates = len(lessons[0].watched) > 1
        self.keeps_best = training.keep_best and self.validates
        self.parameters = Packing.of(program, trainable=True)
        self.statistics = Packing.of(program, trainable=False)
        normalizes = any(name.endswith("/variance") for name in self.statistics.weights)
        if normalizes and train.steps == 1 and size < 3 <= len(train):
            raise LayerbookError(
                "Batch normalisation needs batches of 3 rows or more. Raise the batch size."
            )
        self.per_epoch = ceil(len(lessons[0].rows) / size)
        self.total_steps = training.epochs * self.per_epoch
        if self.total_steps >= NEVER:
            raise LayerbookError(
                "That is over two billion steps. Use fewer epochs or larger batches."
            )
        self.step_operations = 3 * size * program.operations()
        self.step_operations *= train.steps if program.per_step else 1
        self.device = choose_device(training.device, self.step_operations // len(lessons))
        self.capacity = int(np.clip(131_072 // size, 1, 2_048))
        self.loss, self.is_classifier = training.loss, classifies(training.loss)
        outputs = program.shapes()[program.output][-1]
        weighs = self.is_classifier and training.class_weights == "balanced"
        self.class_weights: Any = (
            _balanced(train.wanted, outputs) if weighs else np.ones(outputs, np.float32)
        )
        clips, structure = training.clip_norm is not None, program.structure()
        optimizer = _optimizer_state(training.optimizer, clips, structure)
        data = _padded(train, most_rows)
        room = max(sum(len(batch.features) for batch in x.watched) for x in lessons)
        self.members = [
            _Member(
                self._start(lesson.start.weights, optimizer),
                loop.Material(
                    *data,
                    *in_blocks(lesson.watched, train.steps, room),
                    self.class_weights,
                    np.array(target_scales, np.float32),
                ),
                self._settings(lesson, is_alone=len(lessons) == 1),
                Batches(
                    lesson.rows, size, lesson.seed, shuffle=training.shuffle, even_out=normalizes
                ),
            )
            for lesson in lessons
        ]
        recipe = loop.Recipe(structure, training.loss, training.optimizer, clips, weighs, train.cut)
        *arguments, batches = self.members[0]
        chunk = self._chunk(batches, 0, 0)
        self._run_chunk = compiled(loop.run_chunk, recipe, self.device, *arguments, chunk)

    def run(
        self,
        report: Report | None = None,
        checkpoint: Checkpoint | None = None,
        until: int | None = None,
        *,
        snapshots: bool = False,
    ) -> Outcome:
        """It stops at exactly the step `until`. `snapshots` keeps weights for a replay."""
        started = perf_counter()
        states, progress = self._resumed(checkpoint)
        seconds_before, members = progress.seconds, self._on_device()
        length = max(1, FIRST_CHUNK_OPERATIONS // self.step_operations)
        halt, stopped, end = loop.RUNNING, False, min(until or NEVER, self.total_steps)
        film = Film(self.total_steps if snapshots else 0, checkpoint)
        progress = film.shown(progress, partial(self._weights, states[0].now))
        with ThreadPoolExecutor(cores()) as threads:
            each = threads.map if members[1:] else map
            while progress.step < end and halt == loop.RUNNING and not stopped:
                look = self._next_look(progress.epoch) * self.per_epoch
                pause = min(look, end, film.next_step(progress.step))
                steps = min(length, self.capacity, pause - progress.step)
                chunk_started = perf_counter()
                ran = each(partial(self._advance, progress.step, steps), members, states)
                states, logs = map(list, zip(*ran, strict=True))
                now = perf_counter()
                progress = self._advanced(progress, states, logs, seconds_before + now - started)
                progress = film.shown(progress, partial(self._weights, states[0].now))
                if members[1:] and progress.step == look:
                    states = self._judged_together(states, progress)
                halt = max(np.asarray(state.halt).item() for state in states)
                length = ceil(steps * min(CHUNK_SECONDS / (now - chunk_started), 10))
                stopped = bool(report and report(progress))
        ending: Ending = "finished" if progress.step >= self.total_steps else "stopped"
        if halt == loop.DIVERGED or (halt == loop.PATIENCE_SPENT and ending == "stopped"):
            ending = "diverged" if halt == loop.DIVERGED else "early"
        states, best_epoch = jax.tree.map(np.asarray, states), int(np.asarray(states[0].best_epoch))
        uses_kept = ending == "diverged" or (self.keeps_best and best_epoch > 0)
        stretch = Stretch(
            training=self.training, until=progress.step if ending == "stopped" else None
        )
        stretches = (*(checkpoint.stretches if checkpoint else ()), stretch)
        return Outcome(
            [self._weights(state.kept if uses_kept else state.now) for state in states],
            best_epoch if uses_kept else None,
            ending,
            Checkpoint(progress, jax.tree.leaves(states), film.whole(progress), stretches),
        )

    def _weights(self, packed: loop.Snapshot) -> Weights:
        parameters, statistics = map(np.asarray, packed)
        return self.parameters.unpack(parameters) | self.statistics.unpack(statistics)

    def _next_look(self, epoch: int) -> int:
        epochs = self.total_steps // self.per_epoch
        stride = ceil(epochs / LOOKS) if self.members[1:] else epochs
        return min((epoch // stride + 1) * stride, epochs)

    def _judged_together(self, states: list[Any], progress: Progress) -> list[Any]:
        loss, epoch = progress.history.epochs[-1, 2], np.int32(progress.epoch)
        if any(np.asarray(state.halt) == loop.DIVERGED for state in states):
            return states
        looks = range(self._next_look(0) - 1, epoch, self._next_look(0))
        least = progress.history.epochs[looks, 2].min(initial=loss)
        if loss <= least * (LAST_WITHIN if progress.step == self.total_steps else 1):
            return [state._replace(kept=state.now, best_epoch=epoch) for state in states]
        if epoch - np.asarray(states[0].best_epoch) >= (self.training.patience or NEVER):
            return [state._replace(halt=np.int32(loop.PATIENCE_SPENT)) for state in states]
        return states

    def _on_device(self) -> list[_Member]:
        """The members share one copy of the data."""
        data = jax.device_put(self.members[0].material[:3], self.device)
        own = [(loop.Material._make([*data, *x.material[3:]]), x.settings) for x in self.members]
        placed = zip(self.members, jax.device_put(own, self.device), strict=True)
        return [
            _Member(x.start, material, settings, x.batches) for x, (material, settings) in placed
        ]

    def _advance(self, step: int, length: int, member: _Member, state: loop.State) -> Any:
        chunk = self._chunk(member.batches, step, length)
        state, log = self._run_chunk(state, member.material, member.settings, chunk)
        state.step.block_until_ready()
        return state, log

    def _settings(self, lesson: Lesson, *, is_alone: bool) -> loop.Settings:
        training, paces = self.training, lesson.start.paces
        return loop.Settings(
            strengths=Strengths(
                momentum=np.float32(training.momentum),
                decay=self.parameters.decays() * np.float32(training.weight_decay),
                clip_norm=np.float32(training.clip_norm or 1),
            ),
            paces=self.parameters.spread(paces, 1) if paces else None,
            dropout_rates={name: np.float32(x) for name, x in self.program.dropout_rates().items()},
            seed=np.random.SeedSequence(lesson.seed).generate_state(1)[0],
            steps_per_epoch=np.int32(self.per_epoch),
            patience=np.int32((is_alone and self.validates and training.patience) or NEVER),
            keep_best=np.bool_(self.keeps_best or not is_alone),
        )

    def _start(self, weights: Weights, optimizer: Any) -> loop.State:
        snapshot = loop.Snapshot(self.parameters.pack(weights), self.statistics.pack(weights))
        zero = np.int32(0)
        return loop.State(
            now=snapshot,
            kept=snapshot,
            optimizer=jax.tree.map(lambda x: np.zeros(x.shape, x.dtype), optimizer),
            step=zero,
            # No member of an ensemble finds an epoch of its own better than this.
            best_loss=np.float32(np.inf if self.program.members == 1 else -np.inf),
            best_epoch=zero,
            waited=zero,
            first_loss=np.float32(0),
            halt=np.int32(loop.RUNNING),
        )

    def _resumed(self, checkpoint: Checkpoint | None) -> tuple[list[loop.State], Progress]:
        states, device = [member.start for member in self.members], device_name(self.device)
        if checkpoint is None:
            history = History("accuracy" if self.is_classifier else "rmse", self.per_epoch)
            return states, Progress(0, self.total_steps, 0, device, history)
        fresh, structure = jax.tree.flatten(states)
        if [np.shape(x) for x in fresh] != [x.shape for x in checkpoint.state]:
            raise LayerbookError(
                "That run had another network or optimiser, so it cannot go on. Train anew."
            )
        states = jax.tree.unflatten(structure, checkpoint.state)
        if any(state.halt == loop.DIVERGED for state in states):
            raise LayerbookError(
                "A run that diverged cannot go on. Lower the learning rate and train anew."
            )
        if states[0].halt == loop.PATIENCE_SPENT:
            states = [x._replace(halt=np.int32(loop.RUNNING), waited=np.int32(0)) for x in states]
        return states, replace(checkpoint.progress, total_steps=self.total_steps, device=device)

    def _chunk(self, batches: Batches, first_step: int, length: int) -> loop.Chunk:
        rows = np.zeros((self.capacity, batches.size), np.int32)
        batches.fill(rows[:length], first_step)
        rates = np.zeros(self.capacity, np.float32)
        rates[:length] = learning_rates(
            self.training, first_step + np.arange(length), self.total_steps
        )
        return loop.Chunk(rows, rates, np.int32(length))

    def _advanced(
        self, progress: Progress, states: list[Any], logs: list[Any], seconds: float
    ) -> Progress:
        """An ensemble's curves are its members' means."""
        step = min(np.asarray(state.step).item() for state in states)
        counts = (step - progress.step, step // self.per_epoch - progress.epoch)
        batches, epochs = (
            np.asarray(sum(np.asarray(x)[:count] for x in own) / np.float32(len(logs)))
            for own, count in zip(zip(*logs, strict=True), counts, strict=True)
        )
        if not self.validates:
            epochs[:, 2:] = np.nan
        history = progress.history.extended(progress.step, batches, epochs)
        return replace(progress, step=step, seconds=seconds, history=history)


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
