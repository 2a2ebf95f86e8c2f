"""Was the file read correctly, what is predicted, and how is it encoded and split?"""

from functools import partial

import streamlit as st

import layerbook as lb
from layerbook.data.checks.finding import Finding
from layerbook.errors import LayerbookError, counted, quoted
from layerbook_dashboard import navigation, session
from layerbook_dashboard.cells import Notebook, first_cells
from layerbook_dashboard.controls import columns, rows
from layerbook_dashboard.controls.exploring import explore
from layerbook_dashboard.controls.forms import field
from layerbook_dashboard.controls.reading import questions_asked, reading_form
from layerbook_dashboard.controls.target import target_controls
from layerbook_dashboard.text import literal

PREVIEW_ROWS = 100

book = Notebook("Data", "What is in the file, and what should be predicted?")
project, experiment = session.project(), session.draft()
data = experiment.data
set_reading = session.setter("data", "source", "reading")
answer = partial(rows.answer_about, data)


def reading_options(table: lb.Table | None = None, found: lb.Reading | None = None) -> None:
    panel = st.expander(
        "How the file is read", table is None, key="reading", type="compact", on_change="rerun"
    )
    if panel.open:
        with panel:
            reading_form(data.source.reading, table, found, set_reading, "source")


def own_files() -> None:
    panel = st.expander(
        "Separate validation or test file", key="own files", type="compact", on_change="rerun"
    )
    if panel.open:
        for part in rows.OWN_FILES:
            with panel:
                rows.own_file_controls(data, part)


def show_finding(index: int, finding: Finding) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        icon = (
            ":green[:material/check_circle:]" if finding.handled else ":orange[:material/warning:]"
        )
        st.markdown(f"{icon} {literal(finding.message)}", width="stretch")
        remedy = finding.remedy
        if book.editing and remedy and remedy.applied_to(experiment) != experiment:
            st.button(
                remedy.label, f"remedy {index}", on_click=session.edit, args=(remedy.applied_to,)
            )


with book.cell("File") as cell:
    with questions_asked(answer, reading_options):
        table = cell.run("table", lb.read, project.locate(data.source), data.source.reading)
        profile = cell.run("profile", lb.inspect, cell.define("data", data), table)
    size = f"{counted(len(table), 'row')} and {counted(len(profile.columns), 'column')}"
    st.markdown(f"**{literal(table.name)}** has {size}.")
    preview = first_cells(profile.frame(), PREVIEW_ROWS)
    st.dataframe(
        preview,
        height=min(178, 38 + 35 * len(preview)),
        hide_index=True,
        placeholder="",
        alt="The first rows",
    )
    if notes := profile.reading_notes():
        st.caption("  \n".join(map(literal, notes[:30])) + "  \n…" * (len(notes) > 30))
    if book.editing:
        reading_options(table, profile.reading())

try:
    dataset = project.dataset(data) if data.targets else None
except LayerbookError:
    dataset = None  # the Split cell shows why, beside the settings that mend it

with book.cell("Target") as cell:
    cell.code.append("profile.task")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        target_controls(profile)
        st.space("stretch")
        if st.button(
            "Train", type="primary", icon=":material/play_arrow:", disabled=not dataset, width=140
        ):
            session.start_training()
            st.switch_page(navigation.script("Train"))
    if dataset:
        classes = dataset.encoding.classes
        what = f"one of {quoted(classes)}" if classes else quoted(data.targets)
        st.caption(
            literal(
                f"The network will predict {what} from "
                f"{counted(len(profile.review.inputs), 'input')}."
            )
        )
    elif data.targets:
        st.warning("The data cannot be split and encoded yet. The Split cell below says why.")

with book.cell("Data check") as cell:
    cell.code.append("profile.review.findings")
    for index, finding in enumerate(profile.review.findings):
        show_finding(index, finding)
    if not data.targets:
        st.caption("Leaks, duplicates and rare classes are checked once there is a target.")
    elif not profile.review.findings:
        st.markdown(
            ":green[:material/check_circle:] No ids, leaks, duplicates, rare classes or large "
            "gaps were found."
        )

with book.cell("Columns") as cell:
    encoders = (
        {encoder.reader.name: encoder for encoder in dataset.encoding.inputs} if dataset else {}
    )
    columns.column_editor(
        profile, cell.run(None, lb.summarize, profile), encoders, editing=book.editing
    )
    if book.editing:
        with st.container(horizontal=True, vertical_alignment="center"):
            for title, controls in (
                ("Change many at once", columns.many_at_once),
                ("Rename columns and classes", columns.renaming),
            ):
                if (popover := st.popover(title, key=title, on_change="rerun")).open:
                    with popover, st.container(width=420):
                        controls(profile)
            st.caption("Or double-click a name, kind, role, encoding, fill, scale or offset above.")

with book.cell("Split") as cell:
    if book.editing:
        rows.split_controls(profile)
        filters = st.expander(
            f"Filter the rows ({len(data.filters)} in use)",
            key="filters",
            type="compact",
            on_change="rerun",
        )
        if filters.open:
            with filters:
                rows.filter_controls(profile)
        own_files()
    if data.targets:
        with questions_asked(answer):
            others = project.other_tables(data)
            for name in others:
                source = data.sources()[name]
                cell.run(
                    name.removesuffix("_source"), lb.read, project.locate(source), source.reading
                )
            dataset = cell.run("dataset", lb.prepare, profile, **others)
        cell.chart(lb.figures.balance, dataset)
        if dataset.split_notes:
            st.caption("  \n".join(map(literal, dataset.split_notes)))

with book.cell("Explore", needed=False) as cell:
    explore(cell, profile, dataset)

if dataset:
    with book.cell("Encoded table") as cell:
        encoded = cell.run(None, dataset.encoded, PREVIEW_ROWS)
        with st.container(horizontal=True, vertical_alignment="bottom"):
            if book.editing:
                with st.container(width=220):
                    field(data, "scaling", session.setter("data"), "data")
            st.markdown(
                f"The network sees **{counted(encoded.shape[1], 'input')}**. Scales, fills and "
                "categories come from the training rows alone."
            )
        st.dataframe(
            first_cells(encoded, PREVIEW_ROWS),
            height=min(248, 38 + 35 * len(encoded)),
            alt="The first encoded rows",
        )
    navigation.next_step("Network", "Next: choose the network")
    session.compile_ahead(experiment)
