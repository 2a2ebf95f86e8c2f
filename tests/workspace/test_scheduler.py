"""Runs in a real worker process."""

import errno
import os

import numpy as np
import pytest

import layerbook as lb
from layerbook.workspace.requests import Request
from layerbook.workspace.scheduler import Scheduler
from layerbook.workspace.worker import REPORT_SECONDS, Worker
from samples import wait_for

ENDLESS = {"epochs": 100_000, "batch_size": 3}


@pytest.fixture(scope="module")
def scheduler():
    scheduler = Scheduler(workers=1)
    yield scheduler
    scheduler.close()


@pytest.fixture
def project(workspace):
    return workspace.create_from_experiment(lb.example("gearbox"))


def ended(run):
    wait_for(lambda: run.status() != "active")
    return run.record()


def test_a_worker_gives_the_same_model_as_a_script(scheduler, project):
    draft = project.record().draft
    scheduler.compile_ahead(project, draft)
    run = scheduler.train(project, draft)
    expected = lb.train(lb.example("gearbox"))
    assert ended(run).summary.metrics == expected.summary.metrics
    assert all(
        np.array_equal(x, run.model().weights[name]) for name, x in expected.model.weights.items()
    )


def test_stop_keeps_the_run_and_continuing_goes_on_from_it(scheduler, project):
    endless = project.record().draft.but(training=ENDLESS)
    run = scheduler.train(project, endless)
    assert scheduler.train(project, endless) == run  # a double click
    wait_for(lambda: (progress := run.progress()) and progress.epoch)
    scheduler.stop(project, run)
    summary = ended(run).summary
    assert summary.ending == "stopped"

    shorter = endless.but(training={"epochs": summary.epochs + 2})
    continued = scheduler.train(project, shorter, continuing=run)
    assert ended(continued).summary.ending == "finished"
    straight = lb.train(shorter, project.dataset(shorter.data))
    np.testing.assert_array_equal(continued.progress().history.epochs, straight.history.epochs)


def test_projects_are_served_in_turn(scheduler, workspace, project):
    other, draft = workspace.create_from_experiment(lb.example("gearbox")), project.record().draft
    blocking = scheduler.train(project, draft.but(training=ENDLESS))
    wait_for(blocking.progress)
    first, second, dropped = (scheduler.train(project, draft.but(seed=n)) for n in (1, 2, 3))
    others = scheduler.train(other, draft.but(training=ENDLESS))
    assert [scheduler.place_in_line(x) for x in (blocking, first, others, second)] == [
        None,
        1,
        2,
        3,
    ]
    scheduler.stop(project, dropped)
    scheduler.stop(project, blocking)
    wait_for(others.progress)
    assert [run.status() for run in (first, second, dropped)] == ["done", "active", "failed"]
    scheduler.stop(other, others)
    assert ended(second).summary


def test_a_users_mistake_fails_the_run_with_its_message(scheduler, project):
    run = scheduler.train(project, project.record().draft.but(network=[lb.Dense(units=7)]))
    assert "Layer 'dense_1' gives 7 values" in ended(run).error


def test_a_killed_workers_run_says_so_and_goes_on_to_the_same_weights(scheduler, project):
    endless = project.record().draft.but(training=ENDLESS)
    run = scheduler.train(project, endless)
    wait_for(run.can_go_on)
    scheduler._seats[0].worker.process.kill()  # as the system does when memory runs out
    assert "perhaps out of memory" in ended(run).error
    shorter = endless.but(training={"epochs": run.checkpoint().progress.epoch + 2})
    continued = scheduler.train(project, shorter, continuing=run)
    assert ended(continued).summary.ending == "finished"
    straight = lb.train(shorter, project.dataset(shorter.data)).model.weights
    assert all(np.array_equal(x, straight[name]) for name, x in continued.model().weights.items())


def test_a_full_disk_ends_the_run_and_harms_no_other(scheduler, project, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    draft = project.record().draft
    earlier = scheduler.train(project, draft)
    assert ended(earlier).summary
    run = scheduler.train(project, draft.but(training=ENDLESS))
    wait_for(run.can_go_on)
    with monkeypatch.context() as disk:
        disk.setattr(os, "fsync", full)
        scheduler.stop(project, run)
        ended(run)
        with pytest.raises(lb.LayerbookError, match="No space left"):
            scheduler.train(project, draft)
    assert [x.status() for x in project.runs()] == ["done", "interrupted"]
    assert earlier.model() and run.checkpoint().state and not list(project.folder.rglob("*.part"))
    assert ended(scheduler.train(project, draft)).summary


def test_a_worker_reports_rarely_but_drops_no_checkpoint(project):
    heard, worker = [], Worker()
    request = Request(project, project.record().draft.but(training=ENDLESS))
    try:
        worker.do(request, lambda x: heard.append(x) or sum(bool(x.checkpoint) for x in heard) > 1)
    finally:
        worker.close()
    routine = [x for x in heard if not x.checkpoint]
    assert 0 < len(routine) <= heard[-1].seconds / REPORT_SECONDS + 2


def test_a_worker_ends_when_its_server_has_gone():
    worker = Worker()
    worker.process.stdin.close()
    assert worker.process.wait(timeout=120) == 0
    worker.close()
