"""What the browser draws. `dashboard/canvas/src/protocol.ts` has the same types."""

from inspect import getdoc

from layerbook.design.analysis import Analysis
from layerbook.design.drawing import Drawing
from layerbook.design.layout import NODE_HEIGHT, NODE_WIDTH, OUTPUT
from layerbook.design.library import Kind
from layerbook.errors import counted
from layerbook_dashboard import session
from layerbook_dashboard.canvas.editor import Editor
from layerbook_dashboard.controls.layers import settings_in_words


def scene(
    drawing: Drawing, analysis: Analysis, editor: Editor, *, editing: bool
) -> dict[str, object]:
    history = session.project().history()
    return {
        "nodes": _nodes(drawing, analysis),
        "nodeSize": (NODE_WIDTH, NODE_HEIGHT),
        "connections": drawing.connections(),
        "library": [{"title": x.title, "purpose": purpose(x)} for x in editor.library.kinds],
        "selection": editor.selection if editing else (),
        "verdict": _verdict(analysis),
        "editing": editing,
        "canUndo": bool(history.undo),
        "canRedo": bool(history.redo),
        "canPaste": bool(editor.clipboard.layers),
        "confirmed": editor.confirmed,
        "framing": editor.framing,
    }


def purpose(kind: Kind) -> str:
    return " ".join((getdoc(kind) or "").split("\n\n")[0].split())


def _nodes(drawing: Drawing, analysis: Analysis) -> list[dict[str, object]]:
    layers, places = drawing.layers(), drawing.places()
    problems = {"error": analysis.errors, "warning": analysis.warnings}

    def node(name: str, role: str, title: str, shape: str = "") -> dict[str, object]:
        return {
            "name": name,
            "role": role,
            "title": title,
            "settings": settings_in_words(layers[name]) if name in layers else "",
            "shape": shape,
            "place": places[name],
            "problems": [
                {"severity": severity, "message": f"This {role} {problem.message}"}
                for severity, found in problems.items()
                for problem in found
                if problem.layer == name
            ],
        }

    return [
        *(
            node(x.name, "layer" if x.name in layers else "input", x.title, x.shape_in_words)
            for x in analysis.layers
        ),
        node(OUTPUT, "output", "Output"),
    ]


def _verdict(analysis: Analysis) -> dict[str, str]:
    size = counted(analysis.trainable + analysis.non_trainable, "parameter")
    if analysis.errors:
        return {"severity": "error", "message": counted(len(analysis.errors), "error")}
    if analysis.warnings:
        warnings = counted(len(analysis.warnings), "warning")
        return {"severity": "warning", "message": f"{size}, {warnings}"}
    return {"severity": "fine", "message": size}
