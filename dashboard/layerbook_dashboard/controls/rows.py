"""Which rows are used, and how they are split."""

from functools import partial
from typing import get_args

import streamlit as st

import layerbook as lb
from layerbook.data.dataset import OWN_FILES
from layerbook.report.terms import words
from layerbook_dashboard import session
from layerbook_dashboard.controls.forms import bound, field, form
from layerbook_dashboard.text import literal

MOST_TWINS = 40


def filter_controls(profile: lb.Profile) -> None:
    filters = profile.data.filters
    set_data = session.setter("data")
    for index, test in enumerate(filters):
        others = filters[:index] + filters[index + 1 :]
        st.button(
            literal(test),
            f"filter {index}",
            "Remove this filter",
            set_data,
            ("filters", others),
            icon=":material/close:",
        )
    column, test_place, rest = st.columns([3, 2, 5], vertical_alignment="bottom")
    name = column.selectbox("Keep rows where", list(profile.columns), key="filtered column")
    comparison = test_place.selectbox("Test", get_args(lb.Filter.model_fields["test"].annotation))
    values, key = profile.columns[name], f"filter value {name}"

    def add() -> None:
        value = "" if comparison == "has a value" else st.session_state[key] or ""
        if (new := lb.Filter(column=name, test=comparison, value=value)) not in filters:
            set_data("filters", (*filters, new))

    # A form sends what is typed along with the click, however quick that is.
    with (
        rest.form("filter", border=False),
        st.container(horizontal=True, vertical_alignment="bottom"),
    ):
        if comparison == "has a value":
            st.space("stretch")
        elif values.kind == "category":
            levels = list(values.values.cat.categories[:500])
            st.selectbox("Value", levels, key=key, accept_new_options=True)
        else:
            st.text_input("Value", key=key, placeholder="2024-01-31" * (values.kind == "date"))
        st.form_submit_button("Add filter", on_click=add)


def split_controls(profile: lb.Profile) -> None:
    data, split = profile.data, profile.data.split
    set_split = session.setter("data", "split")
    is_in_time = bool(data.series) and not data.has_a_sequence_a_row
    places = st.columns(5, vertical_alignment="bottom")
    for place, (part, source) in zip(places, OWN_FILES.items(), strict=False):
        own = "its own file" if getattr(data, source) else None
        if part == "test" and not own:
            own = "its own columns" if data.test_columns else "by rows" * (split.method == "rows")
        if part == "validation" and not own:
            own = "by rows" * bool(split.method == "rows" and split.validation_rows)
        with place:
            if own:
                st.text_input(f"{part.capitalize()} share", own, disabled=True)
            else:
                field(split, part, set_split, "split")
    others = [name for name in profile.columns if name not in data.targets]

    def set_method(method: str, column: str | None = None) -> None:
        """One that needs a column waits for it, unless the data suggests one."""
        needs_column, found = method in ("group", "time") and not is_in_time, profile.review.split
        dates = (x for x in others if method == "time" and profile.columns[x].kind == "date")
        column = column or (found.column if found.method == method else next(dates, None))
        st.session_state["wanted split"] = method if needs_column and not column else None
        if not st.session_state["wanted split"]:
            ranges = dict.fromkeys(["train_rows", "validation_rows", "test_rows"])
            changes = {"method": method, "column": column if needs_column else None}
            session.setter("data")("split", ranges | changes)

    wanted = None if is_in_time else st.session_state.get("wanted split")
    method = wanted or split.method
    is_by_step = is_in_time and data.series and data.series.task != "sequence"
    methods = (
        ["auto", "time", "group", "rows"] if is_by_step else ["auto", "stratified", "group", "time"]
    )
    places[2].selectbox(
        "Method",
        list(dict.fromkeys([*methods, split.method])),
        format_func=lambda x: "last whole recordings" if is_in_time and x == "group" else words(x),
        help=lb.Split.model_fields["method"].description,
        **bound("split method", method, set_method),
    )
    if split.method == "rows":
        hints = {"train_rows": "all the others", "validation_rows": "by share", "test_rows": "none"}
        form(split, list(hints), set_split, "split", across=3, placeholders=hints)
    if not is_by_step:
        with places[3]:
            field(split, "seed", set_split, "split")
    if method in ("group", "time") and not is_in_time:
        places[4].selectbox(
            f"{words(method).capitalize()} column",
            list(profile.columns),
            None if wanted else 0,
            placeholder="choose one",
            **bound(
                f"split by {wanted}", None if wanted else split.column, partial(set_method, method)
            ),
        )
    if wanted:
        st.info(f"Choose the {wanted} column. Until then, the split stays as it was.")


def twin_controls(profile: lb.Profile) -> None:
    data = profile.data
    names = [*data.targets, *profile.review.inputs]
    st.caption("For each column that is used, the one that holds its test values.")
    for start in range(0, min(len(names), MOST_TWINS), 4):
        for place, name in zip(st.columns(4), names[start:], strict=False):

            def pair(twin: str | None, name: str = name) -> None:
                pairs = {x: y for x, y in (data.test_columns | {name: twin}).items() if y}
                session.setter("data")("test_columns", pairs)

            place.selectbox(
                f"Test column of '{literal(name)}'",
                [x for x in profile.columns if x not in (name, *data.targets)],
                None,
                placeholder="none",
                **bound(f"twin {name}", data.test_columns.get(name), pair),
            )
