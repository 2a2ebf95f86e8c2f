"""Optuna over a network's widths, depth, rates and regularisation. No test row is scored.

A trial trains in stretches, each a job of its own, so only this process touches the journal.
"""

import json
from collections.abc import Callable
from contextlib import nullcontext
from hashlib import sha256
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import optuna
from filelock import FileLock, Timeout
from optuna.storages.journal import JournalFileBackend, JournalFileOpenLock
from optuna.trial import FrozenTrial, Trial, TrialState

from layerbook.comparison import pool as pools
from layerbook.comparison.tuning import Knobs, Search, Tried, starting_point
from layerbook.data.dataset import Dataset
from layerbook.design.experiment import Experiment
from layerbook.design.variations import hidden_layers
from layerbook.errors import LayerbookError
from layerbook.evaluation.standing import fingerprint
from layerbook.jobs.fit import Fit
from layerbook.training.progress import Checkpoint

STRETCHES = 3
WIDTHS = (0.5, 1, 2, 4)
"""Few, since each new shape is compiled."""
_STATES = {TrialState.RUNNING: "running", TrialState.COMPLETE: "done", TrialState.PRUNED: "pruned"}


class _Stretch(NamedTuple):
    loss: float
    checkpoint: Checkpoint | None
    """None once training has ended."""


def search(
    experiment: Experiment,
    dataset: Dataset,
    budget: float,
    trials: int | None = None,
    journal: Path | None = None,
    cluster: str | None = None,
    report: Callable[[Search], bool | None] | None = None,
) -> Search:
    """It goes on from the trials of the same experiment and rows that `journal` holds."""
    start = starting_point(experiment, dataset)
    try:
        with FileLock(f"{journal}.busy", blocking=False) if journal else nullcontext():
            study = _study(start, dataset, journal)
            return _searched(study, start, dataset, budget, trials, cluster, report)
    except Timeout:
        raise LayerbookError(f"Another search is using '{journal}'. Wait for it.") from None


def _study(start: Experiment, dataset: Dataset, journal: Path | None) -> optuna.Study:
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    name = sha256((start.model_dump_json() + fingerprint(dataset)).encode()).hexdigest()[:16]
    try:
        storage = None
        if journal:
            if journal.is_file() and journal.stat().st_size:
                with journal.open("rb") as file:
                    json.loads(file.readline())["op_code"]  # Optuna would append to any file
            # This process holds the journal, so Optuna's own lock can only be a killed one's.
            Path(f"{journal}.lock").unlink(missing_ok=True)
            backend = JournalFileBackend(str(journal), JournalFileOpenLock(str(journal)))
            storage = optuna.storages.JournalStorage(backend)
        pruner = optuna.pruners.MedianPruner(n_startup_trials=4)
        study = optuna.create_study(
            storage=storage, study_name=name, pruner=pruner, load_if_exists=True
        )
    except (OSError, ValueError, LookupError, TypeError) as error:
        raise LayerbookError(f"'{journal}' is no search journal. Name another file.") from error
    for trial in study.get_trials(states=[TrialState.RUNNING]):
        study.tell(trial.number, state=TrialState.FAIL)  # its process has gone
    # After a restart, the same seed would propose the same trials again.
    study.sampler = optuna.samplers.TPESampler(seed=start.seed + len(study.trials))
    return study


def _searched(
    study: optuna.Study,
    start: Experiment,
    dataset: Dataset,
    budget: float,
    trials: int | None,
    cluster: str | None,
    report: Callable[[Search], bool | None] | None,
) -> Search:
    clock, left = pools.Clock(budget), np.inf if trials is None else trials

    def state() -> Search:
        return Search(start=start, trials=_attempts(study), seconds=clock.seconds, budget=budget)

    def go_on(trial: Trial, stretch: int, checkpoint: Checkpoint | None) -> None:
        varied = Knobs(**trial.user_attrs["knobs"]).applied_to(start).but(training={"members": 1})
        pool.start((trial, stretch), _train, varied, stretch, checkpoint)

    with pools.opened(dataset, cluster) as pool:
        while pool.running or left:
            while left and pool.has_room():
                go_on(_asked(study, start), 1, None)
                left -= 1
            for (trial, stretch), outcome in pool.ended():
                if not isinstance(outcome, _Stretch):
                    trial.set_user_attr("failed", True)
                    study.tell(trial, state=TrialState.FAIL)
                elif outcome.checkpoint is None:
                    study.tell(trial, outcome.loss)
                elif _is_hopeless(trial, stretch, outcome.loss):
                    study.tell(trial, state=TrialState.PRUNED)
                else:
                    go_on(trial, stretch + 1, outcome.checkpoint)
            if (report and report(state())) or clock.is_up():
                break
        for trial, _ in pool.running.values():
            study.tell(trial, state=TrialState.FAIL)
    return state()


def _is_hopeless(trial: Trial, stretch: int, loss: float) -> bool:
    """The starting settings, which have no parameters, are the measure of all others."""
    trial.report(loss, stretch)
    return bool(trial.params) and trial.should_prune()


def _asked(study: optuna.Study, start: Experiment) -> Trial:
    """The starting settings go first, and again if cut short, so that the best is never worse."""
    network, training = start.network, start.training
    assert network
    own = Knobs.of(start)
    tried = any(x.knobs == own and x.state != "stopped" for x in _attempts(study))
    trial, changes = study.ask(), dict[str, Any]()
    if tried:
        rate = own.learning_rate
        changes["learning_rate"] = trial.suggest_float("rate", rate / 10, rate * 10, log=True)
        if training.optimizer in ("adamw", "muon"):
            changes["weight_decay"] = trial.suggest_float("decay", 1e-3, 3, log=True)
        if hidden := hidden_layers(network):
            changes["width"] = trial.suggest_categorical("width", WIDTHS)
            changes["depth"] = trial.suggest_int("depth", -(len(hidden) > 1), 2)
            changes["dropout"] = trial.suggest_float("dropout", 0, 0.5, step=0.05)
    rounded = {name: float(f"{value:.3g}") for name, value in changes.items()}
    trial.set_user_attr("knobs", own.but(**rounded).model_dump())
    return trial


def _attempts(study: optuna.Study) -> tuple[Tried, ...]:
    def attempt(trial: FrozenTrial) -> Tried:
        state = _STATES.get(trial.state, "failed" if "failed" in trial.user_attrs else "stopped")
        return Tried.model_validate(
            {"knobs": trial.user_attrs["knobs"], "state": state, "loss": trial.value}
        )

    return tuple(attempt(x) for x in study.get_trials(False) if "knobs" in x.user_attrs)


def _train(
    dataset: Dataset,
    stop: pools.Flag,
    experiment: Experiment,
    stretch: int,
    checkpoint: Checkpoint | None,
) -> _Stretch:
    fit = Fit(experiment, dataset)
    epoch = -(-(fit.experiment.training.epochs or 0) * stretch // STRETCHES)
    outcome = fit.trainer.run(lambda _: stop.is_set(), checkpoint, epoch * fit.trainer.per_epoch)
    losses = outcome.checkpoint.progress.history.epochs[:epoch, 2]
    is_over = outcome.ending != "stopped"
    loss = fit.validation_loss(outcome) if is_over else float(losses.min(initial=np.inf))
    if outcome.ending == "diverged" or not np.isfinite(loss):
        raise LayerbookError("It diverged.")
    return _Stretch(loss, None if is_over else outcome.checkpoint)
