"""How good is it on rows that it never saw, where does it fail, and why?"""

import streamlit as st

import layerbook as lb
from layerbook.errors import counted
from layerbook.report.terms import scores_explained, words
from layerbook.report.verdict import cautions, score_in_words
from layerbook.workspace.memory import remembered
from layerbook_dashboard import navigation, services, session
from layerbook_dashboard.cells import Notebook
from layerbook_dashboard.controls import classes, explanations, scores
from layerbook_dashboard.controls.runs import finished_run, say_if_outdated
from layerbook_dashboard.text import literal

book = Notebook("Evaluate", "How good is it on rows that it never saw?")
run = finished_run()
say_if_outdated(run)
record, model = run.record(), run.model()
dataset = session.dataset(record.experiment.data)
book.know(model=model, dataset=dataset)
encoding, signature = model.encoding, model.encoding.signature()

with book.cell("Verdict") as cell:
    cell.code.append("model = result.model")
    services.load_predictor().join()
    evaluation = cell.run("evaluation", lb.evaluate, model, dataset)
    cell.print(None, lb.verdict, evaluation)
    st.markdown(f"##### {literal(remembered(score_in_words, evaluation))}", anchors=False)
    if said := remembered(cautions, evaluation):
        st.markdown(literal(said))
    if record.summary and record.summary.ending == "diverged":
        st.error(record.summary.ending_in_words())
    table = cell.run(None, evaluation.table)
    scores.show_scores(table.assign(part=table["part"].map(words)))
    st.caption(scores_explained(table.columns))
    if model.before_refit:
        st.caption("The validation scores are from before the model also learned from those rows.")
    if signature.fed_back:
        st.caption(
            "One step ahead, the model is given every true response so far. That flatters it: "
            "in use it runs free, on its own answers."
        )

is_in_time = signature.per_step or signature.forecast
title = "Confusion matrix" if encoding.classes else "Predicted against true"
with book.cell("Over time" if is_in_time else title) as cell:
    parts, target = list(reversed(dataset.parts)), None
    with st.container(horizontal=True, vertical_alignment="center"):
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
        shares = bool(encoding.classes) and st.toggle("Shares of each true class")
    if target:
        scores.show_scores(cell.run(None, evaluation.by_target, part).reset_index())
    if is_in_time:
        cell.zoomable(lb.figures.over_time, evaluation, part, target, key=f"{run.number} {part}")
        if signature.forecast:
            steps = counted(signature.forecast.horizon, "step")
            st.caption(f"Forecasts of {steps}, each made where the one before it ends.")
    elif encoding.classes:
        classes.confusion(cell, evaluation, part, shares=shares)
    else:
        scores.errors(cell, evaluation, part, target)

if signature.forecast:
    with book.cell("Error by steps ahead") as cell:
        cell.chart(lb.figures.steps_ahead, evaluation, part, target)
        scores.coverage(cell, evaluation, part)
elif signature.per_step:
    with book.cell(title) as cell:
        scores.errors(cell, evaluation, part, target)
elif encoding.classes:
    with book.cell("One class against the rest", needed=False) as cell:
        label = classes.curves(cell, evaluation, part)
        if book.editing:
            classes.threshold(cell, run, evaluation, label)

with book.cell("Where it fails", needed=False) as cell:
    scores.failures(cell, evaluation, part, target)

with book.cell("Why", needed=False) as cell:
    explanations.why(cell, evaluation, target)

navigation.next_step("Compare", "Next: compare it with others")
