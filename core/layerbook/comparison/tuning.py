"""What a search has tried. It needs no Optuna, so a page can show it at once."""

from typing import Literal, Self

import pandas as pd

from layerbook.data.dataset import Dataset
from layerbook.design.analysis import program_of
from layerbook.design.experiment import Experiment
from layerbook.design.variations import deepened, dropout_of, widened, with_dropout_rate
from layerbook.errors import LayerbookError
from layerbook.jobs.recipe import with_recipe
from layerbook.values import Value

USUAL_BUDGET = 60


class Knobs(Value):
    width: float = 1
    """Times each hidden layer's own."""
    depth: int = 0
    """More hidden layers."""
    dropout: float
    learning_rate: float
    weight_decay: float

    @classmethod
    def of(cls, experiment: Experiment) -> Self:
        assert experiment.network
        training = experiment.training
        return cls(
            dropout=dropout_of(experiment.network),
            learning_rate=training.learning_rate,
            weight_decay=training.weight_decay,
        )

    def applied_to(self, experiment: Experiment) -> Experiment:
        assert experiment.network
        network = widened(deepened(experiment.network, self.depth), self.width)
        rates = {"learning_rate": self.learning_rate, "weight_decay": self.weight_decay}
        return experiment.but(
            network=with_dropout_rate(network, self.dropout), training=rates, layout={}
        )


class Tried(Value):
    knobs: Knobs
    state: Literal["running", "done", "pruned", "stopped", "failed"]
    loss: float | None
    """On the validation rows."""


class Search(Value):
    start: Experiment
    trials: tuple[Tried, ...]
    seconds: float
    budget: float

    def starting_loss(self) -> float | None:
        own = Knobs.of(self.start)
        return next((x.loss for x in self.trials if x.knobs == own and x.state == "done"), None)

    def best_trial(self) -> Tried | None:
        done = (x for x in self.trials if x.state == "done")
        return min(done, key=lambda trial: trial.loss or 0, default=None)

    @property
    def best(self) -> Experiment:
        trial = self.best_trial()
        return trial.knobs.applied_to(self.start) if trial else self.start

    def table(self) -> pd.DataFrame:
        rows = [{"state": x.state, "validation loss": x.loss, **dict(x.knobs)} for x in self.trials]
        frame = pd.DataFrame(rows, pd.RangeIndex(1, len(rows) + 1, name="trial"))
        return frame.rename(columns=lambda name: name.replace("_", " "))


def starting_point(experiment: Experiment, dataset: Dataset) -> Experiment:
    if "validation" not in dataset.parts:
        raise LayerbookError("A search chooses on validation rows. Give them a share.")
    if experiment.baseline or (experiment.network is None and dataset.encoding.series):
        raise LayerbookError("A search varies one network. Choose that network first.")
    start = (experiment if experiment.network else with_recipe(experiment, dataset)).but(layout={})
    assert start.network
    program_of(start.network, dataset.encoding.signature())
    return start
