"""Values and calls, printed as the Python that makes them."""

import json
import re
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from layerbook.design.data import Reading, Source
from layerbook.design.network import Network
from layerbook.values import Value

WIDTH = 84
_UNPRINTED = ("sha256", "layout")

Names = Mapping[int, str]
"""Variables that exist already, by the `id` of their values."""


def python(value: object, names: Names) -> str:
    if id(value) in names:
        return names[id(value)]
    match value:
        case str() | Path():
            text = value.name if isinstance(value, Path) else value
            return json.dumps(text, ensure_ascii=False) if text.isprintable() else repr(text)
        case Network(connected=True):
            return _bracketed("lb.Network.of(", [python(x, names) for x in _unnamed(value)], ")")
        case Source() if _changed(value).keys() <= {"file", "sha256"}:
            return python(value.file, names)
        case Value():
            fields = {name: x for name, x in _changed(value).items() if name not in _UNPRINTED}
            return _bracketed(f"lb.{type(value).__name__}(", _arguments((), fields, names), ")")
        case list() | tuple():
            return _bracketed("[", [python(item, names) for item in value], "]")
        case dict():
            pairs = [f"{python(key, names)}: {python(item, names)}" for key, item in value.items()]
            return _bracketed("{", pairs, "}")
        case None | bool() | int() | float():
            return repr(value)
    raise TypeError(f"A {type(value).__name__} needs a variable before it can be printed")


def python_call(
    function: Callable[..., Any],
    arguments: Sequence[object],
    keywords: Mapping[str, object],
    names: Names,
) -> str:
    """`function` is one of the public API's, or a method of a named value."""
    while arguments and _is_default(arguments[-1]):
        arguments = arguments[:-1]
    owner = getattr(function, "__self__", None)
    prefix = "lb.figures" if ".figures." in function.__module__ else "lb"
    if owner is not None:
        prefix = f"lb.{owner.__name__}" if isinstance(owner, type) else names[id(owner)]
    return _bracketed(f"{prefix}.{function.__name__}(", _arguments(arguments, keywords, names), ")")


def _is_default(argument: object) -> bool:
    return argument is None or (isinstance(argument, Reading) and argument == Reading())


def _arguments(
    positional: Sequence[object], keywords: Mapping[str, object], names: Names
) -> list[str]:
    return [python(x, names) for x in positional] + [
        f"{k}={python(x, names)}" for k, x in keywords.items()
    ]


def _bracketed(opening: str, items: list[str], closing: str) -> str:
    line = ", ".join(items)
    if len(opening + line) <= WIDTH and "\n" not in line:
        return opening + line + closing
    indented = "".join("\n    " + item.replace("\n", "\n    ") + "," for item in items)
    return f"{opening}{indented}\n{closing}"


def _changed(value: Value) -> dict[str, object]:
    fields = type(value).model_fields
    return {
        name: x for name, x in value if x != fields[name].get_default(call_default_factory=True)
    }


def _unnamed(network: Network) -> Sequence[Value]:
    """Without the names that would be given again."""
    layers = [
        x.but(name="") if re.fullmatch(rf"{x.type}_\d+", x.name) else x for x in network.layers
    ]
    referenced = any(layer.inputs for layer in layers)
    return layers if not referenced and network.but(layers=layers) == network else network.layers
