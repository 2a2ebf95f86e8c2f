"""Data ready to train on: profiled, split into parts and encoded."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from string import punctuation

import numpy as np
import pandas as pd

from layerbook.data.columns import Columns, passes, reader_for
from layerbook.data.encoding import Encoding, Floats, input_columns
from layerbook.data.folds import Fold, Ties
from layerbook.data.kinds.categories import label_key, relabelled
from layerbook.data.overlap import repeated_rows
from layerbook.data.profile import Profile, labelled_rows, taken
from layerbook.data.split import PARTS, PartName, split_rows, ties_of
from layerbook.data.table import Rows, Table
from layerbook.design.data import Data, Split
from layerbook.errors import LayerbookError, Question, listed, quoted
from layerbook.program.encoding import Doubles

MOSTLY_REPEATED = 0.5
OWN_FILES: dict[PartName, str] = {"validation": "validation_source", "test": "test_source"}


@dataclass(frozen=True, eq=False)
class Part:
    encoding: Encoding
    columns: Columns
    rows: Rows
    """This part's rows within `columns`."""
    lines: Rows
    """And where they are in their file."""
    tied: Ties | None = field(default=None, kw_only=True)

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def size(self) -> int:
        """Its rows, sequences or steps, scored or not."""
        return len(self)

    def joined(self, other: Part) -> list[Part]:
        """The rows of both, to train on."""
        return [self, other]

    @cached_property
    def features(self) -> Floats:
        return self.encoding.features(self.columns, self.rows)

    @cached_property
    def truth(self) -> Rows | Doubles:
        return self.encoding.truth(self.columns, self.rows)

    @property
    def ties(self) -> Ties:
        """The rows of a file of their own are taken to be independent."""
        strata = self.truth if self.encoding.classes else np.zeros(len(self))
        return self.tied or Ties(np.arange(len(self)), strata.astype(np.intp))

    def frame(self, among: Rows | slice = slice(None), *, whole: bool = False) -> pd.DataFrame:
        """The typed inputs, or the `whole` of the columns, indexed by line."""
        names = self.columns if whole else [x.reader.name for x in self.encoding.inputs]
        frame = pd.DataFrame({name: self.columns[name].values for name in names}, copy=False)
        return frame.iloc[self.rows[among]].set_axis(pd.Index(self.lines[among], name="line"))


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    profile: Profile
    encoding: Encoding
    parts: dict[PartName, Part]
    """Only those that have rows."""
    split_notes: list[str]
    repeats: dict[PartName, int] = field(default_factory=dict)
    """For each part from a file of its own: its rows that the main file has too."""

    def __repr__(self) -> str:
        return f"<Dataset: {self.sizes()} for {quoted(self.encoding.target_names)}>"

    def sizes(self) -> dict[PartName, int]:
        return {name: self.parts[name].size if name in self.parts else 0 for name in PARTS}

    def notes(self) -> list[str]:
        return self.profile.notes() + self.split_notes + list(filter(None, map(self.leak, PARTS)))

    def leak(self, part: PartName) -> str:
        """In words, or empty where there is none."""
        if not (count := self.repeats.get(part)):
            return ""
        size, files = self.parts[part].size, self.profile.data.part_sources()
        where = f"'{files[OWN_FILES[part]].file}'" if OWN_FILES[part] in files else "their columns"
        found = f"{count:,} of the {size:,} {part} rows, in {where}, repeat rows of the main file"
        if count > MOSTLY_REPEATED * size:
            return f"{found}, so the {part} score says nothing about new rows."
        return f"{found}, which may flatter the {part} score."

    def encoded(self, rows: int = 200) -> pd.DataFrame:
        """The first training rows, as the network sees them."""
        train = self.parts["train"]
        features = self.encoding.features(train.columns, train.rows[:rows])
        lines = pd.Index(train.lines[:rows], name="line")
        return pd.DataFrame(features, lines, self.encoding.feature_names())


def check_roles(profile: Profile) -> None:
    data, review = profile.data, profile.review
    if not data.targets:
        raise LayerbookError("No target is chosen. Name the column to predict.")
    if not review.inputs and not (data.series and data.series.task == "forecast"):
        why = listed(f"'{name}' ({reason})" for name, reason in review.reasons.items())
        remedy = "Choose inputs, or a forecast" if data.series else "Choose inputs"
        raise LayerbookError(f"No column is left to learn from{': ' * bool(why)}{why}. {remedy}.")


def without_own_files(split: Split, data: Data) -> Split:
    """A part that comes from elsewhere takes none of the main file's rows."""
    has_own = {"validation": data.validation_source, "test": data.test_source or data.test_columns}
    return split.but(**{part: 0 for part, own in has_own.items() if own})


def split_and_encode(
    profile: Profile, tables: Mapping[str, Table], fold: Fold | None = None
) -> Dataset:
    """`tables` holds the validation and test files, if any, by their field in `Data`."""
    data, review = profile.data, profile.review
    own_files = {part: field for part, field in OWN_FILES.items() if field in tables}
    split = without_own_files(review.split, data)
    column = profile.usable[split.column] if split.column else None
    ties = ties_of(split, profile.usable[data.targets[0]], column, review.records)
    assigned = split_rows(split, ties, are_classes=profile.task == "classification", fold=fold)
    columns = profile.usable | input_columns(profile, profile.rows)
    series = data.series and data.series.but(lookback=None, scale=None, known_ahead=())
    encoding = Encoding.fit(profile, columns, np.flatnonzero(assigned == 0), series)

    lines = profile.table.lines[profile.rows]
    found: dict[PartName, Part] = {}
    notes: list[str] = []
    for index, part in enumerate(PARTS):
        if part in own_files:
            table = tables[own_files[part]]
            other, rows = other_columns(profile, encoding, table, own_files[part], notes)
            labelled = labelled_rows(other, data.targets, len(rows), table.name, notes)
            other, rows = taken(other, labelled), rows[labelled]
            if encoding.classes:
                other, encoding = with_labels_matched(other, encoding, table.name, notes)
            found[part] = Part(encoding, other, np.arange(len(rows)), table.lines[rows])
        elif len(rows := np.flatnonzero(assigned == index)):
            found[part] = Part(encoding, columns, rows, lines[rows], tied=ties.take(rows))
    parts = {name: replace(part, encoding=encoding) for name, part in found.items()}
    inputs = [encoder.reader.name for encoder in encoding.inputs]
    repeats = {name: repeated_rows(columns, parts[name].columns, inputs) for name in own_files}
    if encoding.classes:
        unseen = np.setdiff1d(np.arange(len(encoding.classes)), parts["train"].truth)
        if labels := [encoding.classes[label] for label in unseen]:
            notes.append(
                f"No training row has the class {quoted(labels)}, so it cannot be learned."
            )
    return Dataset(profile, encoding, parts, notes, repeats)


def other_columns(
    profile: Profile, encoding: Encoding, table: Table, field: str, notes: list[str]
) -> tuple[Columns, Rows]:
    """Of a validation or test file: the rows that pass the filters, and their places."""
    data = profile.data
    by_position = field in data.part_sources() and data.part_sources()[field].by_position
    tested = (x.column for x in data.filters)
    also = (*encoding.targets, *(reader_for(x, profile.columns[x], data.column(x)) for x in tested))
    columns = encoding.read(table, also, by_position=by_position)
    cells = [f"'{name}': {note}" for name, x in columns.items() for note in x.notes]
    notes += [f"In '{table.name}': {note}" for note in table.account() + cells]
    rows = np.flatnonzero(passes(columns, data.filters, len(table)))
    return taken(columns, rows), rows


def with_labels_matched(
    columns: Columns, encoding: Encoding, file: str, notes: list[str]
) -> tuple[Columns, Encoding]:
    """A label that differs by punctuation alone is matched; any other new one is a new class."""
    name = encoding.target_names[0]
    values = columns[name].values
    known = {label_key(label): label for label in encoding.classes}
    counts = values.value_counts()
    strangers = [str(x) for x in counts.index[counts > 0] if label_key(str(x)) not in known]
    trimmed = {
        x: label_key(x.rstrip(punctuation.replace("+", "").replace("-", ""))) for x in strangers
    }
    if alike := {label: known[key] for label, key in trimmed.items() if key in known}:
        pairs = listed(f"'{old}' as '{new}'" for old, new in alike.items())
        notes.append(f"In '{file}', labels are matched to the training file's: {pairs}.")
    new = [label for label in strangers if label not in alike]
    if counts[new].sum() > 0.2 * len(values):
        raise Question(
            file,
            f"'{file}' has the labels {quoted(new)}, but the training file has "
            f"{quoted(encoding.classes)}. Say which class each stands for.",
            "labels",
            {f"'{new[0]}' is '{label}'": {new[0]: label} for label in encoding.classes[:8]},
        )
    matched = replace(columns[name], values=relabelled(values, alike))
    return columns | {name: matched}, encoding.but(classes=(*encoding.classes, *new))
