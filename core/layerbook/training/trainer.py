"""Driving the compiled loop: set it up, then feed it chunks and report between them."""

from dataclasses import dataclass, replace
from functools import lru_cache
from math import ceil
from time import perf_counter
from typing import Any

import jax
import numpy as np
from numpy.typing import NDArray

from layerbook.data.examples import Examples
from layerbook.design.training import Optimizer, Training
from layerbook.errors import LayerbookError
from layerbook.program.primitive import Weights
from layerbook.program.program import Program
from layerbook.training import loop
from layerbook.training.batches import Batches
from layerbook.training.compiled import compiled
from layerbook.training.losses import classifies
from layerbook.training.optimizers import Strengths, direction, learning_rates
from layerbook.training.progress import Checkpoint, Ending, History, Progress, Report
from layerbook.training.runtime import choose_device, device_name
from layerbook.training.weights import Packing, Start

CHUNK_SECONDS = 0.1
FIRST_CHUNK_OPERATIONS = 200_000_000
WATCHED_TRAINING_ROWS, WATCHED_TRAINING_STEPS = 1_024, 8_192
WATCHED_VALIDATION_STEPS = 65_536
ROWS_IN_A_BLOCK, STEPS_IN_A_BLOCK = 4_096, 32_768
NEVER = 2**31 - 1


@dataclass(frozen=True)
class Outcome:
    weights: Weights
    kept_epoch: int | None
    """The epoch whose weights these are, where they are not the latest."""
    ending: Ending
    checkpoint: Checkpoint


class Trainer:
    """Making one compiles its loop, unless an earlier one has compiled the same shapes."""

    def __init__(
        self,
        program: Program,
        training: Training,
        seed: int,
        start: Start,
        train: Examples,
        watched: list[Examples],
        target_scales: tuple[float, ...] = (1,),
    ) -> None:
        """`training` is resolved, and `target_scales` turn outputs into the targets' units.

        `watched` is scored after each epoch: the training part, then any validation part.
        """
        assert training.batch_size and training.epochs and training.loss
        self.training, self.validates = training, len(watched) > 1
        self.keeps_best = training.keep_best and self.validates
        self.parameters = Packing.of(program, trainable=True)
        self.statistics = Packing.of(program, trainable=False)
        normalizes = bool(self.statistics.weights)
        size = training.batch_size
        if normalizes and train.steps == 1 and size < 3 <= len(train):
            raise LayerbookError(
                "Batch normalisation needs batches of 3 rows or more. Raise the batch size."
            )
        self.batches = Batches(
            len(train), size, seed, shuffle=training.shuffle, even_out=normalizes
        )
        self.total_steps = training.epochs * self.batches.per_epoch
        if self.total_steps >= NEVER:
            raise LayerbookError(
                "That is over two billion steps. Use fewer epochs or larger batches."
            )
        self.step_operations = 3 * size * program.operations()
        self.step_operations *= train.steps if program.per_step else 1
        self.device = choose_device(training.device, self.step_operations)
        self.capacity = int(np.clip(131_072 // size, 1, 2_048))
        self.loss, self.is_classifier = training.loss, classifies(training.loss)

        outputs = program.shapes()[program.output][-1]
        weighs = self.is_classifier and training.class_weights == "balanced"
        self.material = loop.Material(
            train.features,
            train.wanted,
            # As many places as there could be windows, so that their number recompiles nothing.
            None if train.windows is None else np.resize(train.windows, (len(train.features), 3)),
            *_watched(watched),
            _balanced(train.wanted, outputs) if weighs else np.ones(outputs, np.float32),
            np.array(target_scales, np.float32),
        )
        self.settings = self._settings(program, seed, start)
        clips = training.clip_norm is not None
        self.start = self._start(start.weights, clips)
        recipe = loop.Recipe(
            program.structure(), training.loss, training.optimizer, clips, weighs, train.cut
        )
        arguments = (self.start, self.material, self.settings, self._chunk(0, 0))
        self._run_chunk = compiled(loop.run_chunk, recipe, self.device, *arguments)

    def run(self, report: Report | None = None, checkpoint: Checkpoint | None = None) -> Outcome:
        started = perf_counter()
        state, progress = self._resumed(checkpoint)
        seconds_before = progress.seconds
        material, settings = jax.device_put((self.material, self.settings), self.device)
        length = max(1, FIRST_CHUNK_OPERATIONS // self.step_operations)
        halt, stopped = loop.RUNNING, False
        while progress.step < self.total_steps and halt == loop.RUNNING and not stopped:
            length = min(length, self.capacity, self.total_steps - progress.step)
            chunk_started = perf_counter()
            state, log = self._run_chunk(
                state, material, settings, self._chunk(progress.step, length)
            )
            halt = np.asarray(state.halt).item()
            now = perf_counter()
            progress = self._advanced(
                progress, np.asarray(state.step).item(), log, seconds_before + now - started
            )
            length = ceil(length * min(CHUNK_SECONDS / (now - chunk_started), 10))
            stopped = bool(report and report(progress))
        ending: Ending = "finished" if progress.step >= self.total_steps else "stopped"
        if halt == loop.DIVERGED or (halt == loop.PATIENCE_SPENT and ending == "stopped"):
            ending = "diverged" if halt == loop.DIVERGED else "early"
        return self._outcome(jax.tree.map(np.asarray, state), progress, ending)

    def _settings(self, program: Program, seed: int, start: Start) -> loop.Settings:
        training = self.training
        return loop.Settings(
            strengths=Strengths(
                momentum=np.float32(training.momentum),
                decay=self.parameters.decays() * np.float32(training.weight_decay),
                clip_norm=np.float32(training.clip_norm or 1),
            ),
            paces=self.parameters.spread(start.paces, 1) if start.paces else None,
            dropout_rates={name: np.float32(x) for name, x in program.dropout_rates().items()},
            seed=np.random.SeedSequence(seed).generate_state(1)[0],
            steps_per_epoch=np.int32(self.batches.per_epoch),
            patience=np.int32((self.validates and training.patience) or NEVER),
            keep_best=np.bool_(self.keeps_best),
        )

    def _start(self, weights: Weights, clips: bool) -> loop.State:
        snapshot = loop.Snapshot(self.parameters.pack(weights), self.statistics.pack(weights))
        optimizer = _optimizer_state(self.training.optimizer, clips, len(snapshot.parameters))
        zero = np.int32(0)
        return loop.State(
            now=snapshot,
            kept=snapshot,
            optimizer=jax.tree.map(lambda x: np.zeros(x.shape, x.dtype), optimizer),
            step=zero,
            best_loss=np.float32(np.inf),
            best_epoch=zero,
            waited=zero,
            first_loss=np.float32(0),
            halt=np.int32(loop.RUNNING),
        )

    def _resumed(self, checkpoint: Checkpoint | None) -> tuple[loop.State, Progress]:
        if checkpoint is None:
            history = History("accuracy" if self.is_classifier else "rmse", self.batches.per_epoch)
            return self.start, Progress(0, self.total_steps, 0, device_name(self.device), history)
        fresh, structure = jax.tree.flatten(self.start)
        if [np.shape(x) for x in fresh] != [x.shape for x in checkpoint.state]:
            raise LayerbookError(
                "That run had another network or optimiser, so it cannot go on. Train anew."
            )
        state: loop.State = jax.tree.unflatten(structure, checkpoint.state)
        if state.halt == loop.DIVERGED:
            raise LayerbookError(
                "A run that diverged cannot go on. Lower the learning rate and train anew."
            )
        if state.halt == loop.PATIENCE_SPENT:
            state = state._replace(halt=self.start.halt, waited=self.start.waited)
        return state, replace(
            checkpoint.progress, total_steps=self.total_steps, device=device_name(self.device)
        )

    def _chunk(self, first_step: int, length: int) -> loop.Chunk:
        rows = np.zeros((self.capacity, self.batches.size), np.int32)
        self.batches.fill(rows[:length], first_step)
        rates = np.zeros(self.capacity, np.float32)
        rates[:length] = learning_rates(
            self.training, first_step + np.arange(length), self.total_steps
        )
        return loop.Chunk(rows, rates, np.int32(length))

    def _advanced(self, progress: Progress, step: int, log: loop.Log, seconds: float) -> Progress:
        epochs = np.array(np.asarray(log.epochs)[: step // self.batches.per_epoch - progress.epoch])
        if not self.validates:
            epochs[:, 2:] = np.nan
        batches = np.asarray(log.batches)[: step - progress.step]
        history = progress.history.extended(progress.step, batches, epochs)
        return replace(progress, step=step, seconds=seconds, history=history)

    def _outcome(self, state: loop.State, progress: Progress, ending: Ending) -> Outcome:
        uses_kept = ending == "diverged" or (self.keeps_best and state.best_epoch > 0)
        snapshot = state.kept if uses_kept else state.now
        weights = self.parameters.unpack(snapshot.parameters) | self.statistics.unpack(
            snapshot.statistics
        )
        kept_epoch = int(state.best_epoch) if uses_kept else None
        return Outcome(weights, kept_epoch, ending, Checkpoint(progress, jax.tree.leaves(state)))


@lru_cache(maxsize=16)
def _optimizer_state(name: Optimizer, clips: bool, size: int) -> Any:
    optimizer = direction(name, clips, Strengths(0.9, 0, 1))
    return jax.eval_shape(optimizer.init, jax.ShapeDtypeStruct((size,), np.float32))


def _balanced(labels: NDArray[np.int32], classes: int) -> NDArray[np.float32]:
    counts = np.bincount(labels, minlength=classes)
    weights = len(labels) / np.count_nonzero(counts) / np.maximum(counts, 1)
    return np.where(counts > 0, weights, 1).astype(np.float32)


def _watched(parts: list[Examples]) -> tuple[Any, Any, Any]:
    """Evenly spread training examples and the validation ones, in equal blocks."""
    steps = parts[0].steps
    limits = [min(WATCHED_TRAINING_ROWS, WATCHED_TRAINING_STEPS // steps), NEVER]
    if parts[0].cut:
        limits[1] = WATCHED_VALIDATION_STEPS // steps
    samples = [part.sample(most) for part, most in zip(parts, limits, strict=False)]
    features, wanted, counts = map(np.concatenate, zip(*samples, strict=True))
    is_training = np.arange(len(counts)) < len(samples[0].counts)
    members = np.stack([counts & is_training, counts & ~is_training])
    shares = (members / np.maximum(members.sum(axis=1, keepdims=True), 1)).astype(np.float32)

    count = len(features)
    blocks = ceil(count / max(min(ROWS_IN_A_BLOCK, STEPS_IN_A_BLOCK // steps), 1))
    order = np.arange(blocks * ceil(count / blocks)).reshape(blocks, -1)
    shares = shares.reshape(2, count, -1)[:, order % count] * (order < count)[..., None]
    by_example = wanted.reshape(count, -1, *wanted.shape[1:])
    return (
        features[order % count],
        by_example[order % count].reshape(blocks, -1, *wanted.shape[1:]),
        np.ascontiguousarray(shares.reshape(2, blocks, -1).swapaxes(0, 1)),
    )
