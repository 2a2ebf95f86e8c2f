"""A program: primitives in running order, each with named inputs and a known shape."""

from collections.abc import Iterator
from functools import cached_property
from math import prod
from typing import Annotated

from pydantic import Field

from layerbook.program import fixed, learned
from layerbook.program.primitive import Shape, Weight, Weights
from layerbook.values import Value

INPUT = "input"
"""The name of a network's encoded rows."""

FED_BACK_WITHIN = 100
"""Standard deviations. Clipping what is fed back keeps an unstable model's answers finite."""

AnyPrimitive = Annotated[
    learned.Linear
    | learned.Convolution
    | learned.Recur
    | learned.Normalize
    | learned.Affine
    | learned.Embed
    | learned.Warp
    | learned.Waves
    | learned.Trees
    | fixed.Activate
    | fixed.Drop
    | fixed.Pool
    | fixed.Reduce
    | fixed.Pick
    | fixed.Reshape
    | fixed.Slice
    | fixed.Select
    | fixed.Add
    | fixed.Subtract
    | fixed.Concatenate,
    Field(discriminator="op"),
]


class Step(Value):
    name: str
    primitive: AnyPrimitive
    inputs: tuple[str, ...]
    layer: str
    """The layer, or the column, that this step is part of."""


class Program(Value):
    inputs: tuple[tuple[str, Shape], ...]
    steps: tuple[Step, ...]
    output: str
    per_step: bool = False
    """It answers at every step, from that step and earlier ones."""
    fed_back: int = 0
    """How many channels at the input's end hold the responses of the step before.

    Where these are NaN, the program's own last outputs stand in.
    """

    members: int = Field(1, ge=1, le=64)
    """In an ensemble, every weight has a first axis of members, whose outputs are averaged."""

    def shapes(self) -> dict[str, Shape]:
        return self._shapes

    @cached_property
    def _shapes(self) -> dict[str, Shape]:
        shapes = dict(self.inputs)
        for step in self.steps:
            shapes[step.name] = step.primitive.output_shape(*(shapes[x] for x in step.inputs))
        return shapes

    def with_input_shapes(self) -> Iterator[tuple[Step, list[Shape]]]:
        shapes = self.shapes()
        return ((step, [shapes[x] for x in step.inputs]) for step in self.steps)

    def weights(self) -> dict[str, Weight]:
        return self._weights

    @cached_property
    def _weights(self) -> dict[str, Weight]:
        return {
            f"{step.name}/{name}": weight
            for step, inputs in self.with_input_shapes()
            for name, weight in step.primitive.weights(*inputs).items()
        }

    def parameters(self, *, trainable: bool = True) -> int:
        weights = self.weights().values()
        return self.members * sum(w.size for w in weights if w.trainable == trainable)

    def operations(self) -> int:
        each = sum(step.primitive.operations(*x) for step, x in self.with_input_shapes())
        return self.members * each

    def values(self) -> int:
        """All that one member computes for one row."""
        return sum(map(prod, self.shapes().values()))

    def states(self) -> dict[str, Shape]:
        """What a per-step program carries along. Its last outputs are under INPUT."""
        states = {s.name: s.primitive.state(*x) for s, x in self.with_input_shapes()}
        carried = {name: shape for name, shape in states.items() if shape}
        return carried | ({INPUT: (self.fed_back,)} if self.fed_back else {})

    def reach(self) -> int:
        """How many earlier steps a per-step output reads, beside any recurrent state."""
        reaches = dict.fromkeys(dict(self.inputs), 0)
        for step in self.steps:
            reaches[step.name] = step.primitive.reach() + max(reaches[x] for x in step.inputs)
        return reaches[self.output] + bool(self.fed_back)

    def recurs(self) -> bool:
        return any(isinstance(step.primitive, learned.Recur) for step in self.steps)

    def shared_out(self, weights: Weights) -> list[Weights]:
        """Each member's own."""
        if self.members == 1:
            return [weights]
        return [{name: x[member] for name, x in weights.items()} for member in range(self.members)]

    def has_trees(self) -> bool:
        return any(isinstance(step.primitive, learned.Trees) for step in self.steps)

    def until(self, output: str) -> Program:
        """The steps that `output` depends on."""
        needed = {output}
        for step in reversed(self.steps):
            if step.name in needed:
                needed.update(step.inputs)
        return self.but(steps=[step for step in self.steps if step.name in needed], output=output)

    def dropout_rates(self) -> dict[str, float]:
        return {s.name: s.primitive.rate for s in self.steps if isinstance(s.primitive, fixed.Drop)}

    def structure(self) -> Program:
        """One member without its labels and dropout rates, so that none of these recompiles it."""
        return self._structure

    @cached_property
    def _structure(self) -> Program:
        steps = tuple(
            Step(
                name=step.name,
                primitive=fixed.Drop(rate=0) if step.primitive.op == "drop" else step.primitive,
                inputs=step.inputs,
                layer="",
            )
            for step in self.steps
        )
        return self.but(steps=steps, members=1)


class Builder:
    """Collects steps, checking each one's shape as it is added."""

    def __init__(self, *, per_step: bool = False, fed_back: int = 0) -> None:
        self.per_step, self.fed_back = per_step, fed_back
        self.inputs: dict[str, Shape] = {}
        self.steps: list[Step] = []
        self.shapes: dict[str, Shape] = {}
        self.layer = INPUT

    def input(self, name: str, shape: Shape) -> str:
        self.inputs[name] = self.shapes[name] = shape
        return name

    def add(self, primitive: AnyPrimitive, *inputs: str) -> str:
        if self.per_step:
            primitive.reach()
        name = f"{primitive.op}_{len(self.steps) + 1}"
        self.shapes[name] = primitive.output_shape(*(self.shapes[x] for x in inputs))
        self.steps.append(Step(name=name, primitive=primitive, inputs=inputs, layer=self.layer))
        return name

    def concatenate(self, parts: list[str]) -> str:
        return parts[0] if len(parts) == 1 else self.add(fixed.Concatenate(), *parts)

    def program(self, output: str) -> Program:
        inputs, steps = tuple(self.inputs.items()), tuple(self.steps)
        whole = Program(
            inputs=inputs,
            steps=steps,
            output=output,
            per_step=self.per_step,
            fed_back=self.fed_back,
        )
        return whole.until(output)
