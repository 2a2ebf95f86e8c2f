"""Scores, errors and single rows, for the Evaluate page."""

import pandas as pd
import streamlit as st

import layerbook as lb
from layerbook.data.split import PartName
from layerbook.report.terms import is_share, score_name, words
from layerbook_dashboard.cells import (
    SHARE_COLUMN,
    Cell,
    first_cells,
    height_for,
    lazy_tabs,
    separated,
    show_table,
)
from layerbook_dashboard.controls.exploring import pick_axes

MOST_ROWS = 2_000

_IN_UNITS = ("rmse", "mae", "bias")


def show_scores(scores: pd.DataFrame) -> None:
    number = st.column_config.NumberColumn
    formats = {
        x: SHARE_COLUMN if is_share(x) else number(format="%.5g" if x in _IN_UNITS else "%.3f")
        for x in scores.select_dtypes("float").columns
    }
    titled = {x: own | {"label": score_name(x)} for x, own in (formats | separated(scores)).items()}
    # Adding zero turns the minus zero of a rounded score into a plain one.
    tidy = scores.assign(**{x: scores[x].round(3) + 0.0 for x in ("r2", "fit") if x in formats})
    tidy = tidy.assign(**{x: 100 * tidy[x] for x in formats if is_share(x)})
    show_table(
        tidy,
        hide_index=True,
        height=height_for(len(tidy), 15),
        column_config=titled,
        alt="Scores",
    )


def show_rows(rows: pd.DataFrame, about: str) -> None:
    shown = first_cells(rows, MOST_ROWS, 60)
    chances = [name for name in shown.columns if name.startswith("probability")]
    formats = {name: st.column_config.NumberColumn(format="%.3f") for name in chances}
    formats |= separated(shown.filter(regex="^(true|prediction)(_|$)"))
    show_table(shown, height=height_for(len(shown), 7), column_config=formats, alt=about)


def errors(cell: Cell, evaluation: lb.Evaluation, part: PartName, target: str | None) -> None:
    left, right = st.columns(2)
    with left:
        cell.chart(lb.figures.predicted_against_true, evaluation, part, target)
    with right:
        cell.chart(lb.figures.residuals, evaluation, part, target)
    coverage(cell, evaluation, part)


def coverage(cell: Cell, evaluation: lb.Evaluation, part: PartName) -> None:
    if (share := cell.run(None, evaluation.coverage, part)) is not None:
        said = f"The 90% prediction intervals hold **{share:.1%}** of the {words(part)} values."
        st.markdown(
            said + " These set their width, so this proves little." * (part == "validation")
        )


def failures(cell: Cell, evaluation: lb.Evaluation, part: PartName, target: str | None) -> None:
    encoding, columns = evaluation.model.encoding, evaluation.dataset.parts[part].columns
    views = ["Worst rows", "Score by column", "Every row"] + ["Two inputs"] * (not encoding.series)
    with lazy_tabs("failures", *views) as view:
        if view == "Worst rows":
            show_rows(cell.run(None, lb.worst_rows, evaluation, part), "The worst rows")
        elif view == "Score by column":
            names = [name for name, column in columns.items() if column.kind != "text"]
            name = st.selectbox("Column", names, width=280, label_visibility="collapsed")
            show_scores(cell.run(None, lb.score_by, evaluation, part, name).reset_index())
        elif view == "Every row":
            each_row(cell, evaluation, part)
        else:
            points(cell, evaluation, part, target)


def points(cell: Cell, evaluation: lb.Evaluation, part: PartName, label: str | None) -> None:
    encoding = evaluation.model.encoding
    names = [encoder.reader.name for encoder in encoding.inputs]
    with st.container(horizontal=True):
        x, y = pick_axes(names, [x.reader.name for x in encoding.inputs if x.kind == "number"])
        if classes := encoding.classes:
            title = "Coloured by the probability of"
            commonest = int(evaluation.confusion("train").sum(axis=1).argmax())
            label = st.selectbox(title, classes, commonest if classes[2:] else 1, width=280)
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
    show_table(shown, column_config=bars, alt="The truth and the prediction for each row")
    if len(answers) > MOST_ROWS:
        st.caption(f"The first {MOST_ROWS:,} of {len(answers):,} rows.")


def learned_weights(cell: Cell, model: lb.Model) -> None:
    tables = cell.run("weights", model.weight_tables)
    # The smallest layer that meets the inputs or the outputs is the one that can be read.
    first, last = next(iter(tables)), list(tables)[-1]
    readable = first if tables[first].size <= max(tables[last].size, 300) else last
    layer = st.selectbox("Layer", list(tables), list(tables).index(readable), width=280)
    cell.chart(lb.figures.weights, model, layer)
    st.caption(
        "A row is an input of the layer: a column of the data, or a numbered unit of the layer "
        "before. The bias is added whatever the inputs are."
    )
    if model.program.members > 1:
        st.caption(f"Of the first of the ensemble's {model.program.members} members.")
