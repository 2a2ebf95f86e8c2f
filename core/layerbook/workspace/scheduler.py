"""One scheduler for a server. It feeds the workers, and is the writer of their runs."""

from collections import deque
from contextlib import suppress
from dataclasses import dataclass
from itertools import zip_longest
from threading import Lock, Thread, Timer
from typing import Any, Literal

from layerbook.design.experiment import Experiment
from layerbook.errors import LayerbookError
from layerbook.files import disk_errors_explained
from layerbook.machine import cores
from layerbook.workspace.activity import Activity, ErrandWriter
from layerbook.workspace.project import Project
from layerbook.workspace.requests import Entered, Request
from layerbook.workspace.run import Run, RunWriter
from layerbook.workspace.worker import COMPILE_EXAMPLES, STOP, Worker


@dataclass(frozen=True)
class _Job:
    request: Request
    writer: RunWriter | ErrandWriter | None = None
    """None for a job that only compiles."""


@dataclass
class _Seat:
    worker: Worker | None = None
    job: _Job | None = None
    last: Request | None = None
    """Its project's data and shapes are what this worker holds."""


class Scheduler:
    def __init__(self, workers: int | None = None, cluster: str | None = None) -> None:
        """The first worker starts at once, and the others when they are needed."""
        self._seats = [_Seat() for _ in range(workers or min(cores(), 4))]
        self._seats[0].worker = Worker()
        self._lock = Lock()
        self._queues: dict[Project, deque[_Job]] = {}
        self._to_compile: dict[Project, Request] = {}
        self._due: dict[Project, Timer] = {}
        self._closed = False
        self.cluster = cluster

    def compile_examples(self) -> None:
        """Until the first worker is needed."""
        if worker := self._seats[0].worker:
            worker.tell(COMPILE_EXAMPLES)

    def compile_ahead(self, project: Project, experiment: Experiment, after: float = 0) -> None:
        """Unless another request of the project comes within `after` seconds, as edits do."""
        request = Request(project, experiment, "compile")

        def when_due() -> None:
            with self._lock:
                held = [(x.last.project, x.last.experiment) for x in self._seats if x.last]
                if self._due.get(project) is timer:
                    del self._due[project]
                    if (project, experiment) not in held:
                        self._to_compile[project] = request
                        self._dispatch()

        timer = Timer(after, when_due)
        timer.daemon = True
        with self._lock:
            self._to_compile.pop(project, None)
            self._due[project] = timer
        timer.start()

    def train(
        self,
        project: Project,
        experiment: Experiment,
        continuing: Run | None = None,
        refitting: Run | None = None,
        threshold: tuple[str, float] | None = None,
    ) -> Run:
        """Asked again for a run that is under way, as by a double click, it returns that run."""
        checkpoint = continuing.checkpoint() if continuing else None
        refits = refitting.number if refitting else None
        if continuing:
            earlier = continuing.record()
            refits = earlier.refits
            threshold = continuing.model().threshold if earlier.summary else earlier.threshold
        request = Request(
            project, experiment, "train", checkpoint, refits=refits, threshold=threshold
        )
        with self._lock:
            for job in [*self._queues.get(project, ()), *(seat.job for seat in self._seats)]:
                if (
                    job
                    and isinstance(job.writer, RunWriter)
                    and (job.request.project, job.request.experiment) == (project, experiment)
                ):
                    return job.writer.activity
            facts: dict[str, object] = {"refits": refits, "threshold": threshold}
            if continuing:
                facts |= {"continues": continuing.number, "title": continuing.record().title}
            elif refitting:
                facts |= {"title": f"{refitting.name()}, on all rows"}
            else:
                facts |= {"asked": experiment}
            writer = project.start_run(experiment, **facts)
            self._queue(_Job(request, writer))
        return writer.activity

    def start(
        self,
        kind: Literal["compare", "search"],
        project: Project,
        experiment: Experiment,
        budget: float,
        folds: int | None = None,
    ) -> None:
        """A project has one of each kind at a time, so a double click starts nothing more."""
        request = Request(project, experiment, kind, None, budget, folds, self.cluster)
        with self._lock:
            if project.errand(kind).status() != "active":
                self._queue(_Job(request, ErrandWriter(project.errand(kind))))

    def stop(self, project: Project, activity: Activity) -> None:
        """A run that has begun keeps its weights, and a comparison what it has finished."""
        with self._lock:
            for seat in self._seats:
                writer = seat.job.writer if seat.job else None
                if seat.worker and writer and writer.activity == activity:
                    seat.worker.tell(STOP)
            for job in list(self._queues.get(project, ())):
                if job.writer and job.writer.activity == activity:
                    self._queues[project].remove(job)
                    job.writer.fail("Stopped before it began.")
        activity.ask_to_stop()  # for the pages, and for a run of another server

    def place_in_line(self, activity: Activity) -> int | None:
        """From 1. None once it has a worker, or only waits for one that compiles."""
        with self._lock:
            turns = zip_longest(*self._queues.values())
            line = [job.writer.activity for turn in turns for job in turn if job and job.writer]
            is_full = all(seat.job and seat.job.writer for seat in self._seats)
        return line.index(activity) + 1 if is_full and activity in line else None

    def close(self) -> None:
        with self._lock:
            self._closed = True
            workers = [seat.worker for seat in self._seats if seat.worker]
        for worker in workers:
            worker.close()

    def _queue(self, job: _Job) -> None:
        self._queues.setdefault(job.request.project, deque()).append(job)
        self._to_compile.pop(job.request.project, None)
        self._due.pop(job.request.project, None)
        self._dispatch()

    def _dispatch(self) -> None:
        if self._closed:
            return
        for project in list(self._queues):
            if self._queues[project] and (seat := self._seat_for(project, may_start=True)):
                # To the back of the line, so that projects are served in turn.
                self._queues[project] = self._queues.pop(project)
                self._begin(seat, self._queues[project].popleft())
        self._queues = {project: queue for project, queue in self._queues.items() if queue}
        for project in list(self._to_compile):
            if seat := self._seat_for(project, may_start=False):
                self._begin(seat, _Job(self._to_compile.pop(project)))

    def _seat_for(self, project: Project, *, may_start: bool) -> _Seat | None:
        """A worker that is only compiling is worth waiting for: starting one takes longer."""
        not_training = [x for x in self._seats if x.worker and not (x.job and x.job.writer)]
        familiar = [x for x in not_training if x.last and x.last.project == project]
        unstarted = [x for x in self._seats if may_start and not x.worker]
        return next((x for x in familiar or not_training or unstarted if x.job is None), None)

    def _begin(self, seat: _Seat, job: _Job) -> None:
        if seat.worker and not seat.worker.is_alive():
            seat.worker.close()
            seat.worker = None
        seat.worker = seat.worker or Worker()
        seat.job, seat.last = job, job.request
        Thread(target=self._see_through, args=(seat, seat.worker, job), daemon=True).start()

    def _see_through(self, seat: _Seat, worker: Worker, job: _Job) -> None:
        writer, unsaved = job.writer, list[LayerbookError]()

        def report(message: Any) -> bool:
            assert writer
            if isinstance(message, Entered):
                facts = {"title": message.title, "entrant": message.key}
                try:
                    with disk_errors_explained():
                        run = job.request.project.start_run(message.finished.experiment, **facts)
                        run.finish(message.finished)
                except LayerbookError as error:
                    unsaved.append(error)
                    return True
            else:
                with suppress(LayerbookError):  # a lost curve is no reason to lose the run
                    writer.report(message)
            return writer.activity.should_stop()

        try:
            with disk_errors_explained():
                finished = worker.do(job.request, report)
                if unsaved:
                    raise unsaved[0]
                if writer and finished:
                    writer.finish(finished)
        except LayerbookError as error:
            if writer and not self._closed:
                with suppress(LayerbookError):  # on a full disk, it counts as interrupted
                    writer.fail(str(error))
        finally:
            with self._lock:
                seat.job = None
                self._dispatch()
