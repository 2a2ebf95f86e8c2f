"""What to predict."""

from functools import partial

import streamlit as st

import layerbook as lb
from layerbook_dashboard import session
from layerbook_dashboard.controls.forms import bound

_TASKS = {"classification": "a class (classification)", "regression": "a number (regression)"}


def target_controls(profile: lb.Profile) -> None:
    first, *others = profile.data.targets or [None]

    def set_targets(*names: str | None) -> None:
        session.edit_data(lambda data: data.with_targets([name for name in names if name]))

    st.selectbox(
        "Column to predict",
        names := list(profile.columns),
        names.index(first) if first else None,  # with a default, Escape cannot empty it
        placeholder="Choose the target",
        width=260,
        **bound("target", first, set_targets),
    )
    if (series := profile.data.series) is None or series.task == "sequence":
        st.segmented_control(
            "Predict",
            list(_TASKS),
            format_func=_TASKS.__getitem__,
            required=True,
            disabled=first is None,
            **bound("task", profile.task, partial(session.setter("data"), "task")),
        )
    if profile.task == "regression":
        numeric = [
            name
            for name, x in profile.columns.items()
            if x.numbers() is not None and profile.role(name) not in ("time", "recording")
        ]
        st.multiselect(
            "Also predict",
            [name for name in numeric if name != first],
            placeholder="nothing else",
            select_all=False,
            width=260 if series is None or series.task == "sequence" else 480,
            **bound("more targets", others, lambda names: set_targets(first, *names)),
        )
