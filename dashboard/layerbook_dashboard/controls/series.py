"""What the rows are, and a series' settings and summary."""

from functools import partial
from typing import Literal

import streamlit as st

import layerbook as lb
from layerbook.data.encoding import Encoding
from layerbook.data.series.clock import duration, spacing
from layerbook.data.series.part import RecordingsPart, SeriesPart
from layerbook.data.series.settings import as_series, as_table, looks_like_series
from layerbook.data.series.suggesting import time_column
from layerbook.data.split import PART_WORDS
from layerbook.design.series import SeriesTask
from layerbook.errors import counted, listed
from layerbook.report.terms import words
from layerbook.workspace.memory import remembered
from layerbook_dashboard import session
from layerbook_dashboard.cells import Cell
from layerbook_dashboard.controls.forms import bound, form
from layerbook_dashboard.text import literal

_USES: dict[str, str] = {
    "table": "Independent rows",
    "sensor": "Virtual sensor",
    "forecast": "Forecast",
    "sequence": "Whole sequences",
}
_ABOUT_USES = (
    "A virtual sensor gives the responses at every step, from the inputs so far. A forecast looks "
    "ahead. Whole sequences, one a row or one a recording, each get one label or number."
)
USUAL_HORIZON = 12
USUAL_PANELS = 6


def use_control(profile: lb.Profile) -> None:
    series = profile.data.series
    use = "table" if series is None else "sensor" if series.per_step else series.task
    st.segmented_control(
        "Use the rows as",
        list(_USES),
        format_func=_USES.__getitem__,
        required=True,
        help=_ABOUT_USES,
        **bound("use", use, partial(_set_use, profile)),
    )


def ask_about_time(profile: lb.Profile) -> None:
    """Until it is answered, the rows are a table."""
    split = profile.review.split
    if profile.data.series or profile.data.split.method != "auto":
        return
    if split.method == "time":
        time, question = split.column, f"The rows come at regular times ('{split.column}')."
    elif remembered(looks_like_series, profile):
        time = time_column({x: profile.columns[x] for x in profile.review.inputs})
        question = "Each row is much like the last, as in a recording over time."
    else:
        return
    question += " What are they for?"
    st.info(literal(question), icon=":material/help:")
    with st.container(horizontal=True):
        st.button("Forecast what comes next", on_click=_set_use, args=(profile, "forecast"))
        if any(name != time for name in profile.review.inputs):
            label = "Estimate it from the other columns"
            st.button(label, on_click=_set_use, args=(profile, "sensor"))
        st.button(
            "They are independent rows", on_click=session.setter("data"), args=("split", split)
        )


def _set_use(profile: lb.Profile, use: SeriesTask | Literal["table"] | None) -> None:
    if use is None:
        return
    if use == "table":
        st.session_state["series before"] = profile.data.series
        session.edit_data(as_table)
        return
    series = profile.data.series
    chosen = {}
    if series is None and (before := st.session_state.get("series before")):
        others = profile.columns.keys() - profile.data.targets
        if others.issuperset(before.columns()):
            series, chosen = before, before.model_dump(exclude={"task"})
    if use == "forecast" and (series is None or series.horizon == 1):
        chosen["horizon"] = max(min(USUAL_HORIZON, len(profile.rows) // 12), 1)
    session.edit_data(lambda data: as_series(session.project().profile(data), use, **chosen))


def feedback_switch(series: lb.Series) -> None:
    def change(on: bool) -> None:
        session.setter("data", "series")("task", "feedback" if on else "sensor")

    st.toggle(
        "Use past responses as inputs",
        help="True ones only start a run. After that the model reads its own answers.",
        **bound("feedback", series.task == "feedback", change),
    )


def series_controls(profile: lb.Profile, encoding: Encoding | None) -> None:
    """`encoding` says what the empty fields came to."""
    series, set_field = profile.data.series, session.setter("data", "series")
    assert series
    found, clock = (encoding.series, encoding.clock) if encoding else (None, None)
    others = [name for name in profile.columns if name not in profile.data.targets]
    times = [
        x
        for x in others
        if profile.columns[x].kind == "date" or profile.columns[x].numbers() is not None
    ]
    fields = {
        "forecast": ["horizon", "lookback", "season", "reference", "scale"],
        "sequence": [],
    }.get(series.task, ["warmup"])
    placeholders: dict[str, object] = {
        name: f"found: {value:g}" if isinstance(value, float) else f"found: {words(value)}"
        for name in ("sample_time", *fields)
        if found and (value := getattr(found, name)) is not None
    }
    if found and found.sample_time and clock and clock.unit in ("seconds", "months"):
        placeholders["sample_time"] = f"found: {duration(found.sample_time, clock)}"
    recording = "none: each file is one" if profile.table.files is not None else "none"
    placeholders |= {"time": "none: in the file's order", "recording": recording}
    placeholders = {"warmup": "none", "sample_time": "unknown"} | placeholders
    form(
        series,
        ["time", "recording", "sample_time", *fields],
        set_field,
        "series",
        choices={"time": times, "recording": others},
        placeholders=placeholders,
    )
    with st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
        if series.task == "forecast" and (profile.review.inputs or series.known_ahead):
            st.multiselect(
                "Known ahead",
                list(dict.fromkeys([*profile.review.inputs, *series.known_ahead])),
                placeholder="none: every input is past-only",
                help=lb.Series.model_fields["known_ahead"].description,
                width=420,
                **bound("known ahead", list(series.known_ahead), partial(set_field, "known_ahead")),
            )
        if series.per_step:
            feedback_switch(series)
        if series.time:
            about = lb.Series.model_fields["resample"].description
            change = partial(set_field, "resample")
            st.toggle("Resample", help=about, **bound("resample", series.resample, change))


def overview(cell: Cell, dataset: lb.Dataset) -> None:
    """The parts in words and in plots."""
    train, encoding = dataset.parts["train"], dataset.encoding
    inputs = [encoder.reader.name for encoder in encoding.inputs]
    st.markdown(literal(_summary(dataset)))
    if not isinstance(train, SeriesPart):
        has_choice = isinstance(train, RecordingsPart) and len(inputs) > 1
        name = st.selectbox("Input to show", inputs, width=280) if has_choice else None
        cell.chart(lb.figures.sequences, dataset, name)
        return
    names = [*encoding.target_names, *inputs]
    if len(names) > USUAL_PANELS:
        names = st.multiselect("Columns to show", names, names[:USUAL_PANELS], max_selections=12)
    clock = encoding.clock and encoding.clock.model_dump_json()
    axis = hash((clock, len(train.track), dataset.profile.data.test_source))
    cell.zoomable(lb.figures.signals, dataset, names, key=f"signals {axis}")


def _summary(dataset: lb.Dataset) -> str:
    train, series, clock = dataset.parts["train"], dataset.encoding.series, dataset.encoding.clock
    assert series
    parts = listed(f"{part.size:,} {PART_WORDS[name]}" for name, part in dataset.parts.items())
    if not isinstance(train, SeriesPart) or clock is None:
        steps = series.lookback or len(dataset.encoding.inputs)
        return f"{parts} sequences of {'up to ' * bool(clock)}{counted(steps, 'step')}."
    recordings = counted(len(train.track.timeline.recording_starts), "recording")
    pace = f", {spacing(series.sample_time, clock)}" if series.sample_time else ""
    if series.sample_time and clock.sample_time not in (None, series.sample_time):
        pace = f", which count as {spacing(series.sample_time, clock)}, as you set"
    return f"{parts} steps from {recordings}{pace}."
