"""How values look in Jupyter."""

from typing import Any

import pandas as pd

from layerbook.comparison.board import Board
from layerbook.comparison.contest import Comparison
from layerbook.comparison.tuning import Search
from layerbook.data.dataset import Dataset
from layerbook.data.profile import Profile
from layerbook.data.split import PART_WORDS
from layerbook.data.table import Table
from layerbook.design.analysis import Analysis
from layerbook.errors import counted, listed, quoted
from layerbook.evaluation.evaluation import Evaluation
from layerbook.explanation.reasons import Contributions
from layerbook.explanation.scoring import Scored
from layerbook.jobs.result import Result
from layerbook.model.model import Model
from layerbook.report.markup import table, tag
from layerbook.report.ranking import ranking
from layerbook.report.verdict import figure, verdict

MOST_ROWS, MOST_COLUMNS, FIRST_ROWS = 30, 20, 5
KINDS = (Table, Profile, Dataset, Analysis, Result, Evaluation, Model, Comparison, Board, Search)


def register(shell: Any) -> None:
    """From here, since the values' own modules know nothing of words or HTML."""
    formatters = shell.display_formatter.formatters
    for kind in (*KINDS, Contributions, Scored):
        formatters["text/html"].for_type(kind, as_html)
        formatters["text/plain"].for_type(kind, lambda x, printer, _: printer.text(_shown(x)[0]))


def as_html(value: object) -> str:
    said, frame, are_scores = _shown(value)
    return tag(
        "div", tag("p", said), table(frame.iloc[:MOST_ROWS, :MOST_COLUMNS], scores=are_scores)
    )


def _shown(value: object) -> tuple[str, pd.DataFrame, bool]:
    """A sentence, a table, and whether its columns are our own."""
    match value:
        case Table():
            return f"{value.name}: {counted(len(value), 'row')}", value.cells[:FIRST_ROWS], False
        case Profile():
            facts = pd.DataFrame([value.facts(name) for name in value.columns])
            return " ".join(value.notes()) or value.table.name, facts, True
        case Dataset():
            sizes = listed(f"{n:,} {PART_WORDS[part]}" for part, n in value.sizes().items())
            return f"{sizes} rows. The network sees:", value.encoded(FIRST_ROWS), False
        case Analysis():
            said = " ".join(map(str, value.errors)) or f"{value.trainable:,} trainable parameters."
            return said, pd.DataFrame(value.table()), True
        case Result() | Evaluation():
            evaluation = value.evaluation if isinstance(value, Result) else value
            return verdict(evaluation), evaluation.table(), True
        case Model():
            inputs = [{"input": x.reader.name, "kind": x.kind} for x in value.encoding.inputs]
            return (
                f"A {value.title} for {quoted(value.encoding.target_names)}.",
                pd.DataFrame(inputs),
                True,
            )
        case Comparison() | Board():
            board = value.board() if isinstance(value, Comparison) else value
            return ranking(board), board.table(), True
        case Search():
            trials = value.table().sort_values(["state", "validation loss"]).reset_index()
            return f"{counted(len(trials), 'trial')}, the best first.", trials, True
        case Contributions():
            said = (
                f"{value.output}: {figure(value.answer)}, where a typical "
                f"row has {figure(value.typical)}."
            )
            return said, value.table.reset_index(), True
    assert isinstance(value, Scored)
    return f"{counted(len(value.table), 'row')}.", value.table[value.added][:FIRST_ROWS], False
