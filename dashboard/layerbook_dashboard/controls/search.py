"""Searching for better settings of the present network."""

import streamlit as st

import layerbook as lb
from layerbook.comparison.tuning import USUAL_BUDGET, Knobs, starting_point
from layerbook.errors import LayerbookError, counted
from layerbook.report.verdict import figure
from layerbook_dashboard import navigation, session
from layerbook_dashboard.cells import Cell, height_for, show_chart, show_table
from layerbook_dashboard.controls import contest
from layerbook_dashboard.controls.runs import waiting
from layerbook_dashboard.text import literal


def controls(cell: Cell, experiment: lb.Experiment, dataset: lb.Dataset) -> None:
    errand = session.project().errand("search")
    status = errand.status()
    found = errand.record().progress if status else None
    try:
        start = starting_point(experiment, dataset)
    except LayerbookError as error:
        if status != "active":
            st.caption(literal(error))
            page: navigation.PageName = "Network" if "validation" in dataset.parts else "Data"
            navigation.next_step(page, f"Go to {page}", primary=False)
            return
        start = None
    goes_on = isinstance(found, lb.Search) and found.start == start
    if cell.notebook.editing:
        with st.container(horizontal=True, vertical_alignment="bottom"):
            budget = contest.budget_field("search", USUAL_BUDGET)
            status = contest.start_or_stop("search", "Search more" if goes_on else "Search")
            st.caption(
                "Tries other widths, depths, learning rates and regularisation of the present "
                "network, and gives up on poor ones early. It never scores a test row."
            )
        if goes_on:
            cell.code.append(f"found = lb.search(experiment, dataset, {budget=})")
            cell.code += ["lb.figures.trials(found)", "found.table()", "found.best"]
    contest.show_trouble("search")
    if status == "active":
        _follow()
    elif isinstance(found, lb.Search) and found.start.data == experiment.data:
        _outcome(found, editing=cell.notebook.editing)


@st.fragment(run_every=contest.REDRAW_SECONDS)
def _follow() -> None:
    errand = session.project().errand("search")
    if errand.status() != "active":
        st.rerun()
    found = errand.record().progress
    if not isinstance(found, lb.Search):
        st.progress(0, waiting(errand))
        return
    said = (
        f"{counted(len(found.trials), 'trial')}, {max(found.budget - found.seconds, 0):.0f} s left"
    )
    st.progress(min(found.seconds / found.budget, 1), "Stopping" if errand.should_stop() else said)
    show_chart(lb.figures.trials(found), "trials", live=True)


def _outcome(found: lb.Search, *, editing: bool) -> None:
    if (best := found.best_trial()) is None:
        st.info("No trial has finished. Search more, or raise the search time.")
        return
    first, is_gain = found.starting_loss(), best.knobs != Knobs.of(found.start)
    against = "" if first is None else f", against {figure(first)} for the starting settings"
    tried = counted(len(found.trials), "trial")
    finished = sum(trial.state == "done" for trial in found.trials)
    st.markdown(
        f"The best of {tried} has a validation loss of **{figure(best.loss)}**{against}. "
        "The best of many is partly luck, so trust its test score."
        if is_gain
        else f"Nothing has beaten the starting settings, whose validation loss is "
        f"**{figure(best.loss)}**. Of {tried}, {finished:,} finished."
    )
    if found.start.training.members > 1:
        st.caption("A trial trains one member of the ensemble, so the whole's loss will differ.")
    show_chart(lb.figures.trials(found), "trials")
    # A search that was interrupted had no time to mark its last trials.
    table = found.table().replace({"state": {"running": "stopped"}})
    table = table.sort_values(["state", "validation loss"])
    titles = {"width": "width, times the present", "depth": "layers added"}
    table = table.rename(columns=titles)
    show_table(table, height=height_for(len(table), 5), alt="The trials")
    label = "Take the best settings and train"
    if editing and is_gain and st.button(label, icon=":material/play_arrow:"):
        session.edit(lambda _: found.best)
        session.start_training()
        st.switch_page(navigation.script("Train"))
