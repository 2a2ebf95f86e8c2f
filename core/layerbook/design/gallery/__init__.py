"""Ready networks for each task. Their last layer takes its width from the task."""

from layerbook.design.gallery.ready import ReadyNetwork
from layerbook.design.gallery.series import PER_STEP, SEQUENCES, forecasts
from layerbook.design.gallery.tables import TABLES
from layerbook.design.network import Network
from layerbook.design.series import Series
from layerbook.errors import unknown


def gallery(series: Series | None) -> dict[str, ReadyNetwork]:
    if series is None:
        return TABLES
    if series.task == "forecast":
        return forecasts(reads_ahead=bool(series.known_ahead))
    return PER_STEP if series.per_step else SEQUENCES


def ready_network(name: str, series: Series | None = None) -> Network:
    offered = gallery(series)
    if name not in offered:
        raise unknown("ready network", name, offered)
    return offered[name].network
