"""Pieces of HTML in which the user's text stays text."""

from html import escape

import pandas as pd

from layerbook.report.terms import is_share, score_name
from layerbook.report.verdict import figure


class Html(str):
    """Markup that is safe as it is."""


def tag(name: str, *content: object, kind: str = "") -> Html:
    inner = "".join(x if isinstance(x, Html) else escape(str(x)) for x in content)
    return Html(f"<{name}{f' class={kind}' * bool(kind)}>{inner}</{name}>")


def table(frame: pd.DataFrame, *, scores: bool = False) -> Html:
    """With `scores`, the column names are our own, and shares are shown as such."""

    def cell(name: object, value: object) -> Html:
        if not isinstance(value, str) and pd.isna(value):
            return tag("td")
        if isinstance(value, bool):
            return tag("td", "yes" if value else "no")
        if isinstance(value, float):
            is_percentage = scores and is_share(str(name))
            rounded = round(value, 4 if scores and name == "r2" else 12) + 0.0
            return tag("td", f"{value:.1%}" if is_percentage else figure(rounded), kind="number")
        return (
            tag("td", f"{value:,}", kind="number") if isinstance(value, int) else tag("td", value)
        )

    head = [
        tag(
            "th",
            score_name(str(name)) if scores else name,
            kind="number" * (own.dtype.kind in "if"),
        )
        for name, own in frame.items()
    ]
    cells = frame.astype(object).to_numpy()
    rows = (tag("tr", *map(cell, frame.columns, row, strict=True)) for row in cells)
    return tag("table", tag("thead", tag("tr", *head)), tag("tbody", *rows))
