"""What the explanations share: the rows to alter, how many can be afforded, and what to watch."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from layerbook.data.dataset import Part
from layerbook.data.encoding import Floats
from layerbook.data.series.part import SeriesPart
from layerbook.model.model import Model
from layerbook.program.encoding import Doubles

WORK = 2e10
"""Multiply-adds for one explanation: about a second of two cores."""
MOST_CELLS, CELLS_AT_A_TIME = 60_000_000, 8_000_000
STEPS_BESIDE_A_STATE = 96


def affordable(model: Model, shape: tuple[int, ...]) -> int:
    """How many rows or windows of this shape one explanation may run."""
    program = model.program
    work = program.operations() * (shape[0] if program.per_step else 1)
    slowness = 60 if program.has_trees() else 4 if len(shape) > 1 else 1
    return int(min(WORK / (work * slowness + 3_000), MOST_CELLS / np.prod(shape)))


def watched_output(model: Model, name: object | None) -> int:
    """The place of a class or a target. By default, the threshold's class or else the last."""
    encoding, threshold = model.encoding, model.decision.threshold
    if name is not None:
        return encoding.output_number(name)
    return threshold.place if threshold else max(len(encoding.classes) - 1, 0)


def answers(model: Model, features: Floats) -> Doubles:
    """Rows x answers. Of a per-step model those of the last step, and of a forecast all."""
    outputs = model.outputs(features)
    outputs = outputs[:, -1] if model.program.per_step else outputs
    return model.answers(outputs.reshape(-1, outputs.shape[-1])).reshape(outputs.shape)


@dataclass(frozen=True)
class Probe:
    """A part's rows, or the windows that end at its scored steps."""

    model: Model
    part: Part
    shape: tuple[int, ...]
    groups: dict[str, slice]
    """Each column's place on the last axis."""

    @classmethod
    def of(cls, model: Model, part: Part) -> Self:
        encoding, program = model.encoding, model.program
        signature, groups = encoding.signature(), encoding.places()
        shape = signature.input_shape
        if signature.forecast or signature.fed_back:
            for place, name in enumerate(encoding.target_names, signature.features):
                groups[f"past {name}"] = slice(place, place + 1)
        if program.per_step:
            remembers = program.recurs() or program.fed_back
            shape = (program.reach() + (STEPS_BESIDE_A_STATE if remembers else 1), shape[1])
        return cls(model, part, shape, groups)

    def __len__(self) -> int:
        return len(self.part.origins if isinstance(self.part, SeriesPart) else self.part)

    def take(self, chosen: np.ndarray, *, free: bool = True) -> tuple[Floats, Any]:
        """Features and truth. A feedback model runs `free` after its warm-up."""
        part, series = self.part, self.model.encoding.series
        if not isinstance(part, SeriesPart):
            return part.features[chosen], part.truth[chosen]
        assert series
        track, horizon = part.track, part.is_scored.shape[1]
        origins = part.origins[chosen]
        steps = origins[:, None] + np.arange(horizon - self.shape[0], horizon)
        is_own = steps >= track.timeline.first_steps[origins, None]
        features = np.where(is_own[..., None], track.signals[np.maximum(steps, 0)], np.float32(0))
        if free and (fed := self.model.program.fed_back):
            features[:, min(series.warmup or 0, self.shape[0] // 2) + 1 :, -fed:] = np.nan
        truth = track.truth[steps[:, -horizon:]]
        return features, truth[:, 0] if series.per_step else truth
