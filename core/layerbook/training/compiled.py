"""Compiling ahead of the first call, once for each function and set of shapes."""

from collections.abc import Callable, Hashable
from functools import cache, lru_cache, partial
from threading import Lock
from typing import Any, Literal

import jax
import numpy as np

from layerbook.program.program import Program
from layerbook.training.runtime import Device

Manner = Literal["usual", "one kernel", "large products"]

ONE_KERNEL_UP_TO, LARGE_PRODUCTS_FROM = 65_000, 20_000_000
"""Multiply-adds in one step."""
_DENSE_OPS = {"linear", "activate", "normalize", "drop", "affine"}
_LIBRARY = "xla_cpu_experimental_ynn_fusion_type"
_SIMD = np.show_config(mode="dicts").get("SIMD Extensions", {}).get("found", [])
_ENDS_AT_AVX2 = "X86_V3" in _SIMD and "X86_V4" not in _SIMD
_OPTIONS: dict[Manner, dict[str, Any]] = {
    # The rewriter turns fast products with one column into slow loops.
    "usual": {"xla_disable_hlo_passes": "gemv-rewriter"},
    "one kernel": {
        _LIBRARY: "",
        "xla_cpu_prefer_vector_width": 512,
        # With threads, XLA leaves even a small product to a library, which splits the kernel.
        "xla_cpu_multi_thread_eigen": False,
        "xla_disable_hlo_passes": "tree_reduction_rewriter,transpose-folding",
    },
    "large products": {
        # Without AVX-512, the library multiplies more slowly than XLA's own kernels.
        _LIBRARY: "LIBRARY_FUSION_TYPE_REDUCE" + ",LIBRARY_FUSION_TYPE_DOT" * (not _ENDS_AT_AVX2),
        # So that the optimiser divides by its constants once, and not for each weight.
        "xla_cpu_enable_fast_math": True,
        "xla_cpu_fast_math_honor_division": False,
        **{f"xla_cpu_fast_math_honor_{x}": True for x in ("nans", "infs", "functions")},
        "xla_cpu_prefer_vector_width": 512,
    },
}


def manner_for(program: Program, operations: int, device: Device) -> Manner:
    """On a CPU, a tiny dense network spends its time between kernels, and a large one on memory.

    Other networks are slower in both special manners.
    """
    if device.platform != "cpu" or program.per_step:
        return "usual"
    ops = {step.primitive.op for step in program.steps}
    if operations <= ONE_KERNEL_UP_TO and ops <= _DENSE_OPS:
        return "one kernel"
    kinds = {getattr(step.primitive, "function", step.primitive.op) for step in program.steps}
    is_large = operations >= LARGE_PRODUCTS_FROM and kinds <= {"linear", "relu", "tanh"}
    return "large products" if is_large else "usual"


def compiled(
    function: Callable[..., Any],
    static: Hashable,
    device: Device,
    *arguments: Any,
    manner: Manner = "usual",
) -> Any:
    """`function(static, *arguments)`, ready for any arguments of these shapes and types."""
    leaves, structure = jax.tree.flatten(arguments)
    shapes = tuple((x.shape, x.dtype) for x in leaves)
    lock, program = _compiler(function, static, device, structure, shapes, manner)
    with lock:  # a second job with these shapes waits for the first one's
        return program()


@lru_cache(maxsize=48)
def _compiler(
    function: Callable[..., Any],
    static: Hashable,
    device: Device,
    structure: Any,
    leaves: tuple[tuple[tuple[int, ...], Any], ...],
    manner: Manner,
) -> tuple[Lock, Callable[[], Any]]:
    @cache
    def program() -> Any:
        place = jax.sharding.make_single_device_sharding(device)
        shapes = [jax.ShapeDtypeStruct(shape, dtype, sharding=place) for shape, dtype in leaves]
        # A GPU would otherwise multiply with ten bits of precision.
        with jax.default_matmul_precision("float32"):
            lowered = jax.jit(partial(function, static)).lower(*structure.unflatten(shapes))
        return lowered.compile(_OPTIONS[manner] if device.platform == "cpu" else {})

    return Lock(), program
