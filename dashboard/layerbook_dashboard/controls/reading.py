"""How a file is read: every decision shown, each open to an override."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

import layerbook as lb
from layerbook.errors import LayerbookError, Question
from layerbook.report.terms import words
from layerbook_dashboard.cells import Asked, height_for, show_table
from layerbook_dashboard.controls.forms import bound, field
from layerbook_dashboard.text import literal

_SEPARATORS = {",": "comma", ";": "semicolon", "\t": "tab", "|": "bar", " ": "spaces", ":": "colon"}

Setter = Callable[[str, Any], object]


def reading_form(
    reading: lb.Reading,
    table: lb.Table | None,
    found: lb.Reading | None,
    set_field: Setter,
    key: str,
) -> None:
    """`found` fills the fields that the user has left to the reader."""
    found = found or (table.found if table else lb.Reading())
    places = iter([*st.columns(3), *st.columns(3), *st.columns(3)])

    def said(name: str) -> str:
        decided = getattr(found, name)
        names: dict[Any, str] = _SEPARATORS if name == "separator" else {0: "none"}
        return "automatic" if decided is None else f"found: {names.get(decided) or words(decided)}"

    next(places).selectbox(
        "Separator",
        list(dict.fromkeys([*_SEPARATORS, *filter(None, [reading.separator])])),
        None,
        lambda mark: _SEPARATORS.get(mark, mark),
        placeholder=said("separator"),
        accept_new_options=True,
        **bound(f"{key} separator", reading.separator, partial(set_field, "separator")),
    )
    sheets = list(dict.fromkeys([*(table.sheets if table else ()), *filter(None, [reading.sheet])]))
    for name in ("decimal", "encoding", "header_row", "first_row", "last_row", "date_order"):
        with next(places):
            field(reading, name, set_field, key, None, said(name))
    if sheets:
        with next(places):
            field(reading, "sheet", set_field, key, sheets, said("sheet"))
    next(places).multiselect(
        "Missing markers",
        reading.missing or (),
        placeholder="usual: NA, n/a, ?, #N/A, …",
        accept_new_options=True,
        help=lb.Reading.model_fields["missing"].description,
        **bound(
            f"{key} missing",
            list(reading.missing or ()),
            lambda new: set_field("missing", new or None),
        ),
    )
    if table and table.first_lines:
        lines = pd.DataFrame.from_dict(table.first_lines, orient="index").rename_axis(table.unit)
        st.caption(f"The top of the file as it stands, with the number of each {table.unit}:")
        show_table(
            lines.rename(columns=lambda place: str(int(place) + 1)),
            height=height_for(len(lines), 7),
            alt="The top of the file",
        )


def ask(question: Question, answer: Callable[[str, Any, str], None], key: str) -> None:
    st.warning(literal(question.message), icon=":material/help:")
    with st.container(horizontal=True):
        for wording, value in question.answers.items():
            settings = (question.setting, value, question.file)
            st.button(literal(wording), f"{key} {wording}", on_click=answer, args=settings)


@contextmanager
def questions_asked(
    answer: Callable[[str, Any, str], None], instead: Callable[[], object] = lambda: None
) -> Iterator[None]:
    """Shows a question with a button for each answer. After any error, `instead` is drawn."""
    try:
        yield
    except Question as question:
        ask(question, answer, "asked")
        instead()
        raise Asked from question
    except LayerbookError:
        instead()
        raise
