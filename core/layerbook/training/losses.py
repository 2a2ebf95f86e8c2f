"""Losses and the metric of the curves, row by row. Outputs are logits or standardised values."""

import jax
import jax.numpy as jnp
import optax
from jax import Array

from layerbook.design.training import LOSSES, Loss


def classifies(loss: Loss) -> bool:
    return loss in LOSSES["classification"]


def row_losses(loss: Loss, outputs: Array, wanted: Array) -> Array:
    if classifies(loss):
        wanted = jax.nn.one_hot(wanted, outputs.shape[-1])
    losses: Array
    match loss:
        case "cross_entropy":
            losses = optax.softmax_cross_entropy(outputs, wanted)
        case "squared_probability":
            losses = optax.l2_loss(jax.nn.softmax(outputs), wanted).sum(axis=-1)
        case "mse":
            losses = optax.squared_error(outputs, wanted).mean(axis=-1)
        case "mae":
            losses = jnp.abs(outputs - wanted).mean(axis=-1)
        case "huber":
            losses = optax.huber_loss(outputs, wanted).mean(axis=-1)
    return losses


def row_scores(loss: Loss, outputs: Array, wanted: Array) -> Array:
    """Rows x 1 of right or wrong, or rows x targets of squared errors."""
    if classifies(loss):
        return (outputs.argmax(axis=-1) == wanted).astype(jnp.float32)[:, None]
    return (outputs - wanted) ** 2
