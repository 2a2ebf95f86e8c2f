"""The cells of the Evaluate page."""

import pandas as pd
import streamlit as st

import layerbook as lb
from layerbook.data.split import PartName
from layerbook_dashboard.cells import Cell
from layerbook_dashboard.controls.exploring import pick_axes
from layerbook_dashboard.text import score_name

MOST_ROWS = 2_000

_FORMATS = {"rmse": "%.5g", "mae": "%.5g"} | dict.fromkeys(
    ["accuracy", "balanced_accuracy", "fit"], "percent"
)


def show_scores(scores: pd.DataFrame) -> None:
    formats = {
        name: st.column_config.NumberColumn(score_name(name), format=_FORMATS.get(name, "%.3f"))
        for name in scores.select_dtypes("float").columns
    }
    # Adding zero turns the minus zero of a rounded score into a plain one.
    tidy = scores.assign(**{x: scores[x].round(3) + 0.0 for x in ("r2", "fit") if x in formats})
    st.dataframe(tidy, hide_index=True, height="content", column_config=formats, alt="Scores")


def points(cell: Cell, evaluation: lb.Evaluation, part: PartName) -> None:
    encoding, label = evaluation.model.encoding, None
    names = [encoder.reader.name for encoder in encoding.inputs]
    with st.container(horizontal=True):
        x, y = pick_axes(names, [x.reader.name for x in encoding.inputs if x.kind == "number"])
        if classes := encoding.classes:
            title = "Coloured by the probability of"
            label = st.selectbox(title, classes, len(classes) - 1, width=280)
    cell.chart(lb.figures.points, evaluation, part, x, y, label)


def each_row(cell: Cell, evaluation: lb.Evaluation, part: PartName) -> None:
    answers = cell.run(None, evaluation.rows, part)
    bars = {
        name: st.column_config.ProgressColumn(
            name.replace("_", " of ", 1), format="%.6f", min_value=0, max_value=1, color="blue"
        )
        for name in answers.columns
        if name.startswith("probability_")
    }
    shown = answers.iloc[:MOST_ROWS, :50]
    st.dataframe(shown, column_config=bars, alt="The truth and the prediction for each row")
    if len(answers) > MOST_ROWS:
        st.caption(f"The first {MOST_ROWS:,} of {len(answers):,} rows.")


def learned_weights(cell: Cell, model: lb.Model) -> None:
    tables = cell.run("weights", model.weight_tables)
    # The smallest layer that meets the inputs or the outputs is the one that can be read.
    first, last = next(iter(tables)), list(tables)[-1]
    readable = first if tables[first].size <= max(tables[last].size, 300) else last
    layer = st.selectbox("Layer", list(tables), list(tables).index(readable), width=280)
    cell.chart(lb.figures.weights, model, layer)
    if model.program.members > 1:
        st.caption(f"Of the first of the ensemble's {model.program.members} members.")
