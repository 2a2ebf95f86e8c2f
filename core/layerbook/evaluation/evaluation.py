"""A model's answers and scores on every part of a data set."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from layerbook.data.dataset import Dataset, Part
from layerbook.data.encoding import Floats
from layerbook.data.split import PartName
from layerbook.errors import LayerbookError
from layerbook.evaluation.scores import Scores, class_scores, number_scores
from layerbook.model.model import Model
from layerbook.program.encoding import Doubles


@dataclass(frozen=True, eq=False)
class Evaluation:
    model: Model
    dataset: Dataset
    outputs: dict[PartName, Floats]
    answers: dict[PartName, Doubles]
    scores: dict[PartName, Scores]
    baseline: dict[PartName, Scores]
    """Of always answering the training rows' class shares, or their mean."""

    @property
    def headline_part(self) -> PartName:
        """The most independent part that there is."""
        return list(self.scores)[-1]

    def table(self) -> pd.DataFrame:
        rows = [
            {"part": part, "rows": len(self.answers[part]), "model": model, **scores[part]}
            for part in reversed(self.scores)
            for model, scores in (("network", self.scores), ("trivial baseline", self.baseline))
        ]
        return pd.DataFrame(rows)

    def by_target(self, part: PartName) -> pd.DataFrame:
        truth, answers = self.dataset.parts[part].truth.astype(np.float64), self.answers[part]
        names = self.model.encoding.target_names
        scores = [number_scores(truth[:, [i]], answers[:, [i]]) for i in range(len(names))]
        return pd.DataFrame(scores, pd.Index(names, name="target"))

    def confusion(self, part: PartName) -> pd.DataFrame:
        """True classes down, predicted ones across."""
        classes = list(self.model.encoding.classes)
        truth = self.dataset.parts[part].truth.astype(np.intp)
        cells = truth * len(classes) + self.answers[part].argmax(axis=1)
        counts = np.bincount(cells, minlength=len(classes) ** 2).reshape(len(classes), -1)
        return pd.DataFrame(counts, classes, classes)

    def rows(self, part: PartName) -> pd.DataFrame:
        """The truth and the answers for each row, by its line in the file."""
        truth, encoding = self.dataset.parts[part].truth, self.model.encoding
        answers = self.model.named(self.answers[part])
        if encoding.classes:
            labels = self.model.named(np.eye(len(encoding.classes)))["prediction"]
            true = pd.DataFrame({"true": labels.take(truth.astype(np.intp)).array})
            answers.insert(1, "right", true["true"] == answers["prediction"])
        else:
            true = pd.DataFrame(
                truth, columns=answers.columns.str.replace("prediction", "true", n=1)
            )
        lines = pd.Index(self.dataset.parts[part].lines, name="line")
        return pd.concat([true, answers], axis=1).set_axis(lines)


def evaluate(model: Model, dataset: Dataset) -> Evaluation:
    if model.encoding != dataset.encoding:
        raise LayerbookError(
            "This model was trained on other data or another split. Evaluate it on its own data."
        )
    outputs = {name: model.outputs(part.features) for name, part in dataset.parts.items()}
    answers = {name: model.answers(values) for name, values in outputs.items()}
    trivial = _trivial_answer(dataset)
    scores, baseline = {}, {}
    for name, part in dataset.parts.items():
        scores[name] = _scores(part, answers[name])
        baseline[name] = _scores(part, np.broadcast_to(trivial, answers[name].shape))
    return Evaluation(model, dataset, outputs, answers, scores, baseline)


def _trivial_answer(dataset: Dataset) -> Doubles:
    truth, classes = dataset.parts["train"].truth, dataset.encoding.classes
    if classes:
        return np.bincount(truth.astype(np.intp), minlength=len(classes)) / len(truth)
    return np.asarray(truth.mean(axis=0))


def _scores(part: Part, answers: Doubles) -> Scores:
    if part.encoding.classes:
        return class_scores(part.truth.astype(np.intp), answers)
    return number_scores(part.truth.astype(np.float64), answers)
