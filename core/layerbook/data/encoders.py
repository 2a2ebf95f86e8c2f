"""How one input column becomes numbers. Each encoder is fitted on training rows alone."""

from abc import abstractmethod
from functools import reduce
from typing import Annotated, Literal, Self, get_args

import numpy as np
import pandas as pd
from pydantic import Field

from layerbook.data.columns import ColumnReader
from layerbook.data.kinds.categories import categorical, codes_among, label_key
from layerbook.data.table import Mask
from layerbook.design.data import Coding, Column, Scaling
from layerbook.program.encoding import (
    Clip,
    Doubles,
    EncodingPrimitive,
    Fill,
    FillCode,
    OneHot,
    Scale,
)
from layerbook.program.learned import Embed
from layerbook.values import Value

ONE_HOT_BY_DEFAULT_UP_TO = 32
MOST_LEVELS: dict[Coding, int] = {"one_hot": 500, "ordinal": 10_000, "embedding": 10_000}
FINITE_IN_FLOAT32 = Clip(low=-1e15, high=1e15)
MISSING = "(missing)"

Cycle = Literal["year", "week", "day"]
CYCLE_DAYS: dict[Cycle, float] = {"year": 365.2425, "week": 7, "day": 1}


class Encoder(Value):
    reader: ColumnReader
    steps: tuple[Annotated[EncodingPrimitive, Field(discriminator="op")], ...]
    """What turns the signals into features."""

    @abstractmethod
    def signals(self, values: pd.Series) -> Doubles:
        """Rows x signals: the part of the encoding that needs pandas."""

    @abstractmethod
    def feature_names(self) -> list[str]: ...

    @abstractmethod
    def unfamiliar(self, values: pd.Series) -> Mask:
        """The rows that are unlike any in training."""

    @abstractmethod
    def typical_value(self) -> pd.Series:
        """One row."""

    def encode(self, values: pd.Series) -> Doubles:
        return reduce(lambda x, step: step.apply(x), self.steps, self.signals(values))


class NumberEncoder(Encoder):
    kind: Literal["number"] = "number"
    encoding: Scaling
    low: float
    high: float
    typical: float

    @classmethod
    def fit(cls, reader: ColumnReader, values: pd.Series, settings: Column, usual: Scaling) -> Self:
        known = known_or_zero(values.to_numpy())
        scaling = next((x for x in get_args(Scaling) if x == settings.encoding), usual)
        median = _median(known)
        fill = {"mean": float(known.mean()), "zero": 0.0}.get(settings.fill or "", median)
        return cls(
            reader=reader,
            steps=(Fill(values=(fill,)), fitted_scale(known, scaling), FINITE_IN_FLOAT32),
            encoding=scaling,
            low=known.min(),
            high=known.max(),
            typical=median,
        )

    def signals(self, values: pd.Series) -> Doubles:
        return values.to_numpy(np.float64)[:, None]

    def typical_value(self) -> pd.Series:
        return pd.Series([self.typical])

    def feature_names(self) -> list[str]:
        return [self.reader.name]

    def unfamiliar(self, values: pd.Series) -> Mask:
        numbers, margin = values.to_numpy(np.float64), (self.high - self.low) / 2
        return np.asarray((numbers < self.low - margin) | (numbers > self.high + margin))


class CategoryEncoder(Encoder):
    """A level's code is its place in `levels`, and -1 stands for any other category."""

    kind: Literal["category"] = "category"
    encoding: Coding
    levels: tuple[str, ...]
    missing_code: int
    typical: str
    """Empty where the cell is more often blank than of any one level."""

    @classmethod
    def fit(cls, reader: ColumnReader, values: pd.Series, settings: Column) -> Self:
        counts = values.value_counts(sort=False)
        counts = counts[counts > 0]
        usual: Coding = "one_hot" if len(counts) <= ONE_HOT_BY_DEFAULT_UP_TO else "embedding"
        coding: Coding = next((x for x in get_args(Coding) if x == settings.encoding), usual)
        # A vector learned from one row only memorises that row.
        kept = counts[counts > 1] if coding == "embedding" and counts.max() > 1 else counts
        kept = kept.loc[kept.index.isin(kept.nlargest(MOST_LEVELS[coding]).index)]
        ranks = {label_key(level): rank for rank, level in enumerate(settings.order)}
        levels = sorted(kept.index, key=lambda level: ranks.get(label_key(level), len(ranks)))
        commonest = levels.index(kept.idxmax()) if levels else 0
        own = values.hasnans and coding != "ordinal" and settings.fill != "commonest"
        missing_code = len(levels) if own or not levels else commonest
        steps: dict[Coding, tuple[EncodingPrimitive, ...]] = {
            "one_hot": (OneHot(levels=max(len(levels), missing_code + 1)),),
            "ordinal": (FillCode(value=commonest),),
            "embedding": (),
        }
        return cls(
            reader=reader,
            steps=steps[coding],
            encoding=coding,
            levels=tuple(levels),
            missing_code=missing_code,
            typical=levels[commonest] if levels and kept.max() >= values.isna().sum() else "",
        )

    def typical_value(self) -> pd.Series:
        return categorical(np.array([0 if self.typical else -1]), [self.typical])

    def coded_levels(self) -> list[str]:
        return [*self.levels, MISSING][: max(len(self.levels), self.missing_code + 1)]

    def embedding(self) -> Embed | None:
        if self.encoding != "embedding":
            return None
        count = len(self.coded_levels())
        return Embed(levels=count, size=int(np.clip(round(2 * count**0.25), 2, 16)))

    def signals(self, values: pd.Series) -> Doubles:
        codes = np.where(values.isna(), self.missing_code, codes_among(values, self.levels))
        return codes.astype(np.float64)[:, None]

    def feature_names(self) -> list[str]:
        if self.encoding != "one_hot":
            return [self.reader.name]
        return [f"{self.reader.name} = {level}" for level in self.coded_levels()]

    def unfamiliar(self, values: pd.Series) -> Mask:
        return np.asarray(self.signals(values)[:, 0] < 0)


class DateEncoder(Encoder):
    """Days since 1970 as a trend, then a sine and a cosine for each calendar cycle."""

    kind: Literal["date"] = "date"
    encoding: Literal["calendar"] = "calendar"
    cycles: tuple[Cycle, ...]
    low: float
    high: float

    @classmethod
    def fit(cls, reader: ColumnReader, values: pd.Series) -> Self:
        days = known_or_zero(_days(values))
        distinct = np.unique(days)
        low, high = float(distinct[0]), float(distinct[-1])
        step = float(np.median(np.diff(distinct))) if len(distinct) > 1 else np.inf
        is_seen: dict[Cycle, bool] = {
            "year": high - low > 300 and step < 200,
            "week": high - low > 13 and step < 6,
            "day": bool(np.ptp(distinct % 1) > 1e-4),
        }
        cycles = tuple(cycle for cycle, seen in is_seen.items() if seen)
        waves = 2 * len(cycles)
        factor = 2 / (high - low) if high > low else 0.0
        scale = Scale(
            factor=(factor, *[1] * waves), offset=(-factor * (low + high) / 2, *[0] * waves)
        )
        # Beyond the training dates the trend is held, since a network extrapolates wildly.
        steps = (Fill(values=(_median(days), *[0] * waves)), scale, Clip(low=-1, high=1))
        return cls(reader=reader, steps=steps, cycles=cycles, low=low, high=high)

    def signals(self, values: pd.Series) -> Doubles:
        days = _days(values)
        angles = [2 * np.pi * days / CYCLE_DAYS[cycle] for cycle in self.cycles]
        return np.column_stack([days, *(wave(x) for x in angles for wave in (np.sin, np.cos))])

    def typical_value(self) -> pd.Series:
        """The last date of training, since questions are mostly about now."""
        return pd.Series(pd.to_datetime([round(self.high * 86_400)], unit="s"))

    def feature_names(self) -> list[str]:
        waves = (f"{cycle} {wave}" for cycle in self.cycles for wave in ("sine", "cosine"))
        return [f"{self.reader.name}: {part}" for part in ("trend", *waves)]

    def unfamiliar(self, values: pd.Series) -> Mask:
        days, span = _days(values), self.high - self.low
        return np.asarray((days < self.low - span) | (days > self.high + span))


AnyEncoder = Annotated[NumberEncoder | CategoryEncoder | DateEncoder, Field(discriminator="kind")]


def known_or_zero(values: Doubles) -> Doubles:
    known = values[~np.isnan(values)]
    return known if len(known) else np.zeros(1)


def _median(known: Doubles) -> float:
    """NumPy sorts in half the time that its own median takes."""
    return float(np.sort(known)[[(len(known) - 1) // 2, len(known) // 2]].mean())


def fitted_scale(known: Doubles, scaling: Scaling) -> Scale:
    """A column with no spread is only shifted."""
    if scaling == "none":
        return Scale(factor=(1,), offset=(0,))
    spread = known.std() if np.ptp(known) else 0
    centre = known.mean()
    if scaling == "min_max":
        centre, spread = known.min(), np.ptp(known)
    elif scaling == "robust":
        lower, centre, upper = np.quantile(known, [0.25, 0.5, 0.75])
        spread = upper - lower or spread
    factor = 1 / (spread or 1)
    return Scale(factor=(factor,), offset=(-centre * factor,))


def _days(values: pd.Series) -> Doubles:
    return np.asarray((values.to_numpy() - np.datetime64("1970-01-01")) / np.timedelta64(1, "D"))
