"""How a model came about: enough to report on it, and to train it again."""

from pathlib import Path
from typing import Self

from layerbook.data.split import PartName
from layerbook.design.data import Source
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

    def to_share(self) -> Self:
        """A path that leads out of the working folder would tell of its owner's machine."""

        def discreet(source: Source) -> Source:
            path = Path(source.file)
            return source.but(file=path.name) if path.anchor or ".." in path.parts else source

        data = self.experiment.data.with_sources(discreet)
        return self.but(experiment=self.experiment.but(data=data))
