"""Where the nodes of a graph lie: in rows from top to bottom, each below what feeds it."""

from collections.abc import Hashable, Iterable, Mapping
from itertools import count
from math import dist
from statistics import fmean

Point = tuple[float, float]
Layout = dict[str, Point]
"""The centre of each node, in pixels."""
Feeds = Mapping[str, tuple[str, ...]]
"""What feeds each node."""

OUTPUT = ""
"""The output node's name. No layer can have it."""
NODE_WIDTH, NODE_HEIGHT = 216, 42
COLUMN, ROW = 252, 72
LEAST_GAP = 14
"""Between a dropped node and those above and below it, so that their connections show."""
ROWS_TO_DRAW_IN = 6
"""While no data reaches the output, it and what feeds it lie at least this far down."""


def running_order(feeds: Feeds, ends: Iterable[str]) -> list[str]:
    """`ends` and all that feeds them, branch by branch. A cycle is cut where it closes."""
    order: list[str] = []
    seen: set[str] = set()
    stack = [(name, False) for name in ends][::-1]
    while stack:
        name, is_ready = stack.pop()
        if is_ready:
            order.append(name)
        elif name in feeds and name not in seen:
            seen.add(name)
            stack += [(name, True), *((source, False) for source in reversed(feeds[name]))]
    return order


def tidy(feeds: Feeds, sources: tuple[str, ...]) -> Layout:
    """A connection that skips rows has a column of its own in them, so it crosses no node."""
    rows = _rows(feeds, sources)
    above: list[dict[Hashable, list[Hashable]]] = [{} for _ in range(rows[OUTPUT] + 1)]
    for name in running_order(feeds, [OUTPUT, *feeds]):
        ends: list[Hashable] = []
        for source in (x for x in feeds[name] if rows[x] < rows[name]):
            end: Hashable = source
            for row in range(rows[source] + 1, rows[name]):
                above[row][source, name, row] = [end]
                end = (source, name, row)
            ends.append(end)
        above[rows[name]][name] = ends
    across: dict[Hashable, float] = {}
    for nodes in above:
        wanted = {node: fmean(across[x] for x in ends) for node, ends in nodes.items() if ends}
        across |= _spread(wanted)
        first_free = max((across[node] + COLUMN for node in wanted), default=0)
        loose = (node for node in nodes if node not in wanted)
        across |= {node: first_free + COLUMN * index for index, node in enumerate(loose)}
    return {name: (round(across[name]), rows[name] * ROW) for name in feeds}


def _rows(feeds: Feeds, sources: tuple[str, ...]) -> dict[str, int]:
    rows = dict.fromkeys(sources, 0)
    tail = running_order(feeds, [OUTPUT])
    if not rows.keys() & tail:
        rows |= {name: ROWS_TO_DRAW_IN for name in tail if not feeds[name]}
    for name in running_order(feeds, feeds):
        rows.setdefault(name, 1 + max((rows.get(x, 0) for x in feeds[name]), default=0))
    lowest = max(row for name, row in rows.items() if name != OUTPUT)
    return rows | {OUTPUT: max(lowest + 1, rows[OUTPUT])}


def _spread(wanted: Mapping[Hashable, float]) -> dict[Hashable, float]:
    """A column apart, in the order wanted and round the same middle."""
    spread: dict[Hashable, float] = {}
    last = -float("inf")
    for node in sorted(wanted, key=wanted.__getitem__):
        spread[node] = last = max(wanted[node], last + COLUMN)
    drift = fmean(spread[node] - wanted[node] for node in wanted) if wanted else 0
    return {node: x - drift for node, x in spread.items()}


def completed(layout: Layout, feeds: Feeds, sources: tuple[str, ...]) -> Layout:
    """A node that has no place goes below what feeds it, and the others make room."""
    places = {name: layout[name] for name in feeds if name in layout}
    automatic = tidy(feeds, sources)
    if not places:
        return automatic
    for name in running_order(feeds, feeds):
        if name in places:
            continue
        if known := [places[source] for source in feeds[name] if source in places]:
            point = (fmean(x for x, _ in known), max(y for _, y in known) + ROW)
            places = _with_room(places, point[1])
        else:
            point = automatic[name]
        places |= beside(places, {name: point})
    return places


def _with_room(places: Layout, row: float) -> Layout:
    lower = {name: (x, y) for name, (x, y) in places.items() if y > row - ROW / 2}
    push = max([0, *(row + ROW - y for _, y in lower.values())])
    return places | {name: (x, y + push) for name, (x, y) in lower.items()}


def beside(places: Layout, group: Layout) -> Layout:
    """`group`, moved right until it covers nothing in `places`."""
    tries = ({name: (x + n * COLUMN, y) for name, (x, y) in group.items()} for n in count())
    return next(
        moved
        for moved in tries
        if not any(overlap(a, b) for a in moved.values() for b in places.values())
    )


def clear_of(places: Layout, point: Point) -> Point:
    """The free spot nearest to `point`, so a node that grazes another stays where it was put."""

    def crowding(spot: Point) -> list[Point]:
        return [place for place in places.values() if overlap(place, spot, LEAST_GAP)]

    x, y = point
    spots = [point, (max(left for left, _ in [point, *places.values()]) + COLUMN, y)]
    for left, top in crowding(point):
        spots += [(x, top + ROW), (x, top - ROW), (left + COLUMN, y), (left - COLUMN, y)]
    return min((spot for spot in spots if not crowding(spot)), key=lambda spot: dist(spot, point))


def overlap(a: Point, b: Point, gap: float = 0) -> bool:
    return abs(a[0] - b[0]) < NODE_WIDTH and abs(a[1] - b[1]) < NODE_HEIGHT + gap
