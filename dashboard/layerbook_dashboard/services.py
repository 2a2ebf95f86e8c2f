"""What all visitors of one server share. It is loaded in the background, the first needed first."""

import gc
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from importlib import import_module
from threading import Event, Lock, Thread
from time import sleep
from typing import TYPE_CHECKING

from layerbook.errors import LayerbookError

if TYPE_CHECKING:
    from layerbook.workspace.scheduler import Scheduler

FIRST_PAGE_SECONDS = 4
"""How long the heavy loading waits for a first visitor's page."""
COLLECT_SECONDS = 10
AHEAD_SECONDS = 0.5
"""For the browser to draw the present page first."""

cluster: str | None = None
"""The Dask scheduler that comparisons and searches go to."""
first_page = Event()
_lock, _collecting, _working_ahead = Lock(), Lock(), Lock()
_schedulers: list[Scheduler] = []


def scheduler() -> Scheduler:
    from layerbook.workspace.scheduler import Scheduler

    with _lock:
        if not _schedulers:
            _schedulers.append(Scheduler(cluster=cluster))
        return _schedulers[0]


def close() -> None:
    with _lock:
        while _schedulers:
            _schedulers.pop().close()


def get_ready() -> None:
    """Returns at once, so that the browser loads its scripts meanwhile."""

    def in_turn() -> None:
        load_pages().join()
        first_page.wait(FIRST_PAGE_SECONDS)
        scheduler().compile_examples()
        sleep(AHEAD_SECONDS)
        load_predictor().join()
        import_module("layerbook_dashboard.rehearsal").rehearse()
        gc.freeze()  # so that no collection walks through all these modules
        import_module("layerbook.workspace.workspace").Workspace().sweep()

    _in_background(in_turn)


def work_ahead(work: Callable[[], object]) -> None:
    """For results that the next page will want. A fault shows when that page asks for them."""

    def quietly() -> None:
        try:
            with suppress(LayerbookError, OSError):
                load_predictor().join()
                sleep(AHEAD_SECONDS)
                work()
        finally:
            _working_ahead.release()

    if _working_ahead.acquire(blocking=False):
        _in_background(quietly)


def collect_garbage() -> None:
    """Soon, and not while a page is being sent. Tables and their results refer to each other."""

    def later() -> None:
        sleep(COLLECT_SECONDS)
        _collecting.release()
        gc.collect()

    if _collecting.acquire(blocking=False):
        _in_background(later)


@cache
def load_pages() -> Thread:
    return _in_background(lambda: import_module("layerbook_dashboard.cells"))


@cache
def load_predictor() -> Thread:
    """Pages predict with JAX on the CPU."""

    def load() -> None:
        from layerbook.training import runtime

        runtime.keep_to_cpu()
        runtime.choose_device("cpu")
        import_module("layerbook.training.forward")

    return _in_background(load)


def _in_background(work: Callable[[], object]) -> Thread:
    thread = Thread(target=work, daemon=True)
    thread.start()
    return thread
