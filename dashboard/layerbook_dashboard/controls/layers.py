"""The layer list, and the form that it shares with the canvas."""

from collections.abc import Callable
from functools import partial
from typing import Any

import streamlit as st

import layerbook as lb
from layerbook.design.analysis import Analysis
from layerbook.design.layers import AnyLayer, Layer
from layerbook.design.library import Library
from layerbook.program.program import INPUT
from layerbook.report.terms import words
from layerbook_dashboard import session
from layerbook_dashboard.controls.forms import bound, form
from layerbook_dashboard.text import literal

_COMMON = {"type", *Layer.model_fields}


def source_names(network: lb.Network, analysis: Analysis) -> tuple[str, ...]:
    """The nodes that bring the data."""
    layers = network.sources()
    return tuple(summary.name for summary in analysis.layers if summary.name not in layers)


def layer_list(network: lb.Network, analysis: Analysis, library: Library) -> None:
    faulty = {problem.layer for problem in analysis.errors}
    last = len(network.layers) - 1
    for index, layer in enumerate(network.layers):
        with st.container(horizontal=True, gap="xxsmall", key=f"row {layer.name}"):
            panel = st.expander(
                f"**{layer.title}** {literal(settings_in_words(layer))} "
                f":gray[· {literal(layer.name)}]",
                key=f"layer {layer.name}",
                icon=":material/error:" if layer.name in faulty else None,
                on_change="rerun",
            )
            actions = [
                ("arrow_upward", "Up", index == 0, partial(_move, index, index - 1)),
                ("arrow_downward", "Down", index == last, partial(_move, index, index + 1)),
                ("delete", "Remove", False, partial(_remove, index)),
            ]
            for symbol, purpose, disabled, act in actions:
                key = f"{purpose} {layer.name}"
                st.button(
                    purpose, key, on_click=act, icon=f":material/{symbol}:", disabled=disabled
                )
        if panel.open:
            with panel:
                layer_form(network, layer, source_names(network, analysis), "list")
    if network.layers and not network.connected:
        st.button(
            "Connect the last layer to the output",
            icon=":material/link:",
            on_click=_edit,
            args=(lambda network: network.but(connected=True),),
        )
    _adding(network, library)


def settings_in_words(layer: AnyLayer) -> str:
    """The first setting, and any other that is not at its default."""
    if isinstance(layer, lb.Dense) and layer.units is None and layer.activation == "none":
        return "units as the task needs"
    fields = type(layer).model_fields
    return ", ".join(
        words(value) if isinstance(value, str) else f"{name.replace('_', ' ')} {value:g}"
        for position, (name, value) in enumerate(
            (name, x) for name, x in layer if name not in _COMMON
        )
        if value is not None and (position == 0 or value != fields[name].default)
    )


def layer_form(
    network: lb.Network,
    layer: AnyLayer,
    sources: tuple[str, ...],
    key: str,
    on_rename: Callable[[str], object] = lambda name: None,
) -> None:
    others = [*sources, *(other.name for other in network.layers if other.name != layer.name)]
    fed_by = [x for x in dict.fromkeys(layer.inputs or ()) if x in others]

    def set_field(name: str, value: Any) -> None:
        def change(experiment: lb.Experiment) -> lb.Experiment:
            # By name, since an edit on the canvas may have reordered the list meanwhile.
            network = session.network_of(experiment)
            for index, old in enumerate(network.layers):
                if old.name == layer.name:
                    network = network.replaced(index, old.but(**{name: value}))
                    on_rename(new := network.layers[index].name)
                    return _with_network(experiment, network, {old.name: new})
            return experiment

        session.edit(change)

    own = [name for name in type(layer).model_fields if name not in _COMMON]
    key = f"{key} {layer.name}"
    placeholders = dict.fromkeys(["units", "filters"], "auto")
    form(layer, [*own, "name"], set_field, key, across=2, placeholders=placeholders)
    before = network.sources()[layer.name]
    st.multiselect(
        "Fed by",
        others,
        placeholder=f"{before[0]}, the one before it" if layer.inputs is None else "nothing",
        **bound(f"{key} inputs", fed_by, lambda new: set_field("inputs", new or None)),
    )


def _adding(network: lb.Network, library: Library) -> None:
    names = [INPUT, *(layer.name for layer in network.layers)]
    left, middle, right = st.columns([3, 3, 2], vertical_alignment="bottom")
    kind = left.selectbox("New layer", library.kinds, format_func=lambda kind: kind.title)
    after = middle.selectbox("After", names, max(len(names) - 2, 0), key=f"after {names}")
    index = names.index(after)
    layer = library.new(kind, hidden=index < len(network.layers))
    if kind.merges:
        layer = layer.but(inputs=(names[max(index - 1, 0)], after))
    change = partial(lb.Network.inserted, index=index, layer=layer)
    right.button(
        "Add layer", icon=":material/add:", on_click=_edit, args=(change,), width="stretch"
    )
    st.caption(kind.__doc__)


def _move(index: int, to: int) -> None:
    """The two layers trade places on the canvas too."""
    network = session.network_of(session.draft())
    one, other = network.layers[index].name, network.layers[to].name
    session.edit(lambda old: _with_network(old, network.moved(index, to), {one: other, other: one}))


def _remove(index: int) -> None:
    _edit(lambda network: network.removed(index))


def _edit(change: Callable[[lb.Network], lb.Network]) -> None:
    session.edit(lambda old: _with_network(old, change(session.network_of(old)), {}))


def _with_network(
    experiment: lb.Experiment, network: lb.Network, heirs: dict[str, str]
) -> lb.Experiment:
    """`heirs` say who takes over whose place on the canvas. A removed layer's is forgotten."""
    gone = session.network_of(experiment).sources().keys() - {*network.sources(), *heirs}
    layout = {heirs.get(x, x): place for x, place in experiment.layout.items() if x not in gone}
    return experiment.but(network=network, layout=layout)
