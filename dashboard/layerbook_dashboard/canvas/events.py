"""What the browser sends. `dashboard/canvas/src/protocol.ts` has the same types."""

from typing import Annotated, Literal

from pydantic import Field

from layerbook.design.drawing import Connection
from layerbook.design.layout import Point
from layerbook.values import Value


class Add(Value):
    type: Literal["add"]
    kind: str
    at: Point
    into: Connection | None


class Append(Value):
    """After the selected node. With none, it lies loose `at` a point."""

    type: Literal["append"]
    kind: str
    at: Point


class Connect(Value):
    type: Literal["connect"]
    connection: Connection


class Disconnect(Value):
    type: Literal["disconnect"]
    connections: tuple[Connection, ...]


class Move(Value):
    type: Literal["move"]
    places: tuple[tuple[str, Point], ...]


class Select(Value):
    type: Literal["select"]
    names: tuple[str, ...]


class Command(Value):
    """Those that concern layers act on the selection."""

    type: Literal["copy", "cut", "paste", "duplicate", "delete", "tidy", "undo", "redo"]


Event = Add | Append | Connect | Disconnect | Move | Select | Command


class Numbered(Value):
    """The browser repeats an event until a scene confirms it, so none is lost or done twice."""

    number: int
    event: Annotated[Event, Field(discriminator="type")]
