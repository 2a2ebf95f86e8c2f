"""A form for one row, made from a model's inputs and starting at typical values."""

from datetime import date, timedelta

import pandas as pd
import streamlit as st

import layerbook as lb
from layerbook.data.encoders import AnyEncoder, CategoryEncoder, NumberEncoder
from layerbook_dashboard.text import literal

ACROSS = 4
MOST_FIELDS = 60


def typed_row(model: lb.Model) -> dict[str, list[object]]:
    encoders = model.encoding.inputs
    row = {encoder.reader.name: _typical(encoder) for encoder in encoders}
    shown = encoders[:MOST_FIELDS]
    for start in range(0, len(shown), ACROSS):
        for place, encoder in zip(st.columns(ACROSS), shown[start:], strict=False):
            with place:
                row[encoder.reader.name] = _field(encoder)
    if len(encoders) > MOST_FIELDS:
        st.caption(f"The other {len(encoders) - MOST_FIELDS:,} inputs are held at typical values.")
    return {x.reader.name: [_as_in_file(x, row[x.reader.name])] for x in encoders}


def _as_in_file(encoder: AnyEncoder, value: object) -> object:
    """The model renames categories as it reads, and a new name may be another's old one."""
    return next((old for old, new in encoder.reader.labels.items() if new == value), value)


def _typical(encoder: AnyEncoder) -> object:
    if isinstance(encoder, NumberEncoder):
        return float(f"{encoder.reader.in_file_units(encoder.typical):.10g}")
    if isinstance(encoder, CategoryEncoder):
        return encoder.typical
    return str(
        pd.Timestamp(date(1970, 1, 1)) + timedelta(seconds=round(encoder.high * 86_400))
    ).removesuffix(" 00:00:00")


def _field(encoder: AnyEncoder) -> object:
    label, typical = literal(encoder.reader.name), _typical(encoder)
    key = f"typed {encoder.kind} {encoder.reader.name}"
    if isinstance(encoder, CategoryEncoder):
        index = encoder.levels.index(encoder.typical) if encoder.levels else None
        return st.selectbox(label, encoder.levels, index, key=key, accept_new_options=True)
    if isinstance(encoder, NumberEncoder):
        low, high = sorted(map(encoder.reader.in_file_units, (encoder.low, encoder.high)))
        step = float(f"{(high - low) / 20 or 1:.0e}")
        # With no default of its own, the field can be emptied to mean "missing".
        st.session_state.setdefault(key, typical)
        about = f"From {low:.6g} to {high:.6g} in training"
        return st.number_input(
            label, value=None, step=step, format="%.10g", key=key, help=about, placeholder="missing"
        )
    return st.text_input(label, str(typical), key=key, help="Year first, as in 2024-01-31 14:00")
