"""Was the file read correctly, what is predicted, and how is it encoded and split?"""

from collections.abc import Callable
from functools import partial

import streamlit as st

import layerbook as lb
from layerbook.data.checks.finding import Finding
from layerbook.data.dataset import OWN_FILES
from layerbook.errors import LayerbookError, Question, counted, listed, quoted
from layerbook.report.python import python_call
from layerbook_dashboard import navigation, session
from layerbook_dashboard.cells import Cell, Notebook, first_cells, height_for, show_table
from layerbook_dashboard.controls import columns, files, rows, series
from layerbook_dashboard.controls.exploring import explore
from layerbook_dashboard.controls.forms import field
from layerbook_dashboard.controls.reading import ask, questions_asked, reading_form
from layerbook_dashboard.controls.target import target_controls
from layerbook_dashboard.text import literal

PREVIEW_ROWS = 100

book = Notebook("Data", "What is in the file, and what should be predicted?")
project, experiment = session.project(), session.draft()
data = experiment.data
set_reading = session.setter("data", "source", "reading")
answer = partial(files.answer_about, data)


def reading_options(table: lb.Table | None = None, found: lb.Reading | None = None) -> None:
    panel = st.expander(
        "How the file is read", table is None, key="reading", type="compact", on_change="rerun"
    )
    if panel.open:
        with panel:
            reading_form(data.source.reading, table, found, set_reading, "source")


def panel(title: str, controls: Callable[[lb.Profile], None], note: str = "") -> None:
    """Its label stays the same, or it would close."""
    if (folded := st.expander(title, key=title, type="compact", on_change="rerun")).open:
        with folded:
            controls(profile)
    elif note:
        st.caption(literal(note))


def main_table(cell: Cell) -> lb.Table:
    reads = {x: python_call(lb.read, (x.file, x.reading), {}, {}) for x in data.sources()}
    arguments = [reads[source] for source in (data.source, *data.more_sources)]
    arguments += [f"responses={reads[data.responses_source]}"] if data.responses_source else []
    call = f"lb.combine({', '.join(arguments)})" if arguments[1:] else arguments[0]
    cell.code.append(f"table = {call}")
    with st.spinner("Reading"):
        book.know(table=(table := project.main_table(data)))
    return table


def show_finding(index: int, finding: Finding) -> None:
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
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
        table = main_table(cell)
        profile = cell.run("profile", lb.inspect, cell.define("data", data), table)
    size = f"{counted(len(profile.table), 'row')} and {counted(len(profile.columns), 'column')}"
    beside = [x.file for x in (data.responses_source, *data.more_sources) if x]
    also = literal(f", with {quoted(beside, 3)},") if beside else ""
    st.markdown(f"**{literal(table.name)}**{also} has {size}.")
    preview = first_cells(profile.frame(), PREVIEW_ROWS)
    show_table(
        preview,
        height=height_for(len(preview), 4),
        hide_index=True,
        alt="The first rows",
    )
    if notes := profile.reading_notes():
        st.caption("  \n".join(map(literal, notes[:30])) + "  \n…" * (len(notes) > 30))
    if book.editing:
        reading_options(table, profile.reading())
        files.file_panel("More files", data, "responses_source", "more_sources")

try:
    dataset = project.dataset(data) if data.targets else None
except LayerbookError as error:
    dataset, obstacle = None, error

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
    if book.editing:
        series.use_control(profile)
        series.ask_about_time(profile)
    if dataset:
        classes = dataset.encoding.classes
        what = f"one of {quoted(classes)}" if classes else quoted(data.targets)
        unit = "step" if data.has_a_sequence_a_row else "input"
        sources = [counted(len(profile.review.inputs), unit)] * bool(profile.review.inputs)
        if data.series and data.series.task in ("feedback", "forecast"):
            sources.append("its own past")
        st.caption(literal(f"The network will predict {what} from {listed(sources)}."))
    elif data.targets and isinstance(obstacle, Question):
        ask(obstacle, answer, "target")
    elif data.targets:
        st.warning(literal(obstacle), icon=":material/warning:")

if data.series:
    with book.cell("Series", needed=False) as cell:
        if book.editing:
            series.series_controls(profile, dataset.encoding if dataset else None)
        if dataset:
            cell.print("dataset", lb.prepare, profile)
            book.know(dataset=dataset)
            series.overview(cell, dataset)
            if dataset.split_notes:
                st.caption("  \n".join(map(literal, dataset.split_notes)))

with book.cell("Data check") as cell:
    cell.code.append("profile.review.findings")
    for index, finding in enumerate(profile.review.findings):
        show_finding(index, finding)
    leaks = list(filter(None, map(dataset.leak, dataset.parts))) if dataset else []
    for leak in leaks:
        st.markdown(f":orange[:material/warning:] {literal(leak)}")
    if not data.targets:
        st.caption("Leaks, duplicates and rare classes are checked once there is a target.")
    elif not (profile.review.findings or leaks):
        st.markdown(
            ":green[:material/check_circle:] No ids, leaks, duplicates, rare classes or often "
            "blank columns were found."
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
        kept = f"{len(profile.kept):,} of {len(profile.table):,} rows are kept"
        in_use = f"{kept}, where {listed(data.filters)}." * bool(data.filters)
        panel("Filter the rows", rows.filter_controls, in_use)
        files.file_panel("Separate validation or test file", data, *OWN_FILES.values())
        if data.series and not data.has_a_sequence_a_row:
            panel("Test part in other columns", rows.twin_controls)
    if data.targets:
        with questions_asked(answer):
            others = project.other_tables(data)
            for name, source in data.part_sources().items():
                part = name.removesuffix("_source")
                cell.print(part, lb.read, source.file, source.reading)
                book.know(**{part: others[name]})
            dataset = cell.run("dataset", lb.prepare, profile, **others)
        cell.chart(lb.figures.balance, dataset)
        if dataset.split_notes and not data.series:
            st.caption("  \n".join(map(literal, dataset.split_notes)))

with book.cell("Explore", needed=False) as cell:
    explore(cell, profile, dataset)

if dataset and dataset.encoding.inputs:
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
        show_table(
            first_cells(encoded, PREVIEW_ROWS),
            height=height_for(len(encoded), 6),
            alt="The first encoded rows",
        )
if dataset:
    navigation.next_step("Network", "Next: choose the network")
    session.compile_ahead(experiment, after=2)
