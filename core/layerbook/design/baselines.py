"""The simple models that a network is compared with, cheapest first."""

from typing import Literal

from layerbook.design.series import Series

BaselineName = Literal["trivial", "last_value", "last_season", "linear", "boosting", "forest"]
BASELINES: dict[BaselineName, str] = {
    "trivial": "trivial guess",
    "last_value": "last value",
    "last_season": "last season",
    "linear": "linear model",
    "boosting": "gradient boosting",
    "forest": "random forest",
}


def suitable_baselines(series: Series | None) -> list[BaselineName]:
    """`series` has nothing left to choose."""
    if series is None or series.task == "sequence":
        return ["trivial", "linear", "boosting", "forest"]
    if series.per_step:
        return ["trivial", "linear"]
    if 1 < (series.season or 1) <= (series.lookback or 0):
        return ["trivial", "last_value", "last_season", "linear"]
    return ["trivial", "last_value", "linear"]
