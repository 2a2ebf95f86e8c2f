"""Inputs that stand in an exact relation to the target.

Strength alone proves nothing: an honest measurement may predict almost perfectly.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from layerbook.data.checks.finding import Exclusion
from layerbook.data.columns import Columns
from layerbook.data.kinds.column import Typed
from layerbook.data.table import Mask, Rows
from layerbook.program.encoding import Doubles

EXACT = 1e-3
"""Of the target's deviation. It allows for values that were rounded when saved."""
FEWEST_ROWS = 10
MOST_TERMS = 24


def exact_leaks(name: str, target: Typed, inputs: Columns) -> Iterator[Exclusion]:
    if len(target.values) < FEWEST_ROWS or target.distinct < 2:
        return
    inputs, answers = dict(inputs), target.codes()
    for other in [other for other, x in inputs.items() if _is_copy(x, target, answers)]:
        del inputs[other]
        yield Exclusion("copy", (other,), f"it is the target '{name}' in another form")
    while terms := _summands(target, inputs):
        inputs = {other: column for other, column in inputs.items() if other not in terms}
        yield Exclusion("sum", terms, f"the target '{name}' is exactly their sum or difference")
    if target.kind == "category" and (flags := _implying_flags(target, inputs)):
        yield Exclusion("flags", flags, f"each of these flags, when set, settles '{name}'")


def _is_copy(column: Typed, target: Typed, answers: Rows) -> bool:
    """`answers` numbers the target's distinct values."""
    codes = column.codes()
    present = codes >= 0
    if target.distinct == 2 and column.missing and _one_to_one(present, answers):
        return True
    if present.sum() < max(FEWEST_ROWS, len(present) / 2):
        return False
    if _one_to_one(codes[present], answers[present]):
        return True
    x, y = column.numbers(), target.numbers()
    if x is None or y is None or not (x[present].std() and y[present].std()):
        return False
    x, y = x[present], y[present]
    forms = [y, np.log(y + 1), np.log(y)] if y.min() > 0 else [y]
    correlations = np.asarray(np.corrcoef([x, *forms]))[0, 1:]
    return bool((1 - correlations**2 < EXACT**2).any())


def _one_to_one(first: Rows | Mask, second: Rows) -> bool:
    """Values that are all different match one to one by chance, so they must repeat."""
    a, b = pd.factorize(first)[0], pd.factorize(second)[0]
    return 0 < int(a.max()) < len(a) / 3 and np.array_equal(a, b)


def _summands(target: Typed, inputs: Columns) -> tuple[str, ...]:
    """Columns that give the target exactly when each is added or subtracted."""
    y = target.numbers()
    if y is None and target.distinct == 2:
        y = target.values.cat.codes.to_numpy().astype(np.float64)
    numeric = {name: x for name, column in inputs.items() if (x := column.numbers()) is not None}
    if y is None or np.isnan(y).any() or len(numeric) < 2:
        return ()
    matrix = np.column_stack(list(numeric.values()))
    terms = _strongest_terms(matrix, y)
    complete = ~np.isnan(matrix[:, terms]).any(axis=1)
    if complete.sum() < max(FEWEST_ROWS, len(terms) + 5) or not y[complete].std():
        return ()
    x, y = matrix[complete][:, terms], y[complete]
    # A few mistyped rows must not hide the relation, so the worst are left out of a second fit.
    fitted = np.ones(len(y), bool)
    for _ in range(2):
        centred = x[fitted] - x[fitted].mean(axis=0)
        weights = np.linalg.lstsq(centred, y[fitted] - y[fitted].mean())[0]
        errors = np.abs((rest := y - x @ weights) - np.median(rest))
        fitted = errors <= np.quantile(errors, 0.98)
    signs = np.round(weights)
    rest = y - x @ signs
    wrong = np.abs(rest - np.median(rest)) > EXACT * y.std()
    allowed = 0.01 * np.count_nonzero(y != np.median(y))
    if np.abs(signs).max() != 1 or np.count_nonzero(signs) < 2 or wrong.sum() > allowed:
        return ()
    names = list(numeric)
    return tuple(names[term] for term in sorted(np.array(terms)[signs != 0]))


def _strongest_terms(matrix: Doubles, y: Doubles) -> list[int]:
    """Forward selection, which never takes a column that the chosen ones explain."""
    means = np.nansum(matrix, axis=0) / np.maximum((~np.isnan(matrix)).sum(axis=0), 1)
    x = np.nan_to_num(matrix - means)
    x /= np.maximum(np.linalg.norm(x, axis=0), 1e-300)
    rest = (y - y.mean()) / np.linalg.norm(y - y.mean())
    lengths, bases = (x**2).sum(axis=0), np.empty((len(y), 0))
    terms: list[int] = []
    while len(terms) < min(MOST_TERMS, max(len(y) // 3, 2)) and rest @ rest > EXACT**2 / 4:
        gains = np.where(lengths > 1e-9, (rest @ x) ** 2 / np.maximum(lengths, 1e-9), -1)
        if gains.max() < 0:
            break
        terms.append(int(gains.argmax()))
        basis = x[:, terms[-1]] - bases @ (bases.T @ x[:, terms[-1]])
        basis /= np.linalg.norm(basis)
        bases = np.column_stack([bases, basis])
        rest = rest - basis * (basis @ rest)
        lengths -= (basis @ x) ** 2
    return terms or [0]


def _implying_flags(target: Typed, inputs: Columns) -> tuple[str, ...]:
    """Flags that are never set outside one class, and that between them mark most of it."""
    labels = target.values.cat.codes.to_numpy()
    shares = np.bincount(labels) / len(labels)
    by_class: dict[int, dict[str, Mask]] = {}
    for name, column in inputs.items():
        for is_set in _flag_states(column):
            implied = np.unique(labels[is_set])
            if len(implied) == 1:
                by_class.setdefault(int(implied[0]), {})[name] = is_set
    if target.distinct > 2:
        exact = {
            name: label
            for label, flags in by_class.items()
            for name, is_set in flags.items()
            if np.array_equal(is_set, labels == label)
        }
        return tuple(exact) if len(set(exact.values())) >= target.distinct - 1 else ()
    for label, flags in by_class.items():
        sure = {name: rows for name, rows in flags.items() if shares[label] ** rows.sum() < 1e-3}
        marked = np.any(list(sure.values()), axis=0).sum()
        if len(sure) > 1 and marked >= 0.5 * np.count_nonzero(labels == label):
            return tuple(sure)
    return ()


def _flag_states(column: Typed) -> list[Mask]:
    """The rows of each state of a two-valued column."""
    if column.kind == "date" or column.distinct > 2 or column.distinct + bool(column.missing) < 2:
        return []
    codes = pd.factorize(column.values)[0]
    return [codes == code for code in range(column.distinct)]
