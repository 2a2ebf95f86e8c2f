"""A form for one row that answers as it is changed, with the uncertainty and the reasons."""

from typing import Any

import numpy as np
import streamlit as st

import layerbook as lb
from layerbook.errors import LayerbookError
from layerbook.explanation.reasons import Contributions
from layerbook.report.verdict import figure, threshold_in_words
from layerbook.workspace.memory import remembered
from layerbook_dashboard.cells import Cell, errors_shown, show_chart
from layerbook_dashboard.controls.typed_row import typed_row
from layerbook_dashboard.text import literal

SHOWN_CLASSES, FORM_HEIGHT, FIELDS_IN_VIEW = 3, 440, 15


def what_if(cell: Cell, model: lb.Model, dataset: lb.Dataset | None) -> None:
    _form(model, dataset)
    cell.define("row", st.session_state.get("what if", {}))
    cell.code.append("model.predict(row, intervals=True)")
    cell.code.append("lb.figures.contribution_bars(model, lb.contributions(model, row))")


@st.fragment
def _form(model: lb.Model, dataset: lb.Dataset | None) -> None:
    """A change redraws this alone."""
    left, right = st.columns([5, 4], gap="medium")
    with errors_shown():
        with left:
            line = dataset and st.number_input(
                "Start from the row on this line of the file",
                1,
                value=None,
                placeholder="a typical row",
                help="A typical row has each number's median, each category's commonest value, "
                "which may be a blank, and the last date.",
                width=300,
            )
            start = _start(model, dataset, line or None)
            is_long = len(model.encoding.inputs) > FIELDS_IN_VIEW
            with st.container(height=FORM_HEIGHT if is_long else "content", border=is_long):
                row = st.session_state["what if"] = typed_row(model, start, str(line))
            if is_long:
                st.caption(f"Scroll within the box for all {len(model.encoding.inputs):,} inputs.")
        with right:
            _answer(model, *remembered(_answered, model, row))


def _start(model: lb.Model, dataset: lb.Dataset | None, line: Any) -> dict[str, Any]:
    if dataset is None or line is None:
        return {x.reader.name: x.typical_value().iloc[0] for x in model.encoding.inputs}
    for part in dataset.parts.values():
        for row in part.rows[np.flatnonzero(part.lines == line)]:
            return {name: part.columns[name].values.iloc[row] for name in model.encoding.places()}
    raise LayerbookError(f"Line {line:,} holds no row that is used. Choose another.")


def _answered(model: lb.Model, typed: dict[str, Any]) -> tuple[dict[Any, Any], Contributions]:
    row, output = lb.read(typed), model.threshold and model.threshold[0]
    answer = model.predict(row, intervals=True).to_dict("records")[0]
    return answer, lb.contributions(model, row, output)


def _answer(model: lb.Model, answer: dict[Any, Any], found: Contributions) -> None:
    encoding = model.encoding
    with st.container(horizontal=True, vertical_alignment="center"):
        for name in encoding.target_names:
            own = f"_{name}" * (len(encoding.targets) > 1)
            value, band = answer[f"prediction{own}"], None
            if f"low{own}" in answer:
                band = (
                    f"90% interval {figure(answer[f'low{own}'])} to {figure(answer[f'high{own}'])}"
                )
            st.metric(
                f"Predicted {literal(name)}",
                literal(value if encoding.classes else figure(value, 5)),
                band,
                delta_color="off",
                delta_arrow="off",
            )
        chances = {label: answer[f"probability_{label}"] for label in encoding.classes}
        with st.container(gap="xxsmall"):
            for label in sorted(chances, key=lambda label: -chances[label])[:SHOWN_CLASSES]:
                st.progress(chances[label], f"{literal(label)}: {chances[label]:.1%}")
    if said := threshold_in_words(model):
        st.caption(literal(said))
    if warning := answer.get("warning"):
        st.warning(f"{literal(warning)}.", icon=":material/warning:")
    if found.table["contribution"].any():
        show_chart(lb.figures.contribution_bars(model, found), "contributions")
    else:
        st.caption("Each input is at its own typical value. Change one, and its effect shows here.")
