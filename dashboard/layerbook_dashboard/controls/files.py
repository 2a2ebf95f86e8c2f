"""The files beside the main one: responses, more recordings, and a validation or test part."""

from typing import Any

import streamlit as st

import layerbook as lb
from layerbook.errors import LayerbookError
from layerbook_dashboard import session
from layerbook_dashboard.controls import forms
from layerbook_dashboard.controls.reading import reading_form
from layerbook_dashboard.text import literal

_UPLOADS = {
    "responses_source": "More columns of the same rows, such as the target",
    "more_sources": "More rows, or recordings, with the same columns",
    "validation_source": "A separate validation file",
    "test_source": "A separate test file",
}


def file_panel(title: str, data: lb.Data, *fields: str) -> None:
    panel = st.expander(title, key=title, type="compact", on_change="rerun")
    if panel.open:
        for place, field in zip(panel.columns(len(fields)), fields, strict=True):
            with place:
                _file_controls(data, field)
                if field == "more_sources" and data.more_sources:
                    forms.field(data, "joins_files", session.setter("data"), "data")


def answer_about(data: lb.Data, setting: str, value: Any, file: str) -> None:
    """The answer to a question about one of the data's files."""
    if setting == "labels":
        labels = data.column(data.targets[0]).labels | value
        session.edit_data(lambda data: data.with_columns([data.targets[0]], labels=labels))
        return
    asked = next((x for x in reversed(data.sources()) if x.file == file), data.source)
    _change(asked, {setting: value} if setting == "by_position" else {"reading": {setting: value}})


def _change(source: lb.Source, changes: dict[str, Any]) -> None:
    session.edit_data(
        lambda data: data.with_sources(lambda x: x.but(**changes) if x == source else x)
    )


def _file_controls(data: lb.Data, field: str) -> None:
    takes_many, set_data = field == "more_sources", session.setter("data")
    sources = data.more_sources if takes_many else tuple(filter(None, [getattr(data, field)]))
    key = f"{field} {st.session_state['revision']}"

    def add() -> None:
        uploads = st.session_state[key] if takes_many else [st.session_state[key]]
        reading = data.source.reading.for_another_file()
        with session.refusals_shown():
            added = list[lb.Source]()
            for upload in filter(None, uploads):
                beside = [*data.sources(), *added]
                source = session.project().add_file(upload.name, upload.getvalue(), beside)
                added.append(source.but(reading=reading))
            if takes_many and data.series and data.series.task == "forecast":
                session.edit_data(lambda data: data.followed_by(*added))
            elif added:
                set_data(field, (*sources, *added) if takes_many else added[0])

    if takes_many or not sources:
        st.file_uploader(_UPLOADS[field], key=key, on_change=add, accept_multiple_files=takes_many)
    else:
        st.caption(_UPLOADS[field])
    for index, source in enumerate(sources):
        others = sources[:index] + sources[index + 1 :] if takes_many else None
        with st.container(horizontal=True):
            label, name = f"Remove {literal(source.file)}", f"{field} {index}"
            st.button(label, name, icon=":material/close:", on_click=set_data, args=(field, others))
            popover = st.popover("How it is read", key=f"reading {name}", on_change="rerun")
        if popover.open:
            with popover, st.container(width=620):
                _reading_of(source, name)


def _reading_of(source: lb.Source, key: str) -> None:
    try:
        table = session.project().table(source)
    except LayerbookError:
        table = None  # the page says why, and this form can mend it
    reading_form(
        source.reading, table, None, lambda x, new: _change(source, {"reading": {x: new}}), key
    )
