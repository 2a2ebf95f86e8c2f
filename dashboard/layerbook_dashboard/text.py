"""Keeping the user's text literal on the page."""

import re


def literal(text: object) -> str:
    """Markdown that shows `text` as it is.

    Streamlit also makes links, icons, emoji and arrows of plain text, so an invisible
    word joiner breaks those patterns up.
    """
    joined = re.sub(
        r"(:(?=\S)|@|(?<=www)\.|[-<>~](?=[-=>]))", "\\1\u2060", " ".join(str(text).split())
    )
    return re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", joined)
