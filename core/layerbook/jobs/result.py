"""What a finished job hands back."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from layerbook.data.dataset import Part
from layerbook.data.encoding import Floats
from layerbook.data.split import PartName
from layerbook.data.table import evenly_spread
from layerbook.design.data import Task
from layerbook.design.experiment import Experiment
from layerbook.errors import counted
from layerbook.evaluation.evaluation import Evaluation
from layerbook.evaluation.scores import Scores, defined
from layerbook.evaluation.standing import Standing
from layerbook.model.model import Model
from layerbook.model.origin import MOST_CURVE_POINTS, Origin
from layerbook.training.progress import Checkpoint, Ending, History
from layerbook.values import Value


class Seconds(Value):
    compile: float
    train: float


class Trial(Value):
    """One training of a candidate for the automatic network."""

    network: str
    epochs: int
    validation_loss: float | None
    seconds: float
    chosen: bool = False


class Summary(Value):
    """A run in figures, as `--json` prints it."""

    task: Task
    parameters: int
    rows: dict[PartName, int]
    metrics: dict[PartName, Scores]
    baseline: dict[PartName, Scores]
    rivals: dict[PartName, dict[str, Scores]]
    """A series' other baselines, by name."""
    seconds: Seconds
    device: str = "CPU"
    epochs: int = 0
    """0 for a baseline."""
    members: int = 1
    kept_epoch: int | None = None
    overfits_after: int | None = None
    refitted: bool
    ending: Ending = "finished"
    trials: tuple[Trial, ...] = ()
    notes: tuple[str, ...]

    def overfitting_in_words(self) -> str | None:
        if self.overfits_after is None:
            return None
        epoch = self.kept_epoch or self.overfits_after
        return (
            f"It overfits: after epoch {epoch:,} the validation loss rose while the "
            "training loss fell, so it was learning the training rows by heart. Dropout, a smaller "
            "network or more data would help."
        )

    def ending_in_words(self) -> str:
        refit = " It then learned from the validation rows too; their score is from before that."
        ensemble = f" It is an ensemble of {self.members} networks." * (self.members > 1)
        choice = "".join(f"'{x.network}' was the best tried. " for x in self.trials if x.chosen)
        is_cut = self.trials and not self.refitted and self.ending != "diverged"
        choice += "The search for a network was stopped. " * bool(is_cut)
        return choice + self._ending() + refit * self.refitted + ensemble

    def _ending(self) -> str:
        epochs = counted(self.epochs, "epoch")
        endings: dict[Ending, str] = {
            "finished": f"Trained for {epochs}." if self.epochs else "Fitted in one go.",
            "stopped": f"Stopped after {epochs}.",
            "early": f"Stopped early after {epochs}: the validation loss no longer fell.",
            "diverged": "Training diverged: the loss grew without bound. Lower the learning rate, "
            "scale the inputs or clip the gradients.",
        }
        if self.kept_epoch is None:
            return endings[self.ending]
        if self.ending == "diverged":
            kept = f"those of epoch {self.kept_epoch:,}" if self.kept_epoch else "the starting ones"
            return f"{endings['diverged']} The weights are {kept}."
        return (
            f"{endings[self.ending]} The weights are those of the best, epoch {self.kept_epoch:,}."
        )


def summarized(
    evaluation: Evaluation, seconds: Seconds, loss: Callable[[Part, Floats], float] | None = None
) -> Summary:
    """`loss` scores a part's outputs. Without it, that is cross-entropy or MSE."""
    dataset, metrics = evaluation.dataset, {}
    for name, part in dataset.parts.items():
        scores, outputs = evaluation.scores[name], evaluation.outputs[name]
        if loss:
            own = defined(loss=loss(part, outputs))
        elif dataset.encoding.classes:
            own = {"loss": scores["log_loss"]}
        else:
            own = defined(loss=np.mean((outputs - part.encoding.wanted_outputs(part.truth)) ** 2))
        metrics[name] = own | scores
    return Summary(
        task=dataset.encoding.task,
        parameters=_learned_numbers(evaluation.model),
        rows=dataset.sizes(),
        metrics=metrics,
        baseline=evaluation.baseline,
        rivals={name: others for name in metrics if (others := evaluation.rival_scores(name))},
        seconds=seconds,
        refitted=evaluation.model.before_refit is not None,
        notes=tuple(dataset.notes()),
    )


@dataclass(frozen=True)
class Finished:
    """A result without its data, as another process hands it back."""

    experiment: Experiment
    summary: Summary
    model: bytes
    checkpoint: Checkpoint
    standings: tuple[Standing, ...]


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    experiment: Experiment
    """With the epochs, batch size and loss that were used."""
    evaluation: Evaluation
    checkpoint: Checkpoint
    summary: Summary

    @classmethod
    def of(
        cls,
        experiment: Experiment,
        evaluation: Evaluation,
        checkpoint: Checkpoint,
        summary: Summary,
    ) -> Self:
        """The model is given the record of how it came about."""
        epochs = checkpoint.progress.history.epochs.astype(np.float64)
        shown = evenly_spread(len(epochs), MOST_CURVE_POINTS)
        curve = np.column_stack([shown + 1, epochs[shown]])
        # A refit that was stopped, or never begun, is not repeated.
        repeated = experiment.but(layout={}, training={"budget": None, "refit": summary.refitted})
        origin = Origin(
            experiment=repeated,
            stretches=checkpoint.stretches,
            metrics=summary.metrics,
            curve=np.where(np.isfinite(curve), curve, None).tolist(),  # type: ignore[call-overload]
            notes=summary.notes,
        )
        model = replace(evaluation.model, origin=origin)
        return cls(experiment, replace(evaluation, model=model), checkpoint, summary)

    def __repr__(self) -> str:
        return f"<Result: {self.summary.ending_in_words()} {self.evaluation!r}>"

    @property
    def model(self) -> Model:
        return self.evaluation.model

    @property
    def history(self) -> History:
        return self.checkpoint.progress.history

    def finished(self) -> Finished:
        standings = tuple(filter(None, [Standing.of(self.evaluation)]))
        model = self.model.to_bytes()
        return Finished(self.experiment, self.summary, model, self.checkpoint, standings)


def _learned_numbers(model: Model) -> int:
    """A trivial guess is kept as a Dense layer, whose kernel is zero."""
    if model.baseline == "trivial":
        return len(model.encoding.classes or model.encoding.targets)
    return model.program.parameters()
