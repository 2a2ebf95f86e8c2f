"""A network seen as nodes and connections, and the edits that a canvas makes to it."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

from layerbook.design.layers import AnyLayer
from layerbook.design.layout import (
    OUTPUT,
    Feeds,
    Layout,
    Point,
    beside,
    clear_of,
    completed,
    running_order,
)
from layerbook.design.network import Network, free_name
from layerbook.errors import LayerbookError
from layerbook.program.program import INPUT


class Connection(NamedTuple):
    source: str
    target: str


@dataclass(frozen=True)
class Clipping:
    """Copied layers, whose `inputs` name only each other."""

    layers: tuple[AnyLayer, ...] = ()
    layout: Layout = field(default_factory=dict)


@dataclass(frozen=True)
class Drawing:
    """Every edit leaves the layers in running order, and pins the nodes where they were shown.

    An edit may leave loose ends or a cycle: judging the network is the analysis's job.
    """

    network: Network
    layout: Layout = field(default_factory=dict)
    sources: tuple[str, ...] = (INPUT,)
    """The nodes that bring the data."""

    def layers(self) -> dict[str, AnyLayer]:
        return {layer.name: layer for layer in self.network.layers}

    def feeds(self) -> dict[str, tuple[str, ...]]:
        """What feeds each node, from the sources to the output."""
        last = [INPUT, *self.layers()][-1]
        feeds: dict[str, tuple[str, ...]] = dict.fromkeys(self.sources, ())
        feeds |= self.network.sources()
        known = {name: tuple(x for x in feeds[name] if x and x in feeds) for name in feeds}
        return known | {OUTPUT: (last,) if self.network.connected else ()}

    def connections(self) -> list[Connection]:
        feeds = self.feeds()
        return [Connection(x, name) for name in feeds for x in dict.fromkeys(feeds[name])]

    def places(self) -> Layout:
        return completed(self.layout, self.feeds(), self.sources)

    def moved(self, places: Layout) -> Self:
        return replace(self, layout={x: places.get(x, old) for x, old in self.places().items()})

    def tidied(self) -> Self:
        return replace(self, layout={})

    def added(self, layer: AnyLayer, at: Point) -> Self:
        """Connected to nothing, and moved aside if it would cover a node."""
        layer = self._named(layer)
        feeds = self.feeds() | {layer.name: ()}
        return self._rebuilt(feeds, [layer], {layer.name: clear_of(self.places(), at)})

    def inserted(self, layer: AnyLayer, into: Connection) -> Self:
        if into not in self.connections():
            raise LayerbookError("That connection is gone. Add the layer again.")
        layer, feeds = self._named(layer), self.feeds()
        feeds[into.target] = tuple(
            layer.name if name == into.source else name for name in feeds[into.target]
        )
        return self._rebuilt(feeds | {layer.name: (into.source,)}, [layer])

    def appended(self, layer: AnyLayer, after: str) -> Self:
        """The new layer takes over all that `after` fed."""
        layer = self._named(layer)
        feeds = {
            name: tuple(layer.name if x == after else x for x in sources)
            for name, sources in self.feeds().items()
        }
        return self._rebuilt(feeds | {layer.name: (after,)}, [layer])

    def connected(self, source: str, target: str) -> Self:
        """A layer that merges gains an input. Any other node gives up the one it had."""
        feeds, layers = self.feeds(), self.layers()
        if source not in (*self.sources, *layers) or target not in (*layers, OUTPUT):
            raise LayerbookError("One end of that connection is gone. Draw it again.")
        if target == OUTPUT and source not in layers:
            raise LayerbookError("The output needs a layer before it, such as a Dense layer.")
        kept = feeds[target] if target in layers and layers[target].merges else ()
        return self._rebuilt(feeds | {target: kept if source in kept else (*kept, source)})

    def disconnected(self, connections: Collection[Connection]) -> Self:
        return self._rebuilt(
            {
                name: tuple(x for x in sources if (x, name) not in connections)
                for name, sources in self.feeds().items()
            }
        )

    def removed(self, names: Collection[str]) -> Self:
        """The gap is closed, unless a whole branch has gone: that leaves no shortcut behind."""
        feeds = self.feeds()
        gone = self.layers().keys() & names
        kept = {name: sources for name, sources in feeds.items() if name not in gone}
        still_used = {source for sources in kept.values() for source in sources}

        def stand_ins(source: str, *, is_branch: bool) -> list[str]:
            if source not in gone:
                return [source]
            first = {name: feeds[name][:1] if name in gone else () for name in feeds}
            origin = running_order(first, [source])[0]
            return [] if origin in gone or (is_branch and origin in still_used) else [origin]

        return self._rebuilt(
            {
                name: tuple(x for old in olds for x in stand_ins(old, is_branch=len(olds) > 1))
                for name, olds in kept.items()
            }
        )

    def copied(self, names: Collection[str]) -> Clipping:
        feeds, places = self.feeds(), self.places()
        chosen = {name: layer for name, layer in self.layers().items() if name in names}
        return Clipping(
            tuple(x.but(inputs=[s for s in feeds[x.name] if s in chosen]) for x in chosen.values()),
            {name: places[name] for name in chosen},
        )

    def pasted(self, clipping: Clipping) -> Self:
        """The copies lie beside their originals, connected to each other and to nothing else."""
        feeds = self.feeds()
        names: dict[str, str] = {}
        for layer in clipping.layers:
            names[layer.name] = free_name(layer.name, {*feeds, *names.values()})
        feeds |= {names[x.name]: tuple(names[s] for s in x.inputs or ()) for x in clipping.layers}
        places = beside(self.places(), {names[x]: at for x, at in clipping.layout.items()})
        return self._rebuilt(feeds, [x.but(name=names[x.name]) for x in clipping.layers], places)

    def _named(self, layer: AnyLayer) -> AnyLayer:
        return layer.but(name=free_name(layer.name or f"{layer.type}_1", self.feeds()))

    def _rebuilt(
        self, feeds: Feeds, new: Iterable[AnyLayer] = (), places: Layout | None = None
    ) -> Self:
        layers = [layer for layer in (*self.network.layers, *new) if layer.name in feeds]
        drawing = replace(
            self, network=_listed(layers, feeds), layout=self.places() | (places or {})
        )
        return replace(drawing, layout=drawing.places())


def _listed(layers: list[AnyLayer], feeds: Feeds) -> Network:
    """Loose ends come first and the output's layer last. `inputs` is set only where needed."""
    named = {layer.name: layer for layer in layers}
    used = {source for sources in feeds.values() for source in sources}
    last = [name for name in feeds[OUTPUT] if name in named]
    ends = [*(name for name in named if name not in used), *last, *named]
    order = [name for name in running_order(feeds, ends) if name in named and name not in last]
    order += last
    listed = [
        named[name].but(
            inputs=None if feeds[name] == (before,) and not named[name].merges else feeds[name]
        )
        for name, before in zip(order, [INPUT, *order], strict=False)
    ]
    connected = feeds[OUTPUT] == ([INPUT, *order][-1],)
    return Network.of().but(layers=listed, connected=connected)
