"""A model as every exporter reads it: ports, one member's program, and the way to the answers.

Dropout is dropped, and batch normalisation is folded away.
"""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby

import numpy as np

from layerbook.design.series import Series
from layerbook.design.signature import Signature
from layerbook.errors import LayerbookError
from layerbook.export.ports import Port, ports_of
from layerbook.model.model import Model
from layerbook.program import fixed, learned
from layerbook.program.primitive import Shape, Weights
from layerbook.program.program import INPUT, Builder, Program, Step


@dataclass(frozen=True)
class Frozen:
    """The ports need float64, and so does restoring the units. The program runs in float32."""

    model: Model
    ports: list[Port]
    program: Program
    members: list[Weights]

    @cached_property
    def signature(self) -> Signature:
        return self.model.encoding.signature()

    @cached_property
    def shapes(self) -> dict[str, Shape]:
        return self.program.shapes()

    @property
    def divisor(self) -> float:
        """Of the sum of the members' outputs: their number, times the calibration."""
        return len(self.members) * self.model.decision.temperature

    @property
    def series(self) -> Series | None:
        """None where each row stands alone, even if it holds a sequence."""
        return self.model.encoding.series if self.model.encoding.clock else None

    @property
    def window(self) -> int:
        """The past steps that are kept, where the network cannot stream. Otherwise 0."""
        return self.series.lookback or 0 if self.series and not self.series.per_step else 0

    @property
    def horizon(self) -> int:
        return self.signature.forecast.horizon if self.signature.forecast else 0

    def layers(self) -> list[tuple[str, list[Step]]]:
        """In running order."""
        return [(name, list(own)) for name, own in groupby(self.program.steps, lambda x: x.layer)]


def freeze(model: Model) -> Frozen:
    if model.program.has_trees():
        raise LayerbookError(
            f"A {model.title} model is made of trees, which do not export. Choose a network."
        )
    if not all(np.isfinite(array).all() for array in model.weights.values()):
        raise LayerbookError("This model's weights are not finite. Train it again.")
    members = [_member(model.program, own) for own in model.program.shared_out(model.weights)]
    return Frozen(model, ports_of(model.encoding), members[0][0], [own for _, own in members])


def _member(program: Program, given: Weights) -> tuple[Program, Weights]:
    builder, weights = Builder(per_step=program.per_step, fed_back=program.fed_back), Weights()
    names = {INPUT: builder.input(INPUT, dict(program.inputs)[INPUT])}
    readers = Counter(name for step in program.steps for name in step.inputs)
    # A step's output may be changed in place only if nothing else reads it.
    private: set[str] = set()
    for step, shapes in program.with_input_shapes():
        builder.layer = step.layer
        x, *others = (names[name] for name in step.inputs)
        own = {key: given[f"{step.name}/{key}"] for key in step.primitive.weights(*shapes)}
        if isinstance(spec := step.primitive, fixed.Drop):
            names[step.name] = x
            continue
        if isinstance(spec, learned.Normalize) and spec.over == "batch":
            factor = own["scale"] / np.sqrt(own["variance"] + np.float32(spec.epsilon))
            if step.inputs[0] in private:
                weights[f"{x}/kernel"] = weights[f"{x}/kernel"] * factor
                weights[f"{x}/bias"] = (weights[f"{x}/bias"] - own["mean"]) * factor + own["bias"]
                names[step.name] = x
                continue
            spec, own = (
                learned.Affine(),
                {"factor": factor, "offset": own["bias"] - own["mean"] * factor},
            )
        name = names[step.name] = builder.add(spec, x, *others)
        weights |= {f"{name}/{key}": array for key, array in own.items()}
        if "kernel" in own and readers[step.name] == 1:
            private.add(step.name)
    return builder.program(names[program.output]), weights
