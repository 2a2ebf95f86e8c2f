"""The whole data check: which columns are inputs, how to split, and what to tell the user."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache, partial
from typing import Any

import numpy as np

from layerbook.data.checks import identifiers, quality, relatives
from layerbook.data.checks.finding import Exclusion, Finding, Remedy
from layerbook.data.checks.leaks import exact_leaks
from layerbook.data.checks.suspects import suspects
from layerbook.data.columns import Columns
from layerbook.data.series.suggesting import beats_regularly, named_like_time
from layerbook.data.table import Rows, Table
from layerbook.design.data import Data, Split
from layerbook.errors import LayerbookError, counted, quoted

SAMPLE_CELLS = 1_500_000


@dataclass
class Review:
    inputs: list[str]
    split: Split
    """With its method resolved."""
    reasons: dict[str, str] = field(default_factory=dict)
    """Why each column that is no input was left out."""
    findings: list[Finding] = field(default_factory=list)
    records: Rows | None = None
    """Equal for copies of a record, where these must stay on one side of the split."""


def review(data: Data, columns: Columns, table: Table) -> Review:
    """`columns` holds the rows that have a target, or all rows while none is chosen."""
    result = Review(inputs=[], split=data.split)
    for name in columns.keys() - data.targets:
        left_out = (
            data.column(name).role == "ignored" if data.inputs is None else name not in data.inputs
        )
        if left_out:
            result.reasons[name] = "you left it out"
    result.inputs = [name for name in columns if name not in (*data.targets, *result.reasons)]
    if data.series:
        _set_series_roles(data, columns, result)
    if not data.series or data.has_a_sequence_a_row:
        _choose_split(data, columns, result)

    for test in (identifiers.uninformative, identifiers.identifier):
        found = (test(name, columns[name]) for name in result.inputs)
        if data.has_a_sequence_a_row:  # a step that never varies still has its place
            found = (x for x in found if x and x.topic != "constant")
        for exclusion in _grouped([x for x in found if x]):
            _exclude(exclusion, data, result)
    sample = cache(partial(_sample, columns, [*result.inputs, *data.targets], data.targets))
    sampled = (data.model_dump_json(exclude={"split", "scaling"}), *result.inputs)

    def relations(search: Callable[..., Iterable[Any]], target: str, *first: object) -> list[Any]:
        """These are most of the check's work, and an edit of the split leaves them as they were."""

        def work() -> list[Any]:
            return list(search(*first, sample()[target], {x: sample()[x] for x in result.inputs}))

        return table.remembered((search, target, sampled, *result.inputs), work)

    for target in data.targets:
        for exclusion in relations(exact_leaks, target, target):
            _exclude(exclusion, data, result)

    inputs = {name: columns[name] for name in result.inputs}
    result.findings += quality.sentinel_findings(data, columns)
    result.findings += quality.missing_findings(data, inputs)
    result.findings += quality.code_findings(data, inputs)
    for target in data.targets:
        if not (data.series and data.series.task == "forecast"):
            result.findings += _suspect_findings(data, target, relations(suspects, target), result)
        if columns[target].kind == "category":
            result.findings += quality.class_findings(data, target, columns[target])
    if data.targets and (not data.series or data.has_a_sequence_a_row):
        _find_copies(data, inputs, result)
    if data.targets and not data.series:
        result.findings += quality.size_findings(len(columns[data.targets[0]].values), len(inputs))
    if data.has_a_sequence_a_row:
        result.findings += quality.sequence_findings(len(inputs))
    return result


def _set_series_roles(data: Data, columns: Columns, result: Review) -> None:
    assert data.series
    reasons = dict.fromkeys(data.test_columns.values(), "it holds the test part")
    if data.has_a_sequence_a_row:
        reasons |= {x: "a step must be a number" for x in columns if columns[x].kind != "number"}
    reasons |= {data.series.time or "": "it is the time"}
    reasons |= {data.series.recording or "": "it names the recordings"}
    result.reasons |= {name: reasons[name] for name in result.inputs if name in reasons}
    result.inputs = [name for name in result.inputs if name not in reasons]


def _is_asked_for(data: Data, name: str) -> bool:
    return data.inputs is not None or data.column(name).role == "input"


def _grouped(exclusions: list[Exclusion]) -> Iterator[Exclusion]:
    """A wide table gets one finding for each reason, not thousands."""
    for topic, reason in dict.fromkeys((x.topic, x.reason) for x in exclusions):
        alike = [x for x in exclusions if x.reason == reason]
        if len(alike) <= 3:
            yield from alike
        else:
            names = tuple(name for x in alike for name in x.columns)
            yield Exclusion(topic, names, reason.replace("it ", "each ", 1))


def _exclude(exclusion: Exclusion, data: Data, result: Review) -> None:
    names, topic = list(exclusion.columns), exclusion.topic
    dropped = [name for name in names if not _is_asked_for(data, name)]
    is_useless = topic in ("constant", "text") or "name" in exclusion.reason
    if len(dropped) == len(result.inputs) and not is_useless:
        message = f"{quoted(names)}: {exclusion.reason}. Used only because no other input is left."
        result.findings.append(Finding(topic, message, exclusion.columns))
        return
    if asked := [name for name in names if name not in dropped]:
        remedy = Remedy("Leave out", {"data": data.with_columns(asked, role="ignored")})
        message = f"Using {quoted(asked)} as you asked, although {exclusion.reason}."
        result.findings.append(Finding(topic, message, tuple(asked), remedy))
    if dropped:
        result.reasons |= dict.fromkeys(dropped, exclusion.reason)
        result.inputs = [name for name in result.inputs if name not in result.reasons]
        undo = Remedy("Use anyway", {"data": data.with_columns(dropped, role="input")})
        message = f"Left out {quoted(dropped)}: {exclusion.reason}."
        remedy_or_none = None if topic == "constant" else undo
        result.findings.append(
            Finding(topic, message, tuple(dropped), remedy_or_none, handled=True)
        )


def _sample(columns: Columns, names: list[str], targets: tuple[str, ...]) -> Columns:
    """Enough rows to find exact relations in, with the rare classes well represented."""
    target = columns[targets[0]]
    rows, wanted = len(target.values), int(np.clip(SAMPLE_CELLS // len(names), 600, 10_000))
    if rows <= wanted:
        return columns
    chances = np.full(rows, wanted / rows)
    if target.kind == "category":
        labels = target.values.cat.codes.to_numpy()
        chances = np.maximum(chances, wanted / 20 / target.distinct / np.bincount(labels)[labels])
    chosen = np.flatnonzero(np.random.default_rng(0).random(rows) < chances)
    return {name: columns[name].take(chosen) for name in names}


def _suspect_findings(
    data: Data, target: str, found: list[tuple[tuple[str, ...], float]], result: Review
) -> Iterator[Finding]:
    named = {
        name for x in result.findings if x.topic not in ("missing", "codes") for name in x.columns
    }
    for names, share in found:
        if named.issuperset(names):
            continue
        remedy = Remedy("Leave out", {"data": data.with_columns(list(names), role="ignored")})
        yield Finding(
            "suspect",
            f"{quoted(names)} alone can explain {min(share, 0.99):.0%} or more of "
            f"'{target}'. That is "
            "fine if known before the target is, and a leak if not. Kept for now.",
            names,
            remedy if len(names) < len(result.inputs) else None,
        )


def _choose_split(data: Data, columns: Columns, result: Review) -> None:
    split = data.split
    if split.method in ("group", "time") and split.column is None:
        raise LayerbookError(f"A split by {split.method} needs a column. Choose one.")
    if split.method == "auto":
        result.split = split.but(method="stratified", column=None)
        if data.targets and split.validation + split.test:
            _suggest_split(data, columns, result)
    name = result.split.column
    if result.split.method == "group" and name in result.inputs and not _is_asked_for(data, name):
        result.inputs.remove(name)
        result.reasons[name] = "it holds the groups of the split"


def _suggest_split(data: Data, columns: Columns, result: Review) -> None:
    def split_by(method: str, name: str | None) -> dict[str, object]:
        return {"data": {"split": {"method": method, "column": name}}}

    undo = Remedy("Split at random", split_by("stratified", None))
    others = {name: column for name, column in columns.items() if name not in data.targets}
    for name in [name for name in others if relatives.may_be_group(name, others[name])][:3]:
        if any(relatives.settles(others[name], columns[target]) for target in data.targets):
            result.split = data.split.but(method="group", column=name)
            message = (
                f"Rows with the same '{name}' share their target, so each such group is kept on "
                "one side of the split. The score is then for groups that the model has not seen."
            )
            result.findings.append(Finding("groups", message, (name,), undo, handled=True))
            return
        message = (
            f"Several rows share each '{name}'. If the model will be used on new ones, "
            "keep each one's rows on one side of the split."
        )
        remedy = Remedy("Split by group", split_by("group", name))
        result.findings.append(Finding("groups", message, (name,), remedy))
    dates = [name for name in others if others[name].kind == "date" and not others[name].missing]
    clocks = dates + [x for x in others if others[x].kind == "number" and named_like_time(x)]
    if ticking := next((name for name in clocks if beats_regularly(others[name])), None):
        result.split = data.split.but(method="time", column=ticking)
        message = (
            f"The rows come at regular times ('{ticking}'), so the split is in time order: "
            "neighbours in time would make a random split look too good. As a series, they "
            "could train a forecast or a virtual sensor."
        )
        result.findings.append(Finding("time", message, (ticking,), undo, handled=True))
    elif dates:
        message = (
            f"The rows are dated ('{dates[0]}'). To score predictions of the future, test "
            "on the latest."
        )
        remedy = Remedy("Split by time", split_by("time", dates[0]))
        result.findings.append(Finding("time", message, (dates[0],), remedy))


def _find_copies(data: Data, inputs: Columns, result: Review) -> None:
    records = relatives.copies(inputs)
    if records is None or relatives.repeat_naturally(records, inputs):
        return
    result.records = records
    if result.split.method == "stratified" and data.split.validation + data.split.test:
        repeats = counted(len(records) - records.max() - 1, "row repeats", "rows repeat")
        message = f"{repeats} another row's inputs. Copies stay on one side of the split."
        result.findings.append(Finding("duplicates", message, handled=True))
