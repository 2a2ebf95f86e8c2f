"""What the data gives a network and asks of it, and the steps that frame a drawn one."""

from dataclasses import dataclass

from layerbook.design.data import Task
from layerbook.design.series import Series
from layerbook.program import fixed, learned
from layerbook.program.primitive import Shape
from layerbook.program.program import INPUT, Builder

AHEAD = "ahead"
"""A forecast's second source: the future of the inputs that are known ahead."""


@dataclass(frozen=True)
class Signature:
    task: Task
    features: int
    """Encoded inputs. In a series, those known ahead come last, and past targets follow them."""
    targets: int
    """Or classes."""
    embeddings: tuple[tuple[int, learned.Embed], ...] = ()
    """The encoded columns that hold codes, by position."""
    series: Series | None = None
    """With nothing left to choose. A sequence's length is its `lookback`."""
    ahead: int = 0
    """How many of the features are known ahead."""
    flags: frozenset[int] = frozenset()
    """The positions of one-hot features."""

    def numbers(self) -> tuple[int, ...]:
        """The positions of the features that are neither flags nor codes."""
        others = self.flags | dict(self.embeddings).keys()
        return tuple(place for place in range(self.features) if place not in others)

    @property
    def per_step(self) -> bool:
        return bool(self.series and self.series.per_step)

    @property
    def fed_back(self) -> int:
        return self.targets if self.series and self.series.task == "feedback" else 0

    @property
    def forecast(self) -> Series | None:
        return self.series if self.series and self.series.task == "forecast" else None

    @property
    def outputs(self) -> int:
        """The width of a drawn network's last layer."""
        return self.targets * (self.forecast.horizon if self.forecast else 1)

    @property
    def input_shape(self) -> Shape:
        series = self.series
        if series is None or (series.task == "sequence" and series.lookback is None):
            return (self.features,)
        if series.per_step:
            return (1, self.features + self.fed_back)
        assert series.lookback
        if self.forecast:
            return (series.lookback + series.horizon, self.features + self.targets)
        return (series.lookback, self.features)

    @property
    def output_shape(self) -> Shape:
        if self.forecast:
            return (self.forecast.horizon, self.targets)
        return (1, self.targets) if self.per_step else (self.targets,)


class Frame:
    """Makes a network's sources from the encoded input, and the answer from its output."""

    def __init__(self, builder: Builder, signature: Signature) -> None:
        self.builder, self.signature = builder, signature
        self.sources: dict[str, str] = {}
        self._reference: str | None = None
        given = builder.input(INPUT, signature.input_shape)
        if signature.forecast:
            self._split_window(given, signature.forecast)
        elif signature.series and len(signature.input_shape) == 1:
            self.sources[INPUT] = builder.add(fixed.Reshape(shape=(signature.features, 1)), given)
        else:
            self.sources[INPUT] = self._embedded(given, 0, signature.input_shape[-1])

    def answer(self, output: str) -> str:
        if not self.signature.forecast:
            return output
        steps = self.builder.add(fixed.Reshape(shape=self.signature.output_shape), output)
        return self.builder.add(fixed.Add(), steps, self._reference) if self._reference else steps

    def _split_window(self, window: str, series: Series) -> None:
        """Of the steps ahead, the network gets the inputs that are known ahead and nothing else."""
        assert series.lookback and series.season
        add, features, now = self.builder.add, self.signature.features, series.lookback
        past = add(fixed.Pick(steps=tuple(range(now))), window)
        targets = self._embedded(past, features, features + self.signature.targets)
        if series.reference != "mean":
            repeated = series.repeated_steps(seasonal=series.reference == "last_season")
            self._reference = add(fixed.Pick(steps=repeated), targets)
            last = add(fixed.Pick(steps=(now - 1,) * now), targets)
            targets = add(fixed.Subtract(), targets, last)
        inputs = [self._embedded(past, 0, features)] if features else []
        self.sources[INPUT] = self.builder.concatenate([*inputs, targets])
        if self.signature.ahead:
            future = add(fixed.Pick(steps=tuple(range(now, now + series.horizon))), window)
            self.sources[AHEAD] = self._embedded(future, features - self.signature.ahead, features)

    def _embedded(self, x: str, start: int, stop: int) -> str:
        """Channels `start` to `stop`, with each code replaced by its vector."""

        def channels(first: int, end: int) -> str:
            is_all = end - first == self.builder.shapes[x][-1]
            return x if is_all else self.builder.add(fixed.Slice(start=first, stop=end), x)

        parts = []
        for position, embed in self.signature.embeddings:
            if start <= position < stop:
                parts += [channels(start, position)] if start < position else []
                start = position + 1
                parts.append(self.builder.add(embed, channels(position, start)))
        return self.builder.concatenate(parts + ([channels(start, stop)] if start < stop else []))
