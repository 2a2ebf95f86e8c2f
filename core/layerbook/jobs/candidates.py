"""The networks that `auto` tries on a series, the surest first."""

from dataclasses import dataclass, field
from math import log2
from typing import Any

import numpy as np

from layerbook.data.dataset import Part
from layerbook.data.series.part import SeriesPart
from layerbook.data.series.stretches import FEW_STEPS
from layerbook.design.gallery import gallery
from layerbook.design.gallery.series import LAGS, arx_plus_network, dilated_blocks, linear_arx
from layerbook.design.layers import Dense, InverseNorm
from layerbook.design.network import Network

USUAL_BUDGET = 30


@dataclass(frozen=True)
class Candidate:
    title: str
    network: Network
    settings: dict[str, Any] = field(default_factory=dict)
    """Of `Training`. The user's own take precedence."""


def candidates(train: Part) -> list[Candidate]:
    series = train.encoding.series
    assert series
    ready = gallery(series)

    def candidate(name: str, network: Network | None = None, **settings: Any) -> Candidate:
        return Candidate(ready[name].title, network or ready[name].network, settings)

    if series.task == "sequence":
        return [candidate(name) for name in ("mlp", "conv", "dilated", "gru")]
    if series.task == "forecast":
        names = ("arx", "arx-net", "dilated", "gru")
        gentle = {"learning_rate": 0.002, "weight_decay": 0.1, "keep_best": train.size >= FEW_STEPS}
        return [candidate(name, None, **gentle) for name in names]

    assert isinstance(train, SeriesPart)
    # A network may look back over a fraction of a recording, and no further than the warm-up.
    room = max(int(np.median(train.spans.stop - train.spans.begin)) // 8, 2)
    is_short = len(train) < FEW_STEPS
    # A short series needs a strong pull towards zero. Its best epoch would be a lucky one.
    fast: dict[str, Any] = {
        "learning_rate": 0.01,
        "weight_decay": round(float(np.clip(200 / len(train), 0.01, 0.3)), 2),
        "keep_best": not is_short,
    }
    recurrent = [candidate("gru", **fast), candidate("lstm", **fast)]
    if series.task == "feedback":
        lags = int(np.clip((series.warmup or 0) - 1, 1, LAGS if is_short else 2 * LAGS))
        linear = candidate("arx", Network.of(linear_arx(lags), InverseNorm()), **fast)
        return [linear, candidate("arx-net", arx_plus_network(lags, lags), **fast), *recurrent]
    lags, blocks = min(room, 32), int(np.clip(log2(room) - 1, 1, 6))
    dilated = Network.of(*dilated_blocks(blocks, 16), Dense(name="output"), InverseNorm())
    return [
        candidate("arx", Network.of(linear_arx(lags), InverseNorm())),
        recurrent[0],
        candidate("dilated", dilated, **fast | {"learning_rate": 0.005}),
        *[candidate("two-branch", **fast)] * (room >= 3),
        recurrent[1],
        candidate("arx-net", arx_plus_network(lags, min(lags, LAGS)), **fast),
    ]
