"""The Data page's views of the table. Only the open one is computed."""

import streamlit as st

import layerbook as lb
from layerbook_dashboard.cells import Cell


def explore(cell: Cell, profile: lb.Profile, dataset: lb.Dataset | None) -> None:
    targets = profile.data.targets
    names = [
        name for name, column in profile.columns.items() if column.missing < len(column.values)
    ]
    inputs = [name for name in profile.review.inputs if name in names]
    inputs = inputs or [name for name in targets if name in names] or names
    numbers = [name for name in inputs if profile.columns[name].kind == "number"] + inputs
    titles = ["One column", "Two columns", "Correlations", "Missing values", "Projection"]
    one, two, correlations, missing, projection = st.tabs(
        titles, key="exploring", on_change="rerun"
    )
    if one.open:
        with one:
            name = st.selectbox("Column to show", names, names.index(inputs[0]), width=320)
            related = bool(targets) and name != targets[0]
            places = st.columns(1 + related)
            with places[0]:
                cell.chart(lb.figures.distribution, profile, name)
            if related:
                with places[1]:
                    cell.chart(lb.figures.relation, profile, name)
    if two.open:
        with two:
            plottable = [name for name in names if profile.columns[name].kind != "text"]
            with st.container(horizontal=True):
                x, y = pick_axes(plottable or names, numbers)
            cell.chart(lb.figures.scatter, profile, x, y)
    if correlations.open:
        with correlations:
            cell.chart(lb.figures.correlations, profile)
    if missing.open:
        with missing:
            if any(column.missing for column in profile.columns.values()):
                cell.chart(lb.figures.missing, profile)
            else:
                st.text("No value is missing.")
    if projection.open:
        with projection:
            if dataset and not dataset.encoding.inputs:
                st.text("The projection shows the encoded inputs, and this forecast has none.")
            elif dataset:
                cell.chart(lb.figures.projection, dataset)
            else:
                st.text("The projection shows the encoded inputs, so it needs a target first.")


def pick_axes(names: list[str], preferred: list[str]) -> tuple[str, str]:
    first, second, *_ = [*dict.fromkeys(name for name in [*preferred, *names] if name in names)] * 2
    x = st.selectbox("Across", names, names.index(first), width=280)
    y = st.selectbox("Up", names, names.index(second), width=280)
    return x, y
