"""Scoring a file or pasted rows."""

from codecs import BOM_UTF8
from functools import partial
from pathlib import Path
from typing import Any

import streamlit as st

import layerbook as lb
from layerbook.errors import counted, listed
from layerbook.explanation.scoring import Scored
from layerbook.model.scored import MOST_SHEET_CELLS, MOST_SHEET_ROWS, csv_bytes, xlsx_bytes
from layerbook.report.terms import score_name
from layerbook.report.verdict import figure
from layerbook_dashboard import session
from layerbook_dashboard.cells import Cell, download, first_cells, height_for, separated, show_table
from layerbook_dashboard.controls.forecasts import show_forecast
from layerbook_dashboard.controls.reading import questions_asked, reading_form
from layerbook_dashboard.text import literal

SHOWN_ROWS, REASONS = 1_000, 3


def score_upload(cell: Cell, model: lb.Model) -> None:
    encoding = model.encoding
    if model.program.fed_back and encoding.series:
        steps = counted(encoding.series.warmup or 0, "step")
        st.caption(
            f"The responses of each recording's first {steps} start it. Later ones may be blank."
        )
    left, right = st.columns(2)
    upload = left.file_uploader("A file with the same columns")
    clock = [encoding.clock.time, encoding.clock.recording] if encoding.clock else []
    pasts = encoding.targets if encoding.signature().forecast or model.program.fed_back else ()
    readers = [*filter(None, clock), *(x.reader for x in encoding.inputs[:200]), *pasts]
    header = ",".join(reader.name for reader in readers)
    typed = right.text_area(
        "Or type or paste rows, under their header", placeholder=header, height="content"
    )
    if upload:
        _read(cell, model, upload.name, upload.getvalue(), upload.file_id)
    elif typed.strip():
        _read(cell, model, "typed rows.csv", typed.encode(), typed)


def _read(cell: Cell, model: lb.Model, name: str, content: bytes, identity: str) -> None:
    """The file and the answers to questions about it last as long as this visit."""
    held = st.session_state.setdefault("scoring", {})
    if held.get("identity") != identity:
        held.clear()
        held.update(identity=identity, reading=lb.Reading(), by_position=False)

    def set_option(setting: str, value: Any, file: str | None = None) -> None:
        with session.refusals_shown():
            if setting == "by_position":
                held[setting] = value
            else:
                held["reading"] = held["reading"].but(**{setting: value})
                held.pop("table", None)

    if cell.notebook.editing:
        title = "How these rows are read"
        if (panel := st.expander(title, key=title, type="compact", on_change="rerun")).open:
            with panel:
                reading_form(held["reading"], held.get("table"), None, set_option, "scored")
    with questions_asked(set_option):
        cell.print("rows", lb.read, name, held["reading"])
        if "table" not in held:
            with st.spinner("Reading"):
                held["table"] = lb.read(content, held["reading"], name)
        cell.notebook.know(rows=held["table"])
        show_answers(cell, model, held["table"], name, by_position=held["by_position"])


def show_answers(
    cell: Cell, model: lb.Model, table: lb.Table, name: str, *, by_position: bool
) -> None:
    is_forecast = bool(model.encoding.signature().forecast)
    options = {"by_position": by_position} | ({} if is_forecast else _options(model))
    scored = _scored(cell, model, table, options)
    answers = scored.table[scored.added]
    if is_forecast:
        cell.code.append("forecast = scored.table")
        show_forecast(cell, model, table, answers, cell.title, by_position)
    elif model.program.per_step:
        cell.notebook.know(predictions=answers)
        cell.code.append("predictions = scored.table[scored.added]")
        cell.chart(lb.figures.responses, answers)
    if scores := scored.scores:
        warm = " after the warm-up" * bool(model.encoding.series and model.encoding.series.warmup)
        shown = (
            f"{score_name(key)} {f'{x:.1%}' if 'accuracy' in key else figure(x)}"
            for key, x in scores.items()
        )
        st.markdown(
            f"Against the file's true answers, on {counted(scored.scored_rows, 'row')}{warm}: "
            f"**{listed(shown)}**. Rows that the model learned from would flatter this."
        )
    own = [column for column in scored.table.columns[:100] if column not in scored.added]
    kept_first = [x for x in own[:1] if x not in model.encoding.places()]  # most likely an id
    order = [*kept_first, *scored.added[:20], *own[len(kept_first) :]]
    formats = {
        f"probability_{x}": st.column_config.NumberColumn(format="%.4f")
        for x in model.encoding.classes[:20]
    }
    show_table(
        first_cells(scored.table[order], SHOWN_ROWS),
        hide_index=True,
        height=height_for(len(answers), 9),
        column_config=formats | separated(answers[:SHOWN_ROWS].select_dtypes("float")),
        alt="The rows with their predictions",
    )
    if "warning" in answers:
        flagged = counted(int((answers["warning"] != "").sum()), "row is", "rows are")
        st.warning(f"{flagged} unlike the training data. The column 'warning' says how.")
    if notes := table.account():
        st.caption("  \n".join(map(literal, notes)))
    file, whole = f"{Path(name).stem} {'forecast' if is_forecast else 'predictions'}", scored.table
    with st.container(horizontal=True):
        label = f"Download {counted(len(whole), 'prediction')} (CSV)"
        # Excel needs the byte-order mark to take the file for UTF-8.
        download(label, lambda: BOM_UTF8 + csv_bytes(whole), f"{file}.csv", cell.title)
        if len(whole) <= MOST_SHEET_ROWS and whole.size <= MOST_SHEET_CELLS:
            download("As xlsx", lambda: xlsx_bytes(whole), f"{file}.xlsx", f"{cell.title} xlsx")


def _options(model: lb.Model) -> dict[str, Any]:
    encoding = model.encoding
    options: dict[str, Any] = {"intervals": True} if model.decision.margins else {}
    if encoding.clock:
        return options
    with st.container(horizontal=True, vertical_alignment="center", gap="medium"):
        output = st.selectbox(
            "Sort by",
            encoding.classes or encoding.target_names,
            None,
            lambda name: f"highest {'probability of' if encoding.classes else 'predicted'} {name}",
            placeholder="in the file's order",
            width=320,
            label_visibility="collapsed",
        )
        options |= {"output": output, "sort": True} if output else {}
        return options | ({"reasons": REASONS} if st.toggle("Three reasons a row") else {})


def _scored(cell: Cell, model: lb.Model, table: lb.Table, options: dict[str, Any]) -> Scored:
    """Kept for the visit, so that a click elsewhere scores nothing again."""
    cell.print("scored", lb.score, model, table, **{name: x for name, x in options.items() if x})
    asked, key = (model, table, options), f"scored {cell.title}"
    if st.session_state.get(key, (None,))[0] != asked:
        place = st.empty()
        tell = partial(place.progress, text="Scoring")
        tell(0)
        try:
            st.session_state[key] = (asked, lb.score(model, table, **options, report=tell))
        finally:
            place.empty()
    found: Scored = st.session_state[key][1]
    return found
