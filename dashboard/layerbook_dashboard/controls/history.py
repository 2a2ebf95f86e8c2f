"""Every run of the project: naming, annotating, reopening, copying and deleting."""

import pandas as pd
import streamlit as st

from layerbook.workspace.listing import Listed
from layerbook.workspace.run import Run
from layerbook_dashboard import navigation, session
from layerbook_dashboard.cells import height_for, show_table
from layerbook_dashboard.controls.forms import bound
from layerbook_dashboard.controls.runs import differ_in_files, files_of, pick_run, score_in_words

ROWS_IN_VIEW = 7


def all_runs(listing: list[Listed], *, editing: bool) -> None:
    rows = pd.DataFrame([_row(listed) for listed in reversed(listing)])
    show_table(
        rows if differ_in_files(listing) else rows.drop(columns="data"),
        hide_index=True,
        height=height_for(len(listing), ROWS_IN_VIEW),
        column_config={"started": st.column_config.DatetimeColumn(format="D MMM, HH:mm")},
        alt="All runs",
    )
    if any(x.record.summary and x.record.summary.task == "classification" for x in listing):
        st.caption("An accuracy here is of the likeliest class, without any threshold of yours.")
    if not editing or (run := pick_run(listing, always=True)) is None:
        return
    _labels(run)
    with st.container(horizontal=True):
        pages: tuple[tuple[navigation.PageName, str], ...] = (
            ("Train", "See its training"),
            ("Evaluate", "Evaluate it"),
            ("Use", "Use it"),
        )
        for page, label in pages:
            if st.button(label, disabled=page != "Train" and run.status() != "done"):
                session.choose_run(run)
                st.switch_page(navigation.script(page))
        about = "Its settings become the present ones. Undo brings those back."
        if st.button("Copy as a new experiment", help=about):
            session.edit(lambda _: run.record().experiment.but(baseline=None))
            st.switch_page(navigation.script("Network"))
        with st.popover("Delete", key=f"ask run {run.number}"):
            st.text("Its model, curves and note go for good.")
            st.button(f"Delete run {run.number}", type="primary", on_click=_delete, args=(run,))


def _row(listed: Listed) -> dict[str, object]:
    run, record = listed.run, listed.record
    return {
        "run": run.number,
        "name": listed.name,
        "target": ", ".join(record.experiment.data.targets),
        "data": files_of(record),
        "result": score_in_words(record.summary) if record.summary else run.status(),
        "started": record.created.astimezone().replace(tzinfo=None),
        "note": listed.label.note,
    }


def _labels(run: Run) -> None:
    def relabel(**changes: str) -> None:
        with session.refusals_shown():
            run.relabel(**changes)

    label = run.label()
    left, right = st.columns([1, 2])
    name = bound(f"name {run.number}", label.name, lambda text: relabel(name=text))
    left.text_input("Name", placeholder=run.record().title, **name)
    right.text_input("Note", **bound(f"note {run.number}", label.note, lambda x: relabel(note=x)))


def _delete(run: Run) -> None:
    with session.refusals_shown():
        run.delete()
