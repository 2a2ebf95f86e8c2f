"""Inputs that predict suspiciously well. They are named, and kept."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from layerbook.data.columns import Columns
from layerbook.data.kinds.column import Typed
from layerbook.data.table import Rows
from layerbook.program.encoding import Doubles

SUSPICIOUS = 0.95
"""The share of the target's variance that is explained, on rows that the rule has not seen."""
PAIRS_AMONG = 8


def suspects(target: Typed, inputs: Columns) -> Iterator[tuple[tuple[str, ...], float]]:
    """Single columns, or else the best pair, each with the share that it explains."""
    rows = len(target.values)
    if rows < 30 or target.distinct < 2:
        return
    answers = _answers(target)
    fine = int(np.clip(rows // 6, 4, 64))
    scores = {name: _explained(_bins(column, fine), answers) for name, column in inputs.items()}
    ranked = sorted(scores, key=lambda name: -scores[name])
    singles = [name for name in ranked if scores[name] >= SUSPICIOUS]
    yield from (((name,), scores[name]) for name in singles[:5])
    if singles:
        return
    coarse = {name: _bins(inputs[name], int(np.sqrt(fine * 4))) for name in ranked[:PAIRS_AMONG]}
    pairs = {
        (a, b): max(
            _explained(pd.factorize(coarse[a] * rows + coarse[b])[0], answers),
            _explained_by_formula(inputs[a], inputs[b], target),
        )
        for index, a in enumerate(coarse)
        for b in list(coarse)[index + 1 :]
    }
    if pairs and max(pairs.values()) >= (1 + SUSPICIOUS) / 2:
        yield max(pairs.items(), key=lambda pair: pair[1])


def _answers(target: Typed) -> Doubles:
    if target.kind == "number":
        return np.asarray(target.values - target.values.mean())[:, None]
    return pd.get_dummies(target.values)[target.values.value_counts().index[:10]].to_numpy(float)


def _bins(column: Typed, count: int) -> Rows:
    """Missing values form a bin of their own."""
    if column.kind in ("category", "text") or column.distinct <= count:
        return pd.factorize(column.codes())[0]
    values = column.values.to_numpy()
    known = np.sort(values[~np.isnan(values)])
    edges = known[np.arange(1, count) * len(known) // count]
    return np.where(np.isnan(values), count, np.searchsorted(edges, values))


def _explained(bins: Rows, answers: Doubles) -> float:
    """Each row is predicted by the mean of the other rows in its bin."""
    others = np.bincount(bins)[bins, None] - 1
    totals = np.column_stack([np.bincount(bins, answer) for answer in answers.T])[bins]
    guesses = np.where(others > 0, (totals - answers) / np.maximum(others, 1), answers.mean(axis=0))
    return float(1 - ((answers - guesses) ** 2).mean(axis=0).sum() / answers.var(axis=0).sum())


def _explained_by_formula(first: Typed, second: Typed, target: Typed) -> float:
    """Nearly exact weighted sums, products and ratios, such as price times quantity."""
    a, b = first.numbers(), second.numbers()
    if a is None or b is None or target.kind != "number":
        return 0
    y = target.values.to_numpy()
    with np.errstate(all="ignore"):
        terms = np.column_stack([a, b, a * b, a / b, b / a])
    usable = np.isfinite(terms).mean(axis=0) > 0.7
    rows = np.isfinite(terms[:, usable]).all(axis=1)
    if not usable.any() or rows.sum() < 30 or not y[rows].var():
        return 0
    x = terms[rows][:, usable]
    x = (x - x.mean(axis=0)) / np.maximum(x.std(axis=0), 1e-300)
    y = y[rows] - y[rows].mean()
    explained = float(1 - (y - x @ np.linalg.lstsq(x, y)[0]).var() / y.var())
    return explained if explained > 0.999 else 0
