"""The decision surface: live while a network trains, and replayed afterwards."""

from pathlib import Path
from typing import Any

import streamlit as st

import layerbook as lb
from layerbook.errors import listed
from layerbook.explanation.dependence import hidden_layers, telling_inputs
from layerbook.explanation.reasons import value_text
from layerbook.jobs.recipe import with_recipe
from layerbook.workspace.memory import remembered
from layerbook.workspace.run import Run
from layerbook_dashboard import services, session
from layerbook_dashboard.cells import Cell, show_chart
from layerbook_dashboard.text import literal

REDRAW_SECONDS = 2.88


def can_watch(run: Run) -> bool:
    experiment = run.record().experiment
    if experiment.baseline or experiment.data.series or run.status() not in ("active", "done"):
        return False
    if run.status() == "done" and not ((progress := run.progress()) and progress.latest):
        return False
    return len(session.dataset(experiment.data).encoding.inputs) > 1


def watch(cell: Cell, run: Run) -> None:
    dataset = session.dataset(run.record().experiment.data)
    names = remembered(telling_inputs, dataset)
    is_done = run.status() == "done"
    layers = list(hidden_layers(run.model())) if is_done else []
    with st.container(horizontal=True, vertical_alignment="bottom"):
        keep: dict[str, Any] = {"width": 230, "persist_state": "session"}
        x = st.selectbox("Across", names, key="surface x", **keep)
        y = st.selectbox("Up", [name for name in names if name != x], key="surface y", **keep)
        layer = st.selectbox("Hidden layer", layers, width=230) if layers[1:] else None
    services.load_predictor().join()
    if is_done:
        cell.code.append("result = lb.train(experiment, dataset, replay=True)")
        cell.code.append(
            "lb.figures.replay(result.model, result.checkpoint, "
            f"dataset.parts['train'], {x!r}, {y!r})"
        )
        with st.spinner("Drawing"):
            show_chart(remembered(_replay, run.model(), run.folder, dataset, x, y, layer), "replay")
    else:
        _live(run, dataset, x, y)
    others = [encoder for encoder in dataset.encoding.inputs if encoder.reader.name not in (x, y)]
    held = (f"{x.reader.name} {value_text(x.typical_value().iloc[0])}" for x in others)
    said = f"The other inputs are held at typical values: {listed(held)}. " * bool(others)
    said += "The points are training rows" + ", with their own values of those." * bool(others)
    member = " This is the ensemble's first member." * (is_done and run.model().program.members > 1)
    st.caption(literal(f"{said.rstrip('.')}.{member}"))


def _replay(model: lb.Model, run: Path, dataset: lb.Dataset, *view: Any) -> Any:
    return lb.figures.replay(model, Run(run).checkpoint(), dataset.parts["train"], *view)


@st.fragment(run_every=REDRAW_SECONDS)
def _live(run: Run, dataset: lb.Dataset, x: str, y: str) -> None:
    experiment, progress = run.record().experiment, run.progress()
    if progress is None or progress.latest is None:
        st.container(height=400, border=False)
        return
    network = experiment.network or with_recipe(experiment, dataset).network
    assert network
    program = remembered(lb.analyze, network, dataset).program()
    model = lb.Model(dataset.encoding, program, progress.latest.weights)
    show_chart(lb.figures.surface(model, dataset.parts["train"], x, y), "surface", live=True)
