"""Choosing a run, and following one."""

import time
from collections.abc import Callable
from contextlib import suppress

import streamlit as st

import layerbook as lb
from layerbook.data.split import PartName
from layerbook.errors import LayerbookError, quoted
from layerbook.jobs.result import Summary
from layerbook.report.terms import words
from layerbook.report.verdict import figure
from layerbook.workspace.activity import Errand, Status
from layerbook.workspace.listing import Listed
from layerbook.workspace.memory import remembered
from layerbook.workspace.project import Project
from layerbook.workspace.run import Run, RunRecord
from layerbook_dashboard import live, navigation, services, session
from layerbook_dashboard.controls.forms import bound
from layerbook_dashboard.text import literal

REDRAW_SECONDS, START_SECONDS, STOP_SECONDS = 0.48, 0.7, 1
IN_LINE_SECONDS = 2
TELLING_SECONDS = 0.15
"""Of training. Its very first steps are slow, and would make a short run look long."""
MOST_LISTED = 1_000


def pick_run(listing: list[Listed], *, always: bool = False) -> Run | None:
    chosen = session.chosen_run([listed.run for listed in listing])
    if chosen and (always or len(listing) > 1):
        by_number = {listed.run.number: listed for listed in reversed(listing)}
        # The browser holds a choice by its text, which changes with the run's name and score.
        labels = {number: _label(listed) for number, listed in by_number.items()}
        labels[chosen.number] += " without its threshold" * _has_threshold(chosen)
        key = f"picked {labels[chosen.number]}"
        st.selectbox(
            "Run",
            list(dict.fromkeys([*list(by_number)[:MOST_LISTED], chosen.number])),
            format_func=labels.__getitem__,
            width=640,
            label_visibility="collapsed",
            **bound(key, chosen.number, lambda n: session.choose_run(by_number[n].run)),
        )
    return chosen


def damaged_runs(project: Project) -> None:
    def delete(run: Run) -> None:
        with session.refusals_shown():
            run.delete()

    for run, why in project.damaged_runs().items():
        with st.container(horizontal=True, vertical_alignment="center"):
            st.warning(f"**Run {run.number} cannot be opened.** {literal(why)}", width="stretch")
            st.button(f"Delete run {run.number}", on_click=delete, args=(run,))


def finished_run() -> Run:
    listing = session.project().listing()
    damaged_runs(session.project())
    run = pick_run([listed for listed in listing if listed.record.summary])
    if run is None:
        session.require_target(session.draft().data)
        is_training = any(listed.run.status() == "active" for listed in listing)
        navigation.needs(
            "Training is still under way." if is_training else "Train a network first.", "Train"
        )
    return run


def say_if_outdated(run: Run) -> None:
    record, draft = session.project().before_refit(run), session.draft()
    trained = record.experiment
    is_own = record.entrant or draft.network in (trained.network, None)
    if not record.refits and (trained.data != draft.data or not is_own):
        st.info(
            f"The data settings or the network have changed since run {run.number}. What follows "
            f"is of that run, for {literal(quoted(trained.data.targets))}."
        )


def evaluate_ahead(run: Run) -> None:
    project = session.project()

    def work() -> None:
        remembered(lb.importance, project.evaluation(run))

    services.work_ahead(work)


def _has_threshold(run: Run) -> bool:
    with suppress(LayerbookError):  # the page that uses a damaged model says so
        return run.status() == "done" and bool(run.model().decision.threshold)
    return False


def _label(listed: Listed) -> str:
    record, number = listed.record, listed.run.number
    label = f"Run {number}: {listed.name}, for {', '.join(record.experiment.data.targets)}"
    return f"{label}, {score_in_words(record.summary)}" if record.summary else label


def differ_in_files(listing: list[Listed]) -> bool:
    return (
        len({tuple(x.sha256 for x in own.record.experiment.data.sources()) for own in listing}) > 1
    )


def files_of(record: RunRecord) -> str:
    return quoted(source.file for source in record.experiment.data.sources())


def score_in_words(summary: Summary) -> str:
    part: PartName = "validation" if "validation" in summary.metrics else "train"
    scores = summary.metrics[part]
    if (accuracy := scores.get("accuracy")) is not None:
        return f"{words(part)} accuracy {accuracy:.1%}"
    return f"{words(part)} RMSE {figure(scores.get('rmse'), 3)}"


def status_soon(activity: Run | Errand) -> Status | None:
    """What is about to end, or to have its first point, is drawn once and not first as waiting."""

    def has_news() -> bool:
        progress = activity.progress() if isinstance(activity, Run) else None
        is_telling = progress and progress.seconds > TELLING_SECONDS
        return bool(progress and is_telling and progress.seconds_left > 3 * START_SECONDS)

    if activity.status() != "active":
        return activity.status()
    if activity.should_stop():
        with st.spinner("Stopped. Scoring what it has learned"):
            _wait_until(lambda: activity.status() != "active", STOP_SECONDS)
    elif isinstance(activity, Run):
        _wait_until(lambda: activity.status() != "active" or has_news(), START_SECONDS)
    return activity.status()


def _wait_until(is_over: Callable[[], bool], seconds: float) -> None:
    deadline = time.monotonic() + seconds
    while not is_over() and time.monotonic() < deadline:
        time.sleep(0.02)


def is_in_line(run: Run) -> bool:
    return services.scheduler().place_in_line(run) is not None


@st.fragment(run_every=IN_LINE_SECONDS)
def wait_in_line(run: Run) -> None:
    """Rarely redrawn, since the cores are all taken."""
    if not is_in_line(run):
        st.rerun()
    st.progress(0, waiting(run))


@st.fragment(run_every=REDRAW_SECONDS)
def follow(run: Run, *, log: bool) -> None:
    if run.status() != "active":
        st.rerun()
    progress = run.progress()
    if progress is None:
        st.progress(0, waiting(run))
        live.show_nothing(340)
        return
    left = f"about {_duration(progress.seconds_left)} left"
    status = (
        f"Epoch {progress.epoch:,} of {progress.total_epochs:,} on the {progress.device}, {left}"
    )
    if progress.stage:  # the time left is that of one trial, so it would mislead
        status = f"{progress.stage}, on the {progress.device}"
    st.progress(
        min(progress.step / progress.total_steps, 1), "Stopping" if run.should_stop() else status
    )
    curves = lb.figures.curves(progress.history, log=log, live=True)
    live.show_curves(curves, f"Chart: curves up to epoch {progress.epoch}, step {progress.step}")


def waiting(activity: Run | Errand) -> str:
    if (place := services.scheduler().place_in_line(activity)) is None:
        return "Starting: preparing the data, and compiling"
    return f"Waiting for a free core: number {place} in line"


def _duration(seconds: float) -> str:
    return f"{seconds:.0f} s" if seconds < 90 else f"{seconds / 60:.0f} min"
