"""Lowering a network to a program, with its shapes, counts and faults."""

from dataclasses import dataclass, field
from functools import lru_cache
from graphlib import CycleError, TopologicalSorter

from layerbook.design.data import Task
from layerbook.design.layers import AnyLayer, InverseNorm, Lowering
from layerbook.design.network import Network
from layerbook.design.signature import AHEAD, Frame, Signature
from layerbook.errors import LayerbookError, counted, quoted
from layerbook.program import fixed
from layerbook.program.primitive import Shape, ShapeError, shape_text, values_text
from layerbook.program.program import INPUT, Program

MOST_PARAMETERS = 200_000_000
_SOURCE_TITLES = {INPUT: "Input", AHEAD: "Known ahead"}


@dataclass(frozen=True)
class Problem:
    layer: str
    message: str

    def __str__(self) -> str:
        return f"Layer '{self.layer}' {self.message}"


@dataclass(frozen=True)
class LayerSummary:
    name: str
    title: str
    sources: tuple[str, ...]
    shape: Shape | None
    per_step: bool
    trainable: int = 0
    non_trainable: int = 0

    @property
    def shape_in_words(self) -> str:
        if self.shape is None:
            return ""
        return f"steps × {self.shape[-1]}" if self.per_step else shape_text(self.shape)


@dataclass
class Analysis:
    layers: list[LayerSummary] = field(default_factory=list)
    errors: list[Problem] = field(default_factory=list)
    warnings: list[Problem] = field(default_factory=list)
    lowered: Program | None = None

    @property
    def trainable(self) -> int:
        return sum(layer.trainable for layer in self.layers)

    @property
    def non_trainable(self) -> int:
        return sum(layer.non_trainable for layer in self.layers)

    def table(self) -> list[dict[str, object]]:
        return [
            {
                "layer": layer.name,
                "type": layer.title,
                "output shape": layer.shape_in_words,
                "parameters": layer.trainable + layer.non_trainable,
                "trainable": layer.trainable,
                "non-trainable": layer.non_trainable,
                "fed by": ", ".join(layer.sources),
            }
            for layer in self.layers
        ]

    @property
    def receptive_field(self) -> int | None:
        """The steps that a per-step output reads. None where state or feedback reaches further."""
        program = self.program()
        is_bounded = program.per_step and not (program.recurs() or program.fed_back)
        return program.reach() + 1 if is_bounded else None

    @property
    def operations(self) -> int:
        """Multiply-adds for one step of a per-step network, or else for one row or window."""
        return self.program().operations()

    def program(self) -> Program:
        """Gives logits for classes, and standardised values for numbers."""
        if self.lowered is None:
            raise LayerbookError(str(self.errors[0]))
        return self.lowered


def analyze(network: Network, signature: Signature) -> Analysis:
    analysis = Analysis()
    lowering = Lowering(signature)
    frame = Frame(lowering, signature)
    results, lowering.source = dict(frame.sources), frame.sources[INPUT]
    sources = network.sources()
    layers = {layer.name: layer for layer in network.layers}
    for name in _running_order(sources, analysis):
        lowering.layer = name
        try:
            _check_wiring(layers[name], sources, frame)
            if all(source in results for source in sources[name]):
                results[name] = layers[name].lower(
                    lowering, *map(results.__getitem__, sources[name])
                )
        except ShapeError as error:
            analysis.errors.append(Problem(name, str(error)))

    last = [INPUT, *layers][-1]
    if not network.connected:
        analysis.errors.append(Problem(last, "does not reach the output. Connect a layer to it."))
    if not analysis.errors:
        lowering.layer = last
        _finish(analysis, lowering, frame, results[last])
    analysis.layers = _summaries(network, lowering, results, analysis.lowered)
    fed = {source for names in sources.values() for source in names} | {last}
    unused = "feeds nothing, so it is not used. Connect it or remove it."
    analysis.warnings += [Problem(name, unused) for name in layers if name not in fed]
    if AHEAD in frame.sources.keys() - fed:
        unread = "feeds nothing, so the future of these inputs is not used. Flatten and join it."
        analysis.warnings.append(Problem(AHEAD, unread))
    return analysis


@lru_cache(maxsize=32)
def program_of(network: Network, signature: Signature) -> Program:
    """Remembered, since a small job takes little longer than its analysis."""
    return analyze(network, signature).program()


def _running_order(sources: dict[str, tuple[str, ...]], analysis: Analysis) -> list[str]:
    try:
        return [name for name in TopologicalSorter(sources).static_order() if name in sources]
    except CycleError as error:
        cycle = error.args[1]
        message = f"feeds itself ({' → '.join(cycle)}). Remove one of these connections."
        analysis.errors.append(Problem(cycle[0], message))
        return []


def _check_wiring(layer: AnyLayer, sources: dict[str, tuple[str, ...]], frame: Frame) -> None:
    names = sources[layer.name]
    if layer.name in frame.sources:
        raise ShapeError("has the name of an input. Give it another.")
    if absent := [name for name in names if name not in frame.sources and name not in sources]:
        raise ShapeError(
            f"reads from {quoted(absent)}, which is no layer. Choose its inputs again."
        )
    if isinstance(layer, InverseNorm) and any(layer.name in read for read in sources.values()):
        raise ShapeError("gives the targets' own units, so no layer can follow. Move it last.")
    if not names:
        raise ShapeError("has no input. Connect a layer to it.")
    if layer.merges and len(names) < 2:
        raise ShapeError("joins two or more layers. Choose its inputs.")
    if not layer.merges and len(names) != 1:
        raise ShapeError(
            f"takes one input, but has {len(names)}. Choose one; Add and Concatenate join several."
        )


def _finish(analysis: Analysis, lowering: Lowering, frame: Frame, output: str) -> None:
    try:
        _check_output_shape(lowering.shapes[output], frame.signature)
        output = _without_final_softmax(lowering, output, frame.signature.task)
        program = lowering.program(frame.answer(output))
        if not 0 < program.parameters() <= MOST_PARAMETERS:
            raise ShapeError(
                f"ends a network with {program.parameters():,} weights, but 1 to "
                f"{MOST_PARAMETERS:,} can be trained. Add or change a Dense layer."
            )
    except ShapeError as error:
        analysis.errors.append(Problem(lowering.layer, str(error)))
        return
    analysis.lowered = program
    final = next(step for step in program.steps if step.name == output)
    if isinstance(final.primitive, fixed.Activate):
        message = (
            f"ends in {final.primitive.function}, which limits what the network can answer. "
            "An output layer needs no activation."
        )
        analysis.warnings.append(Problem(final.layer, message))


def _check_output_shape(shape: Shape, signature: Signature) -> None:
    if signature.per_step:
        shape = shape[1:]
    if shape == (signature.outputs,):
        return
    each = "class" if signature.task == "classification" else "target"
    each += " and step ahead" if signature.forecast else ""
    remedy = "Flatten or Global pooling, then a Dense layer" if len(shape) > 1 else "a Dense layer"
    raise ShapeError(
        f"gives {values_text(shape)}{' a step' * signature.per_step}, but the task needs "
        f"{counted(signature.outputs, 'value')}, one for each {each}. "
        f"End with {remedy} whose units are left empty."
    )


def _without_final_softmax(lowering: Lowering, output: str, task: Task) -> str:
    """The loss and the model apply softmax themselves, so a drawn one is taken off."""
    steps = {step.name: step for step in lowering.steps}

    def softmax_behind(name: str) -> bool:
        if name not in steps:
            return False
        primitive = steps[name].primitive
        if isinstance(primitive, fixed.Drop | fixed.Reshape):
            return softmax_behind(steps[name].inputs[0])
        return isinstance(primitive, fixed.Activate) and primitive.function == "softmax"

    if softmax_behind(output) and task == "regression":
        raise ShapeError("gives probabilities (softmax), but the target is a number. Remove it.")
    while softmax_behind(output):
        if not isinstance(steps[output].primitive, fixed.Activate):
            raise ShapeError("comes after the final softmax. Move the softmax to the end.")
        output = steps[output].inputs[0]
    return output


def _summaries(
    network: Network, lowering: Lowering, results: dict[str, str], program: Program | None
) -> list[LayerSummary]:
    titles = {name: title for name, title in _SOURCE_TITLES.items() if name in results}
    titles |= {layer.name: layer.title for layer in network.layers}
    counts = {name: [0, 0] for name in titles}
    for step in program.steps if program else lowering.steps:
        for weight in step.primitive.weights(*(lowering.shapes[x] for x in step.inputs)).values():
            counts[step.layer][not weight.trainable] += weight.size
    sources = network.sources()
    return [
        LayerSummary(
            name,
            title,
            sources.get(name, ()),
            lowering.shapes[results[name]] if name in results else None,
            lowering.per_step,
            *counts[name],
        )
        for name, title in titles.items()
    ]
