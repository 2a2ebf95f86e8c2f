"""Which of the draft's values the browser is known to show.

A widget that is new to the browser starts at its own default, and would report that as an edit.
It is new on another page, and after a run that did not draw it, whatever the session's state says.
"""

from dataclasses import dataclass, field
from typing import NoReturn

import streamlit as st


@dataclass
class _Screen:
    page: str = ""
    known: set[str] = field(default_factory=set)
    """The keys that the last whole run drew, less those whose values have been sent anew since."""
    drawn: set[str] = field(default_factory=set)


def begin(page: str) -> None:
    screen = _screen()
    screen.known, screen.drawn = screen.known if screen.page == page else set(), set()
    screen.page = page


def show(key: str, value: object) -> None:
    """Sending a value that the browser has could undo an edit that is on its way."""
    screen = _screen()
    screen.drawn.add(key)
    if key not in screen.known or st.session_state.get(key, screen) != value:
        screen.known.discard(key)
        st.session_state[key] = value


def end() -> None:
    screen = _screen()
    screen.known = set(screen.drawn)


def stop() -> NoReturn:
    end()
    st.stop()


def _screen() -> _Screen:
    screen: _Screen = st.session_state.setdefault("screen", _Screen())
    return screen
