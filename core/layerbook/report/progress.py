"""A progress bar for training, on standard error."""

from collections.abc import Iterator
from contextlib import contextmanager

from tqdm import tqdm

from layerbook.training.progress import Progress, Report


@contextmanager
def progress_bar(*, shown: bool) -> Iterator[Report | None]:
    if not shown:
        yield None
        return
    with tqdm(unit=" steps", leave=False, delay=0.3) as bar:

        def report(progress: Progress) -> None:
            bar.total, bar.desc = progress.total_steps, progress.stage
            bar.update(progress.step - bar.n)

        yield report
