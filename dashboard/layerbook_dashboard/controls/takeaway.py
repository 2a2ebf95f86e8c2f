"""Downloads: the report, the notebook, the model and its exports."""

from functools import partial

import streamlit as st

import layerbook as lb
from layerbook.export.formats import Format
from layerbook.files import safe_name, zipped
from layerbook.model.file import SUFFIX
from layerbook.workspace.run import Run
from layerbook_dashboard import session
from layerbook_dashboard.cells import Cell, download
from layerbook_dashboard.text import literal

_FORMATS: dict[Format, tuple[str, str]] = {
    "c": ("C", "C99 with no heap, for a microcontroller or any program."),
    "simulink": ("Simulink", "A script that builds one block for each layer."),
    "fmu": ("FMU", "For co-simulation. Its outputs lag one step."),
    "onnx": ("ONNX", "For onnxruntime and other runtimes."),
}


def documents(cell: Cell, model: lb.Model, run: Run | None) -> None:
    project, title = session.project(), cell.notebook.record.name
    if model.origin is None:
        st.caption("This model file holds no record of its training.")
        return

    def report() -> str:
        if run is None:
            return lb.to_report(model, title=title, notes=project.notes())
        evaluation, board = project.evaluation(run), None
        for last in run.record().standings[-1:]:
            entries = project.entries()[last.split, last.folds]
            board = lb.Board(entries, attempts=project.attempts(last.split))
        return lb.to_report(evaluation, title=title, board=board, notes=project.notes(), rows=rows)

    with st.container(horizontal=True, vertical_alignment="center"):
        download("Download the report", report, f"{title}.html", type="primary")
        rows = bool(run) and st.toggle("With single rows", help="Otherwise it has only summaries.")
        st.space("stretch")
        for label, write, suffix in (
            ("Notebook", lb.to_notebook, "ipynb"),
            ("Script", lb.to_script, "py"),
        ):
            text = write(model, title=title, notes=project.notes())
            download(f"{label} (.{suffix})", text, f"{title} analysis.{suffix}")
        if run and (data := run.record().experiment.data).source.sha256:
            download("Their data (.zip)", lambda: zipped(project.files(data)), f"{title} data.zip")
    st.caption(
        "The report is one file that opens offline and prints. The notebook and the script, run "
        "beside the data, give the same scores. All three have your notes."
    )
    if run and _missed_cross_validation(run):
        st.caption("This run was not cross-validated, so its report ranks on the validation rows.")
    cell.code.append(f"html = lb.to_report({'evaluation' if run else 'model'}, {rows=})")


def _missed_cross_validation(run: Run) -> bool:
    groups, own = session.project().entries(), run.record().standings[-1:]
    return any(split == x.split and folds > x.folds == 1 for x in own for split, folds in groups)


def exports(cell: Cell, model: lb.Model, run: Run | None) -> None:
    title = cell.notebook.record.name
    cell.print(None, model.save, safe_name(title + SUFFIX))
    with st.container(horizontal=True, vertical_alignment="center"):
        download("Download the model", model.to_bytes, title + SUFFIX)
        st.caption("It opens again from the Projects page's upload, or with `layerbook predict`.")
    if model.program.has_trees():
        _offer_a_network(model, run)
        return
    size, each = (
        cell.run(None, lb.footprint, model),
        "step" if model.encoding.clock else "prediction",
    )
    cell.code.append('files = lb.exported(model, "c")  # or "simulink", "fmu", "onnx"')
    for place, (kind, (label, about)) in zip(
        st.columns(4, border=True), _FORMATS.items(), strict=True
    ):
        with place:
            archive = partial(_archive, model, kind, title)
            download(label, archive, f"{title} {kind}.zip", width="stretch")
            st.caption(about)
    memory = _bytes(size.state_bytes + size.stack_bytes)
    window = " It cannot stream, so it keeps a window of past steps." * bool(
        model.encoding.clock and not model.program.per_step
    )
    st.markdown(
        f"In C it takes **{_bytes(size.flash_bytes)} of flash** "
        f"for its constants, **{memory} of RAM** "
        f"and **{size.operations:,} multiply-adds** a {each}.{window}"
    )


def _archive(model: lb.Model, kind: Format, title: str) -> bytes:
    return zipped(lb.exported(model, kind, title))


def _bytes(count: int) -> str:
    if count < 1e3:
        return f"{count} bytes"
    return f"{count / 1e6:.1f} MB" if count >= 1e6 else f"{count / 1e3:.1f} kB"


def _offer_a_network(model: lb.Model, run: Run | None) -> None:
    st.info(f"A {model.title} model is made of trees, which do not export to C, Simulink or ONNX.")
    standings = run.record().standings if run else ()
    # Cross-validated, unless that leaves a network out.
    entries = session.project().entries()
    groups = [entries[x.split, x.folds] for x in reversed(standings)]
    each = ([entry for entry in group if not entry.experiment.baseline] for group in groups)
    if networks := max(each, key=len, default=[]):
        best = lb.Board(networks).best
        chosen = session.project().run(best.run or 0)
        st.button(
            f"Use the best network: {literal(best.name)}",
            on_click=session.choose_run,
            args=(chosen,),
        )
