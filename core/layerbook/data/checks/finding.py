"""What the data check reports."""

from dataclasses import dataclass
from typing import Any, Literal

from layerbook.design.experiment import Experiment

Topic = Literal[
    "constant",
    "id",
    "text",
    "copy",
    "sum",
    "flags",
    "suspect",
    "duplicates",
    "groups",
    "time",
    "rare classes",
    "imbalance",
    "missing",
    "codes",
    "sentinel",
    "few rows",
    "few steps",
]


@dataclass(frozen=True)
class Remedy:
    label: str
    changes: dict[str, Any]
    """For `Experiment.but`."""

    def applied_to(self, experiment: Experiment) -> Experiment:
        return experiment.but(**self.changes)


@dataclass(frozen=True)
class Finding:
    topic: Topic
    message: str
    columns: tuple[str, ...] = ()
    remedy: Remedy | None = None
    handled: bool = False
    """Dealt with already, so the remedy would undo that."""


@dataclass(frozen=True)
class Exclusion:
    """Columns that are certainly wrong to use."""

    topic: Topic
    columns: tuple[str, ...]
    reason: str
