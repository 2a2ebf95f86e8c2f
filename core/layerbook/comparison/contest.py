"""Training a comparison's entrants side by side, within a time budget."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from layerbook.comparison import pool as pools
from layerbook.comparison.board import Attempt, Board, Entry
from layerbook.comparison.entrants import Entrant
from layerbook.data.dataset import Dataset
from layerbook.design.experiment import Experiment
from layerbook.errors import LayerbookError
from layerbook.evaluation.standing import HeldOut, Metric, fingerprint
from layerbook.jobs.result import Finished, Result
from layerbook.model.model import Model
from layerbook.training.progress import History
from layerbook.values import Value

USUAL_BUDGET = 60


class ContestProgress(Value):
    split: str
    folds: int
    attempts: tuple[Attempt, ...]
    seconds: float
    budget: float


@dataclass(frozen=True, eq=False)
class Comparison:
    results: dict[str, Finished]
    """In the order of the entrants."""
    progress: ContestProgress

    def board(self, metric: Metric | None = None) -> Board:
        if not self.results:
            errors = (attempt.error for attempt in self.progress.attempts if attempt.error)
            raise LayerbookError(f"No model finished. {next(errors, '')}".strip())
        entries = (
            Entry(name, x.experiment, x.summary, x.standings[-1])
            for name, x in self.results.items()
        )
        return Board(entries, metric, self.progress.attempts)

    def model(self, name: str | None = None) -> Model:
        """By default the winner."""
        board = self.board()
        return Model.from_bytes(self.results[(board[name] if name else board.best).name].model)

    def histories(self) -> dict[str, History]:
        return {name: x.checkpoint.progress.history for name, x in self.results.items()}


def contest(
    entrants: Sequence[Entrant],
    datasets: Sequence[Dataset],
    budget: float,
    cluster: str | None = None,
    report: Callable[[ContestProgress], bool | None] | None = None,
    keep: Callable[[Entrant, Finished], object] | None = None,
) -> Comparison:
    """`datasets` are the whole and then any folds. `report` stops it by returning True.

    An entrant's work is fixed, so the budget decides only which finish. The first always does.
    """
    clock, waiting, split = pools.Clock(budget), list(entrants), fingerprint(datasets[0])
    attempts = {entrant.name: Attempt(name=entrant.name) for entrant in entrants}
    results: dict[str, Finished] = {}

    def note(entrant: Entrant, **change: object) -> None:
        attempts[entrant.name] = attempts[entrant.name].but(**change)

    def progress() -> ContestProgress:
        return ContestProgress(
            split=split,
            folds=max(len(datasets) - 1, 1),
            attempts=tuple(attempts.values()),
            seconds=clock.seconds,
            budget=budget,
        )

    with pools.opened(list(datasets), cluster) as pool:
        while waiting or pool.running:
            while waiting and pool.has_room():
                pool.start(entrant := waiting.pop(0), judged, entrant.experiment)
                note(entrant, state="running")
            for entrant, outcome in pool.ended():
                if isinstance(outcome, Finished):
                    results[entrant.name] = outcome
                    note(entrant, state="done")
                    if keep:
                        keep(entrant, outcome)
                else:
                    note(entrant, state="failed", error=str(outcome))
            if (report and report(progress())) or (results and clock.is_up()):
                break
        for entrant in [*waiting, *pool.running.values()]:
            note(entrant, state="unfinished")
    return Comparison({name: results[name] for name in attempts if name in results}, progress())


def judged(datasets: list[Dataset], stop: pools.Flag, experiment: Experiment) -> Finished:
    """Each fold's rows are answered by a model that neither learned nor stopped on them."""
    from layerbook.jobs.choice import job_for  # JAX takes a second to import

    def trained(dataset: Dataset) -> Result:
        result = job_for(experiment, dataset).run(lambda _: stop.is_set())
        if stop.is_set():
            raise LayerbookError("Stopped.")
        if result.summary.ending == "diverged":
            raise LayerbookError(result.summary.ending_in_words())
        return result

    whole, *folds = datasets
    finished = trained(whole).finished()
    if not folds:
        return finished
    held = [(fold.parts["test"], trained(fold).evaluation.answers["test"]) for fold in folds]
    crossed = finished.standings[0].but(folds=len(folds), validation=HeldOut.of(held))
    return replace(finished, standings=(*finished.standings, crossed))
