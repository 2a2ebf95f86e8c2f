"""Which rows belong together, for cross-validation, bagging and the intervals of scores."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from layerbook.data.table import Rows
from layerbook.program.encoding import Doubles

UNPLACED = -1
INNER_VALIDATION = 0.15
FIRST_FORWARD_FOLD = 0.5
"""Forward in time, the share of the rows that is only ever learned from."""
MOST_BLOCKS, MOST_BLOCKS_IN_TIME, FEWEST_STEPS_IN_A_BLOCK = 50, 20, 10


@dataclass(frozen=True)
class Ties:
    """For each row: its unit, which is never torn apart, and its stratum."""

    units: Rows
    strata: Rows
    in_time: bool = False
    """The units are moments, in order, and neighbours are alike."""
    memory: int = 1
    """The moments that one answer spans, as a forecast's horizon does."""

    def take(self, rows: Rows) -> Ties:
        return Ties(self.units[rows], self.strata[rows], self.in_time, self.memory)

    def places(self, seed: int) -> Doubles:
        """From 0 to 1, such that any stretch is a fair sample, or else one period."""
        _, firsts, units = np.unique(self.units, return_index=True, return_inverse=True)
        if self.in_time:
            return np.asarray((units + 0.5) / len(firsts))
        strata = pd.factorize(self.strata[firsts])[0]
        if len(firsts) < 5 * (strata.max() + 1):
            strata[:] = 0  # too few to balance
        random, sizes = np.random.default_rng([seed, 2]), np.bincount(strata)
        ranks = np.empty(len(strata))
        ranks[np.lexsort((random.random(len(strata)), strata))] = np.arange(len(strata))
        within = ranks - (np.cumsum(sizes) - sizes)[strata] + random.random(len(sizes))[strata]
        return np.asarray(within / sizes[strata])[units]

    def blocks(self) -> Rows:
        """Sets of rows whose errors are nearly independent of the other sets'."""
        units = np.unique(self.units, return_inverse=True)[1]
        count = int(units.max()) + 1
        if not self.in_time:
            return np.asarray(np.random.default_rng(0).permutation(count)[units] % MOST_BLOCKS)
        blocks = count // max(self.memory, FEWEST_STEPS_IN_A_BLOCK)
        return np.asarray(units * np.clip(blocks, min(count, 2), MOST_BLOCKS_IN_TIME) // count)


class Fold(NamedTuple):
    """One round of cross-validation, over the rows that are not test rows."""

    number: int
    of: int

    def parts(self, places: Doubles, *, forward: bool) -> Rows:
        """The held-out fold takes the place of the test part, with validation rows of its own."""
        if not forward:
            turned = (places - (self.number + 1) / self.of) % 1
            held, stop = 1 - 1 / self.of, np.inf
        else:
            edges = np.linspace(FIRST_FORWARD_FOLD, 1, self.of + 1)
            turned, held, stop = places, edges[self.number], edges[self.number + 1]
        parts = np.digitize(turned, [held * (1 - INNER_VALIDATION), held])
        return np.where(turned < stop, parts, UNPLACED)
