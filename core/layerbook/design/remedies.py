"""Changes to a network that mend a fault seen in training."""

from layerbook.design.drawing import Connection, Drawing
from layerbook.design.layers import Conv1D, Dense, Dropout
from layerbook.design.network import Network

MORE_DROPOUT, MOST_DROPOUT = 0.15, 0.6


def with_dropout(network: Network) -> Network:
    """More where there is some, or else before the last layer that reads a hidden one."""
    if any(isinstance(layer, Dropout) for layer in network.layers):
        layers = [
            x.but(rate=max(x.rate, min(round(x.rate + MORE_DROPOUT, 2), MOST_DROPOUT)))
            if isinstance(x, Dropout)
            else x
            for x in network.layers
        ]
        return network.but(layers=layers)
    sources = network.sources()
    for layer in reversed(network.layers):
        if isinstance(layer, Dense | Conv1D) and (source := sources[layer.name][0]) in sources:
            origins = tuple({x for names in sources.values() for x in names} - sources.keys())
            into = Connection(source, layer.name)
            return Drawing(network, {}, origins).inserted(Dropout(rate=0.2), into).network
    return network
