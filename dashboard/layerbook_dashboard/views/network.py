"""Which network, is it valid, and how large is it?"""

import streamlit as st

import layerbook as lb
from layerbook.design.gallery import GALLERY
from layerbook_dashboard import navigation, session
from layerbook_dashboard.cells import Notebook
from layerbook_dashboard.controls.layers import layer_list
from layerbook_dashboard.text import literal

book = Notebook("Network", "A ready one, or your own?")
experiment = session.draft()
dataset = session.dataset(experiment.data)
book.know(dataset=dataset)

if book.editing:
    with book.cell("Ready networks"):
        with st.container(horizontal=True):
            for name, ready in GALLERY.items():
                st.button(
                    ready.title,
                    help=ready.purpose,
                    type="primary" if ready.network == experiment.network else "secondary",
                    width="stretch",
                    on_click=session.setter(),
                    args=("network", name),
                )
        chosen = (
            ready.purpose for ready in GALLERY.values() if ready.network == experiment.network
        )
        st.caption(
            next(
                chosen,
                "The network below is not one of these. Choosing one replaces it; Undo "
                "brings it back.",
            )
        )

with book.cell("Layers") as cell:
    network = cell.define("network", experiment.network)
    analysis = cell.run("analysis", lb.analyze, network, dataset)
    places = st.columns([3, 2], gap="large") if book.editing else st.columns([1, 2, 1])
    with places[0]:
        if book.editing:
            layer_list(network, analysis)
        for problem in analysis.errors:
            st.error(literal(problem), icon=":material/error:")
        for problem in analysis.warnings:
            st.warning(literal(problem), icon=":material/warning:")
    with places[1]:
        cell.chart(lb.figures.diagram, analysis)

with book.cell("Shapes and parameters") as cell:
    counts = {
        "Total": analysis.trainable + analysis.non_trainable,
        "Trainable": analysis.trainable,
        "Non-trainable": analysis.non_trainable,
    }
    for place, (title, count) in zip(st.columns(4), counts.items(), strict=False):
        place.metric(f"{title} parameters", "–" if analysis.errors else f"{count:,}")
    st.dataframe(
        cell.run(None, analysis.table),
        hide_index=True,
        height="content",
        alt="Each layer's shape and parameters",
    )

if not analysis.errors:
    navigation.next_step("Train", "Next: train it")
    session.compile_ahead(experiment)
