"""The primitives for which Flax's own form is too slow, or has none."""

from functools import reduce
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.lax import optimization_barrier

from layerbook.program.fixed import Activate, Pool
from layerbook.program.learned import Convolution, Recur, Trees

TINY_PRODUCT, THIN_KERNEL = 4_096, 2
"""Multiply-adds, and a kernel's shorter side. Within both, a plain sum beats the library's call."""


def product(x: Array, kernel: Array) -> Array:
    """`x @ kernel` for matrices."""
    if x.size * kernel.shape[1] <= TINY_PRODUCT and min(kernel.shape) <= THIN_KERNEL:
        return (x[:, :, None] * kernel).sum(axis=1)
    return _library_product(x, kernel)


def _turned_product(a: Array, b: Array) -> Any:
    """`a.T @ b`. XLA's fast CPU product takes no transposed left side, nor one of a single row."""
    if a.shape[1] > b.shape[1]:
        return optimization_barrier(_turned_product(b, a)).T
    if a.shape[1] > 1:
        return optimization_barrier(a.T) @ b
    return optimization_barrier(optimization_barrier(jnp.pad(a.T, ((0, 1), (0, 0)))) @ b)[:1]


def _gradients(given: tuple[Array, Array], gradient: Array) -> tuple[Array, Array]:
    x, kernel = given
    return gradient @ kernel.T, _turned_product(x, gradient)


_library_product = jax.custom_vjp[Array](lambda x, kernel: x @ kernel)
_library_product.defvjp(lambda x, kernel: (x @ kernel, (x, kernel)), _gradients)


def end_to_end(vectors: list[Array]) -> Array:
    """XLA would fuse the vectors' own sums into the concatenation, as one slow loop."""
    return jnp.concatenate(optimization_barrier(vectors))


def normalize_layer(epsilon: float, x: Array, scale: Array, bias: Array) -> Array:
    """For a matrix. Sums are products here, since XLA's own are slow with few channels."""

    def mean(rows: Array) -> Array:
        return rows @ jnp.full((rows.shape[1], 1), 1 / rows.shape[1])

    def total(rows: Array) -> Any:
        return _turned_product(jnp.ones((len(rows), 1)), rows)[0]

    def forward(rows: Array, scale: Array, bias: Array) -> tuple[Array, tuple[Array, ...]]:
        centred = rows - mean(rows)
        factor = jax.lax.rsqrt(mean(centred**2) + epsilon)
        return (standard := centred * factor) * scale + bias, (standard, factor, scale)

    def backward(kept: tuple[Array, ...], gradient: Array) -> tuple[Array, Array, Array]:
        standard, factor, scale = kept
        inner = gradient * scale
        of_rows = factor * (inner - mean(inner) - standard * mean(inner * standard))
        return of_rows, total(gradient * standard), total(gradient)

    normalized = jax.custom_vjp[Array](lambda *given: forward(*given)[0])
    normalized.defvjp(forward, backward)
    return normalized(x, scale, bias)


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
    flat = product(windows.reshape(-1, windows.shape[-1]), kernel.reshape(-1, spec.filters)) + bias
    return flat.reshape(*windows.shape[:2], spec.filters)


def recur(
    spec: Recur, x: Array, state: Array, input_kernel: Array, hidden_kernel: Array, bias: Array
) -> tuple[Array, Array]:
    """The hidden states and the last state.

    A step is one product of its state, input and a one, and all its gates are one tanh. The
    gradient computes each step again, which is faster than storing it.
    """
    units = spec.units
    from_input = jnp.vstack([input_kernel, bias])
    if spec.cell == "gru":  # the reset gate weighs the state's share alone, so it stays apart
        hidden_kernel = jnp.pad(hidden_kernel, ((0, 0), (0, units)))
        gates, new = jnp.split(from_input, [2 * units], axis=1)
        from_input = jnp.hstack([gates, jnp.zeros_like(new), new])
    halves = np.repeat([0.5, 0.5, 1, 1 if spec.cell == "gru" else 0.5], units)
    kernel = jnp.vstack([hidden_kernel, from_input]) * halves.astype(np.float32)

    def advance(state: tuple[Array, ...], x: Array) -> tuple[tuple[Array, ...], Array]:
        sums = jnp.hstack([state[0], x]) @ kernel
        if spec.cell == "gru":
            reset, update, _, _ = jnp.split(_gate(jnp.tanh(sums)), 4, axis=1)
            new = jnp.tanh(sums[:, 3 * units :] + reset * sums[:, 2 * units : 3 * units])
            return (hidden := new + update * (state[0] - new),), hidden
        admit, keep, new, show = jnp.split(jnp.tanh(sums), 4, axis=1)
        cell = _gate(keep) * state[1] + _gate(admit) * new
        return (hidden := _gate(show) * jnp.tanh(cell), cell), hidden

    by_step = jnp.pad(x.swapaxes(0, 1), ((0, 0), (0, 0), (0, 1)), constant_values=1)
    first = tuple(state.swapaxes(0, 1))
    if len(by_step) == 1:
        last, hidden = advance(first, by_step[0])
        return hidden[:, None], jnp.stack(last, axis=1)
    last, hidden = jax.lax.scan(jax.checkpoint(advance, prevent_cse=False), first, by_step)
    return hidden.swapaxes(0, 1), jnp.stack(last, axis=1)


def _gate(tanh_of_half: Array) -> Array:
    """The sigmoid."""
    return 0.5 * tanh_of_half + 0.5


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
