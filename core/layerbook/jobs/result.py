"""What a finished job hands back."""

from dataclasses import dataclass

from layerbook.data.split import PartName
from layerbook.design.data import Task
from layerbook.design.experiment import Experiment
from layerbook.evaluation.evaluation import Evaluation
from layerbook.evaluation.scores import Scores
from layerbook.model.model import Model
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
    device: str
    epochs: int
    kept_epoch: int | None
    overfits_after: int | None
    refitted: bool
    ending: Ending
    trials: tuple[Trial, ...] = ()
    notes: tuple[str, ...]

    def overfitting_in_words(self) -> str | None:
        if self.overfits_after is None:
            return None
        return (
            f"It overfits: after epoch {self.overfits_after:,} the validation loss rose while the "
            "training loss fell, so it was learning the training rows by heart. Dropout, a smaller "
            "network or more data would help."
        )

    def ending_in_words(self) -> str:
        refit = " It then learned from the validation rows too; their score is from before that."
        return self._ending() + refit * self.refitted

    def _ending(self) -> str:
        endings: dict[Ending, str] = {
            "finished": f"Trained for {self.epochs:,} epochs.",
            "stopped": f"Stopped after {self.epochs:,} epochs.",
            "early": (
                f"Stopped early after {self.epochs:,} epochs: the validation loss no longer fell."
            ),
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


@dataclass(frozen=True, eq=False)
class Result:
    experiment: Experiment
    """With the epochs, batch size and loss that were used."""
    evaluation: Evaluation
    checkpoint: Checkpoint
    summary: Summary

    @property
    def model(self) -> Model:
        return self.evaluation.model

    @property
    def history(self) -> History:
        return self.checkpoint.progress.history
