"""Starting a comparison, and following it."""

from typing import Literal

import streamlit as st

import layerbook as lb
from layerbook.comparison.contest import USUAL_BUDGET, ContestProgress
from layerbook.comparison.entrants import MOST_FOLDS
from layerbook.design.training import LONGEST_BUDGET
from layerbook.errors import listed
from layerbook.workspace.activity import Status
from layerbook_dashboard import services, session
from layerbook_dashboard.cells import Cell
from layerbook_dashboard.controls import boards
from layerbook_dashboard.controls.runs import status_soon, waiting
from layerbook_dashboard.text import literal

REDRAW_SECONDS = 0.5
Kind = Literal["compare", "search"]


def start_or_stop(kind: Kind, label: str, folds: int | None = None) -> Status | None:
    """The budget is that of `budget_field`."""
    project = session.project()
    errand = project.errand(kind)

    def start() -> None:
        with session.refusals_shown():
            budget = st.session_state[f"{kind} budget"]
            services.scheduler().start(kind, project, session.draft(), budget, folds)

    if (status := status_soon(errand)) == "active":
        st.button(
            "Stop and keep",
            f"stop {kind}",
            icon=":material/stop:",
            on_click=session.stop,
            args=(errand,),
        )
    else:
        look: Literal["primary", "secondary"] = "primary" if kind == "compare" else "secondary"
        st.button(label, f"start {kind}", icon=":material/play_arrow:", type=look, on_click=start)
    return status


def budget_field(kind: Kind, usual: int) -> int:
    key, label = f"{kind} budget", "Time budget (s)" if kind == "compare" else "Search time (s)"
    return st.number_input(
        label, 1, LONGEST_BUDGET, usual, 10, key=key, width=170, persist_state="session"
    )


def show_trouble(kind: Kind) -> None:
    errand = session.project().errand(kind)
    if (status := errand.status()) == "failed":
        st.error(literal(errand.record().error), icon=":material/error:")
    elif status == "interrupted":
        st.warning("It was interrupted, as when the server stops. Start it again to go on.")


def controls(cell: Cell) -> Status | None:
    if not cell.notebook.editing:
        return session.project().errand("compare").status()
    with st.container(horizontal=True, vertical_alignment="bottom"):
        budget = budget_field("compare", USUAL_BUDGET)
        folds = st.number_input(
            "Folds",
            1,
            MOST_FOLDS,
            None,
            placeholder="automatic",
            help="Cross-validation holds out each fold in turn. Left empty, only small data is "
            "cross-validated. 1 ranks on the validation rows alone.",
            key="folds",
            width=170,
            persist_state="session",
        )
        status = start_or_stop("compare", "Compare all", folds)
    if status:
        cell.code.append(f"comparison = lb.compare(experiment, dataset, {budget=}, {folds=})")
    show_trouble("compare")
    return status


@st.fragment(run_every=REDRAW_SECONDS)
def follow() -> None:
    errand = session.project().errand("compare")
    if errand.status() != "active":
        st.rerun()
    progress = errand.record().progress
    if not isinstance(progress, ContestProgress):
        st.progress(0, waiting(errand))
        return
    states = [attempt.state for attempt in progress.attempts]
    ended = states.count("done") + states.count("failed")
    running = listed(x.name for x in progress.attempts if x.state == "running")
    said = f"{ended} of {len(states)} models after {progress.seconds:.0f} s. Training: {running}"
    st.progress(ended / max(len(states), 1), "Stopping" if errand.should_stop() else said)
    entries = session.project().entries().get((progress.split, progress.folds))
    if entries:
        boards.table(lb.Board(entries, attempts=progress.attempts))
