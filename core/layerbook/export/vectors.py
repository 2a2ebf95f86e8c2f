"""Test vectors: simulated inputs within the training ranges, and the real model's answers."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from layerbook.data.encoders import CategoryEncoder, DateEncoder, NumberEncoder
from layerbook.data.series.clock import Clock
from layerbook.export.interface import Interface, Signal
from layerbook.export.ports import MISSING, OTHER, Port
from layerbook.program.encoding import Doubles

ROWS, FREE_STEPS, CHECKED_WINDOWS = 24, 12, 3
TOLERANCE = 1e-4
"""Times a target's standard deviation, or of a probability."""


@dataclass(frozen=True)
class Vectors:
    """Two runs from a fresh state. The first is complete; the second has gaps and a new level."""

    inputs: list[Doubles]
    """For each run: steps x the inputs' values, end to end."""
    outputs: list[Doubles]
    """NaN where nothing is checked."""
    tolerances: Doubles

    def csv(self, interface: Interface) -> str:
        names = [name for x in (*interface.inputs, *interface.outputs) for name in flat_names(x)]
        lines = [",".join(["run", *names])]
        for run, blocks in enumerate(zip(self.inputs, self.outputs, strict=True), 1):
            lines += (",".join([str(run), *map(_number, row)]) for row in np.hstack(blocks))
        return "\n".join([*lines, ""])


def flat_names(signal: Signal) -> list[str]:
    return (
        [f"{signal.name}[{n}]" for n in range(1, signal.size + 1)]
        if signal.size > 1
        else [signal.name]
    )


def _number(value: float) -> str:
    return "NaN" if np.isnan(value) else repr(float(value)).removesuffix(".0")


def vectors_for(interface: Interface) -> Vectors:
    frozen, random = interface.frozen, np.random.default_rng(0)
    encoding, series = frozen.model.encoding, frozen.series
    warmup = (series.warmup or 0) if series and frozen.program.fed_back else 0
    count = max(ROWS, frozen.window + CHECKED_WINDOWS, warmup + FREE_STEPS)
    if frozen.program.per_step and not frozen.program.fed_back:
        count += frozen.program.reach()
    inputs, outputs = [], []
    for has_gaps in (False, True):
        raw = {
            x.column: _simulated(interface, x, count + frozen.horizon, random) for x in frozen.ports
        }
        for port in frozen.ports if has_gaps else ():
            _spoil(raw[port.column], port, interface, random)
        inputs.append(np.hstack([_values(x, raw, count, warmup) for x in interface.inputs]))
        outputs.append(_answers(interface, raw, count))
    sizes = [signal.size for signal in interface.outputs]
    scales = np.ones((1, len(sizes)))
    if encoding.restore:
        typical = encoding.restored(np.zeros(len(encoding.targets)))
        scales[0, : len(typical)] = encoding.restored(np.ones(len(typical))) - typical
    # Float32 also loses in proportion to an answer that is far larger than usual.
    spans = np.nan_to_num(np.fmax.reduce(np.vstack(outputs)) - np.fmin.reduce(np.vstack(outputs)))
    return Vectors(inputs, outputs, TOLERANCE * np.maximum(np.repeat(scales[0], sizes), spans / 10))


def _simulated(
    interface: Interface, port: Port, count: int, random: np.random.Generator
) -> Doubles:
    """Steps x the port's values. A series moves smoothly, as a plant's inputs would."""
    encoder, encoding = port.encoder, interface.frozen.model.encoding
    shares = random.random(count)
    if interface.frozen.series:
        shares = (
            0.5
            + 0.3 * np.sin(np.arange(count) * random.uniform(0.1, 0.5) + 6 * shares[0])
            + (shares - 0.5) / 10
        )
    if isinstance(encoder, CategoryEncoder):
        return np.floor(shares * len(encoder.levels))[:, None] - (not encoder.levels)
    if isinstance(encoder, DateEncoder):
        days = np.sort(encoder.low + shares * (encoder.high - encoder.low))
        return encoder.signals(pd.Series(pd.to_datetime(np.round(days * 86_400), unit="s")))
    if isinstance(encoder, NumberEncoder):
        reader, values = encoder.reader, encoder.low + shares * (encoder.high - encoder.low)
    else:
        index = encoding.target_names.index(port.column)
        standard = np.tile(3 * (shares[:, None] - 0.5), len(encoding.targets))
        reader, values = encoding.targets[index], encoding.restored(standard)[:, index]
    return np.asarray((values[:, None] - reader.offset) / reader.scale)


def _spoil(values: Doubles, port: Port, interface: Interface, random: np.random.Generator) -> None:
    """A forecast starts from the last known target, so the checked steps keep theirs."""
    end = interface.frozen.window - 1 if interface.frozen.horizon else ROWS
    gaps = random.permutation(max(end, 0))[:3]
    values[gaps] = MISSING if port.kind == "category" else np.nan
    if port.kind == "category":
        values[gaps[:1]] = OTHER


def _values(signal: Signal, raw: dict[str, Doubles], count: int, warmup: int) -> Doubles:
    if signal.port is None:
        return (np.arange(count) < warmup)[:, None].astype(np.float64)
    own = raw[signal.port.column]
    if not signal.is_future:
        return own[:count]
    return np.array([own[step + 1 :].ravel()[: signal.size] for step in range(count)])


def _answers(interface: Interface, raw: dict[str, Doubles], count: int) -> Doubles:
    frozen, model = interface.frozen, interface.frozen.model
    readers = {
        x.name: x for x in (*(x.reader for x in model.encoding.inputs), *model.encoding.targets)
    }
    frame = pd.DataFrame(
        {readers[x.column].source: _as_in_a_file(x, raw[x.column]) for x in frozen.ports}
    )

    # The steps are in order, whatever dates they have, and none is dropped for being blank.
    clock = model.encoding.clock and Clock()
    model = replace(model, encoding=model.encoding.but(clock=clock))
    frame.insert(0, "\N{NUMERO SIGN} of the row", range(len(frame)), allow_duplicates=True)

    def predicted(rows: pd.DataFrame) -> Doubles:
        answers = model.predict(rows)
        if not model.encoding.classes:
            return answers[list(model.named(np.zeros((1, len(model.encoding.targets)))))].to_numpy()
        chances = answers.iloc[:, 1 : 1 + len(model.encoding.classes)].to_numpy()
        return np.column_stack([model.decision.classes(chances), chances])

    if not frozen.window:
        return predicted(frame)
    expected = np.full((count, sum(signal.size for signal in interface.outputs)), np.nan)
    for step in range(count - CHECKED_WINDOWS, count):
        rows = frame[: step + 1 + frozen.horizon].copy()
        if frozen.horizon:
            rows.loc[step + 1 :, [target.source for target in model.encoding.targets]] = np.nan
            expected[step, :-1] = predicted(rows).T.ravel()
        else:
            expected[step] = predicted(rows)[-1]
    if frozen.horizon:
        expected[:, -1] = np.arange(1, count + 1) >= frozen.window
    return expected


def _as_in_a_file(port: Port, values: Doubles) -> Any:
    if port.kind == "date":
        return pd.to_datetime(np.round(values[:, 0] * 86_400), unit="s")
    if port.kind == "number":
        return values[:, 0]
    assert port.encoder
    spelled = {new: old for old, new in port.encoder.reader.labels.items()}
    # A category that is numbered takes a word for a missing value.
    other = "9876543210" if port.encoder.reader.convention.is_numbered else "an unseen level"
    texts = [*(spelled.get(level, level) for level in port.levels), None, other]
    return pd.Series([texts[int(code)] for code in values[:, 0]], dtype="str")
