"""Widgets made from a value's schema, so a bound, a default and a help text are written once."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import Any

import streamlit as st

from layerbook.report.terms import words
from layerbook.values import Value
from layerbook_dashboard import screen
from layerbook_dashboard.text import literal


def bound(key: str, value: Any, on_change: Callable[[Any], object]) -> dict[str, Any]:
    """Arguments for a widget that shows `value`, which lives in the draft and not in the widget."""
    screen.show(key, value)

    def changed() -> None:
        nonlocal value
        # After an interrupted run, Streamlit also reports the fields that nobody touched.
        if st.session_state[key] != value:
            on_change(value := st.session_state[key])

    return {"key": key, "on_change": changed}


def form(
    value: Value,
    fields: Sequence[str],
    set_field: Callable[[str, Any], object],
    key: str,
    *,
    across: int = 4,
    choices: Mapping[str, Sequence[Any]] | None = None,
    placeholders: Mapping[str, object] | None = None,
) -> None:
    """`placeholders` say what an empty field comes to."""
    for start in range(0, len(fields), across):
        for place, name in zip(
            st.columns(across, vertical_alignment="bottom"), fields[start:], strict=False
        ):
            with place:
                field(
                    value,
                    name,
                    set_field,
                    key,
                    (choices or {}).get(name),
                    (placeholders or {}).get(name),
                )


def field(
    value: Value,
    name: str,
    set_field: Callable[[str, Any], object],
    key: str,
    choices: Sequence[Any] | None = None,
    placeholder: object = None,
) -> None:
    schema = _schema(type(value))[name]
    alternatives = schema.get("anyOf", [])
    optional = {"type": "null"} in alternatives
    schema = schema | (alternatives[0] if alternatives else {})
    label = type(value).model_fields[name].title or name.replace("_", " ").capitalize()
    current, key = getattr(value, name), f"{key} {name}"
    about: dict[str, Any] = {
        "help": literal(schema["description"]) if "description" in schema else None
    }

    def change(new: Any) -> None:
        if new is not None or optional:
            set_field(name, None if new == "" and optional else new)

    if schema["type"] == "boolean":
        st.toggle(label, current, **about, **bound(key, current, change))
        return
    about["placeholder"] = "automatic" if placeholder is None else str(placeholder)
    if choices is not None or "enum" in schema:
        options = schema["enum"] if choices is None else choices
        show = words if "enum" in schema else str
        first = None if optional else list(options).index(current)
        st.selectbox(label, options, first, show, **about, **bound(key, current, change))
    elif schema["type"] in ("integer", "number"):
        about |= _number_settings(schema) | {"value": None if optional else current}
        st.number_input(label, **about, **bound(key, current, change))
    else:
        st.text_input(label, **about, **bound(key, current or "", change))


@cache
def _schema(kind: type[Value]) -> dict[str, dict[str, Any]]:
    return dict(kind.model_json_schema()["properties"])


def _number_settings(schema: Mapping[str, Any]) -> dict[str, Any]:
    """The value's own validation still has the last word on exclusive bounds."""
    kind = int if schema["type"] == "integer" else float
    limits = {
        f"{end}_value": schema.get(f"{end}imum", schema.get(f"exclusive{end.title()}imum"))
        for end in ("min", "max")
    }
    settings = {name: kind(limit) for name, limit in limits.items() if limit is not None}
    if kind is int:
        return settings | {"step": 1}
    return settings | {"step": 0.05 if settings.get("max_value", 2) <= 1 else 0.001, "format": "%g"}
