"""Which model is best, is the difference real, and is a network needed at all?"""

import streamlit as st

from layerbook_dashboard import navigation, session
from layerbook_dashboard.cells import Notebook
from layerbook_dashboard.controls import boards, contest, history, search
from layerbook_dashboard.controls.runs import damaged_runs
from layerbook_dashboard.text import literal

book = Notebook("Compare", "Which model is best, and is the difference real?")
project, experiment = session.project(), session.draft()
dataset = session.dataset(experiment.data)
book.know(experiment=experiment, dataset=dataset)
board = None

with book.cell("Leaderboard") as cell:
    if contest.controls(cell) == "active":
        contest.follow()
    elif board := boards.chosen(dataset, offer=book.editing):
        boards.leaderboard(cell, board)
    else:
        st.caption(
            "One click trains simple baselines, the ready networks and the automatic one on the "
            "same rows, and ranks them. Each is kept as a run."
        )

if board and len(board.entries) > 1:
    with book.cell("Is the difference real?", needed=False) as cell:
        boards.head_to_head(cell, board)
    with book.cell("Side by side", needed=False) as cell:
        boards.side_by_side(cell, board)

if book.editing or project.errand("search").status():
    with book.cell("Search for better settings", needed=False) as cell:
        search.controls(cell, experiment, dataset)

damaged_runs(project)
if listing := project.listing():
    with book.cell("All runs", needed=False):
        history.all_runs(listing, editing=book.editing)

if board and st.button(
    f"Next: use {literal(board.best.name)}", type="primary", shortcut=navigation.ONWARD
):
    session.choose_run(project.run(board.best.run or 0))
    st.switch_page(navigation.script("Use"))
