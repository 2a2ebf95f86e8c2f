"""Training a run again: on newer data, or on all of its rows."""

import streamlit as st

import layerbook as lb
from layerbook.design.experiment import AUTO
from layerbook.errors import LayerbookError
from layerbook.jobs.all_rows import on_all_rows
from layerbook.workspace.run import Run
from layerbook_dashboard import navigation, services, session
from layerbook_dashboard.cells import Cell
from layerbook_dashboard.text import literal


def controls(cell: Cell, run: Run) -> None:
    left, right = st.columns(2, gap="large")
    with left:
        newer_data(run)
    with right:
        _all_rows(cell, run)


def newer_data(run: Run) -> None:
    """The earlier runs keep their own copy of the data."""
    project, record = session.project(), run.record()
    upload = st.file_uploader("Retrain on newer data, with the same columns", key="newer data")
    about = "Off: the new file has all the rows."
    # Beside one another, files of sequences would be taken for recordings.
    can_join = not record.experiment.data.has_a_sequence_a_row
    joins = can_join and st.toggle("Keep the earlier rows too", help=about)
    if not st.button("Retrain", icon=":material/refresh:", disabled=not upload) or not upload:
        return
    earlier = project.before_refit(run)
    experiment, data = earlier.experiment, earlier.experiment.data
    if earlier.title == AUTO:  # which is sized, or chosen, anew
        experiment = experiment.but(network=None, training=lb.Training())
    reading = data.source.reading.for_another_file()
    source = project.add_file(upload.name, upload.getvalue()).but(reading=reading)
    files: dict[str, object] = {"source": source, "more_sources": (), "responses_source": None}
    newer = data.but(more_sources=(*data.more_sources, source)) if joins else data.but(**files)
    with st.spinner("Reading"):
        project.dataset(newer)  # a file that does not fit is refused before anything changes
    experiment = experiment.but(data=newer)
    session.edit(lambda _: experiment.but(baseline=None))
    session.start_training(experiment)
    st.switch_page(navigation.script("Train"))


def _all_rows(cell: Cell, run: Run) -> None:
    record = run.record()
    assert record.summary
    try:
        whole = on_all_rows(record.experiment, record.summary, run.model())
    except LayerbookError as error:
        st.caption(literal(error))
        return
    st.markdown(
        "Once you trust the score, the model can learn from the held-out rows too. Nothing is then "
        "left to test it, so it keeps this run's score, labelled as such."
    )
    cell.code.append("# final = lb.refit(result)")
    if st.button("Refit on all rows", icon=":material/database:"):
        session.choose_run(services.scheduler().train(session.project(), whole, refitting=run))
        st.switch_page(navigation.script("Train"))
