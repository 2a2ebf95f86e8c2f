"""The primitives for which Flax's own form is too slow, or has none."""

from functools import reduce

import jax
import jax.numpy as jnp
from jax import Array

from layerbook.program.fixed import Activate, Pool
from layerbook.program.learned import Convolution, Recur, Trees


def _taps(x: Array, size: int, stride: int, dilation: int = 1) -> list[Array]:
    """For each place in a window, the steps that it sees as the window slides."""
    reach = x.shape[1] - (size - 1) * dilation
    starts = range(0, size * dilation, dilation)
    return [jax.lax.slice_in_dim(x, start, start + reach, stride, axis=1) for start in starts]


def convolve(spec: Convolution, padded: Array, kernel: Array, bias: Array) -> Array:
    """One matrix product: XLA's convolution is several times slower inside a loop on the CPU."""
    if padded.shape[1] == spec.span:
        windows = padded[:, :: spec.dilation].reshape(len(padded), 1, -1)
    else:
        windows = jnp.concatenate(_taps(padded, spec.size, spec.stride, spec.dilation), axis=-1)
    flat = windows.reshape(-1, windows.shape[-1]) @ kernel.reshape(-1, spec.filters) + bias
    return flat.reshape(*windows.shape[:2], spec.filters)


def recur(
    spec: Recur, x: Array, state: Array, input_kernel: Array, hidden_kernel: Array, bias: Array
) -> tuple[Array, Array]:
    """The hidden states and the last state. Unlike Flax's cells, it weighs all inputs at once."""
    by_step = x.swapaxes(0, 1)
    driven = by_step.reshape(-1, x.shape[-1]) @ input_kernel + bias

    def gru(state: tuple[Array, ...], drive: Array) -> tuple[tuple[Array, ...], Array]:
        (hidden,), gated = state, 2 * spec.units
        echo = hidden @ hidden_kernel
        reset, update = jnp.split(jax.nn.sigmoid(drive[:, :gated] + echo[:, :gated]), 2, axis=-1)
        new = jnp.tanh(drive[:, gated:] + reset * echo[:, gated:])
        hidden = new + update * (hidden - new)
        return (hidden,), hidden

    def lstm(state: tuple[Array, ...], drive: Array) -> tuple[tuple[Array, ...], Array]:
        hidden, cell = state
        admit, keep, new, show = jnp.split(drive + hidden @ hidden_kernel, 4, axis=-1)
        cell = jax.nn.sigmoid(keep) * cell + jax.nn.sigmoid(admit) * jnp.tanh(new)
        hidden = jax.nn.sigmoid(show) * jnp.tanh(cell)
        return (hidden, cell), hidden

    advance, first = gru if spec.cell == "gru" else lstm, tuple(state.swapaxes(0, 1))
    if len(by_step) == 1:
        last, hidden = advance(first, driven)
        return hidden[:, None], jnp.stack(last, axis=1)
    last, hidden = jax.lax.scan(advance, first, driven.reshape(*by_step.shape[:2], -1))
    return hidden.swapaxes(0, 1), jnp.stack(last, axis=1)


def pick(steps: tuple[int, ...], x: Array) -> Array:
    if len(set(steps)) == 1:
        return jnp.repeat(x[:, steps[0], None], len(steps), axis=1)
    if steps == tuple(range(steps[0], steps[-1] + 1)):
        return x[:, steps[0] : steps[-1] + 1]
    return x[:, jnp.array(steps)]


def pool(spec: Pool, x: Array) -> Array:
    taps = _taps(x, spec.size, spec.stride)
    return (
        reduce(jnp.maximum, taps) if spec.reduction == "max" else reduce(jnp.add, taps) / spec.size
    )


def warp(x: Array, knots: Array, slopes: Array, start: Array) -> Array:
    # Written out, the sum becomes one pass over the rows. XLA's reduction is several times slower.
    rises = (
        slope * (jnp.clip(x, low, high) - low)
        for slope, low, high in zip(slopes, knots, knots[1:], strict=False)
    )
    return reduce(jnp.add, rises, start)


def waves(x: Array, frequency: Array, phase: Array, mix: Array) -> Array:
    turns = x.T[:, :, None] * frequency[:, None] + phase[:, None]
    turns -= jnp.round(turns)
    mixed = jnp.einsum("frw,fws->frs", 8 * turns * (1 - 2 * jnp.abs(turns)), mix)
    return mixed.swapaxes(0, 1).reshape(len(x), -1)


def descend(
    spec: Trees, x: Array, roots: Array, splits: Array, leaves: Array, bias: Array
) -> Array:
    """All rows go down all trees at once, a level at a time."""
    x = x.reshape(len(x), -1)

    def down(_: Array, nodes: Array) -> Array:
        feature, threshold, low, high = jnp.moveaxis(splits.take(nodes, 0, mode="clip"), -1, 0)
        values = jnp.take_along_axis(x, feature.astype(jnp.int32), axis=1, mode="clip")
        return jnp.where(values <= threshold, low, high).astype(jnp.int32)

    nodes = jnp.broadcast_to(roots.astype(jnp.int32), (len(x), spec.count))
    reached = leaves.take(jax.lax.fori_loop(0, spec.depth, down, nodes), 0, mode="clip")
    sums = reached.reshape(len(x), -1, spec.outputs).sum(axis=1) + bias
    return jnp.log(jnp.maximum(sums, spec.least_probability)) if spec.least_probability else sums


def activate(spec: Activate, x: Array) -> Array:
    if spec.function == "leaky_relu":
        return jax.nn.leaky_relu(x, spec.slope)
    result: Array = getattr(jax.nn, spec.function)(x)
    return result


def scrambled(counter: Array) -> Array:
    """MurmurHash3's 32-bit finaliser: counters in, well-mixed bits out."""
    for shift, factor in ((16, 0x85EBCA6B), (13, 0xC2B2AE35)):
        counter = (counter ^ (counter >> shift)) * jnp.uint32(factor)
    return counter ^ (counter >> 16)


def drop(x: Array, rate: Array, key: Array) -> Array:
    """Flax's dropout fixes its rate when compiled, and its Threefry bits cost more than a layer."""
    bits = scrambled(jnp.arange(x.size, dtype=jnp.uint32) * jnp.uint32(0x9E3779B9) + key)
    is_kept = (bits >> 8).astype(jnp.float32) >= rate * 2**24
    return jnp.where(is_kept.reshape(x.shape), x / (1 - rate), 0)
