"""How a series tells the time: its columns, and the interval from step to step."""

from typing import Literal

import numpy as np
import pandas as pd

from layerbook.data.columns import ColumnReader
from layerbook.program.encoding import Doubles
from layerbook.values import Value

Unit = Literal["rows", "own", "seconds", "months"]

DAY = 86_400
MONTH = 365.2425 / 12 * DAY
_SPANS = {"year": 12 * MONTH, "month": MONTH, "day": DAY, "hour": 3_600, "minute": 60}


class Clock(Value):
    time: ColumnReader | None = None
    recording: ColumnReader | None = None
    unit: Unit = "rows"
    """What times are counted in. `own` is that of a numeric time column."""
    step: float = 1
    is_even: bool = True
    """If not, each row is one step, whatever its time."""

    @property
    def sample_time(self) -> float | None:
        if self.unit == "rows":
            return None
        return self.step * MONTH if self.unit == "months" else self.step

    def counted(self, times: pd.Series) -> Doubles:
        """Times as numbers of the clock's unit."""
        if self.unit == "months":
            times = times.dt.year * 12 + times.dt.month
        elif self.unit == "seconds":
            times = (times - np.datetime64("1970-01-01")) / np.timedelta64(1, "s")
        return np.asarray(times, np.float64)

    def later(self, times: pd.Series, steps: np.ndarray) -> pd.Series:
        """Each time, so many steps on. Month ends stay month ends."""
        times = times.reset_index(drop=True)
        if self.unit == "seconds":
            return pd.Series(times + pd.to_timedelta(np.round(steps * self.step * 1e6), "us"))
        if self.unit != "months":
            digits = 9 - int(np.log10(self.step))
            moved = np.round(times.to_numpy() + steps * self.step, digits)
            return pd.Series(np.where(steps == 0, times, moved))
        for count in np.unique(steps[steps != 0]):
            own, months = times[steps == count], int(count * self.step)
            ends = own + pd.offsets.MonthEnd(months)
            times[steps == count] = ends.where(
                own.dt.is_month_end, own + pd.DateOffset(months=months)
            )
        return times


def usual_interval(intervals: Doubles) -> float:
    """The median, or where the times jitter the mean of the intervals near it."""
    median = float(np.quantile(intervals, 0.5, method="lower"))
    if np.mean(np.abs(intervals - median) < 1e-5 * median) > 0.8:
        return float(f"{median:.6g}") if median % 1 else median
    return float(f"{intervals[np.abs(intervals - median) < median / 2].mean():.4g}")


def are_months(times: pd.Series, seconds: float) -> bool:
    """Whether dates that are `seconds` apart follow the calendar's months."""
    months = seconds / MONTH
    if months < 0.9 or abs(months - round(months)) > 0.1:
        return False
    return bool(times.nunique() == (times.dt.year * 12 + times.dt.month).nunique())


def duration(time: float, clock: Clock) -> str:
    """`time` is in seconds, or in a numeric time column's unit."""
    if clock.time and clock.unit == "own":
        return f"{time:.6g} in '{clock.time.name}'"
    for name, span in _SPANS.items():
        count = time / span
        if count >= 1 and (abs(count - round(count)) < 1e-6 or (count >= 5 and span <= DAY)):
            return f"{count:.4g} {name}{'s' * (round(count, 3) != 1)}"
    return f"{time:.6g} s"


def spacing(time: float, clock: Clock) -> str:
    if clock.time and clock.unit == "own":
        return f"{time:.6g} apart in '{clock.time.name}'"
    return f"{duration(time, clock)} apart"
