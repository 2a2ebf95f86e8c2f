"""The model: an encoding, a network's program and its weights."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from itertools import starmap
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from layerbook.data.dataset import Part
from layerbook.data.encoding import Encoding, Floats
from layerbook.data.reading.reader import Readable, read
from layerbook.data.reading.strays import TOO_MANY_FIELDS
from layerbook.data.series.part import SeriesPart
from layerbook.data.table import Table
from layerbook.design.baselines import BASELINES, BaselineName
from layerbook.errors import LayerbookError
from layerbook.files import read_file, write_atomically
from layerbook.model import series
from layerbook.model.decision import Decision, Margins, Threshold
from layerbook.model.file import Contents, Predictor, packed, unpacked
from layerbook.model.flags import WARNING, unlike_training
from layerbook.model.origin import Origin
from layerbook.model.weight_tables import weight_tables
from layerbook.program.encoding import Doubles
from layerbook.program.primitive import Weights
from layerbook.program.program import Program
from layerbook.values import explained

ROWS_AT_A_TIME = 131_072


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    encoding: Encoding
    program: Program
    weights: Weights
    decision: Decision = field(default_factory=Decision)
    baseline: BaselineName | None = None
    """None for a network."""
    before_refit: Predictor | None = None
    """What had not seen the validation rows, and alone may be scored on them."""

    origin: Origin | None = None

    def __repr__(self) -> str:
        return f"<Model: a {self.title} for {', '.join(self.encoding.target_names)}>"

    @property
    def title(self) -> str:
        return BASELINES[self.baseline] if self.baseline else "network"

    @property
    def threshold(self) -> tuple[str, float] | None:
        """As `with_threshold` takes it."""
        chosen = self.decision.threshold
        return (self.encoding.classes[chosen.place], chosen.probability) if chosen else None

    def refitted_from(self, earlier: Model) -> Self:
        return replace(self, before_refit=Predictor(earlier.program, earlier.weights))

    def validated(self) -> Self:
        """As it was before any refit."""
        program, weights = self.before_refit or (self.program, self.weights)
        return replace(self, program=program, weights=weights, before_refit=None)

    def with_intervals(self, validation: Part | None) -> Self:
        """From its errors on rows that it has not learned from."""
        earlier = self.validated()
        if validation is None or self.encoding.classes:
            return self
        if isinstance(validation, SeriesPart) and not self.program.per_step:
            spreads = series.spreads(earlier, validation)
            return replace(self, decision=self.decision.but(spreads=spreads))
        answers = earlier.answers(earlier.outputs_for(validation))
        margins = list(
            map(Margins.fit, validation.truth.astype(np.float64).T, answers.T, strict=True)
        )
        return replace(self, decision=self.decision.but(margins=margins if all(margins) else ()))

    def with_threshold(self, label: object, probability: float | None) -> Self:
        """Predict `label` from this probability on. None goes back to the likeliest class."""
        place = self.encoding.class_number(label)
        with explained():
            chosen = (
                None if probability is None else Threshold(place=place, probability=probability)
            )
        return replace(self, decision=self.decision.but(threshold=chosen))

    @classmethod
    def load(cls, path: str | Path) -> Self:
        return cls.from_bytes(read_file(Path(path)), Path(path).name)

    @classmethod
    def from_bytes(cls, content: bytes, name: str = "the model file") -> Self:
        return cls(*unpacked(content, name))

    def save(self, path: str | Path) -> None:
        write_atomically(Path(path), self.to_bytes())

    def to_bytes(self) -> bytes:
        return packed(Contents._make(getattr(self, name) for name in Contents._fields))

    def predict(
        self,
        rows: Readable,
        *,
        by_position: bool = False,
        intervals: bool = False,
        report: Callable[[float], object] | None = None,
    ) -> pd.DataFrame:
        """One row of answers for each row given, in order.

        The columns are `prediction` (`prediction_<target>` for several), `probability_<class>`,
        and `warning` if any row is unlike the training data. A forecast gives the steps past the
        end instead, with their times and a 90% band. `intervals` adds `low` and `high` to others.
        `report` hears the share that is done.
        """
        table = read(rows)
        _refuse_lost_rows(table)
        if self.encoding.signature().forecast:
            return series.forecast(self, table, by_position)
        if self.encoding.clock:
            answers, warnings = series.predictions(self, table, by_position)
        else:
            columns = self.encoding.read(table, by_position=by_position)
            blocks = []
            for start in range(0, len(table), ROWS_AT_A_TIME):
                features = self.encoding.features(columns, slice(start, start + ROWS_AT_A_TIME))
                blocks.append(self.outputs(features))
                if report:
                    report(min((start + ROWS_AT_A_TIME) / len(table), 1))
            answers = self.named(self.answers(np.concatenate(blocks)))
            warnings = unlike_training(self.encoding, columns)
        if intervals and self.decision.margins:
            halves = self.decision.halves(answers.to_numpy())
            ends = {"low": answers - halves, "high": answers + halves}
            answers = pd.concat([answers, *starmap(series.renamed, ends.items())], axis=1)
        if (warnings != "").any():
            answers[WARNING] = warnings
        if isinstance(rows, pd.DataFrame):
            answers.index = rows.index
        return answers

    def past(self, rows: Readable, *, by_position: bool = False) -> pd.DataFrame:
        """What a forecast goes on from: the latest targets by time, with their recording."""
        return series.past(self, read(rows), by_position)

    def outputs(self, features: Floats) -> Floats:
        """The network's own: logits, or standardised values."""
        from layerbook.training import forward  # JAX takes a second to import

        outputs = forward.outputs(self.program, self.weights, features)
        return outputs / np.float32(self.decision.temperature)

    def outputs_for(self, part: Part) -> Floats:
        """For each of the part's rows, run as the model will be used."""
        if isinstance(part, SeriesPart):
            return series.scored_outputs(self, part)
        return self.outputs(part.features)

    def answers(self, outputs: Floats) -> Doubles:
        """Each class's probability, or each target in its units."""
        values = outputs.astype(np.float64)
        if self.encoding.restore:
            return self.encoding.restored(values)
        odds = np.exp(values - values.max(axis=1, keepdims=True))
        return np.asarray(odds / odds.sum(axis=1, keepdims=True))

    def named(self, answers: Doubles) -> pd.DataFrame:
        classes, targets = self.encoding.classes, self.encoding.target_names
        if not classes:
            names = [f"prediction_{name}" for name in targets] if targets[1:] else ["prediction"]
            return pd.DataFrame(answers, columns=names)
        frame = pd.DataFrame(answers, columns=[f"probability_{label}" for label in classes])
        frame.insert(0, "prediction", self.labels().take(self.decision.classes(answers)).array)
        return frame

    def labels(self) -> pd.Series:
        return _as_typed(self.encoding.classes)

    def weight_tables(self) -> dict[str, pd.DataFrame]:
        """The learned weights, with the names of the inputs and outputs where they apply.

        Of an ensemble, these are the first member's. Trees have none.
        """
        return weight_tables(self.encoding, self.program, self.weights)


def _as_typed(classes: tuple[str, ...]) -> pd.Series:
    """Whole numbers and booleans come back as such, and are still written as they were typed."""
    labels = pd.Series(classes, dtype="str")
    if labels.str.fullmatch(r"0|-?[1-9][0-9]{0,17}").all():
        return labels.astype("int64")
    return labels == "True" if set(classes) == {"False", "True"} else labels


def _refuse_lost_rows(table: Table) -> None:
    for skipped in table.skipped:
        if skipped.reason == TOO_MANY_FIELDS:
            raise LayerbookError(
                f"'{table.name}' has {TOO_MANY_FIELDS} on {table.place(skipped.lines)}. "
                "Mend that, so that every row gets its prediction."
            )
