"""One entry of a gallery."""

from dataclasses import dataclass

from layerbook.design.network import Network


@dataclass(frozen=True)
class ReadyNetwork:
    title: str
    purpose: str
    network: Network


BLANK = ReadyNetwork(
    "Blank", "Nothing but the ends. Draw the rest.", Network(layers=(), connected=False)
)
