"""What the model leans on."""

import streamlit as st

import layerbook as lb
from layerbook.workspace.memory import remembered
from layerbook_dashboard.cells import Cell, lazy_tabs
from layerbook_dashboard.controls.scores import learned_weights


def why(cell: Cell, evaluation: lb.Evaluation, target: str | None) -> None:
    model, encoding = evaluation.model, evaluation.model.encoding
    views = ["What matters", "How long ago" if encoding.clock else "How it acts"]
    views += ["Learned weights"] * bool(remembered(model.weight_tables))
    with lazy_tabs("why", *views) as view:
        if view == "Learned weights":
            learned_weights(cell, model)
        elif view == "How long ago":
            cell.chart(lb.figures.lag_map, cell.run("by_lag", lb.importance_by_lag, evaluation))
            st.caption("How far the answer moves when one input is changed so many steps earlier.")
        else:
            importance = cell.run("importance", lb.importance, evaluation)
            if view == "What matters":
                cell.chart(lb.figures.importance_bars, model, importance)
                st.caption(
                    "Permutation importance, with its spread over five repeats. It shows what the "
                    "model leans on, not what causes what, and inputs that are alike share theirs."
                )
            else:
                _dependence(cell, evaluation, list(importance.index), target)


def _dependence(
    cell: Cell, evaluation: lb.Evaluation, inputs: list[str], target: str | None
) -> None:
    classes = evaluation.model.encoding.classes
    output = target or evaluation.model.encoding.target_names[0]
    with st.container(horizontal=True):
        column = st.selectbox("Input", inputs, width=280)
        if classes:
            usual = classes.index(evaluation.class_of_interest())
            output = st.selectbox("Probability of", classes, usual, width=280)
    found = cell.run("dependence", lb.partial_dependence, evaluation, column, output)
    cell.chart(lb.figures.dependence, evaluation.model, found, output)
    st.caption("Partial dependence: the answers when every row is given each value in turn.")
