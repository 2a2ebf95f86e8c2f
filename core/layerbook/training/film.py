"""A bounded set of weights from along the way, for the replay."""

from bisect import bisect_right
from collections.abc import Callable
from dataclasses import replace
from sys import maxsize

from layerbook.program.primitive import Weights
from layerbook.training.progress import Checkpoint, Progress, Snapshot

FRAMES = 40


class Film:
    def __init__(self, total_steps: int, earlier: Checkpoint | None) -> None:
        """With no steps, nothing is kept. Frames lie closer at the start, where more happens."""
        shares = (frame / FRAMES for frame in range(FRAMES + 1) if total_steps)
        self._steps = sorted({round(total_steps * share**2) for share in shares})
        self._kept = {x.step: x for x in earlier.snapshots} if earlier and total_steps else {}

    def next_step(self, step: int) -> int:
        return (*self._steps, maxsize)[bisect_right(self._steps, step)]

    def shown(self, progress: Progress, weights: Callable[[], Weights]) -> Progress:
        """The progress with the present weights, which are kept if their step is a frame's."""
        if not self._steps:
            return progress
        latest = Snapshot(progress.step, weights())
        if progress.step in self._steps:
            self._kept[progress.step] = latest
        return replace(progress, latest=latest)

    def whole(self, last: Progress) -> tuple[Snapshot, ...]:
        """A continued run's frames are thinned, so that they stay few."""
        frames = list((self._kept | ({last.step: last.latest} if last.latest else {})).values())
        return (*frames[: -1 : len(frames) // (FRAMES + 10) + 1], *frames[-1:])
