"""How the answer changes with one input, or with two."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from layerbook.data.dataset import Dataset, Part
from layerbook.data.encoding import Encoding, Floats
from layerbook.errors import LayerbookError
from layerbook.evaluation.evaluation import Evaluation
from layerbook.explanation.probing import affordable, answers, watched_output
from layerbook.model.model import Model
from layerbook.program import fixed
from layerbook.program.encoding import Doubles

GRID, MOST_ROWS, MOST_SPANNED_ROWS = 25, 1_000, 20_000
SURFACE_GRID, UNIT_EVERY = 48, 3


def partial_dependence(
    evaluation: Evaluation, column: str, output: object | None = None
) -> pd.DataFrame:
    """The mean answer with every row given each value in turn, and the middle 80% of the rows'.

    `output` is the class whose probability is watched, or the target.
    """
    model, part = evaluation.model, evaluation.dataset.parts[evaluation.headline_part]
    check_rows(model)
    encoder, place = model.encoding.encoder(column), watched_output(model, output)
    values = _values(evaluation.dataset.parts["train"], column)
    count = np.clip(affordable(model, part.features.shape[1:]) // len(values), 20, MOST_ROWS)
    rows = part.features[np.random.default_rng(0).permutation(len(part))[:count]]
    altered = np.repeat(rows[None], len(values), axis=0)
    altered[..., model.encoding.places()[column]] = encoder.encode(values)[:, None]
    found = answers(model, altered.reshape(-1, rows.shape[1]))[:, place].reshape(len(values), -1)
    low, high = np.quantile(found, [0.1, 0.9], axis=1)
    columns = {"mean": found.mean(axis=1), "low": low, "high": high}
    return pd.DataFrame(columns, pd.Index(values, name=column))


def check_rows(model: Model) -> None:
    if model.encoding.clock:
        raise LayerbookError("That is for separate rows. A series has importance by input and lag.")


def _known(train: Part, column: str) -> pd.Series:
    values = train.columns[column].values
    some = values.iloc[train.rows[:: len(train) // MOST_SPANNED_ROWS + 1]].dropna()
    return some if len(some) > MOST_ROWS else values.iloc[train.rows].dropna()


def _values(train: Part, column: str) -> pd.Series:
    values = _known(train, column)
    if values.empty:
        raise LayerbookError(f"No training row has a value of '{column}'.")
    if isinstance(values.dtype, pd.CategoricalDtype):
        common = values.value_counts().loc[lambda counts: counts > 0].index[:GRID]
        return values[values.isin(common)].drop_duplicates().sort_values()
    return values.quantile(np.linspace(0.02, 0.98, GRID), "nearest").drop_duplicates()


@dataclass(frozen=True)
class Plane:
    """A grid over two inputs, with the others held at typical values."""

    x: str
    y: str
    across: Any
    up: Any
    """Numbers, dates, or a category's levels."""
    features: Floats

    @classmethod
    def over(cls, train: Part, x: str, y: str) -> Plane:
        encoding: Encoding = train.encoding
        if encoding.clock or x == y:
            raise LayerbookError("A surface needs two different inputs of a table.")
        across, up = (_axis(train, encoding.encoder(name).reader.name) for name in (x, y))
        features = np.tile(encoding.typical_features(), (len(up), len(across), 1))
        features[..., encoding.places()[x]] = encoding.encoder(x).encode(across)[None]
        features[..., encoding.places()[y]] = encoding.encoder(y).encode(up)[:, None]
        return cls(x, y, across, up, features)

    def answers(self, model: Model) -> Doubles:
        """Up x across x classes or targets."""
        found = answers(model, self.features.reshape(-1, self.features.shape[-1]))
        return found.reshape(*self.features.shape[:2], -1)

    def responses(self, model: Model, layer: str) -> Floats:
        """Units x up x across, on a coarser grid."""
        strides = [UNIT_EVERY if size == SURFACE_GRID else 1 for size in self.features.shape[:2]]
        grid = self.features[:: strides[0], :: strides[1]]
        cut = replace(model, program=model.program.until(hidden_layers(model)[layer]))
        found = cut.outputs(grid.reshape(-1, grid.shape[-1]))
        return found.T.reshape(-1, *grid.shape[:2])


def telling_inputs(dataset: Dataset) -> list[str]:
    """Numbers first. Of more than two, those most correlated with the target come first."""
    encoding, train = dataset.encoding, dataset.parts["train"]
    rows = train.rows[:: len(train) // MOST_ROWS + 1]
    x, truth = encoding.features(train.columns, rows), encoding.truth(train.columns, rows)
    y = np.equal.outer(truth, np.unique(truth)) if encoding.classes else truth
    x, y = ((z - z.mean(axis=0)) / np.maximum(z.std(axis=0), 1e-12) for z in (x, y))
    strengths = np.abs(x.T @ y).max(axis=1) * (len(encoding.inputs) > 2)
    places = encoding.places()
    order = sorted(
        encoding.inputs, key=lambda e: (e.kind != "number", -strengths[places[e.reader.name]].max())
    )
    return [encoder.reader.name for encoder in order]


def hidden_layers(model: Model) -> dict[str, str]:
    """The step of each layer that ends in an activation of plain features."""
    shapes = model.program.shapes()
    return {
        step.layer: step.name
        for step in model.program.steps
        if isinstance(step.primitive, fixed.Activate) and len(shapes[step.name]) == 1
    }


def _axis(train: Part, column: str) -> pd.Series:
    values = _values(train, column)
    if isinstance(values.dtype, pd.CategoricalDtype):
        return values.reset_index(drop=True)
    known = _known(train, column)
    low, high = known.quantile([0.002, 0.998], "nearest")
    margin = (high - low) / 16 or (pd.Timedelta(days=1) if known.dtype.kind == "M" else 1)
    return pd.Series(
        [low - margin + (high - low + 2 * margin) * x for x in np.linspace(0, 1, SURFACE_GRID)]
    )
