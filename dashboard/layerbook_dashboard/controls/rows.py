"""Which rows are used, and how they are split."""

from typing import Any, get_args

import streamlit as st

import layerbook as lb
from layerbook_dashboard import session
from layerbook_dashboard.controls.forms import bound, field
from layerbook_dashboard.controls.reading import reading_form
from layerbook_dashboard.text import literal, words

OWN_FILES = {"validation": "validation_source", "test": "test_source"}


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
    column, test_place, value_place, button = st.columns([3, 2, 3, 2], vertical_alignment="bottom")
    name = column.selectbox("Keep rows where", list(profile.columns))
    comparison = test_place.selectbox("Test", get_args(lb.Filter.model_fields["test"].annotation))
    values = profile.columns[name]
    if comparison == "has a value":
        value = ""
    elif values.kind == "category":
        value = (
            value_place.selectbox(
                "Value", list(values.values.cat.categories[:500]), accept_new_options=True
            )
            or ""
        )
    else:
        value = value_place.text_input(
            "Value", placeholder="2024-01-31" if values.kind == "date" else None
        )
    added = (*filters, lb.Filter(column=name, test=comparison, value=value))
    button.button("Add filter", on_click=set_data, args=("filters", added), width="stretch")


def split_controls(profile: lb.Profile) -> None:
    data, split = profile.data, profile.data.split
    set_split = session.setter("data", "split")
    places = st.columns(5, vertical_alignment="bottom")
    for place, (part, source) in zip(places, OWN_FILES.items(), strict=False):
        with place:
            if getattr(data, source):
                st.text_input(f"{part.capitalize()} share", "its own file", disabled=True)
            else:
                field(split, part, set_split, "split")
    others = [name for name in profile.columns if name not in data.targets]

    def set_method(_: str, method: str) -> None:
        dates = [name for name in others if profile.columns[name].kind == "date"]
        column = split.column or profile.review.split.column or next(iter(dates + others), None)
        session.setter("data")(
            "split", {"method": method, "column": column if method in ("group", "time") else None}
        )

    with places[2]:
        field(split, "method", set_method, "split")
    with places[3]:
        field(split, "seed", set_split, "split")
    if split.method in ("group", "time"):
        label = f"{words(split.method).capitalize()} column"
        places[4].selectbox(
            label,
            list(profile.columns),
            **bound("split by", split.column, lambda new: set_split("column", new)),
        )


def own_file_controls(data: lb.Data, part: str) -> None:
    name = OWN_FILES[part]
    source: lb.Source | None = getattr(data, name)
    set_data = session.setter("data")
    if source is None:
        key = f"{name} {st.session_state['revision']}"

        def add() -> None:
            if upload := st.session_state[key]:
                with session.refusals_shown():
                    added = session.project().add_file(upload.name, upload.getvalue())
                    set_data(name, added.but(reading=data.source.reading.for_another_file()))

        st.file_uploader(f"A separate {part} file", key=key, on_change=add)
        return
    st.button(
        f"Remove {literal(source.file)}",
        f"remove {name}",
        icon=":material/close:",
        on_click=set_data,
        args=(name, None),
    )
    reading_form(source.reading, None, None, session.setter("data", name, "reading"), name)


def answer_about(data: lb.Data, setting: str, value: Any, file: str) -> None:
    """The answer to a question about one of the data's files."""
    name = next(
        (name for name, source in reversed(data.sources().items()) if source.file == file), "source"
    )
    if setting == "labels":
        labels = data.column(data.targets[0]).labels | value
        session.edit_data(lambda data: data.with_columns([data.targets[0]], labels=labels))
    else:
        session.setter("data", name, *["reading"] * (setting != "by_position"))(setting, value)
