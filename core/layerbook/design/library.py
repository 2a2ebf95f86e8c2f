"""The kinds of layer on offer, and how a new one starts."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Self

from layerbook.design.layers import (
    LAYERS,
    AnyLayer,
    AveragePool,
    Conv1D,
    Dense,
    Flatten,
    GlobalPool,
    InverseNorm,
    MaxPool,
    NumberEmbedding,
    Reshape,
)
from layerbook.design.signature import Signature

Kind = type[AnyLayer]

_WHEN_HIDDEN: dict[Kind, dict[str, Any]] = {Dense: {"units": 32, "activation": "relu"}}


@dataclass(frozen=True)
class Library:
    kinds: tuple[Kind, ...] = LAYERS
    settings: Mapping[Kind, Mapping[str, Any]] = field(default_factory=dict)
    """What a new layer starts with, in place of its kind's defaults."""

    @classmethod
    def suited_to(cls, signature: Signature) -> Self:
        """Without the layers that could only be errors."""
        unsuited: list[Kind] = [InverseNorm] if signature.task == "classification" else []
        if signature.series:
            unsuited.append(NumberEmbedding)
        if signature.per_step:
            unsuited += [MaxPool, AveragePool, GlobalPool, Flatten, Reshape]
        is_causal = signature.per_step or signature.forecast
        kinds = tuple(kind for kind in LAYERS if kind not in unsuited)
        return cls(kinds, {Conv1D: {"padding": "causal"}} if is_causal else {})

    def new(self, kind: Kind, *, hidden: bool) -> AnyLayer:
        """`hidden` says that another layer follows, so this one need not fit the task."""
        usual = _WHEN_HIDDEN.get(kind, {}) if hidden else {}
        return kind(**{**usual, **self.settings.get(kind, {})})
