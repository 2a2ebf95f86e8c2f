"""Models that were judged on the same rows, ranked on their validation scores alone."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import pandas as pd

from layerbook.design.experiment import Experiment
from layerbook.errors import LayerbookError, listed, unknown
from layerbook.evaluation.standing import Interval, Metric, Standing
from layerbook.jobs.result import Summary
from layerbook.values import Value

RISK = 0.05
"""Of calling a difference real by chance, shared among all the comparisons with one model."""


@dataclass(frozen=True)
class Entry:
    name: str
    experiment: Experiment
    summary: Summary
    standing: Standing
    run: int | None = None
    """Its number, in a project."""


class Attempt(Value):
    name: str
    state: Literal["waiting", "running", "done", "failed", "unfinished"] = "waiting"
    error: str | None = None


class Board:
    def __init__(
        self,
        entries: Iterable[Entry],
        metric: Metric | None = None,
        attempts: Iterable[Attempt] = (),
    ) -> None:
        """By default it ranks on log loss or RMSE. Of equals, the earlier entry stays ahead."""
        entries = list(entries)
        taken = {entry.name for entry in entries}
        self.unranked = [
            x.but(name=f"{x.name} (anew)") if x.name in taken else x
            for x in attempts
            if x.state != "done"
        ]
        if len({(x.standing.split, x.standing.folds) for x in entries}) != 1:
            raise LayerbookError("Only runs on the same data and split can be ranked together.")
        self.folds = entries[0].standing.folds
        self.metrics: tuple[Metric, ...] = ("rmse", "mae")
        if entries[0].summary.task == "classification":
            self.metrics = ("log_loss", "accuracy")
        self.metric = metric or self.metrics[0]
        if self.metric not in self.metrics:
            raise unknown("score", self.metric, self.metrics)
        self.sign = -1 if self.metric == "accuracy" else 1
        self.entries = sorted(entries, key=self._error)
        self.trivial = next((x for x in self.entries if x.experiment.baseline == "trivial"), None)
        self._by_name = {entry.name: entry for entry in self.entries}

    def _error(self, entry: Entry) -> float:
        score = entry.standing.validation.scores[self.metric]
        return float("inf") if score is None else self.sign * score

    def __getitem__(self, name: str) -> Entry:
        if name not in self._by_name:
            raise unknown("model", name, self._by_name)
        return self._by_name[name]

    @property
    def best(self) -> Entry:
        return self.entries[0]

    def lead(self, first: str, second: str) -> Interval | None:
        """How much better the first scores. The interval widens with the number of models."""
        worse, better = [self[x].standing.validation for x in (second, first)][:: self.sign]
        return worse.minus(better, self.metric, RISK / max(len(self.entries) - 1, 1))

    def is_better(self, first: str, second: str) -> bool:
        """Beyond chance, and beyond rounding."""
        lead, score = self.lead(first, second), self[second].standing.validation.scores[self.metric]
        return lead is not None and lead.low > 1e-6 * (score or 0)

    def records(self) -> list[dict[str, Any]]:
        """As `--json` prints them."""
        return self._records

    @cached_property
    def _records(self) -> list[dict[str, Any]]:
        return [
            {
                "model": entry.name,
                "validation": entry.standing.validation.scores,
                "test": entry.standing.test.scores if entry.standing.test else {},
                "intervals": dict(self._intervals(entry)),
                "beats_trivial": self.trivial and self.is_better(entry.name, self.trivial.name),
                "behind_best": self.is_better(self.best.name, entry.name),
                "seconds": entry.summary.seconds.train,
                "compile_seconds": entry.summary.seconds.compile,
                "parameters": entry.summary.parameters,
            }
            for entry in self.entries
        ]

    def _intervals(self, entry: Entry) -> Iterator[tuple[str, dict[str, list[float]]]]:
        for part, held in (
            ("validation", entry.standing.validation),
            ("test", entry.standing.test),
        ):
            found = {metric: held.interval(metric) for metric in self.metrics if held}
            yield part, {name: [x.low, x.high] for name, x in found.items() if x and x.high < 1e300}

    def table(self) -> pd.DataFrame:
        rows = []
        for record in self.records():
            row = {"model": record["model"]}
            for part in ("validation", "test"):
                ends = record["intervals"][part].get(self.metric, [None, None])
                row |= {f"{part} {x}": record[part].get(x) for x in self.metrics}
                row |= {f"{part} low": ends[0], f"{part} high": ends[1]}
            rest = ("beats_trivial", "behind_best", "seconds", "compile_seconds", "parameters")
            rows.append(row | {name: record[name] for name in rest})
        return pd.DataFrame(rows).dropna(axis=1, how="all")

    def differences(self, first: str, second: str) -> pd.DataFrame:
        """The settings in which two entries differ."""
        own, other = (dict(_settings(self[name].experiment)) for name in (first, second))
        names = [name for name in own | other if own.get(name) != other.get(name)]
        columns = {first: map(own.get, names), second: map(other.get, names)}
        texts = {key: list(map(_plain, xs)) for key, xs in columns.items()}
        return pd.DataFrame(texts, pd.Index(names, name="setting"))


def _settings(experiment: Experiment) -> Iterator[tuple[str, object]]:
    yield "model", experiment.baseline or "network"
    for layer in experiment.network.layers if experiment.network else ():
        own = layer.model_dump(exclude={"name", "type"}, exclude_defaults=True)
        shown = ", ".join(f"{name.replace('_', ' ')} {_plain(x)}" for name, x in own.items())
        yield f"layer {layer.name}", f"{layer.title}: {shown}" if shown else layer.title
    if not experiment.baseline:
        yield from _flat("", experiment.training)
    yield "seed", experiment.seed
    yield from _flat("data ", experiment.data)


def _plain(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, tuple):
        return listed(value, len(value)) or "none"
    return "–" if value is None else str(value)


def _flat(prefix: str, value: Value | dict[str, Any]) -> Iterator[tuple[str, object]]:
    for name, own in dict(value).items():
        if isinstance(own, Value | dict):
            yield from _flat(f"{prefix}{name} ", own)
        else:
            yield f"{prefix}{name}".replace("_", " "), own
