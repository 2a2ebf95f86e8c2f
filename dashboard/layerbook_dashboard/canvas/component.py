"""The canvas on the page, with the properties of the selected layer beside it."""

from pathlib import Path

import streamlit as st

import layerbook as lb
from layerbook.design.analysis import Analysis
from layerbook.design.drawing import Drawing
from layerbook.design.library import Library
from layerbook_dashboard import session
from layerbook_dashboard.canvas.editor import Editor
from layerbook_dashboard.canvas.events import Numbered
from layerbook_dashboard.canvas.scene import purpose, scene
from layerbook_dashboard.controls.layers import layer_form, source_names
from layerbook_dashboard.text import literal

_KEY = "canvas"
_BUNDLE = Path(__file__).with_name("bundle")
_HINTS = """
- **Add:** drag a layer from the library. Dropped on a connection, it goes in between.
- **Connect:** drag from the dot below a layer to another layer.
- **Disconnect:** click the connection, then Delete.
- **Change:** click a layer.
- **Select several:** Shift and drag, or Shift and click.
- **Look around:** drag the background. Ctrl and the wheel zoom.
"""

_mount = st.components.v2.component(
    "layerbook_canvas",
    js=(_BUNDLE / "canvas.js").read_text(encoding="utf-8"),
    css=(_BUNDLE / "canvas.css").read_text(encoding="utf-8"),
)


def canvas(
    experiment: lb.Experiment, analysis: Analysis, library: Library, *, editing: bool
) -> None:
    editor = _editor()
    editor.library = library
    editor.sources = source_names(session.network_of(experiment), analysis)
    if _waiting():  # a click elsewhere stopped the callback part of the way through
        _handle_events()
        st.rerun()
    drawing = editor.drawing(experiment)
    places = st.columns([3, 1] if editing else 1)
    with places[0]:
        shown = scene(drawing, analysis, editor, editing=editing)
        _mount(key=_KEY, data=shown, on_events_change=_handle_events)
    if editing:
        with places[1], st.container(key="properties", gap="xsmall"):
            _properties(drawing, editor)


def start_from(network: lb.Network | None) -> None:
    """Replace the draft's network, and show the new one whole and tidy."""
    editor = _editor()
    session.edit(lambda experiment: experiment.but(network=network, layout={}))
    editor.select()
    editor.framing += 1


def _properties(drawing: Drawing, editor: Editor) -> None:
    chosen = [layer for layer in drawing.network.layers if layer.name in editor.selection]
    if len(chosen) == 1:
        st.markdown(f"**{chosen[0].title}**")
        st.caption(literal(purpose(type(chosen[0]))))
        layer_form(drawing.network, chosen[0], drawing.sources, "canvas", editor.select)
    elif chosen:
        st.markdown(f"**{len(chosen)} layers selected**")
        st.caption("Move, copy or delete them together. Click one to change its settings.")
    else:
        st.markdown("**Draw your network**")
        st.caption(_HINTS)


def _editor() -> Editor:
    editor: Editor = st.session_state.setdefault("canvas editor", Editor())
    return editor


def _waiting() -> list[Numbered]:
    sent = map(Numbered.model_validate, st.session_state.get(_KEY, {}).get("events") or ())
    return [numbered for numbered in sent if numbered.number > _editor().confirmed]


def _handle_events() -> None:
    editor = _editor()
    with editor.handling:
        for numbered in _waiting():
            editor.handle(numbered.event)
            editor.confirmed = numbered.number
