"""Compiling ahead of the first call, once for each function and set of shapes."""

from collections.abc import Callable, Hashable
from functools import cache, lru_cache, partial
from threading import Lock
from typing import Any

import jax

from layerbook.training.runtime import Device


def compiled(
    function: Callable[..., Any], static: Hashable, device: Device, *arguments: Any
) -> Any:
    """`function(static, *arguments)`, ready for any arguments of these shapes and types."""
    leaves, structure = jax.tree.flatten(arguments)
    shapes = tuple((x.shape, x.dtype) for x in leaves)
    lock, program = _compiler(function, static, device, structure, shapes)
    with lock:  # a second job with these shapes waits for the first one's
        return program()


@lru_cache(maxsize=48)
def _compiler(
    function: Callable[..., Any],
    static: Hashable,
    device: Device,
    structure: Any,
    leaves: tuple[tuple[tuple[int, ...], Any], ...],
) -> tuple[Lock, Callable[[], Any]]:
    @cache
    def program() -> Any:
        place = jax.sharding.SingleDeviceSharding(device)
        shapes = [jax.ShapeDtypeStruct(shape, dtype, sharding=place) for shape, dtype in leaves]
        # A GPU would otherwise multiply with ten bits of precision.
        with jax.default_matmul_precision("float32"):
            return jax.jit(partial(function, static)).lower(*structure.unflatten(shapes)).compile()

    return Lock(), program
