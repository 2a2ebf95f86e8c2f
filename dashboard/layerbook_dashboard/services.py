"""What all visitors of one server share."""

import gc
from functools import cache
from importlib import import_module
from threading import Thread

from layerbook.workspace.scheduler import Scheduler


@cache
def scheduler() -> Scheduler:
    return Scheduler()


@cache
def load_predictor() -> Thread:
    """Pages predict with JAX on the CPU. It loads in the background, after the first page."""

    def load() -> None:
        from layerbook.training import runtime

        runtime.keep_to_cpu()
        runtime.choose_device("cpu")
        import_module("layerbook.training.forward")
        # Streamlit collects garbage after every page, which would walk through all these modules.
        gc.freeze()

    thread = Thread(target=load, daemon=True)
    thread.start()
    return thread
