"""The named inputs and outputs that the C, the Simulink model and the FMU share."""

from dataclasses import dataclass
from functools import cached_property

from layerbook.data.encoders import CYCLE_DAYS
from layerbook.errors import counted
from layerbook.export.freeze import Frozen
from layerbook.export.names import identifiers, remark
from layerbook.export.ports import MISSING, OTHER, Port

USE_MEASURED = "use_measured"
MOST_LISTED_LEVELS = 12


@dataclass(frozen=True, eq=False)
class Signal:
    name: str
    about: str
    """Safe in any comment."""
    size: int = 1
    is_whole: bool = False
    port: Port | None = None
    is_future: bool = False
    """The port's values for each step of the horizon in turn."""


@dataclass(frozen=True)
class Interface:
    frozen: Frozen
    name: str

    @classmethod
    def of(cls, frozen: Frozen, title: str) -> Interface:
        """A bare word could hide one of MATLAB's functions, or clash with a header's name."""
        (name,) = identifiers([title])
        return cls(frozen, name if name.endswith("model") and name != "model" else f"{name}_net")

    @cached_property
    def inputs(self) -> list[Signal]:
        frozen = self.frozen
        ahead = [port for port in frozen.ports if port.is_known_ahead]
        texts = [
            f"measured {x.column}" if frozen.program.fed_back and not x.encoder else x.column
            for x in frozen.ports
        ]
        names = iter(
            identifiers(
                [*texts, *(f"{x.column} ahead" for x in ahead)], [x.name for x in self.outputs]
            )
        )
        signals = [
            Signal(next(names), _about(x), x.width, x.kind == "category", x) for x in frozen.ports
        ]
        for port in ahead:
            steps = f"each of the next {frozen.horizon} steps in turn"
            steps = steps if frozen.horizon > 1 else "the next step"
            about = f"'{remark(port.column)}' for {steps}"
            size = frozen.horizon * port.width
            signals.append(Signal(next(names), about, size, port.kind == "category", port, True))
        if frozen.program.fed_back:
            about = "1 to feed this step's measured responses back, 0 to run free"
            signals.append(Signal(USE_MEASURED, about, is_whole=True))
        return signals

    @cached_property
    def outputs(self) -> list[Signal]:
        encoding, horizon = self.frozen.model.encoding, self.frozen.horizon
        if classes := encoding.classes:
            signals = [
                Signal("prediction", f"the class: {_codes(classes)}", is_whole=True),
                Signal("probabilities", "of each class, in that order", len(classes)),
            ]
        else:
            targets = encoding.target_names
            steps = f", {'1 to ' * (horizon > 1)}{counted(horizon, 'step')} ahead" * bool(horizon)
            names = (
                identifiers(f"prediction {x}" for x in targets) if targets[1:] else ["prediction"]
            )
            signals = [
                Signal(name, f"'{remark(target)}' in its own units{steps}", horizon or 1)
                for name, target in zip(names, targets, strict=True)
            ]
        if horizon:
            about = f"1 after {counted(self.frozen.window, 'step')}. No forecast comes before that"
            signals.append(Signal("ready", about, is_whole=True))
        return signals

    @property
    def sample_time(self) -> float | None:
        return self.frozen.series.sample_time if self.frozen.series else None


def _codes(levels: tuple[str, ...]) -> str:
    listed = ", ".join(
        f"{code} '{remark(x)}'" for code, x in enumerate(levels[:MOST_LISTED_LEVELS])
    )
    return listed + " and so on, as in the README" * (len(levels) > MOST_LISTED_LEVELS)


def _about(port: Port) -> str:
    name = f"'{remark(port.column)}'"
    if port.kind == "category":
        return f"{name}: {_codes(port.levels)}; {OTHER} any other, {MISSING} missing"
    if port.kind == "date":
        waves = "".join(f", sin and cos of 2 pi days / {CYCLE_DAYS[x]}" for x in port.cycles)
        return f"{name}: days since 1970-01-01{waves}; NaN if missing"
    if port.encoder is None:
        return f"{name} as measured at this step; NaN if it was not"
    low, high = port.facts()["training_range"]
    return f"{name}, {low:.6g} to {high:.6g} in training; NaN if missing"
