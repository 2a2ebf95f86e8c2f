"""Results as text for a terminal."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import pandas as pd
from tqdm import tqdm

import layerbook as lb
from layerbook.errors import counted, listed
from layerbook.explanation.scoring import Scored
from layerbook.report.verdict import figure


def inspection(profile: lb.Profile, notes: list[str]) -> str:
    table = profile.table
    columns = pd.DataFrame([profile.facts(name) for name in profile.columns])
    found = profile.reading().model_dump(exclude_none=True)
    heading = f"{table.name}: {counted(len(table), 'row')}, {counted(len(columns), 'column')}"
    return _paragraphs(
        f"{heading}; {profile.task}" if profile.task else heading,
        ", ".join(f"{name.replace('_', ' ')} {value!r}" for name, value in found.items()),
        _table(columns.drop(columns="reason", errors="ignore")),
        "\n".join(notes),
    )


def result(trained: lb.Result) -> str:
    summary, evaluation = trained.summary, trained.evaluation
    has_several = len(trained.model.encoding.targets) > 1
    return _paragraphs(
        lb.verdict(evaluation),
        _table(evaluation.table()),
        _table(evaluation.by_target(evaluation.headline_part).reset_index()) if has_several else "",
        "\n".join(summary.notes),
        f"{summary.parameters:,} parameters on the {summary.device}: "
        f"{summary.seconds.compile:.2f} s "
        f"to compile, {summary.seconds.train:.2f} s to train.",
    )


def scoring(scored: Scored, table: lb.Table) -> str:
    lines = table.account()
    if "warning" in scored.added:
        flagged = (scored.table["warning"] != "").sum()
        lines.append(f"Rows unlike the training data: {flagged:,}. See the column 'warning'.")
    if scored.scores:
        scores = listed(f"{name} {figure(x)}" for name, x in scored.scores.items())
        lines.append(f"On the {counted(scored.scored_rows, 'row')} with a true value: {scores}.")
    return _paragraphs("".join(f"{line}\n" for line in lines))


def comparison(board: lb.Board, dataset: lb.Dataset) -> str:
    table = board.table()
    for part in ("validation", "test"):
        if f"{part} low" in table:
            ends = zip(table[f"{part} low"], table.pop(f"{part} high"), strict=True)
            table[f"{part} low"] = [f"{figure(low, 3)} to {figure(high, 3)}" for low, high in ends]
    table.columns = table.columns.str.replace("validation", "val.").str.replace(" low", " 95%")
    return _paragraphs(
        lb.ranking(board),
        _table(table.drop(columns="behind_best")),
        "\n".join(
            f"{x.name}: {x.error or 'not finished within the budget.'}" for x in board.unranked
        ),
        "\n".join(dataset.notes()),
    )


def search(found: lb.Search, trained: lb.Result) -> str:
    if found.best_trial() is None:
        return _paragraphs("No trial finished, so the settings are unchanged.", result(trained))
    finished = found.table().query("state == 'done'").drop(columns="state")
    return _paragraphs(
        f"The best of {counted(len(found.trials), 'trial')}:",
        _table(finished.nsmallest(5, "validation loss").reset_index()),
        result(trained),
    )


@contextmanager
def seconds_bar() -> Iterator[Callable[[Any], None]]:
    look = "{l_bar}{bar}| {n:.0f} of at most {total:.0f} s"
    with tqdm(total=1, bar_format=look, disable=None, leave=False, delay=0.3) as bar:

        def report(progress: Any) -> None:
            bar.total = progress.budget
            bar.update(min(progress.seconds, progress.budget) - bar.n)

        yield report


def _table(frame: pd.DataFrame) -> str:
    return frame.to_string(index=False, na_rep="", float_format=figure)


def _paragraphs(*texts: str) -> str:
    """Control characters in the user's text would command the terminal."""
    return re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", " ", "\n\n".join(filter(None, texts)))
