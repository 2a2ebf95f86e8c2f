"""The table of columns, and the edits to one or many of them."""

from collections.abc import Mapping
from typing import Any, get_args

import pandas as pd
import streamlit as st

import layerbook as lb
from layerbook.data.encoders import Encoder
from layerbook.design.data import Coding, Filling, Kind, Scaling
from layerbook.errors import LayerbookError, quoted
from layerbook.report.terms import words
from layerbook_dashboard import session
from layerbook_dashboard.controls.forms import bound
from layerbook_dashboard.text import literal

MOST_RENAMED_LEVELS = 60

_OPTIONS: dict[str, tuple[str, ...]] = {
    "kind": get_args(Kind),
    "role": ("input", "target", "ignored"),
    "encoding": get_args(Scaling) + get_args(Coding),
    "fill": get_args(Filling),
}
_SERIES_ROLES = ("time", "recording")
_SUITED: dict[str, tuple[str, ...]] = {
    "number": (*get_args(Scaling), "median", "mean", "zero"),
    "category": (*get_args(Coding), "commonest", "own_category"),
}


def column_editor(
    profile: lb.Profile, summary: pd.DataFrame, encoders: Mapping[str, Encoder], *, editing: bool
) -> None:
    names, data = list(profile.columns), profile.data
    table = summary.assign(
        encoding=pd.Series(
            [getattr(encoders.get(name), "encoding", None) for name in names], dtype="str"
        ),
        fill=pd.Series([_fill(profile, name) for name in names], dtype="str"),
        scale=[float(data.column(name).scale) for name in names],
        offset=[float(data.column(name).offset) for name in names],
    )
    editable = ["name", *_OPTIONS, "scale", "offset"]
    key = f"columns {st.session_state.get('column edits')}"

    def apply() -> None:
        for row, changes in st.session_state[key]["edited_rows"].items():
            for setting, value in changes.items():
                _change(profile, [names[row]], setting, value)
        # A new key empties the editor, which would otherwise keep a refused edit on show.
        st.session_state["column edits"] = st.session_state.get("column edits", 0) + 1

    # A role that is not among the options would show as a blank.
    offered = _OPTIONS | {"role": _OPTIONS["role"] + _SERIES_ROLES * bool(data.series)}
    config: dict[str, Any] = {
        name: st.column_config.SelectboxColumn(
            options=options, format_func=words, required=name in ("kind", "role")
        )
        for name, options in offered.items()
    }
    config |= {
        name: st.column_config.NumberColumn(format="%.5g")
        for name in ("mean", "deviation", "scale", "offset")
    }
    config |= {"name": st.column_config.TextColumn(pinned=True)}
    st.data_editor(
        table,
        key=key,
        on_change=apply,
        hide_index=True,
        placeholder="",
        column_order=[
            *editable[:5],
            "missing",
            "distinct",
            "values",
            "mean",
            "deviation",
            *editable[5:],
        ],
        column_config=config,
        disabled=[name for name in table.columns if not editing or name not in editable],
        alt="The columns and their settings",
    )
    checked = " ".join(finding.message for finding in profile.review.findings)
    left_out = [x for x in table.groupby("reason", sort=False)["name"] if str(x[0]) not in checked]
    if said := [literal(f"Left out {quoted(own)}: {reason}.") for reason, own in left_out]:
        st.caption("  \n".join(said))


def _fill(profile: lb.Profile, name: str) -> str | None:
    usual = {"number": "median", "category": "own_category"}.get(profile.columns[name].kind)
    return profile.data.column(name).fill or usual if profile.role(name) == "input" else None


def many_at_once(profile: lb.Profile) -> None:
    names = st.multiselect(
        "Columns", list(profile.columns), placeholder="Choose some, or all", select_all=True
    )
    left, right = st.columns(2)
    setting = left.selectbox("Setting", list(_OPTIONS))
    value = right.selectbox("New value", _OPTIONS[setting], format_func=words)
    st.button(
        "Apply",
        disabled=not names,
        type="primary",
        on_click=_change,
        args=(profile, names, setting, value),
    )


def renaming(profile: lb.Profile) -> None:
    data = profile.data
    names = list(profile.columns)
    # The browser holds a choice by its text, so only a position kept here survives a new name.
    name = names[min(st.session_state.get("renamed position", 0), len(names) - 1)]

    def choose(new: str) -> None:
        st.session_state["renamed position"] = names.index(new)

    st.selectbox("Column", names, **bound("renamed", name, choose))
    st.text_input(
        "New name", **bound("new name", name, lambda new: _change(profile, [name], "name", new))
    )
    column = profile.columns[name]
    if column.kind != "category" or column.distinct > MOST_RENAMED_LEVELS:
        return
    settings = data.column(name)
    unnamed = (
        session.project().profile(data.with_columns([name], labels={}))
        if settings.labels
        else profile
    )
    originals = list(unnamed.columns[name].values.cat.categories)
    st.caption("Its categories. Two that get one name become one.")
    for index, level in enumerate(dict.fromkeys([*originals, *settings.labels])):

        def relabel(new: str, level: str = level) -> None:
            labels = {
                old: x
                for old, x in (settings.labels | {level: new.strip()}).items()
                if x and x != old
            }
            _change(profile, [name], "labels", labels)

        st.text_input(
            _quoted_label(level),
            **bound(f"label {index}", settings.labels.get(level, level), relabel),
        )
    if settings.encoding == "ordinal":
        levels = list(column.values.cat.categories)
        order = [level for level in settings.order if level in levels]
        st.multiselect(
            "Order, lowest first",
            levels,
            **bound("order", order, lambda new: _change(profile, [name], "order", new)),
        )


def _quoted_label(level: str) -> str:
    return f"Name of '{literal(level)}'"


def _change(profile: lb.Profile, names: list[str], setting: str, value: Any) -> None:
    def changed(data: lb.Data) -> lb.Data:
        if setting == "name":
            return data.renamed(names[0], (value or "").strip())
        if setting == "role":
            others = [name for name in data.targets if name not in names]
            if data.series and len(names) == 1:  # "select all" should not cost a series its time
                freed = {x: None for x in _SERIES_ROLES if getattr(data.series, x) in names}
                data = data.but(series=data.series.but(**freed))
            if value in _SERIES_ROLES:
                return data.with_targets(others).but(series={value: names[0]})
            if value == "target":
                return data.with_targets([*others, *names])
            return data.with_targets(others).with_columns(names, role=value)
        if setting in ("scale", "offset"):
            if profile.columns[names[0]].numbers() is None:
                raise LayerbookError(f"'{names[0]}' holds no numbers, so it has no {setting}.")
            return data.with_columns(
                names, **{setting: getattr(lb.Column(), setting) if value is None else value}
            )
        if setting in ("encoding", "fill") and value:
            suited = [x for x in names if value in _SUITED.get(profile.columns[x].kind, ())]
            if not suited:
                raise LayerbookError(
                    f"The {setting} '{words(value)}' does not suit this kind of column. Change "
                    "its kind first."
                )
            return data.with_columns(suited, **{setting: value})
        return data.with_columns(names, **{setting: value})

    session.edit_data(changed)
