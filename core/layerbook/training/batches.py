"""Which rows each step sees. It depends on the seed and the step alone, never on the chunking."""

from math import ceil

import numpy as np
from numpy.typing import NDArray

from layerbook.data.table import Rows

PADDING = -1
ROWS_IN_A_BLOCK = 8_192
"""Short epochs are shuffled many at a time, since one call for each would outlast training."""


class Batches:
    def __init__(self, among: Rows, size: int, seed: int, *, shuffle: bool, even_out: bool) -> None:
        """`even_out` shares the rows of a very short last batch with the one before it."""
        self.among, self.size, self.seed, self.shuffle = among, size, seed, shuffle
        rows = len(among)
        self.per_epoch = ceil(rows / size)
        self._epochs_in_block = max(1, ROWS_IN_A_BLOCK // rows)
        self._slots = np.arange(rows)
        last = rows - (self.per_epoch - 1) * size
        if even_out and self.per_epoch > 1 and last < size / 2:
            moved = (size + last) // 2 - last
            self._slots[rows - last - moved :] += moved
        self._cached: tuple[int, NDArray[np.int32]] | None = None

    def fill(self, out: NDArray[np.int32], first_step: int) -> None:
        """Write the rows of `len(out)` steps."""
        done = 0
        while done < len(out):
            block, start = divmod(first_step + done, self._epochs_in_block * self.per_epoch)
            piece = self._block(block)[start : start + len(out) - done]
            out[done : done + len(piece)] = piece
            done += len(piece)

    def _block(self, block: int) -> NDArray[np.int32]:
        if self._cached is None or self._cached[0] != block:
            order = np.tile(self.among, (self._epochs_in_block, 1))
            if self.shuffle:
                np.random.default_rng([self.seed, 1, block]).permuted(order, axis=1, out=order)
            slots = np.full((self._epochs_in_block, self.per_epoch * self.size), PADDING, np.int32)
            slots[:, self._slots] = order
            self._cached = (block, slots.reshape(-1, self.size))
        return self._cached[1]
