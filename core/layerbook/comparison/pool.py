"""Where jobs run: on this machine's cores, or on a Dask cluster."""

import pickle
import uuid
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, Executor, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from dataclasses import dataclass, field
from threading import Event
from time import perf_counter
from typing import Any, Protocol

from layerbook.errors import LayerbookError
from layerbook.machine import cores

TICK_SECONDS, GRACE_SECONDS, CONNECT_SECONDS = 0.2, 0.4, 10


class Flag(Protocol):
    def set(self) -> object: ...
    def is_set(self) -> bool: ...


@dataclass
class Pool[Key]:
    """Each job is called with the shared data and the stop flag, before its own arguments."""

    executor: Executor
    slots: Callable[[], int]
    shared: Any
    stop: Flag
    running: dict[Future[Any], Key] = field(default_factory=dict)

    def has_room(self) -> bool:
        return len(self.running) < max(self.slots(), 1)

    def start(self, key: Key, job: Callable[..., Any], *arguments: Any) -> None:
        self.running[self.executor.submit(job, self.shared, self.stop, *arguments)] = key

    def ended(self) -> Iterator[tuple[Key, Any]]:
        """Waits one tick at most. A job that failed gives its error as a LayerbookError."""
        for future in wait(self.running, TICK_SECONDS, FIRST_COMPLETED).done:
            try:
                outcome = future.result()
            except LayerbookError as error:
                outcome = error
            except Exception as error:
                outcome = LayerbookError(f"It failed with {type(error).__name__}: {error}"[:300])
            yield self.running.pop(future), outcome

    def halt(self) -> None:
        """A job that cannot hear the flag, as while it compiles, is not waited for."""
        self.stop.set()
        wait(self.running, GRACE_SECONDS)


@dataclass
class Clock:
    budget: float
    started: float = field(default_factory=perf_counter)

    @property
    def seconds(self) -> float:
        return perf_counter() - self.started

    def is_up(self) -> bool:
        return self.seconds >= self.budget


@contextmanager
def opened(shared: object, cluster: str | None) -> Iterator[Pool[Any]]:
    """Threads serve locally, since compiled loops and trees let go of the interpreter's lock."""
    with _on_cluster(shared, cluster) if cluster else _local(shared) as pool:
        try:
            yield pool
        finally:
            pool.halt()
            pool.executor.shutdown(wait=False)


@contextmanager
def _local(shared: object) -> Iterator[Pool[Any]]:
    yield Pool(ThreadPoolExecutor(cores()), cores, shared, Event())


@contextmanager
def _on_cluster(shared: object, address: str) -> Iterator[Pool[Any]]:
    try:
        import distributed
    except ImportError:
        raise LayerbookError("A cluster needs Dask. Install layerbook[cluster].") from None
    try:
        client: Any = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise LayerbookError(
            f"No Dask scheduler answers at '{address}'. Check the address, or leave --cluster out."
        ) from error
    with client:
        if not client.nthreads():
            raise LayerbookError(f"The cluster at '{address}' has no workers. Start one.")
        with warnings.catch_warnings():
            # Scattered data would die with its worker. The scheduler can make this again.
            warnings.filterwarnings("ignore", "Sending large graph")
            data = client.submit(pickle.loads, pickle.dumps(shared), pure=False)
        stop = distributed.Event(uuid.uuid4().hex, client)
        yield Pool(
            client.get_executor(pure=False), lambda: sum(client.nthreads().values()), data, stop
        )
