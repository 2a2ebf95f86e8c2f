"""Primitives that a fitted encoding lowers to.

They run in float64, because float32 loses a small signal on a large offset.
"""

from typing import Literal

import numpy as np
from numpy.typing import NDArray

from layerbook.program.primitive import Primitive, Shape

Doubles = NDArray[np.float64]


class Blank(Primitive):
    """Replace sentinels by NaN."""

    op: Literal["blank"] = "blank"
    values: tuple[float, ...]

    def apply(self, x: Doubles) -> Doubles:
        return np.where(np.isin(x, self.values), np.nan, x)


class Fill(Primitive):
    """Replace NaN."""

    op: Literal["fill"] = "fill"
    values: tuple[float, ...]

    def apply(self, x: Doubles) -> Doubles:
        return np.where(np.isnan(x), self.values, x)


class Hold(Primitive):
    """Along a series, replace NaN by the last value before it. Only exports run this."""

    op: Literal["hold"] = "hold"


class Scale(Primitive):
    """`x * factor + offset`."""

    op: Literal["scale"] = "scale"
    factor: tuple[float, ...]
    offset: tuple[float, ...]

    def apply(self, x: Doubles) -> Doubles:
        return np.asarray(x * self.factor + self.offset)


class Clip(Primitive):
    op: Literal["clip"] = "clip"
    low: float
    high: float

    def apply(self, x: Doubles) -> Doubles:
        return np.clip(x, self.low, self.high)


class Log(Primitive):
    op: Literal["log"] = "log"

    def apply(self, x: Doubles) -> Doubles:
        return np.log(x)


class FillCode(Primitive):
    """Replace the code -1."""

    op: Literal["fill_code"] = "fill_code"
    value: float

    def apply(self, x: Doubles) -> Doubles:
        return np.where(x < 0, self.value, x)


class OneHot(Primitive):
    """Code -1 becomes zeros."""

    op: Literal["one_hot"] = "one_hot"
    levels: int

    def output_shape(self, *inputs: Shape) -> Shape:
        return (*inputs[0][:-1], self.levels)

    def apply(self, x: Doubles) -> Doubles:
        return np.equal(x, np.arange(self.levels)).astype(np.float64)


EncodingPrimitive = Blank | Fill | Scale | Clip | Log | FillCode | OneHot
