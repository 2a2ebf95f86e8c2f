"""The base of every frozen, validated, serialisable value."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from math import isclose
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError

from layerbook.errors import LayerbookError


class Value(BaseModel):
    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        allow_inf_nan=False,
        use_attribute_docstrings=True,
        defer_build=True,
    )

    def but(self, **changes: Any) -> Self:
        """A validated copy. A dict given for a nested value changes only the fields it names."""
        with explained():
            return self.model_validate(_merged(self, changes))

    def is_close(self, other: Self, exclude: Any = None) -> bool:
        """Equal but for rounding, which differs between machines and libraries' versions."""
        ours, theirs = list[str](), list[str]()
        one, two = (x.model_dump_json(exclude=exclude) for x in (self, other))
        return json.loads(one, parse_float=ours.append) == json.loads(
            two, parse_float=theirs.append
        ) and all(map(_is_close, ours, theirs, strict=True))

    @classmethod
    def from_json(cls, text: str | bytes, origin: str) -> Self:
        with explained(f"{origin} is not valid. "):
            return cls.model_validate_json(text)


def _is_close(one: str, other: str) -> bool:
    return isclose(float(one), float(other), rel_tol=1e-9, abs_tol=1e-12)


def _merged(old: object, change: object) -> Any:
    if not (isinstance(old, Value) and isinstance(change, Mapping)):
        return change
    return dict(old) | {key: _merged(getattr(old, key, None), new) for key, new in change.items()}


@contextmanager
def explained(prefix: str = "") -> Iterator[None]:
    """Turn pydantic's report into one sentence about the first fault."""
    try:
        yield
    except ValidationError as error:
        fault = error.errors()[0]
        place = ".".join(map(str, fault["loc"]))
        reason = fault["msg"].removeprefix("Value error, ").rstrip(".")
        is_own = fault["type"] == "value_error"  # such a sentence names its subject
        where = f"{place}: " if place and (prefix or not is_own) else ""
        raise LayerbookError(f"{prefix}{where}{reason}.") from None
