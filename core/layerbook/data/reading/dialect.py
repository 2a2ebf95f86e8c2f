"""How delimited text separates and quotes its fields."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

SPACES = " "
SEPARATORS = ("\t", ";", "|", ",", SPACES)
ONE_COLUMN = "\x1f"
"""A separator that no file uses."""

# Ordinary text and decimal commas aside, a cell that holds a separator was split wrongly.
_UNSPLIT = re.compile(r"[\t;|]|\d,\d+ +-?\d|\d  +-?\d|^(?![^\w]*\d[\d.,' ]*[^\w]*$).*\S,\S")


@dataclass(frozen=True)
class Dialect:
    separator: str = ","
    quote: str = '"'
    escape: str | None = None
    comment: str = "#"

    def records(self, lines: Iterable[str]) -> Iterator[list[str]]:
        if self.separator == SPACES:
            lines = (line.replace("\t", " ").strip() for line in lines)
        return csv.reader(
            lines,
            delimiter=self.separator,
            quotechar=self.quote,
            escapechar=self.escape,
            skipinitialspace=True,
        )


def find_dialect(lines: list[str], separator: str | None) -> Dialect:
    if not separator and (declared := re.match(r'"?sep=(.)"?\s*$', lines[0])):
        separator = declared[1]
    lines = [line for line in lines if line.strip() and not line.startswith("#")] or lines
    text = "".join(lines)
    escape = "\\" if re.search(r'\\"[^,;|\t\n"]', text) else None
    candidates = [
        Dialect(option, _quote(text, option), escape)
        for option in ([separator] if separator else SEPARATORS)
    ]
    scores = [_fit(dialect, lines) for dialect in candidates]
    if separator or max(scores) > 0.3:
        return candidates[scores.index(max(scores))]
    return Dialect(ONE_COLUMN, escape=escape)


def _quote(text: str, separator: str) -> str:
    edge = re.escape(separator)
    single = re.findall(rf"(?m)(?:^|{edge})'[^'\n]*[^'\n{edge}]'(?={edge}|$)", text)
    return (
        "'" if '"' not in text[: text.find("'")] and len(single) > text.count('"') / 2 + 1 else '"'
    )


def _fit(dialect: Dialect, lines: list[str]) -> float:
    """How regular a table this dialect makes of the lines, from 0 to 1."""
    try:
        records = [record for record in dialect.records(lines) if record]
    except csv.Error:
        return 0
    widths = Counter(len(record) for record in records if len(record) > 1)
    if not widths:
        return 0
    width = max(widths, key=lambda width: widths[width] * width)
    full = [record for record in records if len(record) == width]
    if len(records[0]) == 1 and width == 2 and all(map(_is_split_number, full)):
        return 0
    # Titles and footers hold no separator, and in a short file they outnumber the data.
    split = [index for index, record in enumerate(records) if len(record) > 1]
    inner = (
        split[-1] - split[0] + 1 if len(full) > 1 and dialect.separator != SPACES else len(records)
    )
    regular = (len(full) + 0.5 * (len(split) - len(full))) / inner
    cells = [cell for record in full[:20] for cell in record[:50]]
    clean = 1 - 0.6 * sum(bool(_UNSPLIT.search(cell[:200])) for cell in cells) / len(cells)
    if dialect.separator == SPACES:
        numeric = any(re.fullmatch(r"[-+.,\deE]+", cell) for cell in cells)
        return 0.8 * clean * len(full) / inner * (1 if numeric or len(full) == inner else 0)
    return regular * clean


def _is_split_number(record: list[str]) -> bool:
    return bool(re.fullmatch(r"-?[\d.]+", record[0])) and record[1].isdigit()
