"""An ensemble's folds of the training rows, and the calibration that they give."""

import numpy as np

from layerbook.data.dataset import Dataset, Part
from layerbook.data.series.part import SeriesPart
from layerbook.data.table import Rows
from layerbook.errors import LayerbookError
from layerbook.program.primitive import Weights
from layerbook.program.program import Program
from layerbook.training import forward

FEWEST_FOLDS = 10
MOST_CALIBRATING_ROWS = 20_000
TEMPERATURES = np.geomspace(0.25, 4, 57)


def held_out_rows(train: Part, members: int, seed: int) -> list[Rows]:
    """For each member. Copies and groups stay together, and rows in time go by periods."""
    if isinstance(train, SeriesPart):
        raise LayerbookError(
            "An ensemble needs separate rows or whole sequences. Set the ensemble size to 1."
        )
    places = train.ties.places(seed)
    if len(np.unique(places)) < 3:  # too few groups to leave one out
        places = np.random.default_rng(seed).permutation(len(train)) / len(train)
    _, folds = np.unique((places * max(members, FEWEST_FOLDS)).astype(int), return_inverse=True)
    count = folds.max() + 1
    return [np.flatnonzero(folds == member * count // members) for member in range(members)]


def temperature(program: Program, weights: Weights, dataset: Dataset, held: list[Rows]) -> float:
    """Found on the rows that each member never learned from."""
    train, alone = dataset.parts["train"], program.but(members=1)
    held = [rows[: MOST_CALIBRATING_ROWS // len(held)] for rows in held]
    own = zip(program.shared_out(weights), held, strict=True)
    logits = np.concatenate([forward.outputs(alone, x, train.features[rows]) for x, rows in own])
    logits -= logits.max(axis=1, keepdims=True)
    of_truth = logits[np.arange(len(logits)), train.truth[np.concatenate(held)].astype(int)]
    # As in Platt's scaling, a little doubt keeps rows that are all right from meaning certainty.
    doubt = 1 / (len(logits) + 2)
    aimed = ((1 - doubt) * of_truth + doubt * logits.mean(axis=1)).mean()
    losses = [np.log(np.exp(logits / t).sum(axis=1)).mean() - aimed / t for t in TEMPERATURES]
    if not np.isfinite(losses).all():
        return 1
    # One member's logits are the ensemble's plus noise, which calls for a higher temperature.
    unseen = dataset.parts.get("validation", train).features[:512]
    each = np.array(list(forward.each_members_outputs(program, weights, unseen)))
    each -= each.mean(axis=-1, keepdims=True)
    agreement = (np.mean(each.mean(axis=0) ** 2) + 1e-12) / (np.mean(each**2) + 1e-12)
    return float(TEMPERATURES[np.argmin(losses)] * np.clip(agreement, 0.6, 1))
