"""Further ways to split a short series, whose own validation steps are too few to choose on."""

from typing import NamedTuple

import numpy as np

from layerbook.data.dataset import Dataset
from layerbook.data.series.part import SeriesPart

FEW_STEPS = 3_000
STRETCHES, FEWEST_LEARNED = 3, 100


class HeldStretch(NamedTuple):
    learned: SeriesPart
    held: SeriesPart


def held_stretches(dataset: Dataset) -> list[HeldStretch]:
    """Each third of the training steps in turn, beside all the other steps but the test part's.

    A model of a system is scored on a run of its own, so it may learn from later steps too.
    """
    data, train = dataset.profile.data, dataset.parts["train"]
    is_chosen = data.validation_source or data.split.validation_rows
    if is_chosen or len(train) >= FEW_STEPS or not train.encoding.signature().per_step:
        return []
    whole = train.joined(dataset.parts["validation"])[0]
    assert isinstance(train, SeriesPart) and isinstance(whole, SeriesPart)
    found = []
    for steps in np.array_split(np.flatnonzero(train.member), STRETCHES):
        is_held = np.isin(np.arange(len(train.member)), steps)
        rest = whole.member & ~is_held
        parts = (whole.of(whole.track, *x) for x in ((rest, rest), (is_held, whole.context)))
        found.append(HeldStretch(*parts))
    return [x for x in found if len(x.learned) >= FEWEST_LEARNED and len(x.held)]
