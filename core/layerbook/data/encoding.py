"""The fitted encoding of a whole table: its inputs, and its targets there and back."""

from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from layerbook.data.columns import ColumnReader, Columns, matched, reader_for, set_up
from layerbook.data.encoders import (
    AnyEncoder,
    CategoryEncoder,
    DateEncoder,
    NumberEncoder,
    fitted_scale,
    known_or_zero,
)
from layerbook.data.kinds.categories import codes_among
from layerbook.data.profile import Profile
from layerbook.data.series.clock import Clock
from layerbook.data.table import Rows, Table
from layerbook.design.data import Task
from layerbook.design.series import Series
from layerbook.design.signature import Signature
from layerbook.errors import LayerbookError, Question, counted, quoted, unknown
from layerbook.machine import require_memory
from layerbook.program.encoding import Doubles, Scale
from layerbook.values import Value

Floats = NDArray[np.float32]


class Encoding(Value):
    inputs: tuple[AnyEncoder, ...]
    targets: tuple[ColumnReader, ...]
    classes: tuple[str, ...] = ()
    restore: Scale | None = None
    """From the network's outputs to the targets' units. None for classes."""
    layout: tuple[str, ...]
    """The columns of the training file, in order."""
    series: Series | None = None
    """With nothing left to choose."""
    clock: Clock | None = None
    """None where each row stands alone."""

    @classmethod
    def fit(
        cls,
        profile: Profile,
        columns: Columns,
        training: Rows,
        series: Series | None = None,
        clock: Clock | None = None,
    ) -> Self:
        data, ahead = profile.data, series.known_ahead if series else ()
        names = sorted(profile.review.inputs, key=lambda name: name in ahead)
        readers = {x: reader_for(x, columns[x], data.column(x)) for x in (*names, *data.targets)}
        inputs: list[NumberEncoder | CategoryEncoder | DateEncoder] = []
        for name in names:
            reader, values = readers[name], columns[name].values.iloc[training]
            if data.has_a_sequence_a_row and inputs:
                inputs.append(inputs[0].but(reader=reader))
            elif data.has_a_sequence_a_row:
                # One scale for all the steps, or the sequence would lose its shape.
                values = pd.concat([columns[x].values.iloc[training] for x in names])
                inputs.append(NumberEncoder.fit(reader, values, data.column(name), data.scaling))
            elif reader.kind == "number":
                inputs.append(NumberEncoder.fit(reader, values, data.column(name), data.scaling))
            elif reader.kind == "date":
                inputs.append(DateEncoder.fit(reader, values))
            else:
                inputs.append(CategoryEncoder.fit(reader, values, data.column(name)))
        unscaled = cls(
            inputs=tuple(inputs),
            targets=tuple(readers[name] for name in data.targets),
            layout=tuple(profile.table.names),
            series=series,
            clock=clock,
        )
        if profile.task == "classification":
            labels = columns[data.targets[0]].values.cat.remove_unused_categories()
            return unscaled.but(classes=tuple(labels.cat.categories))
        truth = unscaled._on_scale(unscaled.truth(columns, training))
        scales = [fitted_scale(known_or_zero(values), "z_score") for values in truth.T]
        restore = Scale(
            factor=tuple(1 / scale.factor[0] for scale in scales),
            offset=tuple(-scale.offset[0] / scale.factor[0] for scale in scales),
        )
        return unscaled.but(restore=restore)

    @property
    def takes_logarithms(self) -> bool:
        return bool(self.series and self.series.scale == "logarithmic")

    @property
    def task(self) -> Task:
        return "classification" if self.classes else "regression"

    @property
    def target_names(self) -> list[str]:
        return [target.name for target in self.targets]

    def encodes_as(self, other: Self) -> bool:
        """A typical value only starts an explanation off."""
        return self == other or self.is_close(other, exclude={"inputs": {"__all__": {"typical"}}})

    def output_number(self, name: object) -> int:
        """The place of a class, or of a target that is a number."""
        names = list(self.classes) or self.target_names
        if str(name) not in names:
            raise unknown("class" if self.classes else "target", str(name), names)
        return names.index(str(name))

    def target_number(self, name: str | None) -> int:
        """By default the first."""
        return 0 if name is None else self.output_number(name)

    def class_number(self, label: object) -> int:
        if not self.classes:
            raise LayerbookError("That is for classes, and this model predicts numbers.")
        return self.output_number(label)

    def feature_names(self) -> list[str]:
        return [name for encoder in self.inputs for name in encoder.feature_names()]

    def places(self) -> dict[str, slice]:
        """Where each input's features lie."""
        ends = np.cumsum([0, *(len(encoder.feature_names()) for encoder in self.inputs)]).tolist()
        return {x.reader.name: slice(*ends[n : n + 2]) for n, x in enumerate(self.inputs)}

    def encoder(self, name: str) -> AnyEncoder:
        encoders = {encoder.reader.name: encoder for encoder in self.inputs}
        if name not in encoders:
            raise unknown("input", name, encoders)
        return encoders[name]

    def typical_features(self) -> Floats:
        """Of the row that has each number's median and each category's commonest level."""
        blocks = [encoder.encode(encoder.typical_value()) for encoder in self.inputs]
        return np.hstack(blocks).astype(np.float32).ravel()

    def signature(self) -> Signature:
        embeddings, flags, position = [], set[int](), 0
        for encoder in self.inputs:
            if isinstance(encoder, CategoryEncoder) and (embed := encoder.embedding()):
                embeddings.append((position, embed))
            start, position = position, position + len(encoder.feature_names())
            flags.update(range(start, position) if encoder.encoding == "one_hot" else ())
        known = self.series.known_ahead if self.series else ()
        ahead = sum(len(x.feature_names()) for x in self.inputs if x.reader.name in known)
        targets = len(self.classes or self.targets)
        return Signature(
            self.task, position, targets, tuple(embeddings), self.series, ahead, frozenset(flags)
        )

    def clock_for(self, columns: Columns) -> Clock:
        """Another file may come without the time column. Its rows are then taken in order."""
        assert self.clock
        if self.clock.time is None or self.clock.time.name in columns:
            return self.clock
        return Clock(recording=self.clock.recording)

    def read(
        self, table: Table, also: tuple[ColumnReader, ...] = (), *, by_position: bool = False
    ) -> Columns:
        """The inputs of another table, and the columns of `also`, typed as in training."""
        readers = [*(encoder.reader for encoder in self.inputs), *also]
        layout = self._layout_like(table, readers)
        if by_position and layout is None:
            raise LayerbookError(
                f"'{table.name}' has {counted(len(table.names), 'column')} and the training file "
                f"had {len(self.layout)}, so they cannot be matched by position. "
                "Match them by name."
            )
        # Made-up names say nothing, so without the target they would be one column out.
        is_headless = all(name.startswith("column_") for name in (*table.names, *self.layout))
        found = matched(table, readers, layout if by_position or is_headless else None)
        if is_headless and layout is None and table.found.header_row == 0:
            raise LayerbookError(
                f"'{table.name}' has no header and {counted(len(table.names), 'column')}, but the "
                f"training file had {len(self.layout)}. Give it the same columns, with or "
                "without the target."
            )
        if absent := [reader.name for reader in readers if reader.name not in found]:
            message = f"'{table.name}' lacks the column{'s' * (len(absent) > 1)} {quoted(absent)}."
            if layout is None or (len(table.names) < len(self.layout) and found):
                raise LayerbookError(
                    f"{message} Add or rename, so that it matches the training file."
                )
            raise Question(
                table.name,
                f"{message} It has as many columns as the training file: are they the same ones, "
                "in the same order?",
                "by_position",
                {"Match the columns by position": True},
            )
        # A series also takes these, where the table has them.
        optional = [self.clock.time, self.clock.recording, *self.targets] if self.clock else []
        extra = [reader for reader in optional if reader and reader.name not in found]
        found |= matched(table, extra, layout if by_position or is_headless else None)
        return {x.name: x.read(table, found[x.name]) for x in readers + extra if x.name in found}

    def _layout_like(self, table: Table, readers: list[ColumnReader]) -> tuple[str, ...] | None:
        """The training columns that the table would hold, judged by their number."""
        needed = {reader.source for reader in readers}
        targets = {target.source for target in self.targets}
        options = (self.layout, tuple(x for x in self.layout if x not in targets - needed))
        return next((layout for layout in options if len(layout) == len(table.names)), None)

    def features(self, columns: Columns, rows: Rows | slice = slice(None)) -> Floats:
        count = len(next(iter(columns.values())).values.iloc[rows])
        width = len(self.feature_names())
        check_memory(count, width)
        # Each column is written in one stretch, and the whole is turned once.
        features, start = np.empty((width, count), np.float32), 0
        for encoder in self.inputs:
            block = encoder.encode(columns[encoder.reader.name].values.iloc[rows])
            features[start : start + block.shape[1]] = block.T
            start += block.shape[1]
        return np.ascontiguousarray(features.T)

    def truth(self, columns: Columns, rows: Rows | slice = slice(None)) -> Rows | Doubles:
        """Each row's class number, or rows x targets in their own units."""
        targets = [columns[name].values.iloc[rows] for name in self.target_names]
        if self.classes:
            return codes_among(targets[0], self.classes)
        return pd.concat(targets, axis=1).to_numpy(np.float64)

    def wanted_outputs(self, truth: Rows | Doubles) -> NDArray[np.int32] | Floats:
        """The truth as the loss takes it."""
        if self.restore is None:
            return truth.astype(np.int32)
        centred = self._on_scale(truth) - np.array(self.restore.offset)
        return np.asarray(centred / self.restore.factor, np.float32)

    def restored(self, outputs: Doubles) -> Doubles:
        """Standardised values in the targets' units."""
        assert self.restore
        values = self.restore.apply(outputs)
        return np.exp(np.minimum(values, 300)) if self.takes_logarithms else values

    def _on_scale(self, truth: Rows | Doubles) -> Doubles:
        if self.takes_logarithms and (truth <= 0).any():
            raise LayerbookError(
                f"This forecast works on logarithms, so {quoted(self.target_names)} must be above "
                "zero. Blank the other values, or train on the linear scale."
            )
        return np.asarray(np.log(truth) if self.takes_logarithms else truth, np.float64)


def check_memory(rows: int, width: int) -> None:
    """For the float32 values, and for one copy of them."""
    require_memory(
        8 * rows * width,
        f"{rows:,} rows of {width:,} encoded inputs",
        "Use fewer rows or columns, or embeddings in place of one-hot encoding.",
    )


def input_columns(profile: Profile, rows: Rows) -> Columns:
    """For the profile's kept rows, or its usable ones. Text that is used becomes a category."""
    known = profile.columns if rows is profile.kept else profile.usable
    columns = {name: known[name] for name in profile.review.inputs}
    for name in [name for name, column in columns.items() if column.kind == "text"]:
        columns[name] = set_up(profile.table, profile.data, name, "category").take(rows)
    return columns
