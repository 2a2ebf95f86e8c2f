"""How a model came about: enough to report on it, and to train it again."""

from layerbook.data.split import PartName
from layerbook.design.experiment import Experiment
from layerbook.design.training import Stretch
from layerbook.values import Value

Scores = dict[str, float | None]
"""None where a score is undefined, as R² is for a constant truth."""
MOST_CURVE_POINTS = 200


class Origin(Value):
    experiment: Experiment
    stretches: tuple[Stretch, ...] = ()
    metrics: dict[PartName, Scores]
    curve: tuple[tuple[float | None, ...], ...] = ()
    """At evenly spread epochs: the epoch, and the training and validation loss and metric."""
    notes: tuple[str, ...] = ()
    earlier_verdict: str | None = None
    """Of a model that was refitted on all rows: what its forerunner scored on held-out ones."""
