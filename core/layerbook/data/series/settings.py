"""Series settings for a table, from what its columns show."""

from layerbook.data.profile import Profile
from layerbook.data.series.suggesting import (
    is_constant_within,
    is_smooth,
    recording_column,
    time_column,
)
from layerbook.design.data import Data
from layerbook.design.series import Series, SeriesTask

FEWEST_STEPS_IN_A_ROW = 8


def as_series(profile: Profile, task: SeriesTask | None, **chosen: object) -> Data:
    """The profile's data as a series. What is not `chosen`, or set already, is guessed."""
    data = profile.data
    series = (data.series or Series()).but(**chosen)
    if data.series is None:
        others = {name: x for name, x in profile.columns.items() if name not in data.targets}
        time = series.time or time_column(others)
        series = series.but(time=time, recording=series.recording or recording_column(others, time))
    series = series.but(task=task or _likely_task(profile, series))
    is_new = data.series is None or data.series.task != series.task
    if is_new and series.task == "forecast" and data.more_sources:
        data = data.but(joins_files=True)  # or it would go on from each file's end
    split = data.split
    if data.series is None and split.method != "rows":
        split = split.but(method="auto", column=None)
    return data.but(
        series=series, split=split, task=data.task if series.task == "sequence" else None
    )


def as_table(data: Data) -> Data:
    method = "auto" if data.series else data.split.method
    return data.but(series=None, test_columns={}, split={"method": method})


def looks_like_series(profile: Profile) -> bool:
    """The target moves little from row to row, beside a time or in a log of numbers alone.

    A time by itself is no evidence, since any table may number its rows.
    """
    targets = profile.data.targets
    if not targets or profile.task != "regression" or not is_smooth(profile.columns[targets[0]]):
        return False
    others = {name: x for name, x in profile.columns.items() if name not in targets}
    return all(x.numbers() is not None for x in others.values()) or bool(time_column(others))


def _likely_task(profile: Profile, series: Series) -> SeriesTask:
    targets = [profile.columns[name] for name in profile.data.targets]
    if not targets:
        return "sensor"
    recordings = None if (files := profile.table.files) is None else files.iloc[profile.kept]
    if series.recording and series.recording in profile.columns:
        recordings = profile.columns[series.recording].values.astype("category")
    if recordings is not None:
        if all(is_constant_within(target, recordings) for target in targets):
            return "sequence"
    elif not series.time and profile.task == "classification":
        steps = sum(profile.columns[name].kind == "number" for name in profile.review.inputs)
        return "sequence" if steps >= FEWEST_STEPS_IN_A_ROW else "sensor"
    return "sensor"
