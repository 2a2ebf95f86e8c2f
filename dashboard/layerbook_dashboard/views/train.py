"""Is it learning?"""

import streamlit as st

import layerbook as lb
from layerbook.report.terms import score_name
from layerbook.report.verdict import ENSEMBLE_CURVES
from layerbook.workspace.run import Run
from layerbook_dashboard import live, navigation, session
from layerbook_dashboard.cells import Notebook, show_chart, show_table
from layerbook_dashboard.controls import runs, watching
from layerbook_dashboard.controls.training import overfitting, training_settings, trials
from layerbook_dashboard.text import literal

book = Notebook("Train", "Is it learning?")
project, experiment = session.project(), session.draft()
dataset = session.dataset(experiment.data)
book.know(data=experiment.data, dataset=dataset)
if experiment.network:
    book.know(network=experiment.network)
network = experiment.network
if network and (errors := lb.analyze(network, dataset).errors):
    navigation.needs(literal(errors[0]), "Network")


def starts_solved(network: lb.Network | None) -> bool:
    layers = network.layers if network else ()
    return any(getattr(layer, "initializer", None) == "least_squares" for layer in layers)


def continuing(run: Run) -> None:
    """A stopped or interrupted run goes on to its planned end, any other for more epochs."""
    record = run.record()
    summary, planned = record.summary, record.experiment
    if not run.can_go_on() or planned.baseline or (summary and summary.ending == "diverged"):
        return
    if record.refits and summary and summary.ending != "stopped":
        return  # no rows are left to tell whether more epochs help
    label = "Continue"
    if summary and summary.ending != "stopped":
        usual, label = min(max(summary.epochs, 1), 10_000), "Train more epochs"
        more = st.number_input(
            "More epochs",
            1,
            50_000,
            usual,
            width=160,
            label_visibility="collapsed",
            icon=":material/add:",
            key=f"more {run.number}",
        )
        planned = planned.but(
            training={"epochs": min(summary.epochs + more, 100_000), "patience": None}
        )
    st.button(
        label,
        "continue",
        icon=":material/resume:",
        help="From where this run ended, with its settings",
        on_click=session.start_training,
        args=(planned, run),
    )


with book.cell("Training") as cell:
    if book.editing:
        training_settings(experiment, dataset)
    cell.define("experiment", experiment)
    cell.print("result", lb.train, experiment, dataset)
    cell.code.append("lb.figures.curves(result.history)")
    run = session.chosen_run(project.runs())
    status = runs.status_soon(run) if run else None
    is_in_line = bool(run and status == "active" and runs.is_in_line(run))
    with st.container(horizontal=True, vertical_alignment="center"):
        if run and status == "active":
            st.button("Stop and keep", icon=":material/stop:", on_click=session.stop, args=(run,))
        else:
            label = "Train again" if run else "Train"
            st.button(
                label,
                icon=":material/play_arrow:",
                type="secondary" if status == "done" else "primary",
                on_click=session.start_training,
            )
        if run and status != "active":
            continuing(run)
        st.space("stretch")
        log = st.toggle("Log scale", key="log scale", persist_state="session")
        if status == "done":
            navigation.next_step("Evaluate", "Next: evaluate it")
    if run is None:
        st.caption("Training goes on in the background: you can change pages or reload.")
        live.show_nothing(1)
        session.compile_ahead(experiment)
    elif is_in_line:
        runs.wait_in_line(run)
    elif status == "active":
        runs.follow(run, log=log)
    else:
        record, progress = run.record(), run.progress()
        runs.say_if_outdated(run)
        if summary := record.summary:
            took = f"It took {summary.seconds.train:.3g} s on the {summary.device}."
            if runs.differ_in_files(project.listing()):
                took += f" The data is {runs.files_of(record)}."
            show = st.error if summary.ending == "diverged" else st.markdown
            said = literal(f"{summary.ending_in_words()} {took}")
            show(f"**Run {run.number}: {literal(run.name())}.** {said}")
        else:
            cause = record.error or "It was interrupted, as when the server stops."
            remedy = " Continue goes on from its last checkpoint." * run.can_go_on()
            st.error(f"**Run {run.number}.** {literal(cause)}{remedy}")
        if progress and len(progress.history.batches):
            kept = summary.kept_epoch if summary else None
            show_chart(lb.figures.curves(progress.history, log=log, kept=kept), "curves")
        if dataset.encoding.takes_logarithms:
            st.caption("This forecast works on logarithms, and the curves' RMSE is of those.")
        if summary and summary.epochs and starts_solved(record.experiment.network):
            st.caption(
                "Its linear part starts from the least-squares solution, so the curves begin low, "
                "and stay flat where there is nothing more to learn."
            )
        if summary and summary.members > 1:
            st.caption(ENSEMBLE_CURVES)
        overfitting(record, editing=book.editing)
        session.compile_ahead(experiment)

runs.damaged_runs(project)

if run and not is_in_line and watching.can_watch(run):
    with book.cell("Watch it learn", needed=False) as cell:
        watching.watch(cell, run)

if run and status == "done" and (summary := run.record().summary) and summary.trials:
    with book.cell("Networks tried") as cell:
        cell.code.append("result.summary.trials")
        trials(summary)

if run and status != "active":
    with book.cell("History") as cell:
        cell.code.append("result.history.frame()")
        runs.pick_run(project.listing())
        if progress and progress.epoch:
            frame = progress.history.frame().rename(
                columns=lambda name: " ".join(map(score_name, name.split()))
            )
            formats = {name: st.column_config.NumberColumn(format="%.5g") for name in frame.columns}
            show_table(
                frame, height=248, column_config=formats, alt="Loss and score after each epoch"
            )

if run and status == "done":
    runs.evaluate_ahead(run)
