"""The compiled loop: many steps, with their validation, in one call."""

from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from layerbook.data.examples import Cut, drawn
from layerbook.design.training import Loss, Optimizer
from layerbook.program.program import Program
from layerbook.training.kernels import end_to_end
from layerbook.training.losses import classifies, row_losses, row_scores
from layerbook.training.network import Learning, Network
from layerbook.training.optimizers import Strengths, direction
from layerbook.training.weights import Packing

RUNNING, PATIENCE_SPENT, DIVERGED = 0, 1, 2
DIVERGED_BEYOND = 1e4
"""Times the first batch's loss."""


@dataclass(frozen=True)
class Recipe:
    """All that the compiled code depends on, beside the shapes of its arguments."""

    program: Program
    loss: Loss
    optimizer: Optimizer
    clips: bool
    weighs_classes: bool
    cut: Cut | None


class Packed(NamedTuple):
    parameters: Any
    statistics: Any


class State(NamedTuple):
    now: Packed
    kept: Packed
    """The best epoch's weights, or with `keep_best` off the last sound epoch's."""
    optimizer: Any
    step: Any
    best_loss: Any
    best_epoch: Any
    waited: Any
    first_loss: Any
    halt: Any


class Material(NamedTuple):
    features: Any
    wanted: Any
    windows: Any
    watched_features: Any
    """Blocks x rows x features, of the rows that are scored after each epoch."""
    watched_wanted: Any
    watched_shares: Any
    """Blocks x 2 x rows: each row's share of the training score, and of the validation score."""
    class_weights: Any
    target_scales: Any


class Settings(NamedTuple):
    strengths: Strengths
    paces: Any
    """Each weight's share of the learning rate, or None where all have the whole."""
    dropout_rates: dict[str, Any]
    seed: Any
    steps_per_epoch: Any
    patience: Any
    keep_best: Any


class Chunk(NamedTuple):
    """Up to `len(rows)` steps. Only the first `length` are run."""

    rows: Any
    learning_rates: Any
    length: Any


class Log(NamedTuple):
    batches: Array
    epochs: Array


class Loop:
    def __init__(self, recipe: Recipe, material: Material, settings: Settings) -> None:
        self.recipe, self.material, self.settings = recipe, material, settings
        self.parameters = Packing.of(recipe.program, trainable=True)
        self.statistics = Packing.of(recipe.program, trainable=False)
        self.optimizer = direction(
            recipe.optimizer, recipe.clips, settings.strengths, recipe.program
        )

    def run(self, state: State, chunk: Chunk) -> tuple[State, Log]:
        start, per_epoch = state.step, self.settings.steps_per_epoch
        stop = start + chunk.length

        def step(index: Array, carry: tuple[Packed, Any, Array]) -> tuple[Packed, Any, Array]:
            now, optimizer, batches = carry
            place = index - start
            now, optimizer, scores = self.step(
                now, optimizer, index, _at(chunk.rows, place), _at(chunk.learning_rates, place)
            )
            return now, optimizer, _with(batches, place, scores)

        def stretch(carry: tuple[State, Log]) -> tuple[State, Log]:
            """To the end of the epoch, or of the chunk."""
            state, log = carry
            epoch = jax.lax.div(state.step, per_epoch)
            epoch_end = (epoch + 1) * per_epoch
            end = jnp.minimum(epoch_end, stop)
            now, optimizer, batches = jax.lax.fori_loop(
                state.step, end, step, (state.now, state.optimizer, log.batches)
            )
            first_loss = jnp.where(state.step == 0, batches[0, 0], state.first_loss)
            state = state._replace(now=now, optimizer=optimizer, step=end, first_loss=first_loss)
            is_whole = end == epoch_end
            scores = jax.lax.cond(is_whole, self.watch, lambda _: jnp.zeros((2, 2)), now)
            epochs = _with(log.epochs, epoch - jax.lax.div(start, per_epoch), scores.ravel())
            return self.judged(state, epoch + 1, scores, is_whole), Log(batches, epochs)

        capacity = len(chunk.rows)
        log = Log(jnp.zeros((capacity, 2)), jnp.zeros((capacity, 4)))
        return jax.lax.while_loop(
            lambda x: (x[0].step < stop) & (x[0].halt == RUNNING), stretch, (state, log)
        )

    def step(
        self, now: Packed, optimizer: Any, index: Array, rows: Array, rate: Array
    ) -> tuple[Packed, Any, Array]:
        material, program = self.material, self.recipe.program
        sources = (material.features, material.wanted, material.windows)
        features, wanted, counts = drawn(self.recipe.cut, *sources, rows, jnp)
        shares = counts / counts.sum()
        is_real = counts.reshape(len(rows), -1) if program.per_step else rows >= 0
        learning = Learning(
            is_real, index.astype(jnp.uint32), self.settings.seed, self.settings.dropout_rates
        )

        def objective(parameters: dict[str, Array]) -> tuple[Array, tuple[Array, dict[str, Array]]]:
            before = self.statistics.unpack(now.statistics)
            network = Network(program, parameters | before)
            outputs = network(features, learning).reshape(len(wanted), -1)
            loss = (shares * self.losses(outputs, wanted)).sum()
            return loss, (outputs, before | network.statistics())

        (loss, (outputs, statistics)), gradients = jax.value_and_grad(objective, has_aux=True)(
            self.parameters.unpack(now.parameters)
        )
        update, optimizer = self.optimizer.update(
            self.parameters.pack(gradients, end_to_end), optimizer, now.parameters
        )
        metric = self.metric(
            (shares[:, None] * row_scores(self.recipe.loss, outputs, wanted)).sum(axis=0)
        )
        if self.settings.paces is not None:
            update *= self.settings.paces
        now = Packed(now.parameters - rate * update, self.statistics.pack(statistics, end_to_end))
        return now, optimizer, jnp.stack([loss, metric])

    def losses(self, outputs: Array, wanted: Array) -> Array:
        losses = row_losses(self.recipe.loss, outputs, wanted)
        return (
            losses * self.material.class_weights[wanted] if self.recipe.weighs_classes else losses
        )

    def metric(self, mean_scores: Array) -> Array:
        """Accuracy, or the mean RMSE of the targets in their own units."""
        if classifies(self.recipe.loss):
            return mean_scores[..., 0]
        return jnp.mean(jnp.sqrt(mean_scores) * self.material.target_scales, axis=-1)

    def watch(self, now: Packed) -> Array:
        """Training and validation x loss and metric."""
        weights = self.parameters.unpack(now.parameters) | self.statistics.unpack(now.statistics)

        def totals(block: tuple[Array, Array, Array]) -> Array:
            features, wanted, shares = block
            outputs = Network(self.recipe.program, weights)(features).reshape(len(wanted), -1)
            scores = row_scores(self.recipe.loss, outputs, wanted)
            return shares @ jnp.column_stack([self.losses(outputs, wanted), scores])

        material = self.material
        blocks = (material.watched_features, material.watched_wanted, material.watched_shares)
        if len(material.watched_features) == 1:  # a loop of one turn still costs a loop
            means = totals(jax.tree.map(lambda x: x[0], blocks))
        else:
            means = jax.lax.map(totals, blocks).sum(axis=0)
        return jnp.column_stack([means[:, 0], self.metric(means[:, 1:])])

    def judged(self, state: State, epoch: Array, scores: Array, is_whole: Array) -> State:
        """Keep the best weights, and halt on divergence or when patience is spent."""
        train_loss, validation_loss = scores[0, 0], scores[1, 0]
        is_sound = train_loss < DIVERGED_BEYOND * jnp.maximum(state.first_loss, 1)
        is_sound &= jnp.isfinite(state.now.parameters).all()
        improved = is_whole & is_sound & (validation_loss < state.best_loss)
        keeps = improved | (is_whole & is_sound & ~self.settings.keep_best)
        waited = jnp.where(improved, 0, state.waited + is_whole)
        halt = jnp.where(waited >= self.settings.patience, PATIENCE_SPENT, RUNNING)
        return state._replace(
            kept=jax.tree.map(partial(jnp.where, keeps), state.now, state.kept),
            best_loss=jnp.where(improved, validation_loss, state.best_loss),
            best_epoch=jnp.where(keeps, epoch, state.best_epoch),
            waited=waited,
            halt=jnp.where(is_sound, halt, DIVERGED).astype(jnp.int32),
        )


def run_chunk(
    recipe: Recipe, state: State, material: Material, settings: Settings, chunk: Chunk
) -> tuple[State, Log]:
    return Loop(recipe, material, settings).run(state, chunk)


def _at(array: Array, index: Array) -> Any:
    return jax.lax.dynamic_index_in_dim(array, index, keepdims=False, allow_negative_indices=False)


def _with(array: Array, index: Array, row: Array) -> Any:
    return jax.lax.dynamic_update_index_in_dim(array, row, index, 0, allow_negative_indices=False)
