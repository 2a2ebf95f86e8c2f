"""The layer list."""

from collections.abc import Callable
from functools import partial
from typing import Any

import streamlit as st

import layerbook as lb
from layerbook.design.analysis import Analysis
from layerbook.design.layers import LAYERS, AnyLayer, Layer
from layerbook.program.program import INPUT
from layerbook_dashboard import session
from layerbook_dashboard.controls.forms import bound, form
from layerbook_dashboard.text import literal, words

_COMMON = {"type", *Layer.model_fields}
_USUAL_SETTINGS: dict[type[AnyLayer], dict[str, Any]] = {
    lb.Dense: {"units": 32, "activation": "relu"}
}


def layer_list(network: lb.Network, analysis: Analysis) -> None:
    faulty = {problem.layer for problem in analysis.errors}
    last = len(network.layers) - 1
    for index, layer in enumerate(network.layers):
        with st.container(horizontal=True, gap="xxsmall"):
            icon = ":material/error:" if layer.name in faulty else None
            panel = st.expander(
                _heading(layer), key=f"layer {layer.name}", icon=icon, on_change="rerun"
            )
            actions = [
                (
                    "arrow_upward",
                    "Move up",
                    index == 0,
                    partial(lb.Network.moved, index=index, to=index - 1),
                ),
                (
                    "arrow_downward",
                    "Move down",
                    index == last,
                    partial(lb.Network.moved, index=index, to=index + 1),
                ),
                ("delete", "Remove", False, partial(lb.Network.removed, index=index)),
            ]
            for symbol, purpose, disabled, change in actions:
                st.button(
                    f":material/{symbol}:",
                    f"{purpose} {layer.name}",
                    purpose,
                    _edit,
                    (change,),
                    disabled=disabled,
                )
        if panel.open:
            with panel:
                _layer_form(network, index)
    _adding(network)


def _heading(layer: AnyLayer) -> str:
    fields = type(layer).model_fields
    details = [
        words(value) if isinstance(value, str) else f"{name.replace('_', ' ')} {value:g}"
        for position, (name, value) in enumerate(
            (name, x) for name, x in layer if name not in _COMMON
        )
        if value is not None and (position == 0 or value != fields[name].default)
    ]
    return f"**{layer.title}** {literal(', '.join(details))} :gray[· {literal(layer.name)}]"


def _layer_form(network: lb.Network, index: int) -> None:
    layer = network.layers[index]

    def set_field(name: str, value: Any) -> None:
        _edit(lambda network: network.replaced(index, network.layers[index].but(**{name: value})))

    own = [name for name in type(layer).model_fields if name not in _COMMON]
    if isinstance(layer, lb.Activation) and layer.function != "leaky_relu":
        own.remove("slope")
    placeholders = {"units": "as the task needs"}
    form(
        layer, [*own, "name"], set_field, f"field {layer.name}", across=2, placeholders=placeholders
    )
    others = [INPUT, *(other.name for other in network.layers if other is not layer)]
    st.multiselect(
        "Fed by",
        others,
        placeholder="the layer before it",
        **bound(
            f"inputs {layer.name}",
            [x for x in layer.inputs or () if x in others],
            lambda new: set_field("inputs", new or None),
        ),
    )


def _adding(network: lb.Network) -> None:
    names = [INPUT, *(layer.name for layer in network.layers)]
    left, middle, right = st.columns([3, 3, 2], vertical_alignment="bottom")
    kind = left.selectbox("New layer", LAYERS, format_func=lambda kind: kind.title)
    after = middle.selectbox("After", names, max(len(names) - 2, 0), key=f"after {names}")
    index = names.index(after)
    settings = _USUAL_SETTINGS.get(kind, {}) if index < len(network.layers) else {}
    if kind.merges:
        settings = {"inputs": (names[max(index - 1, 0)], after)}
    change = partial(lb.Network.inserted, index=index, layer=kind(**settings))
    right.button(
        "Add layer", icon=":material/add:", on_click=_edit, args=(change,), width="stretch"
    )
    st.caption(kind.__doc__)


def _edit(change: Callable[[lb.Network], lb.Network]) -> None:
    session.edit(lambda experiment: experiment.but(network=change(experiment.network)))
