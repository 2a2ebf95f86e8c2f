"""One visitor's selection and clipboard, and what each event does to the draft."""

from collections.abc import Callable
from dataclasses import dataclass, field
from threading import Lock

import layerbook as lb
from layerbook.design.drawing import Clipping, Drawing
from layerbook.design.layers import AnyLayer
from layerbook.design.layout import OUTPUT
from layerbook.design.library import Library
from layerbook.errors import unknown
from layerbook_dashboard import session
from layerbook_dashboard.canvas import events


@dataclass
class Editor:
    library: Library = field(default_factory=Library)
    sources: tuple[str, ...] = ()
    selection: tuple[str, ...] = ()
    clipboard: Clipping = field(default_factory=Clipping)
    confirmed: int = 0
    """The number of the last event handled."""
    framing: int = 0
    """Goes up when the browser should bring the whole network into view."""
    handling: Lock = field(default_factory=Lock)
    """Streamlit starts the next run before the last has stopped, and both have the same events."""

    def drawing(self, experiment: lb.Experiment) -> Drawing:
        return Drawing(session.network_of(experiment), experiment.layout, self.sources)

    def select(self, *names: str) -> None:
        self.selection = names

    def handle(self, event: events.Event) -> None:
        match event:
            case events.Select():
                self.select(*event.names)
            case events.Move():
                self._edit(lambda drawing: drawing.moved(dict(event.places)))
            case events.Add():
                self._edit(lambda drawing: self._added(drawing, event))
            case events.Append():
                self._edit(lambda drawing: self._appended(drawing, event))
            case events.Connect():
                self._edit(lambda drawing: drawing.connected(*event.connection))
            case events.Disconnect():
                self._edit(lambda drawing: drawing.disconnected(event.connections))
            case events.Command():
                self._obey(event)

    def _obey(self, command: events.Command) -> None:
        chosen = self.drawing(session.draft()).copied(self.selection)
        if command.type in ("copy", "cut") and chosen.layers:
            self.clipboard = chosen
        match command.type:
            case "cut" | "delete" if chosen.layers:
                self._edit(lambda drawing: drawing.removed(self.selection))
            case "paste" if self.clipboard.layers:
                self._edit(lambda drawing: drawing.pasted(self.clipboard))
            case "duplicate" if chosen.layers:
                self._edit(lambda drawing: drawing.pasted(chosen))
            case "tidy":
                self._edit(Drawing.tidied)
                self.framing += 1
            case "undo":
                session.undo()
            case "redo":
                session.redo()

    def _added(self, drawing: Drawing, event: events.Add) -> Drawing:
        if event.into is None:
            return drawing.added(self._new(event.kind), event.at)
        return drawing.inserted(self._new(event.kind, event.into.target), event.into)

    def _appended(self, drawing: Drawing, event: events.Append) -> Drawing:
        chosen = [x for x in (*drawing.sources, *drawing.layers()) if x in self.selection]
        if not chosen:
            return drawing.added(self._new(event.kind), event.at)
        fed = [target for source, target in drawing.connections() if source == chosen[-1]]
        return drawing.appended(self._new(event.kind, *fed), chosen[-1])

    def _new(self, title: str, *fed: str) -> AnyLayer:
        kinds = {kind.title: kind for kind in self.library.kinds}
        if title not in kinds:
            raise unknown("kind of layer", title, kinds)
        return self.library.new(kinds[title], hidden=any(name != OUTPUT for name in fed))

    def _edit(self, change: Callable[[Drawing], Drawing]) -> None:
        """New layers become the selection."""
        new: list[str] = []

        def changed(experiment: lb.Experiment) -> lb.Experiment:
            before = self.drawing(experiment)
            after = change(before)
            new.extend(after.layers().keys() - before.layers().keys())
            if after.network != before.network:
                experiment = experiment.but(network=after.network)
            return experiment.but(layout=after.layout)

        session.edit(changed)
        self.selection = tuple(new) or self.selection
