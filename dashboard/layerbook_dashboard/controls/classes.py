"""The confusion matrix, one class's curves, and its threshold."""

from typing import Any

import streamlit as st

import layerbook as lb
from layerbook.data.split import PartName
from layerbook.errors import counted
from layerbook.report.terms import scores_explained
from layerbook.report.verdict import gains_in_words
from layerbook.workspace.run import Run
from layerbook_dashboard import session
from layerbook_dashboard.cells import Cell, lazy_tabs
from layerbook_dashboard.controls.forms import bound
from layerbook_dashboard.controls.scores import show_rows, show_scores
from layerbook_dashboard.text import literal

_CURVES = {
    "Gains": ("gains", "How much of the class you find by taking the likeliest rows first."),
    "ROC": ("roc", "What is found, against the false alarms, at every threshold."),
    "Precision-recall": (
        "precision_recall",
        "How often a flagged row is right, against what is found, at every threshold.",
    ),
    "Calibration": (
        "calibration",
        "Where the points lie on the diagonal, the probabilities can be taken at their word.",
    ),
}


def confusion(cell: Cell, evaluation: lb.Evaluation, part: PartName, *, shares: bool) -> None:
    classes = evaluation.model.encoding.classes
    left, right = st.columns(2, vertical_alignment="center") if len(classes) < 8 else [st] * 2
    clicked = left.plotly_chart(
        cell.run(None, lb.figures.confusion, evaluation, part, shares=shares),
        key=f"confusion {part}",
        config={"displayModeBar": False},
        on_select="rerun",
        selection_mode="points",
        alt="Chart: confusion matrix",
    )["selection"]["points"]
    with right.container():
        each = cell.run(None, lb.per_class, evaluation, part)
        show_scores(each.reset_index())
        st.caption(f"{scores_explained(each.columns)} Click a cell of the matrix to list its rows.")
    if clicked and max(places := clicked[0]["customdata"][:2]) < len(classes):
        true, predicted = (classes[place] for place in places)
        rows = cell.run(None, lb.rows_in_cell, evaluation, part, true, predicted)
        said = f"{counted(len(rows), 'row')} of '{true}' predicted as '{predicted}':"
        st.markdown(literal(said))
        show_rows(rows, "The rows of that cell")


def curves(cell: Cell, evaluation: lb.Evaluation, part: PartName) -> str:
    """Gives the class of interest."""
    classes = evaluation.model.encoding.classes
    with st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
        usual = classes.index(evaluation.class_of_interest())
        label = st.selectbox("Class of interest", classes, usual, width=240)
        st.markdown(f"##### {literal(gains_in_words(evaluation, part, label))}", anchors=False)
    with lazy_tabs("class curves", *_CURVES) as view:
        name, meaning = _CURVES[view]
        cell.chart(getattr(lb.figures, name), evaluation, part, label)
        st.caption(meaning)
    return label


def threshold(cell: Cell, run: Run, evaluation: lb.Evaluation, label: str) -> None:
    model = evaluation.model
    if "validation" not in evaluation.answers:
        st.caption("A threshold is chosen on validation rows, and this run has none.")
        return
    saved = model.threshold
    own = saved[1] if saved and saved[0] == label else None

    def save(probability: float | None) -> None:
        with session.refusals_shown():
            run.model().with_threshold(label, probability).save(run.model_file)

    def by_costs() -> None:
        with session.refusals_shown():
            costs = st.session_state["miss cost"], st.session_state["alarm cost"]
            save(lb.threshold_for(evaluation, label, *costs))

    with st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
        at = 0.5 if own is None else own
        st.slider(
            f"Predict {literal(repr(label))} from this probability on",
            0.0,
            1.0,
            step=0.01,
            format="percent",
            width=340,
            **bound(f"threshold {run.number}", at, save),
        )
        for key, title in (("miss cost", "Cost of a miss"), ("alarm cost", "Of a false alarm")):
            options: dict[str, Any] = {
                "key": key,
                "width": 140,
                "format": "%g",
                "persist_state": "session",
            }
            st.number_input(title, 0.0, None, 1.0, 1.0, **options)
        st.button("Choose by costs", on_click=by_costs)
        st.button("Reset", type="tertiary", disabled=saved is None, on_click=save, args=(None,))
    place = evaluation.class_number(label)
    is_flagged = evaluation.predicted("validation") == place
    is_true = evaluation.dataset.parts["validation"].truth == place
    state = (
        "The threshold is saved with the model." if saved else "The likeliest class is predicted."
    )
    st.caption(
        f"On the validation rows it finds {(is_flagged & is_true).sum():,} "
        f"of {is_true.sum():,}, with "
        f"{counted(int((is_flagged & ~is_true).sum()), 'false alarm')}. {state}"
    )
    if own is not None:
        cell.print("model", model.with_threshold, label, own)
        cell.code.append("evaluation = lb.evaluate(model, dataset)")
