"""Names and comments for generated source, in which the user's text can only be text."""

import re
import unicodedata
from collections.abc import Iterable

LONGEST = 40

# The keywords of C, C++ and MATLAB, lower-case macros of C's headers, and our own names.
_RESERVED = frozenset(
    """
    alignas alignof and and_eq asm auto bitand bitor bool break case catch char class classdef
    compl complex concept const constexpr continue decltype default delete do double else elseif
    end enum errno explicit export extern false float for fpclassify friend function global goto
    i386 if imaginary inf inline int isfinite isinf isnan isnormal linux long math_errhandling
    mutable namespace nan new noexcept not not_eq nullptr operator or or_eq otherwise parfor
    persistent private protected public register requires restrict return short signbit signed
    sizeof spmd static static_assert stderr stdin stdout struct switch template this thread_local
    throw true try typedef typeid typename typeof union unix unsigned until using virtual void
    volatile wchar_t while xor xor_eq endif endfor endwhile endfunction endswitch unwind_protect
    prediction probabilities probability ready use_measured time
    """.split()  # noqa: SIM905
)


def identifiers(texts: Iterable[str], taken: Iterable[str] = ()) -> list[str]:
    """Distinct, in lower case so that no macro has one, and valid in C and in MATLAB."""
    texts, used = list(texts), {*_RESERVED, *taken}
    names: dict[int, str] = {}
    # A text that is a name already keeps it, wherever it stands.
    for place in sorted(range(len(texts)), key=lambda n: _plain(texts[n]) != texts[n]):
        stem = name = _plain(texts[place])
        copy = 1
        while name in used:
            copy += 1
            name = f"{stem}_{copy}"
        used.add(name)
        names[place] = name
    return [names[place] for place in range(len(texts))]


def _plain(text: str) -> str:
    letters = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode().lower()
    name = re.sub("[^a-z0-9]+", "_", letters)[:LONGEST].strip("_")
    return name if name[:1].isalpha() else f"x_{name}".rstrip("_")


def remark(text: str) -> str:
    """For a comment: ASCII on one line, which can neither end the comment nor continue it."""
    unsafe = r"[^ -~]|[\\`]|(?<=\*)/|(?<=/)\*|(?<=\?)\?|\*$|^/|/$|^\*"
    return re.sub(unsafe, lambda found: f"<U+{ord(found[0]):04X}>", text)
