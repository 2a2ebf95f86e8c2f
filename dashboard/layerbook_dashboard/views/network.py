"""Which network, is it valid, and how large is it?"""

import streamlit as st

import layerbook as lb
from layerbook.data.series.clock import duration
from layerbook.design.analysis import Analysis
from layerbook.design.gallery import gallery
from layerbook.design.library import Library
from layerbook.errors import counted, listed
from layerbook.jobs.candidates import USUAL_BUDGET, candidates
from layerbook.jobs.recipe import with_recipe
from layerbook_dashboard import navigation, session
from layerbook_dashboard.canvas import canvas, start_from
from layerbook_dashboard.cells import Notebook, show_table
from layerbook_dashboard.controls.forms import bound
from layerbook_dashboard.controls.layers import layer_list
from layerbook_dashboard.controls.series import feedback_switch
from layerbook_dashboard.text import literal

book = Notebook("Network", "A ready one, or your own?")
experiment = session.draft()
dataset = session.dataset(experiment.data)
book.know(dataset=dataset)
series, signature = experiment.data.series, dataset.encoding.signature()
network = experiment.network


def ready_networks() -> None:
    offered = [(x.title, x.purpose, x.network) for x in gallery(series).values()]
    how = "Tries several, and keeps the best on the validation rows."
    automatic = ("Automatic", how if series else "An ensemble that is sized to the table.", None)
    chosen = (
        "The network below is your own. Choosing one of these replaces it; Undo brings it back."
    )
    with st.container(horizontal=True):
        for title, purpose, ready in [automatic, *offered]:
            chosen = purpose if ready == network else chosen
            st.button(
                title,
                help=purpose,
                type="primary" if ready == network else "secondary",
                width="stretch",
                on_click=start_from,
                args=(ready,),
            )
    st.caption(chosen)


def switches(series: lb.Series) -> None:
    def normalize(on: bool) -> None:
        session.setter("data")("scaling", "z_score" if on else "none")

    with st.container(horizontal=True, gap="medium"):
        is_on = experiment.data.scaling != "none"
        st.toggle("Normalise the inputs", **bound("normalize", is_on, normalize))
        if series.per_step:
            feedback_switch(series)


def automatic_choice() -> None:
    tried = listed(candidate.title for candidate in candidates(dataset.parts["train"]))
    st.markdown(
        f"Within {experiment.training.budget or USUAL_BUDGET:g} s, training tries these in turn, "
        f"while time lasts: {tried}. The best one then learns from the validation rows too. To "
        "draw your own, choose Blank or a ready network above."
    )
    for own in reversed(session.project().listing()):
        run, record = own.run, own.record
        if record.summary and record.summary.trials and record.experiment.data == experiment.data:
            label = f"Open the choice of run {run.number} on the canvas"
            st.button(label, on_click=start_from, args=(record.experiment.network,))
            break


def automatic_recipe() -> None:
    recipe = with_recipe(experiment, dataset)
    assert recipe.network
    analysis, members = lb.analyze(recipe.network, dataset), recipe.training.members
    st.markdown(
        f"**{members} networks** like this one, of {analysis.trainable:,} trainable parameters "
        "each, learn side by side, and their answers are averaged. It is made of ordinary layers "
        "and settings."
    )
    show_table(analysis.table(), hide_index=True, height="content", alt="The layers")
    if book.editing:
        about = "With its training settings, so that you can change either"
        st.button(
            "Open it on the canvas", help=about, on_click=session.edit, args=(lambda _: recipe,)
        )


def sizes(analysis: Analysis) -> dict[str, str]:
    found = {
        "Total parameters": f"{analysis.trainable + analysis.non_trainable:,}",
        "Trainable parameters": f"{analysis.trainable:,}",
        "Non-trainable parameters": f"{analysis.non_trainable:,}",
    }
    if analysis.errors:
        return dict.fromkeys(found, "–")
    each = "step" if signature.per_step else "prediction"
    return found | {f"Multiply-adds a {each}": f"{analysis.operations:,}"}


def receptive_field(analysis: Analysis) -> str:
    resolved, clock = dataset.encoding.series, dataset.encoding.clock
    assert resolved
    steps = analysis.receptive_field if signature.per_step else resolved.lookback
    if steps is None:
        carrier = "feedback" if signature.fed_back else "recurrent state"
        return f"the whole past, through its {carrier}."
    span = clock and resolved.sample_time and duration(steps * resolved.sample_time, clock)
    return f"{counted(steps, 'step')}{f' ({span})' if span else ''}."


if book.editing:
    with book.cell("Ready networks"):
        ready_networks()
        if series:
            switches(series)

is_valid = True
if network is None:
    with book.cell("Automatic choice") as cell:
        cell.code.append('network = "auto"')
        (automatic_choice if series else automatic_recipe)()
else:
    library = Library.suited_to(signature)
    with book.cell("Canvas") as cell:
        analysis = cell.run("analysis", lb.analyze, cell.define("network", network), dataset)
        cell.print(None, lb.figures.diagram, analysis)
        canvas(experiment, analysis, library, editing=book.editing)
        for problem in analysis.errors:
            st.error(literal(problem), icon=":material/error:")
        for problem in analysis.warnings:
            st.warning(literal(problem), icon=":material/warning:")
        is_valid = not analysis.errors
        if is_valid and (signature.per_step or signature.forecast):
            reach = "Receptive field" if signature.per_step else "Look-back"
            st.markdown(f"**{reach}:** {literal(receptive_field(analysis))}")

    if book.editing:
        with book.cell("Layer list"):
            layer_list(network, analysis, library)

    with book.cell("Shapes and parameters") as cell:
        for place, (title, size) in zip(st.columns(4), sizes(analysis).items(), strict=False):
            place.metric(title, size)
        show_table(
            cell.run(None, analysis.table),
            hide_index=True,
            height="content",
            alt="Each layer's shape and parameters",
        )

if is_valid:
    navigation.next_step("Train", "Next: train it")
    session.compile_ahead(experiment.but(layout={}))  # moving a node is no reason to compile
