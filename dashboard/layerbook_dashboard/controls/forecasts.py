"""A forecast past the end of a table."""

import pandas as pd
import streamlit as st

import layerbook as lb
from layerbook_dashboard.cells import Cell, show_chart


def show_forecast(
    cell: Cell, model: lb.Model, table: lb.Table, ahead: pd.DataFrame, key: str, by_position: bool
) -> None:
    past = cell.run("past", model.past, table, by_position=by_position)
    recordings = list(past.index.unique("recording"))
    names, target = model.encoding.target_names, None
    with st.container(horizontal=True):
        if len(recordings) > 1:
            chosen = st.selectbox(
                "Recording", recordings, len(recordings) - 1, key=f"{key} recording", width=280
            )
            steps, place = len(ahead) // len(recordings), recordings.index(chosen)
            past, ahead = past.loc[[chosen]], ahead.iloc[place * steps : (place + 1) * steps]
        if len(names) > 1:
            target = st.selectbox("Target", names, key=f"{key} target", width=280)
    cell.notebook.know(past=past, forecast=ahead)
    cell.print(None, lb.figures.forecast, model, past, ahead, target)
    show_chart(lb.figures.forecast(model, past, ahead, target), f"{key} forecast")
    if model.decision.spreads:
        st.caption("By the errors on the validation rows, the band should hold 9 values in 10.")
