"""Findings about classes, gaps and size. Nothing is left out for these."""

from collections.abc import Iterator

import numpy as np

from layerbook.data.checks.finding import Finding, Remedy
from layerbook.data.columns import Columns
from layerbook.data.kinds.column import Typed
from layerbook.data.kinds.numbers import number_text
from layerbook.design.data import Data, Filter
from layerbook.errors import counted, listed, quoted

RARE_CLASS_ROWS = 5
FEW_ROWS, FEWEST_STEPS = 60, 4
MAY_COUNT_FROM = 4
"""Levels. With fewer, a category and a number teach a network much the same."""


def class_findings(data: Data, name: str, target: Typed) -> Iterator[Finding]:
    counts = target.values.value_counts()
    counts = counts[counts > 0]
    rare = counts[counts < RARE_CLASS_ROWS]
    if len(rare) and data.split.validation + data.split.test:
        sizes = listed(f"'{label}' ({counted(count, 'row')})" for label, count in rare.items())
        filters = [Filter(column=name, test="≠", value=str(label)) for label in rare.index]
        remedy = Remedy("Leave these rows out", {"data": {"filters": (*data.filters, *filters)}})
        yield Finding(
            "rare classes",
            f"Too rare to be learned or scored well: {sizes}. A class's only row "
            "stays in training.",
            (name,),
            remedy if len(counts) - len(rare) >= 2 else None,
        )
    common = counts[counts >= RARE_CLASS_ROWS]
    if len(common) > 1 and common.iloc[0] >= 8 * common.iloc[-1]:
        shares = common / counts.sum()
        yield Finding(
            "imbalance",
            f"The classes are unbalanced: '{shares.index[0]}' has {shares.iloc[0]:.0%} of the rows "
            f"and '{shares.index[-1]}' {shares.iloc[-1]:.1%}. Accuracy alone will flatter a model.",
            (name,),
            Remedy("Weight the classes equally", {"training": {"class_weights": "balanced"}}),
        )


def missing_findings(data: Data, inputs: Columns) -> Iterator[Finding]:
    shares = {name: column.missing / len(column.values) for name, column in inputs.items()}
    if sparse := [name for name, share in shares.items() if share >= 0.4]:
        described = listed(f"'{name}' ({shares[name]:.0%})" for name in sparse)
        remedy = Remedy("Leave out", {"data": data.with_columns(sparse, role="ignored")})
        yield Finding(
            "missing",
            f"Many values are missing, and will be filled in: {described}.",
            tuple(sparse),
            remedy if len(sparse) < len(inputs) else None,
        )


def code_findings(data: Data, inputs: Columns) -> Iterator[Finding]:
    """The cells cannot tell a month or a branch from a count."""
    codes = [
        name
        for name, column in inputs.items()
        if column.kind == "category" and data.column(name).kind is None
        if column.convention.is_numbered and column.distinct >= MAY_COUNT_FROM
    ]
    if codes:
        yield Finding(
            "codes",
            f"Read as categories, being a few whole numbers: {quoted(codes)}. A count or a rating "
            "is better read as a number, so that the model knows its order and can go beyond it.",
            tuple(codes),
            Remedy("Read as numbers", {"data": data.with_columns(codes, kind="number")}),
            handled=True,
        )


def sentinel_findings(data: Data, columns: Columns) -> Iterator[Finding]:
    taken: dict[float, list[str]] = {}
    for name, column in columns.items():
        if data.column(name).sentinels is not None:
            continue
        for value in column.convention.sentinels or ():
            taken.setdefault(value, []).append(name)
        if column.kind == "number" and (high := _high_sentinel(column)) is not None:
            sentinels = (*(column.convention.sentinels or ()), high)
            yield Finding(
                "sentinel",
                f"{number_text(high)} in '{name}' lies far above its other values. "
                "It may stand for 'no value'; for now it is a number.",
                (name,),
                Remedy(
                    "Treat as missing", {"data": data.with_columns([name], sentinels=sentinels)}
                ),
            )
    for value, names in taken.items():
        yield Finding(
            "sentinel",
            f"{number_text(value)} lies far below all other values of {quoted(names)}, "
            "so it is taken as missing.",
            tuple(names),
            Remedy("Keep as a number", {"data": data.with_columns(names, sentinels=())}),
            handled=True,
        )


def _high_sentinel(column: Typed) -> float | None:
    values = column.values.to_numpy()
    highest = float(np.fmax.reduce(values, initial=-np.inf))
    if highest not in (99, 999, 9999, 99_999, 999_999, 9_999_999) or (values == highest).sum() < 2:
        return None
    return highest if 0 < values[values < highest].max(initial=0) < highest / 3 else None


def size_findings(rows: int, inputs: int) -> Iterator[Finding]:
    if rows < max(FEW_ROWS, 2 * inputs):
        yield Finding(
            "few rows",
            f"{counted(rows, 'row')} for {counted(inputs, 'input')} is little to learn from, and "
            "scores will be uncertain. A network without hidden layers is the safer choice.",
            remedy=Remedy("Use no hidden layer", {"network": "linear"}),
        )


def sequence_findings(steps: int) -> Iterator[Finding]:
    if steps < FEWEST_STEPS:
        yield Finding(
            "few steps",
            f"Each row is taken for a sequence of only {counted(steps, 'step')}, its columns of "
            "numbers. If they are separate measurements, the rows are better used as a table.",
            remedy=Remedy("Use as a table", {"data": {"series": None}, "network": None}),
        )
