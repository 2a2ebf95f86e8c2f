"""Which network, is it valid, and how large is it?"""

import streamlit as st

import layerbook as lb
from layerbook.design.gallery import GALLERY
from layerbook.design.library import Library
from layerbook_dashboard import navigation, session
from layerbook_dashboard.canvas import canvas, start_from
from layerbook_dashboard.cells import Notebook
from layerbook_dashboard.controls.layers import layer_list
from layerbook_dashboard.text import literal

book = Notebook("Network", "A ready one, or your own?")
experiment = session.draft()
dataset = session.dataset(experiment.data)
book.know(dataset=dataset)
library = Library()
blank = lb.Network(layers=(), connected=False)

if book.editing:
    with book.cell("Ready networks"):
        with st.container(horizontal=True):
            for ready in GALLERY.values():
                st.button(
                    ready.title,
                    help=ready.purpose,
                    type="primary" if ready.network == experiment.network else "secondary",
                    width="stretch",
                    on_click=start_from,
                    args=(ready.network,),
                )
            st.button(
                "Blank",
                help="Start with nothing, and draw your own.",
                type="primary" if experiment.network == blank else "secondary",
                width="stretch",
                on_click=start_from,
                args=(blank,),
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

with book.cell("Canvas") as cell:
    network = cell.define("network", session.network_of(experiment))
    analysis = cell.run("analysis", lb.analyze, network, dataset)
    cell.print(None, lb.figures.diagram, analysis)
    canvas(experiment, analysis, library, editing=book.editing)
    for problem in analysis.errors:
        st.error(literal(problem), icon=":material/error:")
    for problem in analysis.warnings:
        st.warning(literal(problem), icon=":material/warning:")

if book.editing:
    with book.cell("Layer list"):
        layer_list(network, analysis, library)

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
    session.compile_ahead(experiment.but(layout={}))  # moving a node is no reason to compile
