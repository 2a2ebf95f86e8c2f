"""The kinds of layer on offer, and how a new one starts."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from layerbook.design.layers import LAYERS, AnyLayer, Dense

Kind = type[AnyLayer]

_WHEN_HIDDEN: dict[Kind, dict[str, Any]] = {Dense: {"units": 32, "activation": "relu"}}


@dataclass(frozen=True)
class Library:
    kinds: tuple[Kind, ...] = LAYERS
    settings: Mapping[Kind, Mapping[str, Any]] = field(default_factory=dict)
    """What a new layer starts with, in place of its kind's defaults."""

    def new(self, kind: Kind, *, hidden: bool) -> AnyLayer:
        """`hidden` says that another layer follows, so this one need not fit the task."""
        usual = _WHEN_HIDDEN.get(kind, {}) if hidden else {}
        return kind(**{**usual, **self.settings.get(kind, {})})
