"""Where a model is right and where it fails: by class, by probability, by row and by column."""

import numpy as np
import pandas as pd

from layerbook.data.series.part import SeriesPart
from layerbook.data.split import PartName
from layerbook.data.table import readable_names
from layerbook.errors import LayerbookError, unknown
from layerbook.evaluation import thresholds
from layerbook.evaluation.evaluation import Evaluation
from layerbook.evaluation.scores import class_scores, log_losses, number_scores

AHEAD = "steps ahead"
MOST_GROUPS, RANGES = 20, 5
MOST_RANKED_CLASSES = 30
WIDEST_GROUP, FEWEST_IN_A_GROUP = 0.45, 8


def per_class(evaluation: Evaluation, part: PartName) -> pd.DataFrame:
    """A score with nothing to count, such as the precision of a class never predicted, is NaN."""
    counts = evaluation.confusion(part)
    right, true, predicted = np.diag(counts), counts.sum(axis=1), counts.sum(axis=0)
    scores = {"precision": right / predicted, "recall": right / true}
    frame = pd.DataFrame({"rows": true, **scores, "F1": 2 * right / (true + predicted)})
    if len(frame) <= MOST_RANKED_CLASSES:
        areas = [thresholds.area_under_roc(evaluation.sweep(part, label)) for label in frame.index]
        frame["area under ROC"] = np.where((true > 0) & (true < true.sum()), areas, np.nan)
    return frame.rename_axis("class")


def calibration(evaluation: Evaluation, part: PartName, label: str) -> pd.DataFrame:
    """For rows of like probability: what was said, and how often it came true."""
    place = evaluation.class_number(label)
    said = evaluation.answers[part][:, place]
    count = int(np.clip(len(said) // 15, 2, 10))
    edges = np.r_[0, np.quantile(said, np.arange(1, count) / count), 1]
    for edge in (0.5, 0.2, 0.8):  # or all the likely rows of a rare class would make one point
        low, high = edges[(above := np.searchsorted(edges, edge)) - 1], edges[above]
        sides = np.histogram(said, [low, edge, high])[0]
        if high - low > WIDEST_GROUP and sides.min() >= FEWEST_IN_A_GROUP:
            edges = np.insert(edges, above, edge)
    bins = np.searchsorted(edges[1:-1], said)
    rows = pd.DataFrame({"said": said, "true": evaluation.dataset.parts[part].truth == place})
    return rows.groupby(bins).mean().assign(rows=rows.groupby(bins).size())


def threshold_for(evaluation: Evaluation, label: str, miss: float, false_alarm: float) -> float:
    """The cheapest on the validation rows, by the costs of missing `label` and of a false alarm."""
    if "validation" not in evaluation.answers:
        raise LayerbookError("A threshold is chosen on validation rows, and there are none.")
    if not (miss > 0 and false_alarm > 0):
        raise LayerbookError("Both costs must be above zero.")
    return thresholds.cheapest(evaluation.sweep("validation", label), miss, false_alarm)


def worst_rows(evaluation: Evaluation, part: PartName, count: int = 100) -> pd.DataFrame:
    """The surest mistakes, or the largest errors, with their rows."""
    rows, answers = evaluation.dataset.parts[part], evaluation.answers[part]
    if restore := rows.encoding.restore:
        errors = (np.abs(answers - rows.truth) / restore.factor).sum(axis=1)
    else:
        errors = log_losses(rows.truth.astype(np.intp), answers)
    return _with_rows(evaluation, part, np.argsort(-errors, kind="stable")[:count])


def rows_in_cell(evaluation: Evaluation, part: PartName, true: str, predicted: str) -> pd.DataFrame:
    """Of the confusion matrix."""
    is_true = evaluation.dataset.parts[part].truth == evaluation.class_number(true)
    is_predicted = evaluation.predicted(part) == evaluation.class_number(predicted)
    return _with_rows(evaluation, part, np.flatnonzero(is_true & is_predicted))


def _with_rows(evaluation: Evaluation, part: PartName, chosen: np.ndarray) -> pd.DataFrame:
    answers = evaluation.rows(part).iloc[chosen].drop(columns="right", errors="ignore")
    if len(evaluation.model.encoding.classes) > 4:
        answers = answers.iloc[:, :2].assign(probability=answers.iloc[:, 2:].max(axis=1))
    rows = evaluation.dataset.parts[part]
    own = rows.frame(chosen, whole=True).drop(columns=rows.encoding.target_names)
    if isinstance(rows, SeriesPart):
        when = _when(rows, chosen).set_axis(own.index)  # a test file's columns hold these too
        own = pd.concat([when, own.drop(columns=when.columns, errors="ignore")], axis=1)
    names = [f"{name} (in the file)" if name in answers else name for name in own.columns]
    own.columns = readable_names(names)
    return pd.concat([answers, own], axis=1)


def _when(part: SeriesPart, chosen: np.ndarray) -> pd.DataFrame:
    clock, timeline = part.encoding.clock, part.track.timeline
    assert clock
    stamps = ((clock.recording, timeline.recordings), (clock.time, timeline.times))
    found = {x.name: own.iloc[part.rows[chosen]].array for x, own in stamps if x}
    if part.is_scored.shape[1] > 1 and AHEAD not in part.columns:
        found[AHEAD] = pd.array(np.nonzero(part.is_scored)[1][chosen] + 1)
    return pd.DataFrame(found, range(len(chosen)))


def score_by(evaluation: Evaluation, part: PartName, column: str) -> pd.DataFrame:
    """For each of a category's commonest levels, or each fifth of a number's or a date's range."""
    rows, answers = evaluation.dataset.parts[part], evaluation.answers[part]
    if column not in rows.columns:
        raise unknown("column", column, rows.columns)
    predicted = evaluation.predicted(part)
    scores = {}
    groups = _groups(rows.columns[column].values.iloc[rows.rows].reset_index(drop=True))
    for name, own in groups.groupby(groups, observed=True).indices.items():
        if rows.encoding.classes:
            found = class_scores(rows.truth[own].astype(np.intp), answers[own], predicted[own])
            del found["balanced_accuracy"]
        else:
            found = number_scores(rows.truth[own].astype(np.float64), answers[own])
            found["bias"] = float(np.mean(answers[own] - rows.truth[own]))
            del found["r2"]
        scores[name] = {"rows": len(own)} | found
    order = [name for name in groups.cat.categories if name in scores]
    return pd.DataFrame([scores[name] for name in order], pd.Index(order, name="group"))


def _groups(values: pd.Series) -> pd.Series:
    if isinstance(values.dtype, pd.CategoricalDtype):
        common = values.value_counts().index[:MOST_GROUPS]
        names = values.astype("str").where(values.isin(common), "(other)")
        order = [str(level) for level in values.cat.categories[values.cat.categories.isin(common)]]
    else:
        known = values.dropna()
        fifths = (known.rank(method="min") - 1) * RANGES // max(len(known), 1)
        ends = known.groupby(fifths).agg(["min", "max"])
        look = "%Y-%m-%d %H:%M" if values.dtype.kind == "M" else ",.6g"
        words = [
            " to ".join(dict.fromkeys(format(x, look).removesuffix(" 00:00") for x in pair))
            for pair in ends.itertuples(index=False)
        ]
        names, order = fifths.map(dict(zip(ends.index, words, strict=True))), words
    levels = list(dict.fromkeys([*order, "(other)", "(missing)"]))
    named = names.reindex(values.index).astype(object).mask(values.isna(), "(missing)")
    return named.astype(pd.CategoricalDtype(levels))
