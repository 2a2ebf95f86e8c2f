"""A form for one row, made from a model's inputs."""

from collections.abc import Mapping
from typing import Any

import pandas as pd
import streamlit as st

import layerbook as lb
from layerbook.data.encoders import AnyEncoder, CategoryEncoder, NumberEncoder
from layerbook.data.kinds.dates import dates_in_words
from layerbook_dashboard.text import literal

ACROSS = 3
MOST_FIELDS = 60


def typed_row(model: lb.Model, start: Mapping[str, Any], key: str) -> dict[str, list[object]]:
    """`start` has a row's typed values. Another `key` sets the form back to it."""
    encoders = model.encoding.inputs
    row = {x.reader.name: _as_entered(x, start[x.reader.name]) for x in encoders}
    shown = encoders[:MOST_FIELDS]
    for first in range(0, len(shown), ACROSS):
        for place, encoder in zip(st.columns(ACROSS), shown[first:], strict=False):
            with place:
                name = encoder.reader.name
                row[name] = _field(encoder, row[name], f"typed {key} {encoder.kind} {name}")
    if len(encoders) > MOST_FIELDS:
        st.caption(f"The inputs after these {MOST_FIELDS} keep their starting values.")
    return {x.reader.name: [_as_in_file(x, row[x.reader.name])] for x in encoders}


def _as_in_file(encoder: AnyEncoder, value: object) -> object:
    """The model renames categories as it reads, and a new name may be another's old one."""
    return next((old for old, new in encoder.reader.labels.items() if new == value), value)


def _as_entered(encoder: AnyEncoder, value: Any) -> object:
    if pd.isna(value):
        return None
    if isinstance(encoder, NumberEncoder):
        return float(f"{encoder.reader.in_file_units(value):.10g}")
    return dates_in_words(value) if encoder.kind == "date" else str(value)


def _field(encoder: AnyEncoder, start: object, key: str) -> object:
    # With no default of its own, a field can be emptied to mean "missing".
    st.session_state.setdefault(key, start)
    label = literal(encoder.reader.name)
    if isinstance(encoder, CategoryEncoder):
        levels = list(dict.fromkeys([*encoder.levels, *filter(None, [start])]))
        return st.selectbox(label, levels, None, key=key, placeholder="missing")
    if isinstance(encoder, NumberEncoder):
        low, high = sorted(map(encoder.reader.in_file_units, (encoder.low, encoder.high)))
        step = float(f"{(high - low) / 20 or 1:.0e}")
        about = f"From {low:.6g} to {high:.6g} in training, in the file's own units"
        return st.number_input(
            label, value=None, step=step, format="%.10g", key=key, help=about, placeholder="missing"
        )
    return st.text_input(label, None, key=key, help="Year first, as in 2024-01-31 14:00")
