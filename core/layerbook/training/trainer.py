"""Driving the compiled loop: set it up, then feed it chunks and report between them.

An ensemble's members run the same compiled loop in step, each on a thread. Their folds are too
small to judge alone, so the best epoch is chosen here, on their mean, at fixed epochs.
"""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from math import ceil
from time import perf_counter
from typing import Any

import jax
import numpy as np

from layerbook.data.examples import Examples
from layerbook.design.training import Stretch, Training
from layerbook.errors import LayerbookError
from layerbook.machine import cores
from layerbook.program.primitive import Weights
from layerbook.program.program import Program
from layerbook.training import loop
from layerbook.training.batches import Batches
from layerbook.training.compiled import compiled, manner_for
from layerbook.training.film import Film
from layerbook.training.losses import classifies
from layerbook.training.members import NEVER, Lesson, Member, members_for
from layerbook.training.optimizers import learning_rates
from layerbook.training.progress import Checkpoint, Ending, History, Progress, Report
from layerbook.training.runtime import choose_device, device_name, exhaustion_explained, gpu_pays
from layerbook.training.weights import Packing

CHUNK_SECONDS = 0.1
CHECKPOINT_SECONDS, CHECKPOINT_WEIGHTS_A_SECOND = 2, 200_000
"""A large network's checkpoints take longer to write, so they come more rarely."""
FIRST_CHUNK_OPERATIONS = 200_000_000
LOOKS, LAST_WITHIN = 25, 1.015
"""An ensemble gains more from a finished training than its members do, so that wins a near tie."""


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
        """`training` is resolved, and `target_scales` turn outputs into the targets' units."""
        assert training.batch_size and training.epochs and training.loss
        self.training, self.loss, size = training, training.loss, training.batch_size
        self.validates = len(lessons[0].watched) > 1
        self.parameters, self.statistics = (Packing.of(program, trainable=x) for x in (True, False))
        self.per_epoch = ceil(len(lessons[0].rows) / size)
        self.total_steps = training.epochs * self.per_epoch
        if self.total_steps >= NEVER:
            raise LayerbookError(
                "That is over two billion steps. Use fewer epochs or larger batches."
            )
        self.step_operations = 3 * size * program.operations()
        self.step_operations *= train.steps if program.per_step else 1
        pays = gpu_pays(program, self.step_operations, self.total_steps, train.steps)
        self.device = choose_device(training.device, gpu_pays=pays)
        self._checkpoint_seconds = (
            CHECKPOINT_SECONDS + program.parameters() / CHECKPOINT_WEIGHTS_A_SECOND
        )
        self.capacity = int(np.clip(131_072 // size, 1, 2_048))
        recipe = loop.Recipe(
            program.structure(),
            training.loss,
            training.optimizer,
            clips=training.clip_norm is not None,
            weighs_classes=classifies(training.loss) and training.class_weights == "balanced",
            cut=train.cut,
        )
        rates = program.dropout_rates()
        self.members = members_for(
            recipe, training, train, lessons, rates, target_scales, most_rows
        )
        *arguments, batches = self.members[0]
        chunk = self._chunk(batches, 0, 0)
        manner = manner_for(program, self.step_operations // program.members, self.device)
        manner = "usual" if training.optimizer == "muon" else manner  # it has products of its own
        with exhaustion_explained(self.device):
            self._run_chunk = compiled(
                loop.run_chunk, recipe, self.device, *arguments, chunk, manner=manner
            )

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
        seconds_before = progress.seconds
        length = max(1, FIRST_CHUNK_OPERATIONS // self.step_operations)
        # Copying ahead costs a millisecond, which only pays over several calls.
        is_one_call = self.total_steps <= min(length, self.capacity)
        halt, stopped, end = loop.RUNNING, False, min(until or NEVER, self.total_steps)
        film = Film(self.total_steps if snapshots else 0, checkpoint)
        progress = film.shown(progress, partial(self._weights, states[0].now))
        checkpoint_due = started + self._checkpoint_seconds

        def checkpoint_now(until: int | None) -> Checkpoint:
            stretch = Stretch(training=self.training, until=until)
            stretches = (*(checkpoint.stretches if checkpoint else ()), stretch)
            state = [np.asarray(leaf) for leaf in jax.tree.leaves(states)]
            return Checkpoint(progress, state, film.whole(progress), stretches)

        with exhaustion_explained(self.device), ThreadPoolExecutor(cores()) as threads:
            members = self.members if is_one_call else self._on_device()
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
                told = progress
                if now >= checkpoint_due and halt == loop.RUNNING:
                    told = replace(progress, checkpoint=checkpoint_now(progress.step))
                    checkpoint_due = now + self._checkpoint_seconds
                stopped = bool(report and report(told))
        ending: Ending = "finished" if progress.step >= self.total_steps else "stopped"
        if halt == loop.DIVERGED or (halt == loop.PATIENCE_SPENT and ending == "stopped"):
            ending = "diverged" if halt == loop.DIVERGED else "early"
        best_epoch = int(np.asarray(states[0].best_epoch))
        keeps_best = self.training.keep_best and self.validates
        uses_kept = ending == "diverged" or (keeps_best and best_epoch > 0)
        return Outcome(
            [self._weights(state.kept if uses_kept else state.now) for state in states],
            best_epoch if uses_kept else None,
            ending,
            checkpoint_now(progress.step if ending == "stopped" else None),
        )

    def _weights(self, packed: loop.Packed) -> Weights:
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

    def _on_device(self) -> list[Member]:
        """The members share one copy of the data."""
        data = jax.device_put(self.members[0].material[:3], self.device)
        own = [(loop.Material._make([*data, *x.material[3:]]), x.settings) for x in self.members]
        placed = zip(self.members, jax.device_put(own, self.device), strict=True)
        return [
            Member(x.start, material, settings, x.batches) for x, (material, settings) in placed
        ]

    def _advance(self, step: int, length: int, member: Member, state: loop.State) -> Any:
        chunk = self._chunk(member.batches, step, length)
        state, log = self._run_chunk(state, member.material, member.settings, chunk)
        state.step.block_until_ready()
        return state, log

    def _resumed(self, checkpoint: Checkpoint | None) -> tuple[list[loop.State], Progress]:
        states, device = [member.start for member in self.members], device_name(self.device)
        if checkpoint is None:
            history = History("accuracy" if classifies(self.loss) else "rmse", self.per_epoch)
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
