"""Text files: decode them, and tell delimited text from JSON and ARFF."""

import io
import re
from codecs import lookup
from dataclasses import replace
from functools import partial
from typing import IO

from charset_normalizer import from_bytes

from layerbook.data.reading import limits
from layerbook.data.reading.arff import read_arff
from layerbook.data.reading.delimited import read_delimited
from layerbook.data.reading.frames import read_json
from layerbook.data.table import Table
from layerbook.design.data import Reading
from layerbook.errors import LayerbookError, Question

ENCODINGS = {"utf_8": "UTF-8", "utf_16": "UTF-16", "cp1252": "Western Windows (cp1252)"}
SAMPLE_BYTES = 1 << 25


def read_text(file: IO[bytes], name: str, reading: Reading) -> Table:
    encoding = reading.encoding or _encoding(file, name)
    blocks = iter(partial(file.read, 1 << 22), b"")
    limits.check_size(sum(block.count(b"\n") for block in blocks) - 1, 1, name)
    file.seek(0)
    try:
        text = io.TextIOWrapper(file, encoding.replace("utf_8", "utf-8-sig"))
    except LookupError:
        raise LayerbookError(f"'{encoding}' is not a character set. Try utf-8 or cp1252.") from None
    try:
        table = _read_decoded(text, name, reading)
    except UnicodeError as error:
        message = f"'{name}' is not all in the character set {ENCODINGS.get(encoding, encoding)}."
        answers = {title: x for x, title in ENCODINGS.items() if lookup(x) != lookup(encoding)}
        raise Question(name, message, "encoding", answers) from error
    finally:
        text.detach()
    return replace(table, found=table.found.but(encoding=encoding))


def _encoding(file: IO[bytes], name: str) -> str:
    sample = file.read(SAMPLE_BYTES)
    file.seek(0)
    if len(sample) == SAMPLE_BYTES:
        sample = sample[: sample.rfind(b"\n") // 2 * 2]
    matches = from_bytes(sample, cp_isolation=[*ENCODINGS], threshold=1, preemptive_behaviour=False)
    if not matches:
        raise _not_text(name)
    # On a few short cells the library's own ranking can put cp1252 before valid UTF-8.
    return min((match.encoding for match in matches), key=[*ENCODINGS].index)


def _read_decoded(text: IO[str], name: str, reading: Reading) -> Table:
    start = text.read(1 << 16)
    text.seek(0)
    if "\0" in start:
        raise _not_text(name)
    if not start.strip():
        raise LayerbookError(f"'{name}' is empty. Choose a file that holds a table.")
    if re.match(r'\s*(\[\s*[\[\]{]|\{\s*["}])', start):
        return read_json(text, name, reading)
    if re.search(r"(?im)^@relation\s", start):
        return read_arff(text, name, reading)
    if re.match(r"(?i)\s*<(!doctype|html|\?xml)", start):
        raise LayerbookError(f"'{name}' is a web page or XML, not a table. Save the data as CSV.")
    return read_delimited(text, name, reading)


def _not_text(name: str) -> LayerbookError:
    return LayerbookError(
        f"'{name}' is not a table that Layerbook can read: it holds NUL or other bytes that are no "
        "text. Save it as CSV or xlsx, or set its encoding, such as utf-16-le."
    )
