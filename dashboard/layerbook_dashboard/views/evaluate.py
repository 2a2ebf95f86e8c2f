"""How good is it on rows that it never saw, and where does it fail?"""

import pandas as pd
import streamlit as st

import layerbook as lb
from layerbook.workspace.memory import remembered
from layerbook_dashboard import navigation, services, session
from layerbook_dashboard.cells import Notebook
from layerbook_dashboard.controls.exploring import pick_axes
from layerbook_dashboard.controls.runs import finished_run
from layerbook_dashboard.text import literal, score_name, words

MOST_ROWS = 2_000

book = Notebook("Evaluate", "How good is it on rows that it never saw?")
draft = session.draft()
run = finished_run()
record = run.record()
dataset = session.dataset(record.experiment.data)
model = remembered(lb.Model.load, run.model_file)
book.know(model=model, dataset=dataset)
encoding = model.encoding


def show_scores(scores: pd.DataFrame) -> None:
    formats = {
        name: st.column_config.NumberColumn(
            score_name(name),
            format="percent"
            if "accuracy" in name
            else "%.6g"
            if name in ("rmse", "mae")
            else "%.3f",
        )
        for name in scores.select_dtypes("float").columns
    }
    st.dataframe(scores, hide_index=True, height="content", column_config=formats, alt="Scores")


with book.cell("Scores") as cell:
    cell.code.append("model = result.model")
    services.load_predictor().join()
    evaluation = cell.run("evaluation", lb.evaluate, model, dataset)
    st.markdown(f"##### {literal(cell.run(None, lb.verdict, evaluation))}", anchors=False)
    if record.summary and record.summary.ending == "diverged":
        st.error(record.summary.ending_in_words())
    if (record.experiment.data, record.experiment.network) != (draft.data, draft.network):
        st.info(
            f"The data settings or the network have changed since run {run.number}. These are "
            "that run's results."
        )
    table = cell.run(None, evaluation.table)
    show_scores(table.assign(part=table["part"].map(words)))

with book.cell("Confusion matrix" if encoding.classes else "Predicted against true") as cell:
    parts = list(reversed(dataset.parts))
    part = st.segmented_control(
        "Rows",
        parts,
        default=parts[0],
        required=True,
        format_func=words,
        label_visibility="collapsed",
    )
    if encoding.classes:
        cell.chart(lb.figures.confusion, evaluation, part)
    else:
        target = None
        if len(encoding.targets) > 1:
            show_scores(cell.run(None, evaluation.by_target, part).reset_index())
            target = st.selectbox("Target", encoding.target_names, width=280)
        cell.chart(lb.figures.predicted_against_true, evaluation, part, target)

with book.cell(f"Each {words(part)} row") as cell:
    names = [encoder.reader.name for encoder in encoding.inputs]
    with st.container(horizontal=True):
        x, y = pick_axes(
            names, [encoder.reader.name for encoder in encoding.inputs if encoder.kind == "number"]
        )
        label = (
            st.selectbox(
                "Coloured by the probability of",
                encoding.classes,
                len(encoding.classes) - 1,
                width=280,
            )
            if encoding.classes
            else None
        )
    cell.chart(lb.figures.points, evaluation, part, x, y, label)
    answers = cell.run(None, evaluation.rows, part)
    bars = {
        name: st.column_config.ProgressColumn(
            name.replace("_", " of ", 1), format="%.6f", min_value=0, max_value=1, color="blue"
        )
        for name in answers.columns
        if name.startswith("probability_")
    }
    st.dataframe(
        answers.iloc[:MOST_ROWS, :50],
        column_config=bars,
        alt="The truth and the prediction for each row",
    )
    if len(answers) > MOST_ROWS:
        st.caption(f"The first {MOST_ROWS:,} of {len(answers):,} rows.")

with book.cell("Learned weights") as cell:
    tables = cell.run("weights", model.weight_tables)
    # The smallest layer that meets the inputs or the outputs is the one that can be read.
    first, last = next(iter(tables)), list(tables)[-1]
    readable = first if tables[first].size <= max(tables[last].size, 300) else last
    layer = st.selectbox("Layer", list(tables), list(tables).index(readable), width=280)
    cell.chart(lb.figures.weights, model, layer)

navigation.next_step("Use", "Next: use it")
