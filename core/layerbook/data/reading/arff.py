"""ARFF: declared attributes above comma-separated rows."""

import re
from dataclasses import replace
from typing import IO

from layerbook.data.reading.delimited import read_delimited
from layerbook.data.reading.dialect import Dialect
from layerbook.data.table import Table, readable_names
from layerbook.design.data import Reading
from layerbook.errors import LayerbookError

_ATTRIBUTE = re.compile(r"""(?i)\s*@attribute\s+(?:'(.*?)'|"(.*?)"|([^\s{]+))\s*(\{)?""")


def read_arff(text: IO[str], name: str, reading: Reading) -> Table:
    attributes = []
    for number, line in enumerate(text, 1):  # noqa: B007 (the line of @data is needed below)
        if attribute := _ATTRIBUTE.match(line):
            attributes.append(attribute)
        elif line.strip().lower().startswith("@data"):
            break
    else:
        raise LayerbookError(f"'{name}' is an ARFF file with no @data section. Save it again.")
    rows = "".join(line for line in text.read(1 << 16).splitlines(True) if line[0] != "%")
    if rows.lstrip().startswith("{"):
        raise LayerbookError(f"'{name}' is a sparse ARFF file. Save it as a dense one, or as CSV.")
    dialect = Dialect(",", '"' if rows.count('"') > rows.count("'") else "'", "\\", comment="%")
    rows_only = reading.but(header_row=0, first_row=reading.first_row or number + 1)
    table = read_delimited(text, name, rows_only, dialect)
    names = readable_names(match[1] or match[2] or match[3] for match in attributes)
    renames = {f"column_{position}": new for position, new in enumerate(names, 1)}
    if not set(table.names) <= set(renames):
        raise LayerbookError(f"'{name}' has more columns than attributes. Save it again.")
    nominal = frozenset(new for new, match in zip(names, attributes, strict=True) if match[4])
    return replace(table, cells=table.cells.rename(columns=renames), declared_categories=nominal)
