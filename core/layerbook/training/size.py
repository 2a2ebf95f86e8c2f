"""The memory that a training takes."""

from layerbook.design.training import Training
from layerbook.machine import cores, require_memory
from layerbook.program.program import Program
from layerbook.training.watching import ROWS_IN_A_BLOCK, STEPS_IN_A_BLOCK

COPIES_OF_WEIGHTS = 16
"""The start, the present and the best ones, the optimiser's two and the gradient, old and new."""


def check_training_memory(program: Program, training: Training, steps: int) -> None:
    """`steps` are those of one example."""
    assert training.batch_size
    values = program.values() * (steps if program.per_step else 1)
    # A step holds its values and their gradients, and the scoring two layers' of more rows.
    watched = max(min(ROWS_IN_A_BLOCK, STEPS_IN_A_BLOCK // steps), 1)
    rows = max(2 * training.batch_size, watched // 4) * min(program.members, cores())
    require_memory(
        4 * (COPIES_OF_WEIGHTS * program.parameters() + rows * values),
        f"Training {program.parameters():,} parameters in batches of {training.batch_size:,}",
        "Use a smaller batch, window, network or ensemble.",
    )
