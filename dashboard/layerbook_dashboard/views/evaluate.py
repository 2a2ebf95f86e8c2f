"""How good is it on rows that it never saw, and where does it fail?"""

import streamlit as st

import layerbook as lb
from layerbook.workspace.memory import remembered
from layerbook_dashboard import navigation, services, session
from layerbook_dashboard.cells import Notebook
from layerbook_dashboard.controls import scores
from layerbook_dashboard.controls.runs import finished_run
from layerbook_dashboard.text import literal, words

book = Notebook("Evaluate", "How good is it on rows that it never saw?")
draft = session.draft()
run = finished_run()
record = run.record()
dataset = session.dataset(record.experiment.data)
model = remembered(lb.Model.load, run.model_file)
book.know(model=model, dataset=dataset)
encoding, signature = model.encoding, model.encoding.signature()


with book.cell("Scores") as cell:
    cell.code.append("model = result.model")
    services.load_predictor().join()
    evaluation = cell.run("evaluation", lb.evaluate, model, dataset)
    st.markdown(f"##### {literal(cell.run(None, lb.verdict, evaluation))}", anchors=False)
    if record.summary and record.summary.ending == "diverged":
        st.error(record.summary.ending_in_words())
    networks = (record.experiment.network, None)  # an automatic one is whichever was chosen
    if record.experiment.data != draft.data or draft.network not in networks:
        st.info(
            f"The data settings or the network have changed since run {run.number}. These are "
            "that run's results."
        )
    table = cell.run(None, evaluation.table)
    scores.show_scores(table.assign(part=table["part"].map(words)))
    if model.before_refit:
        st.caption("The validation scores are from before the model also learned from those rows.")
    if signature.fed_back:
        st.caption(
            "One step ahead, the network is given every true response so far. That flatters it: "
            "in use it runs free, on its own answers."
        )

is_in_time = signature.per_step or signature.forecast
title = "Confusion matrix" if encoding.classes else "Predicted against true"
with book.cell("Over time" if is_in_time else title) as cell:
    parts, target = list(reversed(dataset.parts)), None
    with st.container(horizontal=True):
        part = st.segmented_control(
            "Rows",
            parts,
            default=parts[0],
            required=True,
            format_func=words,
            label_visibility="collapsed",
        )
        if len(encoding.targets) > 1:
            names = encoding.target_names
            target = st.selectbox("Target", names, width=280, label_visibility="collapsed")
    if target:
        scores.show_scores(cell.run(None, evaluation.by_target, part).reset_index())
    if is_in_time:
        cell.zoomable(lb.figures.over_time, evaluation, part, target, key=f"{run.number} {part}")
    elif encoding.classes:
        cell.chart(lb.figures.confusion, evaluation, part)
    else:
        cell.chart(lb.figures.predicted_against_true, evaluation, part, target)

if signature.forecast:
    with book.cell("Error by steps ahead") as cell:
        cell.chart(lb.figures.steps_ahead, evaluation, part, target)
        if (coverage := cell.run(None, evaluation.coverage, part)) is not None:
            st.caption(f"The 90% band holds {coverage:.0%} of the true {words(part)} values.")
elif signature.per_step:
    with book.cell(title) as cell:
        cell.chart(lb.figures.predicted_against_true, evaluation, part, target)
else:
    with book.cell(f"Each {words(part)} {'sequence' if encoding.series else 'row'}") as cell:
        if not encoding.series:
            scores.points(cell, evaluation, part)
        scores.each_row(cell, evaluation, part)

if remembered(model.weight_tables):
    with book.cell("Learned weights") as cell:
        scores.learned_weights(cell, model)

navigation.next_step("Compare", "Next: compare it with others")
