"""Small pieces of C."""

import re
import textwrap
from collections.abc import Iterable
from functools import cache
from pathlib import Path

import numpy as np

WIDTH = 100


def template(name: str) -> str:
    return Path(__file__).with_name(name).read_text(encoding="utf-8")


def double(value: float) -> str:
    return repr(float(value))


def single(value: float | np.floating) -> str:
    """The fewest digits that give this float back."""
    return f"{np.float32(value)!s}f"


def string(text: str) -> str:
    """Octal escapes have a fixed length, so no next character can join one."""
    return (
        '"'
        + "".join(
            chr(x) if re.fullmatch(rb"[\w .-]", bytes([x])) else f"\\{x:03o}" for x in text.encode()
        )
        + '"'
    )


def braced(values: Iterable[str], indent: int = 0) -> str:
    """Wrapped between the values, and never inside one."""
    lines, margin = [""], " " * indent
    for value in values:
        if lines[-1] and len(lines[-1]) + len(value) > WIDTH - 6 - indent:
            lines.append("")
        lines[-1] += f"{value}, "
    if len(lines) == 1 and len(lines[0]) < WIDTH // 2:
        return f"{{{lines[0].removesuffix(', ')}}}"
    return "{\n" + "".join(f"{margin}    {line.rstrip()}\n" for line in lines) + f"{margin}}}"


def comment(text: str) -> str:
    """`text` has been through `remark`, as far as it is the user's."""
    lines = textwrap.wrap(text, WIDTH - 10, break_long_words=False, break_on_hyphens=False)
    return "/* " + "\n   ".join(lines) + " */"


def indented(lines: Iterable[str]) -> str:
    return textwrap.indent("\n".join(lines).strip("\n"), "    ")


def function(signature: str, body: Iterable[str]) -> str:
    return f"{signature}\n{{\n{indented(body)}\n}}"


def kernels_for(code: str) -> list[str]:
    """Those that the code calls, and those that they call. An unused one would be a warning."""
    used: list[str] = []
    for name, kernel in reversed(_kernels().items()):
        calling = re.sub(r"(?s)/\*.*?\*/", "", "".join([code, *used]))
        if re.search(rf"(?<![\w.>]){name}\(", calling):
            used.insert(0, kernel)
    return used


@cache
def _kernels() -> dict[str, str]:
    """By name. Each stands after those that it calls."""
    blocks = template("kernels.c").strip().split("\n\n")
    return {re.findall(r"static \w+ (\w+)\(", block)[0]: block for block in blocks}
