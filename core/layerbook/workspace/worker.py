"""A long-lived process that compiles and trains. It talks to its parent through pipes.

It is a plain child process: forking hangs JAX, and `multiprocessing` would import the page again.
"""

import gc
import os
import pickle
import signal
import subprocess
import sys
import traceback
from contextlib import suppress
from dataclasses import dataclass
from importlib import import_module
from queue import SimpleQueue
from threading import Event, Lock, Thread
from time import monotonic
from typing import IO, Any

from layerbook.design.experiment import FIRST_EXAMPLE, example, example_names
from layerbook.errors import LayerbookError
from layerbook.training.progress import Progress
from layerbook.workspace.requests import Report, Request
from layerbook.workspace.tables import prepare_example

STOP, COMPILE_EXAMPLES = "stop", "compile examples"
REPORT_SECONDS = 0.25
"""Between two reports of progress, each of which holds the whole curve."""


@dataclass(frozen=True)
class _Last:
    """Ends the messages about a request."""

    outcome: Any


class Worker:
    """The parent's end."""

    def __init__(self) -> None:
        start = "from layerbook import machine; machine.give_way(); machine.collect_rarely()"
        command = [sys.executable, "-P", "-c", f"{start}; from {__name__} import serve; serve()"]
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self._sending = Lock()

    def do(self, request: Request, report: Report) -> Any:
        assert self.process.stdin and self.process.stdout
        try:
            with self._sending:
                _send(self.process.stdin, request)
            while not isinstance(message := pickle.load(self.process.stdout), _Last):
                if report(message):
                    self.tell(STOP)
        except (EOFError, OSError, ValueError, pickle.UnpicklingError) as error:  # or closed
            self.close()
            raise LayerbookError(
                "The training process ended unexpectedly, perhaps out of memory. "
                "Try a smaller network or batch."
            ) from error
        if isinstance(message.outcome, LayerbookError):
            raise message.outcome
        return message.outcome

    def tell(self, order: str) -> None:
        assert self.process.stdin
        with self._sending, suppress(OSError, ValueError):  # `do` reports a worker that has gone
            _send(self.process.stdin, order)

    def is_alive(self) -> bool:
        return self.process.poll() is None

    def close(self) -> None:
        self.process.kill()
        with suppress(OSError), self.process:  # leaving closes the pipes and waits
            pass


def serve() -> None:
    # Whatever a library prints must not end up among the messages.
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    # On Windows, a thread that waits on standard input blocks the loading of some libraries.
    orders = os.fdopen(os.dup(0), "rb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    sys.setswitchinterval(0.001)  # or compiling the examples would hold a first request up
    requests, stop = SimpleQueue[Request | str](), Event()
    due = 0.0

    def report(message: object) -> bool:
        nonlocal due
        is_routine = isinstance(message, Progress) and not message.checkpoint
        if not is_routine or monotonic() >= due:
            _send(replies, message)
            due = monotonic() + REPORT_SECONDS
        return stop.is_set()

    Thread(target=_listen, args=(orders, requests, stop), daemon=True).start()
    import_module("layerbook.jobs.choice")  # only the worker pays for importing JAX
    gc.freeze()
    is_needed = Event()
    while True:
        if isinstance(request := requests.get(), Request):
            is_needed.set()
            _send(replies, _Last(_handle(request, report)))
            gc.collect()  # tables and their results refer to each other
        else:
            Thread(target=_compile_examples, args=(is_needed,), daemon=True).start()


def _compile_examples(is_needed: Event) -> None:
    """Idle time goes to these, which a new user is likely to click first."""
    from layerbook.jobs.choice import job_for

    examples = {name: example(name) for name in example_names()}
    for name in sorted(examples, key=lambda x: (x != FIRST_EXAMPLE, bool(examples[x].data.series))):
        with suppress(LayerbookError):
            if not is_needed.wait(0.05):
                job_for(examples[name], prepare_example(examples[name].data)).compile_scoring()


def _listen(orders: IO[bytes], requests: SimpleQueue[Request | str], stop: Event) -> None:
    try:
        while True:
            message = pickle.load(orders)
            if message == STOP:
                stop.set()
            else:
                if isinstance(message, Request):
                    stop.clear()
                requests.put(message)
    finally:
        os._exit(0)  # the server has gone, and no worker may outlive it


def _handle(request: Request, report: Report) -> Any:
    try:
        return request.carried_out(report)
    except LayerbookError as error:
        return error
    except MemoryError:
        return LayerbookError("The machine ran out of memory. Use fewer rows or a smaller network.")
    except Exception as error:
        traceback.print_exc()
        return LayerbookError(
            f"Training failed with {type(error).__name__}. The server's log has more."
        )


def _send(pipe: IO[bytes], message: Any) -> None:
    pickle.dump(message, pipe, pickle.HIGHEST_PROTOCOL)
    pipe.flush()
