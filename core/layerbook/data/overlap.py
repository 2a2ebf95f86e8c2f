"""How much of a validation or test file the main file holds too."""

import numpy as np
import pandas as pd

from layerbook.data.checks.relatives import copies, record_hashes, repeat_naturally
from layerbook.data.columns import Columns

STEPS_ALIKE = 8
"""Single steps of a series repeat by chance."""


def repeated_rows(learned: Columns, held: Columns, names: list[str]) -> int:
    """None count where so few rows are possible that new ones repeat them too."""
    inputs = {name: learned[name] for name in names}
    if (records := copies(inputs)) is not None and repeat_naturally(records, inputs):
        return 0
    return repeated_runs(learned, held, names, 1)


def repeated_runs(learned: Columns, held: Columns, names: list[str], run: int = STEPS_ALIKE) -> int:
    """The held-out rows that begin a `run` of rows which is also among the learned ones."""

    def runs(columns: Columns) -> np.ndarray:
        rows = record_hashes([columns[name].values for name in names])
        count = max(len(rows) - run + 1, 0)
        hashes = record_hashes([pd.Series(rows[n : n + count]) for n in range(run)])
        # A machine at rest gives the same steps in any recording.
        return hashes if run == 1 else hashes[rows[:count] != rows[1 : count + 1]]

    return int(pd.Index(runs(held)).isin(runs(learned)).sum())
