"""Wider, deeper and more regularised versions of a network, for a search to try."""

from layerbook.design.layers import GRU, LSTM, AnyLayer, Conv1D, Dense, Dropout, Residual
from layerbook.design.network import Network
from layerbook.design.remedies import with_dropout

_Sized = Dense | Conv1D | Residual | GRU | LSTM
MOST_UNITS = 4_096


def hidden_layers(network: Network) -> dict[int, int]:
    """Each one's width, by its place. The last layer with weights gives the outputs."""
    sized = [(n, x) for n, x in enumerate(network.layers) if isinstance(x, _Sized)]
    widths = {n: getattr(x, _width_field(x)) for n, x in sized[:-1]}
    return {place: width for place, width in widths.items() if width}


def widened(network: Network, factor: float) -> Network:
    """All by one factor, so that layers which are added together still fit."""
    layers = list(network.layers)
    for place, width in hidden_layers(network).items():
        scaled = min(max(round(width * factor), 1), MOST_UNITS)
        layers[place] = layers[place].but(**{_width_field(layers[place]): scaled})
    return network.but(layers=layers)


def deepened(network: Network, more: int) -> Network:
    """The last hidden layer is repeated, or with -1 removed."""
    if not more:
        return network
    place = max(hidden_layers(network))
    if more < 0:
        return network.removed(place)
    copy = network.layers[place].but(name="")
    if isinstance(copy, GRU | LSTM):
        copy = copy.but(gives="every_step")
    # The copies go first, so that the original keeps its name and whatever reads it.
    first, rest = copy, [copy.but(inputs=None)] * (more - 1)
    original = network.layers[place].but(inputs=None)
    before, after = network.layers[:place], network.layers[place + 1 :]
    return network.but(layers=(*before, first, *rest, original, *after))


def dropout_of(network: Network) -> float:
    return max((x.rate for x in network.layers if isinstance(x, Dropout)), default=0)


def with_dropout_rate(network: Network, rate: float) -> Network:
    if rate == dropout_of(network):
        return network
    if not any(isinstance(layer, Dropout) for layer in network.layers):
        network = with_dropout(network)
    layers = [x.but(rate=rate) if isinstance(x, Dropout) else x for x in network.layers]
    return network.but(layers=layers)


def _width_field(layer: AnyLayer) -> str:
    return "filters" if isinstance(layer, Conv1D | Residual) else "units"
