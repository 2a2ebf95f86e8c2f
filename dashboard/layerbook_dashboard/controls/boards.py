"""A leaderboard, and its models side by side."""

from typing import Any

import pandas as pd
import streamlit as st

import layerbook as lb
from layerbook.comparison.board import Entry
from layerbook.errors import counted, listed, quoted
from layerbook.evaluation.standing import fingerprint
from layerbook.report.ranking import score_text, unfinished
from layerbook.report.terms import is_share, score_name, words
from layerbook.workspace.memory import remembered
from layerbook_dashboard import navigation, services, session
from layerbook_dashboard.cells import SHARE_COLUMN, Cell, height_for, show_chart, show_table
from layerbook_dashboard.text import literal

USUAL_OVERLAID, MOST_OVERLAID, ROWS_IN_VIEW = 4, 8, 14
_UNFINISHED = {"waiting": "waiting", "running": "training…", "unfinished": "not finished in time"}


def chosen(dataset: lb.Dataset, *, offer: bool) -> lb.Board | None:
    """By default that of the present split, cross-validated if it has been."""
    groups, split = session.project().entries(), remembered(fingerprint, dataset)
    if not groups:
        return None

    def label(key: tuple[str, int]) -> str:
        first, how = groups[key][0], f"{key[1]} folds" if key[1] > 1 else "validation rows"
        rows = f"{quoted(first.experiment.data.targets)} as split in run {first.run}"
        runs = counted(len(groups[key]), "run")
        return f"{'This split' if key[0] == split else rows}: {how}, {runs}"

    keys = sorted(groups, key=lambda x: (x[0] != split, -x[1], -(groups[x][-1].run or 0)))
    key, metric = keys[0], None
    if offer:
        with st.container(horizontal=True, vertical_alignment="bottom"):
            if keys[1:]:
                about = "Runs on other data or another split are never ranked together."
                key = st.selectbox("Scored on", keys, format_func=label, help=about, width=420)
            metrics = lb.Board(groups[key][:1]).metrics
            metric = st.segmented_control(
                "Rank by",
                metrics,
                default=metrics[0],
                format_func=score_name,
                required=True,
            )
    if key[0] != split:
        st.info("These runs had other data settings or another split than the present ones.")
    elif others := [x.name for x in groups[key] if x.experiment.data != dataset.profile.data]:
        said = f"{quoted(others)} had the same rows, but other inputs or data settings than now."
        st.info(literal(said))
    ranked = {entry.run for entry in groups[key]}
    if apart := [
        f"{x.name} of run {x.run}" for x in groups.get((key[0], 1), []) if x.run not in ranked
    ]:
        st.info(
            f"Not cross-validated, and so not ranked here: {literal(listed(apart))}. "
            "'Scored on' ranks every run on the validation rows."
        )
    return lb.Board(groups[key], metric, session.project().attempts(key[0]))


def leaderboard(cell: Cell, board: lb.Board) -> None:
    if cell.code:
        cell.code += [f"board = comparison.board({board.metric!r})", "lb.ranking(board)"]
        cell.code += ["board.table()", "lb.figures.score_intervals(board)"]
    st.markdown(f"##### {literal(lb.ranking(board))}", anchors=False)
    if late := unfinished(board):
        st.warning(f"{literal(late)} Press Compare all to go on, or raise the time budget first.")
    table(board)
    st.caption("Only validation scores decide the order. The test score stands beside them.")
    show_chart(lb.figures.score_intervals(board), "score intervals")
    if st.button(f"Evaluate {literal(board.best.name)}", icon=":material/fact_check:"):
        session.choose_run(session.project().run(board.best.run or 0))
        st.switch_page(navigation.script("Evaluate"))


def table(board: lb.Board) -> None:
    def shown(value: float | None) -> str:
        return "" if value is None else score_text(board, value)

    def score(record: dict[str, Any], part: str) -> str:
        ends = record["intervals"][part].get(board.metric)
        interval = f"  ({shown(ends[0])} to {shown(ends[1])})" if ends else ""
        return shown(record[part].get(board.metric)) + interval

    first, other = board.metric, next(x for x in board.metrics if x != board.metric)
    held = "cross-validated" if board.folds > 1 else "validation"
    rows: list[dict[str, Any]] = [
        {
            "model": record["model"],
            f"{held} {score_name(first)}": score(record, "validation"),
            score_name(other): record["validation"][other],
            f"test {score_name(first)}": score(record, "test"),
            "standing": _standing(board, record),
            "train (s)": record["seconds"],
            "compile (s)": record["compile_seconds"],
        }
        for record in board.records()
    ]
    rows += [{"model": x.name, "standing": x.error or _UNFINISHED[x.state]} for x in board.unranked]
    number = st.column_config.NumberColumn
    formats = {name: number(format="%.2f") for name in ("train (s)", "compile (s)")}
    formats[score_name(other)] = SHARE_COLUMN if is_share(other) else number(format="%.5g")
    wide = st.column_config.TextColumn(width=215)
    formats |= {f"{part} {score_name(first)}": wide for part in (held, "test")}
    frame = pd.DataFrame(rows)
    if is_share(other):
        frame[score_name(other)] = 100 * frame[score_name(other)].astype(float)
    show_table(
        frame,
        hide_index=True,
        height=height_for(len(rows), ROWS_IN_VIEW),
        column_config=formats,
        alt="The leaderboard, with 95% intervals",
    )


def _standing(board: lb.Board, record: dict[str, Any]) -> str:
    if board.trivial and record["model"] == board.trivial.name:
        return "the baseline"
    if record["beats_trivial"] is False:
        return "may be only guessing"
    if record["model"] == board.best.name:
        return "best"
    return "clearly behind the best" if record["behind_best"] else "may be as good"


def head_to_head(cell: Cell, board: lb.Board) -> None:
    names = [entry.name for entry in board.entries]
    with st.container(horizontal=True):
        first = st.selectbox("Is this one better", names, width=300)
        second = st.selectbox("than this one?", [x for x in names if x != first], width=300)
    st.markdown(f"##### {literal(lb.head_to_head(board, first, second))}", anchors=False)
    differences = board.differences(first, second)
    if board[first].experiment.baseline or board[second].experiment.baseline:
        differences = differences[differences.index.str.startswith("data ")]
    if len(differences):
        ours = differences.index.isin(["optimizer", "loss", "schedule", "device"])
        differences.loc[ours] = differences.loc[ours].map(words)
        st.caption("The settings in which they differ:")
        show_table(
            differences, height=height_for(len(differences), 8), alt="The settings that differ"
        )


def side_by_side(cell: Cell, board: lb.Board) -> None:
    classifies = "accuracy" in board.metrics
    views = ["Score and time", "Score and size", "Learning curves"]
    views += ["ROC", "Precision-recall"] * classifies
    view = st.segmented_control(
        "View", views, default=views[0], required=True, label_visibility="collapsed"
    )
    if view in views[:2]:
        figure = lb.figures.trade_off(board, "seconds" if view == views[0] else "parameters")
        show_chart(figure, "trade off")
        return
    project = session.project()
    offered = [x.name for x in board.entries if view != views[2] or x.summary.epochs]
    names = st.multiselect(
        "Models", offered, offered[:USUAL_OVERLAID], max_selections=MOST_OVERLAID
    )
    entries: list[Entry] = [board[name] for name in names]
    runs = {entry.name: project.run(entry.run or 0) for entry in entries}
    if not runs:
        st.caption("Choose the models to draw. Only networks have learning curves.")
    elif view == views[2]:
        histories = {name: run.checkpoint().progress.history for name, run in runs.items()}
        show_chart(lb.figures.overlaid_curves(board, histories), "overlaid curves")
        if any(entry.summary.members > 1 for entry in entries):
            st.caption("An ensemble's curve is the mean of its members', each on its own fold.")
    else:
        services.load_predictor().join()
        with st.spinner("Scoring"):
            evaluations = {name: project.evaluation(run) for name, run in runs.items()}
        first = evaluations[names[0]]
        classes = first.model.encoding.classes
        label = st.selectbox("Class", classes, classes.index(first.class_of_interest()), width=280)
        kind: Any = "roc" if view == "ROC" else "precision_recall"
        show_chart(lb.figures.overlaid_thresholds(board, evaluations, label, kind), "thresholds")
