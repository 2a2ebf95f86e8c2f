"""The primitives for which Flax's own form is too slow, or has none."""

from functools import reduce

import jax
import jax.numpy as jnp
from jax import Array

from layerbook.program.fixed import Activate, Pool
from layerbook.program.learned import Convolution


def _taps(x: Array, size: int, stride: int, dilation: int = 1) -> list[Array]:
    """For each place in a window, the steps that it sees as the window slides."""
    reach = x.shape[1] - (size - 1) * dilation
    starts = range(0, size * dilation, dilation)
    return [jax.lax.slice_in_dim(x, start, start + reach, stride, axis=1) for start in starts]


def convolve(spec: Convolution, x: Array, kernel: Array, bias: Array) -> Array:
    """One matrix product: XLA's convolution is several times slower inside a loop on the CPU."""
    x = jnp.pad(x, ((0, 0), spec.padding, (0, 0)))
    windows = jnp.concatenate(_taps(x, spec.size, spec.stride, spec.dilation), axis=-1)
    flat = windows.reshape(-1, windows.shape[-1]) @ kernel.reshape(-1, spec.filters) + bias
    return flat.reshape(*windows.shape[:2], spec.filters)


def pool(spec: Pool, x: Array) -> Array:
    taps = _taps(x, spec.size, spec.stride)
    return (
        reduce(jnp.maximum, taps) if spec.reduction == "max" else reduce(jnp.add, taps) / spec.size
    )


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
