"""The one exception type for a user's mistake, and the words that messages share."""

from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from itertools import islice


class LayerbookError(Exception):
    """Something the user can put right. The message names the cause and the remedy."""


class Question(LayerbookError):
    """A file is ambiguous, and one setting settles it.

    `answers` maps each answer's wording to the value that `setting` should take.
    """

    def __init__(
        self, file: str, message: str, setting: str, answers: Mapping[str, object]
    ) -> None:
        super().__init__(file, message, setting, answers)
        self.file, self.message, self.setting, self.answers = file, message, setting, answers

    def __str__(self) -> str:
        choices = " or ".join(f"{self.setting}={value!r}" for value in self.answers.values())
        return f"{self.message} Set {choices}."


def quoted(names: Iterable[object], most: int = 6) -> str:
    """`'a', 'b' and 'c'`, cut short after `most` names."""
    return listed([f"'{name}'" for name in names], most)


def listed(items: Iterable[object], most: int = 6) -> str:
    remaining = iter(items)
    shown = [str(item) for item in islice(remaining, most)]
    if more := sum(1 for _ in remaining):
        shown.append(f"{more:,} more")
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def counted(count: int, noun: str, plural: str | None = None) -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def unknown(noun: str, name: str, known: Iterable[str]) -> LayerbookError:
    """The error for a name that is not among `known`, with the nearest one as a hint."""
    known = list(known)
    near = get_close_matches(name, known, n=1)
    hint = f"Did you mean '{near[0]}'?" if near else f"Choose from {quoted(known, 12)}."
    return LayerbookError(f"There is no {noun} '{name}'. {hint}")
