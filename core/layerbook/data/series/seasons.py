"""A forecast's season, scale, reference and look-back, found from the training steps."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from layerbook.data.series.clock import DAY, MONTH, Clock
from layerbook.design.series import Reference, Series
from layerbook.errors import LayerbookError
from layerbook.program.encoding import Doubles

LONGEST_SEASON = 2_048
LATEST_STEPS = 50_000


def resolved_forecast(series: Series, clock: Clock, past: Doubles, *, are_positive: bool) -> Series:
    """`past` is steps x targets, of the longest unbroken run of training steps."""
    room = len(past) - series.horizon
    past = pd.DataFrame(past[-LATEST_STEPS:]).ffill().bfill().fillna(0).to_numpy()
    if series.scale == "logarithmic" and not are_positive:
        raise LayerbookError("Logarithms need targets above zero. Choose the linear scale.")
    grows = are_positive and all(map(_swings_grow, past.T))
    scale = series.scale or ("logarithmic" if grows else "linear")
    values = np.log(past) if scale == "logarithmic" and (past > 0).all() else past
    season = series.season or _season(values[:, 0], clock)
    wanted = max(2 * season, 2 * series.horizon, 16)
    # A long series can afford to look further back.
    wanted = max(wanted, min(4 * wanted, len(past) // 50, 512))
    lookback = series.lookback or max(min(wanted, room // 3), min(season + 1, room // 2), 1)
    reference = series.reference or _reference(
        values, season * (season <= lookback), series.horizon
    )
    if reference == "last_season" and season > lookback:
        raise LayerbookError(
            f"A look-back of {lookback} steps misses the last season of {season}. Lengthen it."
        )
    return series.but(scale=scale, season=season, lookback=lookback, reference=reference)


def repeated(values: Doubles, origins: np.ndarray, period: int, horizon: int) -> Doubles:
    """Origins x horizon x targets: the last `period` values before each origin, over and over."""
    return np.asarray(values[origins[:, None] - period + np.arange(horizon) % period])


def _swings_grow(values: Doubles) -> bool:
    """Whether the changes of the higher stretches are larger roughly in proportion."""
    if len(values) < 24 or values.min() <= 0:
        return False
    blocks = np.array_split(values, int(np.clip(len(values) // 12, 4, 12)))
    levels, swings = np.array([(x.mean(), np.abs(np.diff(x)).mean()) for x in blocks]).T
    if levels.max() < 1.5 * levels.min() or not swings.all():
        return False
    slope = np.polyfit(np.log(levels), np.log(swings), 1)[0]
    return bool(slope > 0.6 and np.corrcoef(np.log(levels), np.log(swings))[0, 1] > 0.7)


def _season(values: Doubles, clock: Clock) -> int:
    """The shortest period that explains nearly as much as any."""
    longest = min(len(values) // 3, LONGEST_SEASON)
    if longest < 2 or not np.diff(values).std():
        return 1
    periods = {
        x for x in (*_calendar_periods(clock), *_echoes(values, longest)) if 1 < x <= longest
    }
    strengths = {period: _strength(values, period) for period in sorted(periods)}
    best = max(strengths.values(), default=0)
    return next((x for x, strength in strengths.items() if strength > 0.8 * best), 1)


def _calendar_periods(clock: Clock) -> list[int]:
    if clock.unit not in ("seconds", "months") or not clock.sample_time:
        return []
    return [round(span / clock.sample_time) for span in (DAY, 7 * DAY, 12 * MONTH)]


def _echoes(values: Doubles, longest: int) -> Iterator[int]:
    """The first and the highest peaks of the autocorrelation, of the values and their changes."""
    line = np.polyval(np.polyfit(steps := np.arange(len(values)), values, 1), steps)
    for x in (values - line, np.diff(values) - np.diff(values).mean()):
        echo = np.fft.irfft(np.abs(np.fft.rfft(x, 2 * len(x))) ** 2)[: longest + 2]
        inner = echo[1:-1]
        peaks = 1 + np.flatnonzero((inner > echo[:-2]) & (inner > echo[2:]) & (inner > 0))
        yield from map(int, [*peaks[:1], *peaks[np.argsort(-echo[peaks])[:3]]])


def _strength(values: Doubles, period: int) -> float:
    """The share of the changes that their place in the period explains, unless it is chance."""
    from scipy.special import fdtrc  # slow to import, and few runs need it

    def explained(x: Doubles) -> float:
        places = np.arange(len(x)) % period
        means = np.bincount(places, x) / np.bincount(places)
        return float(means[places].var() / x.var()) if x.var() else 0

    changes = np.diff(values)
    share, spare = min(explained(changes), 1 - 1e-12), len(changes) - period
    is_significant = fdtrc(period - 1, spare, share / (1 - share) * spare / (period - 1)) < 1e-5
    # Noise drowns a slow season's changes, but not its swing about the running mean.
    swing = (values - pd.Series(values).rolling(period, center=True).mean()).dropna().to_numpy()
    of_swing = explained(swing) - period / len(swing)
    if not is_significant and (of_swing < 0.4 or len(swing) < 5 * period):
        return 0
    return max(share - period / len(changes), 0) + max(of_swing, 0)


def _reference(values: Doubles, season: int, horizon: int) -> Reference:
    """Whichever naive forecast is best. The mean must be clearly so, as a level may drift."""
    origins = np.arange(max(season, 1), len(values) - horizon + 1)
    if not len(origins):
        return "last_value"
    origins = origins[:: len(origins) // 2_000 + 1]
    values = (values - values.mean(axis=0)) / np.maximum(values.std(axis=0), 1e-300)
    truth = values[origins[:, None] + np.arange(horizon)]
    errors: dict[Reference, float] = {
        "last_value": np.mean((repeated(values, origins, 1, horizon) - truth) ** 2),
        "mean": 1.2 * np.mean(truth**2),
    }
    if season > 1:
        errors["last_season"] = np.mean((repeated(values, origins, season, horizon) - truth) ** 2)
    return min(errors, key=errors.__getitem__)
