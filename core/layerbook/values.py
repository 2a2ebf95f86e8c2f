"""The base of every frozen, validated, serialisable value."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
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

    @classmethod
    def from_json(cls, text: str | bytes, origin: str) -> Self:
        with explained(f"{origin} is not valid. "):
            return cls.model_validate_json(text)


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
        raise LayerbookError(f"{prefix}{place + ': ' if place else ''}{reason}.") from None
