"""What does it say about new rows, and how do I take it away?"""

from collections.abc import Callable
from functools import partial

import streamlit as st

from layerbook.data.series.dataset import ends_in_test_file
from layerbook.errors import LayerbookError
from layerbook.workspace.run import stored_model
from layerbook_dashboard import navigation, services, session
from layerbook_dashboard.cells import Cell, Notebook
from layerbook_dashboard.controls import scoring, takeaway, updating
from layerbook_dashboard.controls.runs import finished_run, say_if_outdated
from layerbook_dashboard.controls.what_if import what_if
from layerbook_dashboard.text import literal

book = Notebook("Use", "What does it say about new rows?")
project = session.project()
is_opened = project.opened_model_file.exists()
if is_opened and any(listed.record.summary for listed in project.listing()):
    is_opened = st.toggle("Use the model file that this project began with")
run = None if is_opened else finished_run()
if run:
    say_if_outdated(run)
model = run.model() if run else stored_model(project.opened_model_file)
book.know(model=model)
is_forecast = bool(model.encoding.signature().forecast)
services.load_predictor().join()


def past_the_end(cell: Cell) -> None:
    assert run
    data = run.record().experiment.data
    held = data.test_source if ends_in_test_file(session.dataset(data)) else None
    latest = project.table(held) if held else project.profile(data).table
    book.know(table=latest)
    by_position = bool(held and held.by_position)
    try:
        scoring.show_answers(cell, model, latest, book.record.name, by_position=by_position)
    except LayerbookError as error:
        st.info(f"{literal(error)} Then upload it under 'Score a new file'.")


cells: dict[str, Callable[[Cell], None]] = {}
if is_forecast and run:
    cells["Past the end of the data"] = past_the_end
elif not model.encoding.series:
    dataset = session.dataset(run.record().experiment.data) if run else None
    cells["What if"] = partial(what_if, model=model, dataset=dataset)
cells["Score a new file"] = partial(scoring.score_upload, model=model)
cells["Report and notebook"] = partial(takeaway.documents, model=model, run=run)
cells["Take the model away"] = partial(takeaway.exports, model=model, run=run)
if model.origin and book.editing:
    cells["Keep it up to date"] = partial(updating.controls, model=model, run=run)

for title in sorted(cells, key=lambda title: title != st.session_state.get("first")):
    with book.cell(title, needed=False) as cell:
        cells[title](cell)

navigation.next_step("Projects", "Start another project", primary=False)
