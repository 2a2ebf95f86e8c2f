"""Scoring a file: its rows with their answers, their reasons, and the score if it has the truth."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from layerbook.data.columns import Columns, matched
from layerbook.data.reading.reader import Readable, read
from layerbook.data.table import Table
from layerbook.errors import LayerbookError
from layerbook.evaluation.scores import Scores, class_scores, number_scores
from layerbook.explanation.dependence import check_rows
from layerbook.explanation.probing import watched_output
from layerbook.explanation.reasons import shapley, value_text
from layerbook.model.model import Model
from layerbook.model.scored import with_predictions
from layerbook.model.series import warm_up_rows


@dataclass(frozen=True, eq=False)
class Scored:
    table: pd.DataFrame
    """The file's own columns, and then `added`."""
    added: list[str]
    scores: Scores | None
    scored_rows: int
    """Those that have a true value."""


def score(
    model: Model,
    rows: Readable,
    *,
    by_position: bool = False,
    intervals: bool = False,
    reasons: int = 0,
    output: object | None = None,
    sort: bool = False,
    report: Callable[[float], object] | None = None,
) -> Scored:
    """`output` is a class or a target: the `reasons` are for it, and `sort` puts its highest first.

    Without it, the reasons are for each row's own prediction. `report` hears the share done.
    """
    table, tell = read(rows), report or (lambda _: None)
    first = 0.05 if reasons else 1
    answers = model.predict(
        table, by_position=by_position, intervals=intervals, report=lambda x: tell(first * x)
    )
    if model.encoding.signature().forecast:
        return Scored(answers, list(answers.columns), None, 0)
    values = answers.select_dtypes("float").to_numpy()[:, : model.encoding.signature().targets]
    place = watched_output(model, output)
    if reasons:
        check_rows(model)
        places = np.full(len(table), place)
        if model.encoding.classes and output is None:
            places[:] = model.decision.classes(values)
        columns = model.encoding.read(table, by_position=by_position)
        shares = shapley(
            model, model.encoding.features(columns), places, tell=lambda x: tell(0.05 + 0.95 * x)
        )
        answers = answers.assign(**dict(_in_words(model, columns, shares, reasons)))
    whole = with_predictions(table, answers)
    if sort:
        whole = whole.iloc[np.argsort(-values[:, place], kind="stable")]
    return Scored(whole, list(answers.columns), *_against_truth(model, table, values, by_position))


def _in_words(
    model: Model, columns: Columns, shares: np.ndarray, count: int
) -> Iterator[tuple[str, np.ndarray]]:
    """For a class, what speaks most for it. For a number, what moves it most either way."""
    names, is_class = list(model.encoding.places()), bool(model.encoding.classes)
    weights = shares if is_class else np.abs(shares)
    least = 1e-6 * weights.max()
    for rank, inputs in enumerate(np.argsort(-weights, axis=1, kind="stable").T[:count], 1):
        texts = np.full(len(shares), "", object)
        for place in np.unique(inputs):
            rows = np.flatnonzero((inputs == place) & (weights[:, place] > least))
            own = zip(columns[names[place]].values.iloc[rows], shares[rows, place], strict=True)
            texts[rows] = [
                f"{names[place]}: {value_text(value)} ({share:{'+.0%' if is_class else '+.3g'}})"
                for value, share in own
            ]
        yield f"reason_{rank}", texts


def _against_truth(
    model: Model, table: Table, values: np.ndarray, by_position: bool
) -> tuple[Scores | None, int]:
    """A true class that the model does not know counts as a mistake."""
    encoding = model.encoding
    found = matched(table, list(encoding.targets), None)
    is_headless = all(name.startswith("column_") for name in table.names)
    if len(found) < len(encoding.targets) or (
        is_headless and len(table.names) != len(encoding.layout)
    ):
        return None, 0
    try:
        columns = {x.name: x.read(table, found[x.name]) for x in encoding.targets}
    except LayerbookError:
        return None, 0  # the predictions do not depend on that column
    known = np.all([x.values.notna() for x in columns.values()], axis=0) & ~np.isnan(values).any(1)
    if model.program.per_step:
        known &= ~warm_up_rows(model, table, by_position)
    if not known.any():
        return None, 0
    truth, values = encoding.truth(columns)[known], values[known]
    if not encoding.classes:
        return number_scores(truth.astype(np.float64), values), len(truth)
    labels = np.where(truth < 0, len(encoding.classes), truth).astype(np.intp)
    padded = np.pad(values, ((0, 0), (0, 1)))
    return class_scores(labels, padded, model.decision.classes(values)), len(truth)
