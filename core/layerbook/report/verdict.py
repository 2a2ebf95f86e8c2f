"""A score in plain words, with the textbook term beside it."""

import numpy as np

from layerbook.data.series.part import SeriesPart
from layerbook.data.split import PART_WORDS, PartName
from layerbook.errors import counted, listed
from layerbook.evaluation.evaluation import Evaluation
from layerbook.evaluation.scores import accuracy_interval
from layerbook.evaluation.standing import HeldOut, Interval, Metric
from layerbook.evaluation.thresholds import found_among
from layerbook.model.model import Model

OVERFITS_BELOW = 0.8
"""The training error, as a share of the held-out one."""
NARROW_BELOW, TELLING_REPEATS = 0.82, 0.05
_RIVAL_WORDS = {
    "linear": "a linear model",
    "last value": "repeating the last value",
    "last season": "repeating the last season",
}
ENSEMBLE_CURVES = (
    "These curves average the ensemble's members, each scored alone on its own fold of the "
    "training rows. The model's scores differ: its members answer together, on other rows."
)
_CAVEATS: dict[PartName, str] = {
    "train": " The model learned from these rows, so this says little about new ones.",
    "validation": " There are no test rows, and validation rows help to choose the weights.",
    "test": "",
}


def verdict(evaluation: Evaluation) -> str:
    """The score with its interval, the baseline, the rows, and whether the model overfits."""
    return " ".join(filter(None, [score_in_words(evaluation), cautions(evaluation)]))


def cautions(evaluation: Evaluation) -> str:
    leak = _leak(evaluation)
    said = [_defeat(evaluation), threshold_in_words(evaluation.model)]
    said += [leak or overfitting(evaluation), _too_sure(evaluation), _narrow(evaluation)]
    return " ".join(filter(None, said))


def _leak(evaluation: Evaluation) -> str:
    dataset, part = evaluation.dataset, evaluation.headline_part
    is_telling = dataset.repeats.get(part, 0) > TELLING_REPEATS * dataset.parts[part].size
    return dataset.leak(part) * is_telling


def _too_sure(evaluation: Evaluation) -> str:
    part = evaluation.headline_part
    own, trivial = evaluation.scores[part], evaluation.baseline[part]
    if (own.get("accuracy") or 0) <= (trivial.get("accuracy") or 0):
        return ""
    if (loss := own["log_loss"]) is None or loss <= (trivial["log_loss"] or 0):
        return ""
    return (
        "Do not trust its probabilities: it is so sure of its mistakes that its log loss "
        f"({figure(loss, 3)}) is worse than the trivial guess's ({figure(trivial['log_loss'], 3)})."
    )


def threshold_in_words(model: Model) -> str:
    if model.threshold is None:
        return ""
    label, probability = model.threshold
    return f"By your threshold, it predicts '{label}' from {probability:.1%} on."


def _narrow(evaluation: Evaluation) -> str:
    part = evaluation.headline_part
    if part != "test" or (share := evaluation.coverage(part)) is None:
        return ""
    if accuracy_interval(share, len(evaluation.answers[part]))[1] > NARROW_BELOW:
        return ""
    return f"Its 90% intervals hold only {share:.0%} of the test values, so they are too narrow."


def _error(evaluation: Evaluation, metric: str) -> str:
    """Each target's own, since their units may differ."""
    part, names = evaluation.headline_part, evaluation.model.encoding.target_names
    if not names[1:]:
        return figure(evaluation.scores[part][metric])
    each = evaluation.by_target(part)[metric].groupby(level=0, sort=False).first()
    return listed(f"{figure(error)} for '{name}'" for name, error in each.items())


def _defeat(evaluation: Evaluation) -> str:
    """Said outright, since a list of figures hides it."""
    part = evaluation.headline_part
    metric, sign = ("accuracy", -1) if evaluation.model.encoding.classes else ("rmse", 1)
    own, rivals = evaluation.scores[part][metric], evaluation.rival_scores(part)
    if own is None or part == "train" or evaluation.model.baseline:
        return ""
    scores = {_RIVAL_WORDS[x]: rivals[x][metric] for x in rivals if x in _RIVAL_WORDS}
    scores["the trivial guess"] = evaluation.baseline[part][metric]
    margin = 0.01 * own
    better = [name for name, x in scores.items() if x is not None and sign * (own - x) > margin]
    return f"On these rows it does worse than {listed(better)}." * bool(better)


def overfitting(evaluation: Evaluation) -> str:
    """By the gap between the training rows and the held-out ones."""
    part = evaluation.headline_part
    metric: Metric = "log_loss" if evaluation.model.encoding.classes else "rmse"
    learned, held = evaluation.scores["train"][metric], _interval(evaluation, metric)
    if part == "train" or learned is None or held is None:
        return ""
    shown = f"RMSE {figure(learned)}"
    if evaluation.model.encoding.classes:
        right, losses = evaluation.scores["train"]["accuracy"], (learned, held.value)
        shown = f"{right:.1%} right; log loss {' against '.join(figure(x, 2) for x in losses)}"
    is_flawless = evaluation.scores[part].get("accuracy") == 1
    if is_flawless or learned >= OVERFITS_BELOW * held.value:
        how = "no" if is_flawless or learned >= held.value else "hardly"
        return f"It is {how} better on its training rows ({shown}), so it shows no overfitting."
    if (learned := learned * _hardness(evaluation)) >= OVERFITS_BELOW * held.value:
        return (
            f"It does better on its training rows ({shown}), but so does repeating the last value: "
            f"the {PART_WORDS[part]} steps are harder, and it shows no overfitting."
        )
    if learned >= held.low:
        return (
            f"It does better on its training rows ({shown}), but the {PART_WORDS[part]} rows are "
            "too few to tell whether it overfits."
        )
    return (
        f"It does clearly better on its training rows ({shown}), so it overfits. The "
        f"{PART_WORDS[part]} score already allows for that. More rows or a simpler model may "
        "improve it."
    )


def _hardness(evaluation: Evaluation) -> float:
    """How much larger the held-out error is for a forecast that learns nothing."""
    easy, hard = (
        evaluation.rival_scores(part).get("last value", {}).get("rmse")
        for part in ("train", evaluation.headline_part)
    )
    return max(hard / easy, 1) if easy and hard else 1


def gains_in_words(evaluation: Evaluation, part: PartName, label: str, share: float = 0.2) -> str:
    found = found_among(evaluation.sweep(part, label), share)
    return f"The likeliest {share:.0%} of the rows hold {found:.0%} of all that are '{label}'."


def _interval(evaluation: Evaluation, metric: Metric) -> Interval | None:
    part = evaluation.headline_part
    return HeldOut.of([(evaluation.dataset.parts[part], evaluation.answers[part])]).interval(metric)


def _range(evaluation: Evaluation, metric: Metric) -> str:
    found = _interval(evaluation, metric)
    if found is None or not np.isfinite(found.high):
        return ""
    return f", 95% interval {figure(found.low, 3)} to {figure(found.high, 3)}"


def score_in_words(evaluation: Evaluation) -> str:
    origin = evaluation.model.origin
    if origin and origin.earlier_verdict:
        return (
            "This model learned from all the rows, so none is left to test it. Its forerunner, "
            f"with the same settings, scored this on held-out rows: {origin.earlier_verdict}"
        )
    part, encoding = evaluation.headline_part, evaluation.model.encoding
    series, count = encoding.series, len(evaluation.answers[part])
    noun = "rows" if series is None else "sequences" if series.task == "sequence" else "steps"
    rows = f"{count:,} {PART_WORDS[part]} {noun}"
    score, trivial = evaluation.scores[part], evaluation.baseline[part]
    rivals = evaluation.rival_scores(part)
    if (accuracy := score.get("accuracy")) is not None:
        low, high = accuracy_interval(accuracy, count)
        if not evaluation.model.decision.threshold and (wider := _interval(evaluation, "accuracy")):
            is_tied = len(np.unique(evaluation.dataset.parts[part].ties.units)) < count
            low, high = (wider.low, wider.high) if is_tied else (low, high)
        linear = f", and a linear model {rivals['linear']['accuracy']:.1%}" if rivals else ""
        return (
            f"Right on {round(accuracy * count):,} of {rows} (accuracy {accuracy:.1%}; 95% "
            f"interval {100 * low:.0f} to {high:.0%}). Always guessing the commonest class gets "
            f"{trivial['accuracy']:.1%}{linear}.{_CAVEATS[part]}"
        )
    metric = "mae" if series is None else "rmse"
    several = f" {figure(score[metric])} averaged over the targets" * bool(encoding.targets[1:])
    if series is None:
        return (
            f"Off by {_error(evaluation, metric)} on average on {rows} (MAE{several}"
            f"{_range(evaluation, 'mae')}; RMSE "
            f"{figure(score['rmse'])}, R² {figure(score['r2'], 3)}). Always guessing the "
            f"mean is off by {figure(trivial['mae'])}.{_CAVEATS[part]}"
        )
    how = f"on {rows}"
    if series.task == "feedback":
        how = f"running free over {rows}, started by {counted(series.warmup or 0, 'true response')}"
    elif isinstance(scored := evaluation.dataset.parts[part], SeriesPart) and not series.per_step:
        forecasts = counted(len(scored.origins), f"{PART_WORDS[part]} forecast")
        how = f"over {forecasts} of {counted(series.horizon, 'step')}"
    fit = "" if score.get("fit") is None else f", fit {score['fit']:.1%}"
    others = listed(
        f"{_RIVAL_WORDS[name]} {figure(x['rmse'])}"
        for name, x in rivals.items()
        if name in _RIVAL_WORDS
    )
    return (
        f"Typically off by {_error(evaluation, metric)} {how} (RMSE{several}"
        f"{_range(evaluation, 'rmse')}; MAE "
        f"{figure(score['mae'])}{fit}). By the same measure: "
        f"{others or 'always guessing the mean ' + figure(trivial['rmse'])}.{_CAVEATS[part]}"
    )


def figure(value: float | None, digits: int = 4) -> str:
    if value is None:
        return "undefined"
    return f"{value:,.0f}" if 10 ** (digits - 1) <= abs(value) < 1e15 else _short(value, digits)


def _short(value: float, digits: int) -> str:
    if not 1e-6 < abs(value) < 1e15:
        return f"{value:.{digits}g}"
    return np.format_float_positional(value, digits, fractional=False, trim="-")
