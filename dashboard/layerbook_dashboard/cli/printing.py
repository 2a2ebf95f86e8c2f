"""Results as text for a terminal."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

import pandas as pd
from tqdm import tqdm

import layerbook as lb
from layerbook.errors import counted
from layerbook.report.verdict import figure
from layerbook.training.progress import Progress, Report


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


@contextmanager
def progress_bar() -> Iterator[Report]:
    """On standard error, and only if that is a terminal."""
    with tqdm(unit=" steps", disable=None, leave=False, delay=0.3) as bar:

        def report(progress: Progress) -> None:
            bar.total, bar.desc = progress.total_steps, progress.stage
            bar.update(progress.step - bar.n)

        yield report


def _table(frame: pd.DataFrame) -> str:
    return frame.to_string(index=False, na_rep="", float_format=figure)


def _paragraphs(*texts: str) -> str:
    """Control characters in the user's text would command the terminal."""
    return re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", " ", "\n\n".join(filter(None, texts)))
