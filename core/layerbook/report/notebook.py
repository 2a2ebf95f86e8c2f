"""A run as a notebook or a script that, beside the data file, gives the same scores."""

import json
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Literal

from layerbook.design.data import Source
from layerbook.design.experiment import BUNDLED
from layerbook.errors import LayerbookError
from layerbook.model.model import Model
from layerbook.report.python import python

_Cell = tuple[Literal["markdown", "code"], str]


def repeating_code(model: Model) -> dict[str, str]:
    """By page: what trains this very model again."""
    if (origin := model.origin) is None:
        raise LayerbookError("This model holds no record of its training. Use a trained one.")

    def beside(source: Source) -> Source:
        return (
            source if source.file.startswith(BUNDLED) else source.but(file=Path(source.file).name)
        )

    data = origin.experiment.data.with_sources(beside)
    experiment = origin.experiment.but(data=data)
    network, names = experiment.network, {id(experiment.data): "data"}
    code = {
        "Data": f"import layerbook as lb\n\ndata = {python(data, {})}\ndataset = lb.prepare(data)"
    }
    if network:
        code["Network"], names[id(network)] = f"network = {python(network, {})}", "network"
    lines = [f"experiment = {python(experiment, names)}"]
    for number, stretch in enumerate(origin.stretches or [None], 1):
        options = ", resume=result" * (number > 1)
        if stretch and number < len(origin.stretches):
            options += f", training={python(stretch.training.but(budget=None, refit=False), {})}"
        if stretch and stretch.until:
            options += f", until={stretch.until}"
        lines.append(f"result = lb.train(experiment, dataset{options})")
    lines.append("model = result.model")
    if threshold := model.decision.threshold:
        label = python(model.encoding.classes[threshold.place], {})
        lines[-1] += f".with_threshold({label}, {threshold.probability!r})"
    scoring = "evaluation = lb.evaluate(model, dataset)\nprint(lb.verdict(evaluation))"
    return code | {"Train": "\n".join(lines), "Evaluate": scoring}


def to_notebook(model: Model, *, title: str = "", notes: Mapping[str, str] | None = None) -> str:
    """The text of an `.ipynb` file. `notes` go by page and cell, as in 'Data: Split'."""
    cells: list[dict[str, object]] = [
        {"cell_type": kind, "id": f"cell-{number}", "metadata": {}}
        | {"source": _as_markdown(text) if kind == "markdown" else text}
        | ({"execution_count": None, "outputs": []} if kind == "code" else {})
        for number, (kind, text) in enumerate(_cells(model, title, notes or {}))
    ]
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    notebook = {
        "cells": cells,
        "metadata": {"kernelspec": kernel},
        "nbformat": 4,
        "nbformat_minor": 5,
    }
    return json.dumps(notebook, indent=1)


def to_script(model: Model, *, title: str = "", notes: Mapping[str, str] | None = None) -> str:
    """The same cells as a `.py` file, in the form that editors run cell by cell."""
    # The first two lines of a file may name its encoding, so they are never the user's.
    blocks = ["# Made by Layerbook.\n# Run it beside the data file."]
    for kind, text in _cells(model, title, notes or {}):
        lines = ("".join(x if x.isprintable() else " " for x in line) for line in text.splitlines())
        comment = "\n".join(f"# {re.sub('^%', ' %', line)}".rstrip() for line in lines)
        blocks.append(f"# %% [markdown]\n{comment}" if kind == "markdown" else f"# %%\n{text}")
    return "\n\n".join(blocks) + "\n"


class _Heading(str):
    """Its leading hashes are ours."""


def _as_markdown(text: str) -> str:
    hashes, _, rest = text.partition(" ") if isinstance(text, _Heading) else ("", "", text)
    literal = re.sub(r"[!#$&*+\-<=>@\[-`|~]|:(?=/)", lambda mark: f"&#{ord(mark[0])};", rest)
    return f"{hashes} {literal}".strip().replace("\n", "  \n")


def _cells(model: Model, title: str, notes: Mapping[str, str]) -> Iterator[_Cell]:
    code = repeating_code(model)
    yield "markdown", _Heading(f"# {' '.join((title or 'A Layerbook model').split())}")
    for page, more in _showing(model).items():
        own = [text for place, text in notes.items() if place.startswith(f"{page}:")]
        if (blocks := [*filter(None, [code.get(page)]), *more]) or own:
            yield "markdown", _Heading(f"## {page}")
            yield from (("markdown", text) for text in own)
            yield from (("code", block) for block in blocks)


def _showing(model: Model) -> dict[str, list[str]]:
    """What each page shows. In a notebook, a cell's last value is displayed."""
    encoding, signature = model.encoding, model.encoding.signature()
    results = ["evaluation", "part = evaluation.headline_part"]
    if encoding.classes:
        results[-1] += "\nlb.figures.confusion(evaluation, part)"
        results.append("lb.figures.gains(evaluation, part, evaluation.class_of_interest())")
    elif signature.per_step or signature.forecast:
        results[-1] += "\nlb.figures.over_time(evaluation, part)"
    else:
        results[-1] += "\nlb.figures.predicted_against_true(evaluation, part)"
    results += ["lb.worst_rows(evaluation, part, 10)"]
    results += ["lb.figures.importance_bars(model, lb.importance(evaluation))"]
    is_network = not model.baseline
    return {
        "Data": ["dataset.profile", "dataset"],
        "Network": ["lb.figures.diagram(lb.analyze(network, dataset))"] * is_network,
        "Train": ["lb.figures.curves(result.history)"] * is_network,
        "Evaluate": results,
        "Compare": ["# lb.compare(experiment, dataset) ranks it among the baselines and others."],
        "Use": ['# model.save("model.layerbook")\n# model.predict("new rows.csv")'],
    }
