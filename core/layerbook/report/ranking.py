"""A comparison in plain words."""

from layerbook.comparison.board import Board
from layerbook.errors import counted, quoted
from layerbook.report.terms import score_name
from layerbook.report.verdict import figure


def basis(board: Board) -> str:
    rows = board.best.standing.validation.rows
    series = board.best.experiment.data.series
    noun = "row" if series is None else "sequence" if series.task == "sequence" else "value"
    if board.folds == 1:
        return counted(rows, f"validation {noun}")
    return f"{counted(rows, noun)}, each held out in one of {board.folds} folds"


def ranking(board: Board) -> str:
    best, trivial = board.best, board.trivial
    score = score_text(board, best.standing.validation.scores[board.metric])
    said = f"'{best.name}' comes first, with {score_name(board.metric)} {score} on {basis(board)}."
    if trivial and not any(board.is_better(x.name, trivial.name) for x in board.entries):
        if len(board.entries) == 1:
            return said
        return f"{said} But no model is clearly better than the trivial guess."
    others = [entry.name for entry in board.entries[1:]]
    if close := [name for name in others if not board.is_better(best.name, name)]:
        return f"{said} Its lead over {quoted(close, 4)} could be chance."
    return said + f" It is clearly better than {quoted(others, 4)}." * bool(others)


def unfinished(board: Board) -> str:
    if not (late := [x.name for x in board.unranked if x.state == "unfinished"]):
        return ""
    return (
        f"{counted(len(late), 'model')} did not finish in time and may be better: {quoted(late)}."
    )


def head_to_head(board: Board, first: str, second: str) -> str:
    """Is the first better than the second? They are compared on the same rows."""
    lead, metric = board.lead(first, second), score_name(board.metric)
    if lead is None:
        return "One of them gave answers that are not finite, so they cannot be compared."
    if lead.value == lead.low == lead.high == 0:
        return f"No: '{first}' and '{second}' score exactly the same on {basis(board)}."
    ahead, behind = (first, second) if lead.value >= 0 else (second, first)
    low, high = sorted(x if ahead == first else -x for x in (lead.low, lead.high))
    widened = f", allowing for luck among {len(board.entries)} models" * (len(board.entries) > 2)
    value, low_end, high_end = (score_text(board, x, 2) for x in (abs(lead.value), low, high))
    by = f"{value} in {metric} (95% interval {low_end} to {high_end}{widened})"
    if not board.is_better(ahead, behind):
        return f"Not clearly. '{ahead}' is ahead by {by}, which could be chance."
    return f"{'Yes' if ahead == first else 'No'}. '{ahead}' is better than '{behind}' by {by}."


def score_text(board: Board, value: float | None, digits: int = 4) -> str:
    if board.metric == "accuracy" and value is not None:
        return f"{value:.1%}"
    return figure(value, digits)
