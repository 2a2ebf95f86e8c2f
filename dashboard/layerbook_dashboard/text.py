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
    # An underscore within a word is no markup, and screen readers would speak its backslash.
    return re.sub(r"(?!(?<=[^\W_])_[^\W_])([!-/:-@\[-`{-~])", r"\\\1", joined)
