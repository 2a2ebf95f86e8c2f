"""The one value that the pages edit, the command line takes and a run stores."""

from pathlib import Path
from typing import Any, Self

from pydantic import Field, ValidationInfo, field_validator

from layerbook.design.baselines import BASELINES, BaselineName
from layerbook.design.data import Data, Source
from layerbook.design.gallery import gallery, ready_network
from layerbook.design.network import Network
from layerbook.design.training import Training
from layerbook.errors import unknown
from layerbook.files import read_file, shipped
from layerbook.values import Value

AUTO, FIRST_EXAMPLE = "auto", "gearbox"
BUNDLED = "sklearn:"
"""Begins the name of a data set that scikit-learn ships, such as `sklearn:iris`."""


class Experiment(Value):
    title: str = ""
    description: str = ""
    data: Data
    network: Network | None = None
    """A network, a list of layers or a ready network's name. None, or `auto`, leaves the choice."""
    baseline: BaselineName | None = None
    """A simple model to fit in place of the network."""
    training: Training = Training()
    seed: int = Field(0, ge=0, lt=2**31)
    """Decides the starting weights, the order of the rows and the dropout."""
    layout: dict[str, tuple[float, float]] = Field(default_factory=dict)
    """Where the layers lie on the canvas. It changes no result."""

    @field_validator("network", mode="before")
    @classmethod
    def _from_gallery_or_list(cls, given: Any, known: ValidationInfo) -> Any:
        if isinstance(given, str):
            series = known.data["data"].series if "data" in known.data else None
            return None if given == AUTO else ready_network(given, series)
        return {"layers": given} if isinstance(given, list | tuple) else given

    @classmethod
    def load(cls, path: str | Path) -> Self:
        """Data files are taken relative to the experiment's file."""
        path = Path(path)
        experiment = cls.from_json(read_file(path), f"The experiment '{path.name}'")

        def located(source: Source) -> Source:
            is_bundled = source.file.startswith(BUNDLED)
            return source if is_bundled else source.but(file=str(path.parent / source.file))

        return experiment.but(data=experiment.data.with_sources(located))

    def model_title(self) -> str:
        if self.baseline or not self.network:
            return BASELINES[self.baseline] if self.baseline else AUTO
        ready = (x.title for x in gallery(self.data.series).values() if x.network == self.network)
        return next(ready, "Your network")

    def reseeded(self, seed: int) -> Self:
        """With another split as well as other starting weights."""
        return self.but(seed=seed, data={"split": {"seed": seed}})


def example_names() -> list[str]:
    return sorted(path.stem for path in shipped("data").glob("*.json"))


def example(name: str) -> Experiment:
    if name not in example_names():
        raise unknown("example", name, example_names())
    return Experiment.load(shipped("data") / f"{name}.json")
