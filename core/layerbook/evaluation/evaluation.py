"""A model's answers and scores on every part of a data set."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from layerbook.data.dataset import Dataset, Part
from layerbook.data.encoding import Floats
from layerbook.data.series.part import SeriesPart
from layerbook.data.split import PartName
from layerbook.data.table import Rows
from layerbook.design.baselines import BASELINES, suitable_baselines
from layerbook.errors import LayerbookError
from layerbook.evaluation import baselines
from layerbook.evaluation.scores import Scores, class_scores, number_scores
from layerbook.evaluation.thresholds import sweep
from layerbook.model.model import Model
from layerbook.model.series import BAND, scored_outputs
from layerbook.program.encoding import Doubles

ABOUT_AS_RARE = 1.25
ONE_STEP = "{}, one step ahead"


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation:
    model: Model
    dataset: Dataset
    outputs: dict[PartName, Floats]
    answers: dict[PartName, Doubles]
    scores: dict[PartName, Scores]
    baseline: dict[PartName, Scores]
    """Of always answering the class shares, or the mean, of the rows that were learned from."""
    rivals: dict[PartName, dict[str, Doubles]]
    """The answers of a series' baselines. A feedback model's one-step answers are here too."""

    def __repr__(self) -> str:
        return f"<Evaluation: {self.headline_part} {self.scores[self.headline_part]}>"

    def predicted(self, part: PartName) -> Rows:
        """Each row's class number."""
        return self.model.decision.classes(self.answers[part])

    @property
    def headline_part(self) -> PartName:
        """The most independent part that there is."""
        return list(self.scores)[-1]

    def rival_scores(self, part: PartName) -> dict[str, Scores]:
        rows = self.dataset.parts[part]
        return {name: part_scores(rows, answers) for name, answers in self.rivals[part].items()}

    def table(self) -> pd.DataFrame:
        unit = "values" if self.model.encoding.signature().forecast else "rows"
        rows = [
            {"part": part, unit: len(self.answers[part]), "model": model, **scores}
            for part in reversed(self.scores)
            for model, scores in {
                self.model.title: self.scores[part],
                **self.rival_scores(part),
                BASELINES["trivial"]: self.baseline[part],
            }.items()
        ]
        return pd.DataFrame(rows)

    def by_target(self, part: PartName) -> pd.DataFrame:
        rows = self.dataset.parts[part]
        scores = [
            {"target": target, "model": model}
            | number_scores(
                rows.truth[:, [i]].astype(np.float64), answers[:, [i]], with_fit=_fits(rows)
            )
            for i, target in enumerate(self.model.encoding.target_names)
            for model, answers in (
                {self.model.title: self.answers[part]} | self.rivals[part]
            ).items()
        ]
        frame = pd.DataFrame(scores).set_index("target")
        return frame if self.rivals[part] else frame.drop(columns="model")

    def by_steps_ahead(self, part: PartName, target: str | None = None) -> pd.DataFrame:
        """A forecast's RMSE from rolling origins, beside the baselines'."""
        rows = self.dataset.parts[part]
        assert isinstance(rows, SeriesPart)
        index = self.model.encoding.target_number(target)
        models = {self.model.title: self.answers[part]} | self.rivals[part]
        squares = {name: (x[:, index] - rows.truth[:, index]) ** 2 for name, x in models.items()}
        ahead = pd.Series(np.nonzero(rows.is_scored)[1] + 1, name="steps ahead")
        return pd.DataFrame(squares).groupby(ahead).mean() ** 0.5

    def coverage(self, part: PartName) -> float | None:
        """The share of the true values that lie within their 90% intervals."""
        rows, answers = self.dataset.parts[part], self.answers[part]
        if self.model.decision.margins:
            halves = self.model.decision.halves(answers)
            return float(np.mean(np.abs(answers - rows.truth) <= halves))
        if not (self.model.decision.spreads and isinstance(rows, SeriesPart)):
            return None
        errors = np.abs(self.outputs[part] - rows.encoding.wanted_outputs(rows.truth))
        spreads = np.array(self.model.decision.spreads)[np.nonzero(rows.is_scored)[1]]
        return float(np.mean(errors <= BAND * spreads))

    def class_of_interest(self) -> str:
        """That of the threshold, or else the rarest in training.

        Of those about as rare it is the last, which is usually "yes" or 1.
        """
        if self.model.threshold:
            return self.model.threshold[0]
        shares = baselines.trivial_answer([self.dataset.parts["train"]])
        is_rare = (shares > 0) & (shares <= ABOUT_AS_RARE * shares[shares > 0].min())
        return self.model.encoding.classes[np.flatnonzero(is_rare)[-1]]

    def class_number(self, label: object) -> int:
        return self.model.encoding.class_number(label)

    def sweep(self, part: PartName, label: str) -> pd.DataFrame:
        """Recall, false alarms and precision for one class against the rest, by threshold."""
        index = self.class_number(label)
        return sweep(self.dataset.parts[part].truth == index, self.answers[part][:, index])

    def confusion(self, part: PartName) -> pd.DataFrame:
        """True classes down, predicted ones across."""
        classes = list(self.model.encoding.classes)
        truth = self.dataset.parts[part].truth.astype(np.intp)
        cells = truth * len(classes) + self.predicted(part)
        counts = np.bincount(cells, minlength=len(classes) ** 2).reshape(len(classes), -1)
        return pd.DataFrame(counts, classes, classes)

    def rows(self, part: PartName) -> pd.DataFrame:
        """The truth and the answers for each row, by its line in the file."""
        truth, encoding = self.dataset.parts[part].truth, self.model.encoding
        answers = self.model.named(self.answers[part])
        if encoding.classes:
            labels = self.model.labels()
            true = pd.DataFrame({"true": labels.take(truth.astype(np.intp)).array})
            answers.insert(1, "right", true["true"] == answers["prediction"])
        else:
            true = pd.DataFrame(
                truth, columns=answers.columns.str.replace("prediction", "true", n=1)
            )
        lines = pd.Index(self.dataset.parts[part].lines, name="line")
        return pd.concat([true, answers], axis=1).set_axis(lines)


def evaluate(model: Model, dataset: Dataset) -> Evaluation:
    if not model.encoding.encodes_as(dataset.encoding):
        raise LayerbookError(
            "This model was trained on other data or another split. Evaluate it on its own data."
        )
    train = dataset.parts["train"]
    earlier = final = _Contenders.of(model.validated(), [train])
    if model.before_refit:
        final = _Contenders.of(model, train.joined(dataset.parts["validation"]))
    evaluation = Evaluation(model, dataset, {}, {}, {}, {}, {})
    for name, part in dataset.parts.items():
        scored, trivial, rivals = earlier if name == "validation" else final
        outputs = evaluation.outputs[name] = scored.outputs_for(part)
        answers = evaluation.answers[name] = scored.answers(outputs)
        predicted = model.decision.classes(answers) if model.decision.threshold else None
        evaluation.scores[name] = part_scores(part, answers, predicted)
        evaluation.baseline[name] = part_scores(part, np.broadcast_to(trivial, answers.shape))
        evaluation.rivals[name] = {key: x.answers(x.outputs_for(part)) for key, x in rivals.items()}
        if model.program.fed_back and isinstance(part, SeriesPart):
            one_step = scored_outputs(scored, part, one_step=True)
            evaluation.rivals[name][ONE_STEP.format(model.title)] = scored.answers(one_step)
    return evaluation


class _Contenders(NamedTuple):
    """A model, and the simple ones beside it, which learn from the same rows."""

    model: Model
    trivial: Doubles
    rivals: dict[str, Model]

    @classmethod
    def of(cls, model: Model, training: list[Part]) -> Self:
        series = model.encoding.series
        names = suitable_baselines(series) if series and not model.baseline else []
        rivals = {
            name.replace("_", " "): baselines.fitted(name, training, model.program)
            for name in ("linear", "last_value", "last_season")
            if name in names
        }
        return cls(model, baselines.trivial_answer(training), rivals)


def _fits(part: Part) -> bool:
    return isinstance(part, SeriesPart)


def part_scores(part: Part, answers: Doubles, predicted: Rows | None = None) -> Scores:
    return scores_like(part, part.truth, answers, predicted)


def scores_like(
    part: Part, truth: Rows | Doubles, answers: Doubles, predicted: Rows | None = None
) -> Scores:
    """Those that suit the part's task."""
    if part.encoding.classes:
        return class_scores(truth.astype(np.intp), answers, predicted)
    return number_scores(truth.astype(np.float64), answers, with_fit=_fits(part))
