"""What this machine offers."""

import atexit
import ctypes
import gc
import os
import platform
from contextlib import suppress
from pathlib import Path

import psutil

from layerbook.errors import LayerbookError

ALWAYS_FITS = 50_000_000
_M_ARENA_MAX = -8
_CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")


def cores() -> int:
    """Those that this process may use."""
    return os.process_cpu_count() or 1


def free_memory() -> int:
    free = int(psutil.virtual_memory().available)
    with suppress(OSError, ValueError):  # psutil sees the host's memory from within a container
        free = min(free, int(_CONTAINER_LIMIT.read_text()) - psutil.Process().memory_info().rss)
    return free


def require_memory(size: float, what: str, remedy: str) -> None:
    """Before the work, since a system that runs out kills a process without a word."""
    if size > ALWAYS_FITS and size > (free := free_memory()):
        raise LayerbookError(
            f"{what} would need about {size / 1e9:,.1f} GB of memory, "
            f"and {max(free, 0) / 1e9:,.1f} GB are free. {remedy}"
        )


def collect_rarely() -> None:
    """For a process of our own. Python's usual collections take a fifth of the imports' time."""
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)  # and the last one half a second


def give_way() -> None:
    """Lowers this process's priority, so that pages come first."""
    with suppress(psutil.Error):  # it may be lower already
        psutil.Process().nice(getattr(psutil, "BELOW_NORMAL_PRIORITY_CLASS", 10))


def share_one_heap() -> None:
    """Each page runs on a new thread, and glibc would let up to 16 heaps grow to the peak."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)
