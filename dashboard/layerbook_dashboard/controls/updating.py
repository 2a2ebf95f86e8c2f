"""Training a run again: on newer data, or on all of its rows."""

import streamlit as st

import layerbook as lb
from layerbook.design.experiment import AUTO
from layerbook.errors import LayerbookError
from layerbook.jobs.all_rows import on_all_rows
from layerbook.jobs.newer_data import as_trained, check_columns, check_joined, on_newer_data
from layerbook.workspace.run import Run
from layerbook_dashboard import navigation, services, session
from layerbook_dashboard.cells import Cell
from layerbook_dashboard.text import literal


def controls(cell: Cell, model: lb.Model, run: Run | None) -> None:
    left, right = st.columns(2, gap="large")
    with left:
        _newer_data(model, run)
    if run:
        with right:
            _all_rows(cell, run)


def _newer_data(model: lb.Model, run: Run | None) -> None:
    upload = st.file_uploader("Retrain on newer data, with the same columns", key="newer data")
    experiment = _as_asked(model, run)
    # Beside one another, files of sequences would be taken for recordings.
    can_keep = bool(run) and not experiment.data.has_a_sequence_a_row
    about = "Off: the new file has all the rows."
    keeps = can_keep and st.toggle("Keep the earlier rows too", help=about)
    if not st.button("Retrain", icon=":material/refresh:", disabled=not upload) or not upload:
        return
    project, reading = session.project(), experiment.data.source.reading.for_another_file()
    kept = experiment.data.sources() if keeps else experiment.data.part_sources().values()
    source = project.add_file(upload.name, upload.getvalue(), beside=kept).but(reading=reading)
    with st.spinner("Reading"):  # a file that does not fit is refused before anything changes
        check_columns(model, project.table(source))
        experiment = on_newer_data(experiment, source, keep_earlier=keeps)
        check_joined(project.profile(experiment.data))
        project.dataset(experiment.data)
    if run:
        session.edit(lambda _: experiment.but(baseline=None))
    else:
        project.begin(experiment.but(baseline=None))
    session.choose_run(services.scheduler().train(project, experiment, threshold=model.threshold))
    st.switch_page(navigation.script("Train"))


def _as_asked(model: lb.Model, run: Run | None) -> lb.Experiment:
    """What was left to `auto` is sized, or chosen, anew."""
    if run is None:
        return as_trained(model)
    record = session.project().before_refit(run)
    if record.asked or record.title != AUTO:
        return record.asked or record.experiment
    return record.experiment.but(network=None, training=lb.Training())


def _all_rows(cell: Cell, run: Run) -> None:
    record = run.record()
    assert record.summary
    try:
        whole = on_all_rows(record.experiment, record.summary, run.model())
    except LayerbookError as error:
        st.caption(literal(f"It cannot be refitted on all rows. {error}"))
        return
    st.markdown(
        "Once you trust the score, the model can learn from the held-out rows too. Nothing is then "
        "left to test it, so it keeps this run's score, labelled as such."
    )
    cell.code.append("# final = lb.refit(result)")
    if st.button("Refit on all rows", icon=":material/database:"):
        session.choose_run(services.scheduler().train(session.project(), whole, refitting=run))
        st.switch_page(navigation.script("Train"))
