"""Setting JAX up: the disk cache and the device."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from typing import Any, Literal

import jax

from layerbook.errors import LayerbookError
from layerbook.files import home, private_folder
from layerbook.program.program import Program

Device = Any

GPU_PAYS_AT_ONCE, GPU_PAYS_IN_ALL = 1e6, 2.5e11
"""Multiply-adds. Fewer at once cost less than launching their kernels. Fewer in all do not repay
a GPU's slower compiling."""
CACHE_BYTES = 48 * 1024**2
"""JAX looks at every cached program whenever it adds one."""
_EXTRA = "--xla_backend_extra_options"


@cache
def configure() -> None:
    # Workers share a GPU, and JAX would take three quarters of its memory for the first.
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    # XLA makes one kernel of a loop that is this small and calls no library.
    if _EXTRA not in (flags := os.environ.get("XLA_FLAGS", "")):
        os.environ["XLA_FLAGS"] = (
            f"{flags} {_EXTRA}=xla_cpu_small_while_loop_byte_threshold=1000000"
        )
    if jax.config.values["jax_compilation_cache_dir"]:
        return
    with suppress(OSError):  # without a cache, training is only slower to start
        # Whoever can write to the cache can run code, so the folder is private.
        folder = private_folder(private_folder(home()) / "compiled")
        jax.config.update("jax_compilation_cache_dir", str(folder))
        jax.config.update("jax_persistent_cache_min_compile_time_secs", 0)
        jax.config.update("jax_compilation_cache_max_size", CACHE_BYTES)


def keep_to_cpu() -> None:
    """For a process that only predicts. Call it before any other use of JAX."""
    jax.config.update("jax_platforms", "cpu")


def gpu_pays(program: Program, step_operations: int, steps: int, time_steps: int) -> bool:
    """An ensemble's members take turns on a GPU, as do the time steps of a network with state."""
    turns = program.members * (time_steps if program.recurs() or program.fed_back else 1)
    is_wide = step_operations / turns >= GPU_PAYS_AT_ONCE
    return is_wide and step_operations * steps >= GPU_PAYS_IN_ALL


def choose_device(wanted: Literal["auto", "cpu", "gpu"], *, gpu_pays: bool = False) -> Device:
    configure()
    gpus = [device for device in jax.devices() if device.platform == "gpu"]
    if wanted == "gpu" and not gpus:
        raise LayerbookError("No GPU was found. Choose the CPU, or install layerbook[cuda].")
    if gpus and (wanted == "gpu" or (wanted == "auto" and gpu_pays)):
        return gpus[0]
    return jax.devices("cpu")[0]


def device_name(device: Device) -> str:
    return "CPU" if device.platform == "cpu" else f"GPU ({device.device_kind})"


@contextmanager
def exhaustion_explained(device: Device) -> Iterator[None]:
    try:
        yield
    except (MemoryError, jax.errors.JaxRuntimeError) as error:
        signs = ("RESOURCE_EXHAUSTED", "Out of memory")
        if not (isinstance(error, MemoryError) or any(x in str(error) for x in signs)):
            raise
        elsewhere = ", or train on the CPU" * (device.platform != "cpu")
        raise LayerbookError(
            f"The {device_name(device)} ran out of memory. "
            f"Use a smaller batch, window or network{elsewhere}."
        ) from error
