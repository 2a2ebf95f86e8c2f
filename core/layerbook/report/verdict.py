"""A score in plain words, with the textbook term beside it."""

from layerbook.data.split import PART_WORDS, PartName
from layerbook.evaluation.evaluation import Evaluation
from layerbook.evaluation.scores import accuracy_interval

_CAVEATS: dict[PartName, str] = {
    "train": " The network learned from these rows, so this says little about new ones.",
    "validation": " There are no test rows, and validation rows help to choose the weights.",
    "test": "",
}


def verdict(evaluation: Evaluation) -> str:
    part = evaluation.headline_part
    count = len(evaluation.answers[part])
    rows = f"{count:,} {PART_WORDS[part]} rows"
    score, trivial = evaluation.scores[part], evaluation.baseline[part]
    if (accuracy := score.get("accuracy")) is not None:
        low, high = accuracy_interval(accuracy, count)
        return (
            f"Right on {round(accuracy * count):,} of {rows} (accuracy "
            f"{accuracy:.1%}; 95% interval "
            f"{100 * low:.0f} to {high:.0%}). Always guessing the commonest class gets "
            f"{trivial['accuracy']:.1%}.{_CAVEATS[part]}"
        )
    several = " averaged over the targets" if evaluation.model.encoding.targets[1:] else ""
    return (
        f"Off by {figure(score['mae'])} on average on {rows} (MAE{several}; RMSE "
        f"{figure(score['rmse'])}, R² {figure(score['r2'], 3)}). Always guessing the "
        "mean is off by "
        f"{figure(trivial['mae'])}.{_CAVEATS[part]}"
    )


def figure(value: float | None, digits: int = 4) -> str:
    if value is None:
        return "undefined"
    return f"{value:,.0f}" if 10 ** (digits - 1) <= abs(value) < 1e15 else f"{value:.{digits}g}"
