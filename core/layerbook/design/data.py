"""Data settings: which files, how to read them, what each column is for, and the split."""

import re
from collections.abc import Callable
from operator import not_
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from layerbook.design.series import Series
from layerbook.errors import LayerbookError
from layerbook.values import Value

Task = Literal["classification", "regression"]
Kind = Literal["number", "category", "date", "text"]
Role = Literal["input", "target", "ignored", "time", "recording"]
Scaling = Literal["z_score", "min_max", "robust", "none"]
Coding = Literal["one_hot", "ordinal", "embedding"]
Filling = Literal["median", "mean", "zero", "commonest", "own_category"]
Decimal = Literal[".", ","]
DateOrder = Literal["day_first", "month_first"]


class Reading(Value):
    """Overrides of what the reader finds out by itself."""

    separator: str | None = Field(None, min_length=1, max_length=1)
    """The character between fields. A space stands for any run of spaces and tabs."""
    decimal: Decimal | None = Field(None, title="Decimal mark")
    """The mark before a number's fraction."""
    header_row: int | None = Field(None, ge=0)
    """The line that holds the column names, from 1. Use 0 where there is none."""
    first_row: int | None = Field(None, ge=1)
    """The first line of data."""
    last_row: int | None = Field(None, ge=1)
    """The last line of data."""
    sheet: str | None = None
    """A workbook's sheet, a zip's file, or a MATLAB file's table."""
    encoding: str | None = Field(None, title="Character set")
    """Such as utf-8, utf-16, cp1252 or shift_jis."""
    date_order: DateOrder | None = None
    """Whether 01/02/2024 is in February (day first) or January (month first)."""
    missing: tuple[str, ...] | None = Field(None, title="Missing markers")
    """The cells that mean 'no value', beside blank ones. Replaces the usual markers."""

    def for_another_file(self) -> Self:
        """A test file is written as its training file is, but has its own length and sheets."""
        return self.but(last_row=None, sheet=None)


class Source(Value):
    """One file. A plain path stands for a source with no overrides."""

    file: str
    reading: Reading = Reading()
    by_position: bool = False
    """Take this file's columns for the main file's, in order, whatever their names."""
    sha256: str | None = Field(None, pattern="^[0-9a-f]{64}$")
    """Names the copy that a project keeps."""

    @model_validator(mode="before")
    @classmethod
    def _from_path(cls, given: Any) -> Any:
        return given if isinstance(given, dict | Source) else {"file": str(given)}


class Column(Value):
    """Overrides for one column. What is left empty is decided from the data."""

    source: str | None = None
    """The column's name in the file, where it has been renamed."""
    kind: Kind | None = None
    role: Literal["input", "ignored"] | None = None
    encoding: Scaling | Coding | None = None
    fill: Filling | None = None
    labels: dict[str, str] = Field(default_factory=dict)
    """New names for categories. Two that get one name become one."""
    order: tuple[str, ...] = ()
    """The categories from lowest to highest, for ordinal encoding."""
    sentinels: tuple[float, ...] | None = None
    """Numbers that mean 'no value'."""
    scale: float = 1
    offset: float = 0

    @model_validator(mode="after")
    def _keeps_its_values(self) -> Self:
        if self.scale == 0:
            raise ValueError("A scale of 0 would erase the column. Choose another")
        return self


class Filter(Value):
    """A condition that a row must meet to be used."""

    column: str
    test: Literal["=", "≠", "<", "≤", ">", "≥", "has a value"]
    value: str = ""

    def __str__(self) -> str:
        return f"'{self.column}' {self.test} {self.value}".strip()


def row_ranges(text: str) -> list[tuple[int, int]]:
    """The first and last row of each range in `1-800, 1001-1200`."""
    ranges = []
    for piece in re.split("[,;]", text):
        ends = re.fullmatch(r"\s*(\d{1,9})\s*(?:[-–:]|to)\s*(\d{1,9})\s*", piece)
        if not ends or not 1 <= int(ends[1]) <= int(ends[2]):
            raise ValueError(f"'{piece.strip()}' is no range of rows. Write one as 1-800")
        ranges.append((int(ends[1]), int(ends[2])))
    return ranges


RowRanges = Annotated[str, AfterValidator(lambda text: row_ranges(text) and text)]


class Split(Value):
    validation: float = Field(0.15, ge=0, le=0.9, title="Validation share")
    """The rows that choose the best epoch."""
    test: float = Field(0.15, ge=0, le=0.9, title="Test share")
    """The rows kept back for the final score."""
    method: Literal["auto", "stratified", "group", "time", "rows"] = "auto"
    """Stratified keeps the target's balance, group keeps related rows together, and time
    tests on the latest rows. In a series, group tests on the last whole recordings."""
    column: str | None = None
    """The column that holds the group or the time."""
    seed: int = Field(0, ge=0, lt=2**31, title="Split seed")
    """Another seed deals the rows out differently."""
    train_rows: RowRanges | None = Field(None, title="Training rows")
    """Such as 1-800, 1001-1200, counting the rows of data from 1. Left empty: all the others."""
    validation_rows: RowRanges | None = None
    """Left empty, the validation share is taken from the end of the training rows."""
    test_rows: RowRanges | None = None
    """Such as 801-1000, counting the rows of data from 1."""

    @model_validator(mode="after")
    def _leaves_training_rows(self) -> Self:
        if self.validation + self.test >= 1:
            raise ValueError("The validation and test shares leave no training rows. Lower one")
        return self


_SOURCE_FIELDS = ("source", "responses_source", "validation_source", "test_source")


class Data(Value):
    source: Source
    targets: tuple[str, ...] = ()
    task: Task | None = None
    """Left empty, it follows from the target's values."""
    inputs: tuple[str, ...] | None = None
    """Exactly these are used, whatever the data check finds."""
    columns: dict[str, Column] = Field(default_factory=dict)
    scaling: Scaling = "z_score"
    """For every number column that has no encoding of its own."""
    filters: tuple[Filter, ...] = ()
    split: Split = Split()
    validation_source: Source | None = None
    test_source: Source | None = None
    test_columns: dict[str, str] = Field(default_factory=dict)
    """Where a series' test part stands beside it: each column's test column."""
    responses_source: Source | None = None
    """More columns of the main file's rows."""
    more_sources: tuple[Source, ...] = ()
    """More recordings, with the main file's columns."""
    # Not written while off, since stored searches and comparisons are known by a hash of the JSON.
    joins_files: bool = Field(False, title="Join files that continue one another", exclude_if=not_)
    """A row that a later file has too counts once, and a series goes on in a file that follows on
    in time. Otherwise each file of a series is a recording of its own."""
    series: Series | None = None
    """None for independent rows."""

    @property
    def has_a_sequence_a_row(self) -> bool:
        series = self.series
        return bool(series and series.task == "sequence") and not (
            self.more_sources or (series and series.recording)
        )

    def sources(self) -> list[Source]:
        single = (getattr(self, field) for field in _SOURCE_FIELDS)
        return [*filter(None, single), *self.more_sources]

    def with_sources(self, change: Callable[[Source], Source]) -> Self:
        single = {field: change(x) for field in _SOURCE_FIELDS if (x := getattr(self, field))}
        return self.but(**single, more_sources=[change(x) for x in self.more_sources])

    def followed_by(self, *later: Source) -> Self:
        """They are joined on, unless the series is made of, or split by, whole recordings."""
        are_apart = self.series and (self.more_sources or self.split.method == "group")
        joins = self.joins_files or bool(later and not are_apart)
        return self.but(more_sources=(*self.more_sources, *later), joins_files=joins)

    def part_sources(self) -> dict[str, Source]:
        """The validation and test files, by the name of their field."""
        fields = ("validation_source", "test_source")
        return {field: source for field in fields if (source := getattr(self, field))}

    def column(self, name: str) -> Column:
        return self.columns.get(name, _UNCHANGED)

    def with_columns(self, names: list[str], **changes: Any) -> Self:
        columns = self.columns | {name: self.column(name).but(**changes) for name in names}
        inputs = self.inputs
        if inputs is not None and "role" in changes:
            kept = [name for name in inputs if name not in names]
            inputs = (*kept, *names) if changes["role"] == "input" else tuple(kept)
        changed = {name: column for name, column in columns.items() if column != _UNCHANGED}
        return self.but(columns=changed, inputs=inputs)

    def with_targets(self, targets: list[str]) -> Self:
        """The task is decided anew."""
        if tuple(targets) == self.targets:
            return self
        inputs = self.inputs and [name for name in self.inputs if name not in targets]
        return self.but(targets=targets, task=None, inputs=inputs)

    def restricted_to(self, file_names: list[str]) -> Self:
        """Without the settings of columns that the file, read in a new way, no longer has."""
        columns = {name: x for name, x in self.columns.items() if (x.source or name) in file_names}
        names = {*file_names, *columns} - {x.source for x in columns.values()}
        keeps_split = self.split.column is None or self.split.column in names
        return self.but(
            columns=columns,
            targets=[name for name in self.targets if name in names],
            inputs=self.inputs and ([name for name in self.inputs if name in names] or None),
            filters=[test for test in self.filters if test.column in names],
            split={} if keeps_split else {"method": "auto", "column": None},
            **self._series_following(lambda name: name if name in names else None),
        )

    def renamed(self, old: str, new: str) -> Self:
        """Every setting that names the column follows."""
        if not new.strip():
            raise LayerbookError("A column's name cannot be empty.")

        def follow(name: str) -> str:
            return new if name == old else name

        source = self.column(old).source or old
        settings = self.with_columns([old], source=None if source == new else source).columns
        return self.but(
            columns={follow(name): column for name, column in settings.items()},
            targets=[follow(name) for name in self.targets],
            inputs=self.inputs and [follow(name) for name in self.inputs],
            filters=[test.but(column=follow(test.column)) for test in self.filters],
            split={"column": self.split.column and follow(self.split.column)},
            **self._series_following(follow),
        )

    def _series_following(self, follow: Callable[[str], str | None]) -> dict[str, Any]:
        """The series settings under new column names. None stands for a column that is gone."""
        series = self.series and self.series.but(
            time=self.series.time and follow(self.series.time),
            recording=self.series.recording and follow(self.series.recording),
            known_ahead=list(filter(None, map(follow, self.series.known_ahead))),
        )
        pairs = ((follow(name), follow(twin)) for name, twin in self.test_columns.items())
        return {"series": series, "test_columns": dict(filter(all, pairs))}


_UNCHANGED = Column()
