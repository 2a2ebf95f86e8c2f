"""The pages, in the order of the work."""

from pathlib import Path
from typing import Any, Literal, NoReturn

import streamlit as st
from streamlit.navigation.page import StreamlitPage

from layerbook_dashboard import screen

PageName = Literal["Projects", "Data", "Network", "Train", "Evaluate", "Compare", "Use"]

ONWARD = "Alt+N"
"""The keys for the next step, which is otherwise dozens of Tabs away."""
ICON = Path(__file__).with_name("icon.svg")
_SYMBOLS: dict[PageName, str] = {
    "Projects": "folder_open",
    "Data": "table",
    "Network": "account_tree",
    "Train": "play_circle",
    "Evaluate": "fact_check",
    "Compare": "leaderboard",
    "Use": "rocket_launch",
}


def pages() -> list[StreamlitPage]:
    return [
        st.Page(script(name), title=name, icon=f":material/{symbol}:", default=name == "Projects")
        for name, symbol in _SYMBOLS.items()
    ]


def script(name: PageName) -> str:
    return f"views/{name.lower()}.py"


def next_step(name: PageName, label: str, *, primary: bool = True) -> None:
    kind: Literal["primary", "secondary"] = "primary" if primary else "secondary"
    look: dict[str, Any] = {"icon": ":material/arrow_forward:", "icon_position": "right"}
    if st.button(label, type=kind, shortcut=ONWARD if label.startswith("Next") else None, **look):
        st.switch_page(script(name))


def needs(message: str, name: PageName) -> NoReturn:
    """End a page that was opened too early. `message` is Markdown."""
    st.info(message, icon=":material/info:")
    next_step(name, f"Go to {name}")
    screen.stop()
