"""What does it say about new rows, and how do I take it away?"""

from pathlib import Path
from typing import Any

import streamlit as st

import layerbook as lb
from layerbook.errors import counted
from layerbook.model.file import SUFFIX
from layerbook.model.scored import csv_text, with_predictions
from layerbook.report.verdict import figure
from layerbook.workspace.memory import remembered
from layerbook.workspace.project import safe_name
from layerbook_dashboard import navigation, services, session
from layerbook_dashboard.cells import Cell, Notebook, errors_shown, first_cells
from layerbook_dashboard.controls.forecasts import show_forecast
from layerbook_dashboard.controls.reading import questions_asked, reading_form
from layerbook_dashboard.controls.runs import finished_run
from layerbook_dashboard.controls.typed_row import typed_row
from layerbook_dashboard.text import literal

SHOWN_ROWS, SHOWN_CLASSES = 1_000, 5

book = Notebook("Use", "What does it say about new rows?")
run = finished_run() if book.record.draft else None
path = run.model_file if run else session.project().opened_model_file
model = remembered(lb.Model.load, path)
book.know(model=model)
encoding, is_forecast = model.encoding, bool(model.encoding.signature().forecast)
services.load_predictor().join()


def show_answer(answer: dict[Any, Any]) -> None:
    for name in encoding.target_names:
        value = answer.get("prediction", answer.get(f"prediction_{name}"))
        st.metric(
            f"Predicted {literal(name)}", literal(value if encoding.classes else figure(value, 5))
        )
    chances = {label: answer[f"probability_{label}"] for label in encoding.classes}
    for label in sorted(chances, key=lambda label: -chances[label])[:SHOWN_CLASSES]:
        st.progress(chances[label], f"{literal(label)}: {chances[label]:.1%}")
    if warning := answer.get("warning"):
        st.warning(f"{literal(warning)}.", icon=":material/warning:")


def score(cell: Cell, name: str, content: bytes, identity: str) -> None:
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

    if (
        book.editing
        and (
            panel := st.expander(
                "How these rows are read", key="scoring options", type="compact", on_change="rerun"
            )
        ).open
    ):
        with panel:
            reading_form(held["reading"], held.get("table"), None, set_option, "scored")
    with questions_asked(set_option):
        cell.print("rows", lb.read, name, held["reading"])
        if "table" not in held:
            with st.spinner("Reading"):
                held["table"] = lb.read(content, held["reading"], name)
        table = held["table"]
        book.know(rows=table)
        show_predictions(cell, table, name, by_position=held["by_position"])


def show_predictions(cell: Cell, table: lb.Table, name: str, *, by_position: bool = False) -> None:
    variable = "forecast" if is_forecast else "predictions"
    scored = predictions = cell.run(variable, model.predict, table, by_position=by_position)
    answers_first = list(predictions.columns[:20])
    if is_forecast:
        show_forecast(cell, model, table, predictions, cell.title, by_position)
    else:
        scored = with_predictions(table, predictions)
        answers_first += list(scored.columns[: len(table.names)][:100])
    if model.program.per_step:
        cell.chart(lb.figures.responses, predictions)
    formats = {
        f"probability_{x}": st.column_config.NumberColumn(format="%.4f")
        for x in encoding.classes[:20]
    }
    st.dataframe(
        first_cells(scored[answers_first], SHOWN_ROWS),
        hide_index=True,
        column_config=formats,
        alt="The rows with their predictions",
    )
    if "warning" in predictions:
        flagged = counted(int((predictions["warning"] != "").sum()), "row is", "rows are")
        st.warning(f"{flagged} unlike the training data. The column 'warning' says how.")
    if notes := table.account():
        st.caption("  \n".join(map(literal, notes)))
    label = f"Download {counted(len(scored), 'prediction')} (CSV)"
    # Excel needs the byte-order mark to take the file for UTF-8.
    file = f"{Path(name).stem} {variable}.csv"
    download(label, lambda: csv_text(scored).encode("utf-8-sig"), file, cell.title)


def download(label: str, content: Any, name: str, key: str | None = None) -> None:
    st.download_button(
        label, content, safe_name(name), key=key, icon=":material/download:", on_click="ignore"
    )


if is_forecast and run:
    with book.cell("Past the end of the data", needed=False) as cell:
        data = run.record().experiment.data
        # A test file comes later than the training file.
        project = session.project()
        latest = project.table(data.test_source) if data.test_source else project.main_table(data)
        book.know(table=latest)
        by_position = bool(data.test_source and data.test_source.by_position)
        show_predictions(cell, latest, book.record.name, by_position=by_position)
elif not encoding.series:
    with book.cell("Try a row") as cell:
        left, right = st.columns([3, 1], gap="large")
        with left:
            row = typed_row(model)
        with right, errors_shown():
            show_answer(cell.run(None, model.predict, row).to_dict("records")[0])

with book.cell(
    "Forecast from other data" if is_forecast else "Predict many rows", needed=False
) as cell:
    if model.program.fed_back and encoding.series:
        steps = counted(encoding.series.warmup or 0, "step")
        st.caption(
            f"The responses of each recording's first {steps} start it. Later ones may be blank."
        )
    left, right = st.columns(2)
    upload = left.file_uploader("A file with the same columns")
    clock = [encoding.clock.time, encoding.clock.recording] if encoding.clock else []
    pasts = encoding.targets if is_forecast or model.program.fed_back else ()
    readers = [*filter(None, clock), *(x.reader for x in encoding.inputs[:200]), *pasts]
    header = ",".join(reader.name for reader in readers)
    typed = right.text_area(
        "Or type or paste rows, under their header", placeholder=header, height=68
    )
    if upload:
        score(cell, upload.name, upload.getvalue(), upload.file_id)
    elif typed.strip():
        score(cell, "typed rows.csv", typed.encode(), typed)

with book.cell("Take it away") as cell:
    cell.print(None, model.save, safe_name(book.record.name + SUFFIX))
    with st.container(horizontal=True, vertical_alignment="center"):
        download("Download the model", path.read_bytes, book.record.name + SUFFIX)
        if not model.program.has_trees():
            cell.print("onnx_bytes", lb.to_onnx, model)
            download("Download as ONNX", lambda: lb.to_onnx(model), f"{book.record.name}.onnx")
        st.caption(
            "A model file opens again from the upload on the Projects page, or with "
            "`layerbook predict`."
        )

navigation.next_step("Projects", "Start another project", primary=False)
