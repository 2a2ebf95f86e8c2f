"""A series ready to train on: laid out in time, split and encoded."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from layerbook.data.columns import Columns, reader_for
from layerbook.data.dataset import (
    OWN_FILES,
    Dataset,
    Part,
    other_columns,
    with_labels_matched,
    without_own_files,
)
from layerbook.data.encoding import Encoding, input_columns
from layerbook.data.folds import UNPLACED, Fold
from layerbook.data.overlap import repeated_runs
from layerbook.data.profile import Profile
from layerbook.data.series import split as splitting
from layerbook.data.series.clock import Clock
from layerbook.data.series.part import RecordingsPart, SeriesPart
from layerbook.data.series.seasons import resolved_forecast
from layerbook.data.series.suggesting import is_constant_within
from layerbook.data.series.timeline import Stamps, Timeline, fitted_clock, laid_out
from layerbook.data.series.track import Track, by_step, measured
from layerbook.data.split import PART_WORDS, PARTS, PartName, split_rows, ties_of
from layerbook.data.table import Rows, Table
from layerbook.design.data import Split
from layerbook.design.series import Series
from layerbook.errors import LayerbookError, counted, listed

USUAL_WARMUP = 50
LONGEST_SEQUENCE = 16_384


def prepare_series(
    profile: Profile, tables: Mapping[str, Table], fold: Fold | None = None
) -> Dataset:
    data, series = profile.data, profile.data.series
    assert series
    tables = {} if fold else dict(tables) | _side_table(profile)
    own_files = {part: field for part, field in OWN_FILES.items() if field in tables}
    clock = _unfitted_clock(profile, series)
    stamps = Stamps.of(profile.columns, clock, profile.kept, profile.table.files)
    clock = fitted_clock(clock, stamps, series)
    timeline = laid_out(stamps, clock, series)
    used = input_columns(profile, profile.kept) | {x: profile.columns[x] for x in data.targets}
    columns, places = by_step(used, timeline), profile.kept[timeline.rows]
    truth = measured(used, list(data.targets), timeline)
    notes = timeline.notes + list(_blank_notes(used, data.targets, series))

    split = without_own_files(data.split, data)
    if series.task == "sequence":
        assigned = _split_recordings(split, data.targets, columns, timeline, fold)
    else:
        split = splitting.resolved(split, series, timeline)
        assigned = splitting.split_steps(split, timeline, places, len(profile.table))
        assigned = splitting.folded(assigned, split, timeline, fold) if fold else assigned
    training = assigned == 0
    if not training.any() or (series.task != "sequence" and np.isnan(truth[training]).all(0).any()):
        raise LayerbookError("No training step has a target value. Change the split.")
    series = _resolved(series, clock, timeline, assigned, truth)
    encoding = Encoding.fit(profile, columns, np.flatnonzero(training), series, clock)

    main = Track(encoding, timeline, columns, profile.table.lines[places], truth)
    found = {part: (main, assigned) for index, part in enumerate(PARTS) if index in assigned}
    for part, field in own_files.items():
        track = _other_track(profile, encoding, tables[field], field, notes)
        encoding = track.encoding
        found[part] = (track, np.full(len(track), PARTS.index(part)))
    if encoding.classes:  # another file may have brought new ones
        found = {name: (replace(x, encoding=encoding), own) for name, (x, own) in found.items()}
    parts = {name: _part(name, *found[name]) for name in PARTS if name in found}
    repeats = {
        name: repeated_runs(columns, found[name][0].columns, list(used)) for name in own_files
    }
    if series.task == "sequence":  # which is counted in recordings
        repeats = {x: round(n * len(parts[x]) / len(found[x][0])) for x, n in repeats.items()}
    return Dataset(profile, encoding, parts, notes + list(_range_notes(parts)), repeats)


def ends_in_test_file(dataset: Dataset) -> bool:
    """A test file usually comes last, but the main file may have been given newer rows since."""
    train, test, clock = dataset.parts["train"], dataset.parts.get("test"), dataset.encoding.clock
    if not (isinstance(train, SeriesPart) and isinstance(test, SeriesPart) and clock):
        return False
    if not (clock.time and test.track.timeline.times.dtype == train.track.timeline.times.dtype):
        return True
    return bool(test.track.timeline.times.max() > train.track.timeline.times.max())


def _unfitted_clock(profile: Profile, series: Series) -> Clock:
    time, recording = (
        name and reader_for(name, profile.columns[name], profile.data.column(name))
        for name in (series.time, series.recording)
    )
    return Clock().but(time=time or None, recording=recording or None)


def _side_table(profile: Profile) -> dict[str, Table]:
    """The test columns under the training columns' names, as if they were a file."""
    data, table = profile.data, profile.table
    if not data.test_columns:
        return {}
    if data.test_source:
        raise LayerbookError("The test part is both in other columns and in a file. Choose one.")
    if alone := [x for x in (*profile.review.inputs, *data.targets) if x not in data.test_columns]:
        raise LayerbookError(
            f"No test column is chosen for {listed(map(repr, alone))}. Choose one, or leave it out."
        )
    source = {x: data.column(x).source or x for pair in data.test_columns.items() for x in pair}
    cells = table.cells.copy(deep=False)
    for name, twin in data.test_columns.items():
        cells[source[name]] = table.cells[source[twin]]
    return {"test_source": replace(table, cells=cells, skipped=[], notes=[], memo={})}


def _other_track(
    profile: Profile, encoding: Encoding, table: Table, field: str, notes: list[str]
) -> Track:
    series = encoding.series
    assert series
    columns, rows = other_columns(profile, encoding, table, field, notes)
    if encoding.classes:
        columns, encoding = with_labels_matched(columns, encoding, table.name, notes)
    clock = encoding.clock_for(columns)
    timeline = laid_out(Stamps.of(columns, clock, rows, table.files), clock, series)
    notes += [f"In '{table.name}': {note}" for note in timeline.notes]
    truth = measured(columns, encoding.target_names, timeline)
    lines = table.lines[rows[timeline.rows]]
    return Track(encoding, timeline, by_step(columns, timeline), lines, truth)


def _resolved(
    series: Series, clock: Clock, timeline: Timeline, assigned: Rows, truth: np.ndarray
) -> Series:
    series = series.but(sample_time=series.sample_time or clock.sample_time)
    starts, stops = timeline.runs(assigned == 0)
    longest = np.argmax(stops - starts)
    past = truth[starts[longest] : stops[longest]]
    if series.task == "forecast":
        return resolved_forecast(series, clock, past, are_positive=not (truth <= 0).any())
    series = series.but(scale=None, known_ahead=())
    if series.task == "sequence":
        return series.but(lookback=series.lookback or min(len(past), LONGEST_SEQUENCE))
    if series.warmup is None and series.task == "feedback":
        runs = (timeline.runs(assigned == index) for index in range(3) if index in assigned)
        shortest = min(np.median(stop - start) for start, stop in runs)
        return series.but(warmup=min(USUAL_WARMUP, int(shortest) // 4 + 1))
    return series


def _split_recordings(
    split: Split, targets: tuple[str, ...], steps: Columns, timeline: Timeline, fold: Fold | None
) -> Rows:
    for name in targets:
        if not is_constant_within(steps[name], timeline.recordings):
            raise LayerbookError(
                f"'{name}' changes within a recording, so it cannot describe a whole one. "
                "Choose another target, or a task that answers at every step."
            )
    if split.method == "rows":
        raise LayerbookError("Sequences are split as whole recordings. Choose another method.")
    lengths = np.diff(timeline.starts, append=len(timeline))
    lasts = timeline.starts + lengths - 1
    labelled = np.all([steps[name].values.iloc[lasts].notna() for name in targets], axis=0)
    parts = np.full(len(lasts), UNPLACED)
    if split.method in ("time", "group"):
        split = split.but(method="group")
        every = splitting.split_steps(split, timeline, lasts, 0)
        every = splitting.folded(every, split, timeline, fold) if fold else every
        parts[labelled] = every[lasts][labelled]
    else:
        target = steps[targets[0]].take(lasts[labelled])
        split, are_classes = split.but(method="stratified"), target.kind == "category"
        ties = ties_of(split, target)
        parts[labelled] = split_rows(split, ties, are_classes=are_classes, fold=fold)
    return np.repeat(parts, lengths)


def _part(name: PartName, track: Track, assigned: Rows) -> Part:
    series, index = track.encoding.series, PARTS.index(name)
    assert series
    if series.task == "sequence":
        lasts = track.timeline.runs(assigned == index)[1] - 1
        labels = [track.columns[x].values.iloc[lasts].notna() for x in track.encoding.target_names]
        lasts = lasts[np.all(labels, axis=0)]
        part: Part = RecordingsPart(track.encoding, track.columns, lasts, track.lines[lasts], track)
    else:
        # What is scored later may read what was learned from, but never the other way round.
        context = (assigned <= index) & ((assigned != UNPLACED) | (name == "test"))
        if series.task == "feedback" and name == "test":
            context = assigned == index  # it warms up on its own first steps, as a new file would
        part = SeriesPart.of(track, assigned == index, context)
    if len(part) < 1 + (name == "train"):
        needs = f"a warm-up of {series.warmup or 0}"
        if series.task == "forecast":
            needs = f"a look-back of {series.lookback} and a horizon of {series.horizon}"
        raise LayerbookError(
            f"The {PART_WORDS[name]} part has {counted(int(np.sum(assigned == index)), 'step')}, "
            f"and no unbroken run of target values long enough for {needs}. Shorten that, or "
            "change the split."
        )
    return part


def _blank_notes(columns: Columns, targets: tuple[str, ...], series: Series) -> Iterator[str]:
    blanks = {name: column.missing for name, column in columns.items() if column.missing}
    if inputs := [f"'{name}' ({n:,})" for name, n in blanks.items() if name not in targets]:
        yield f"Blank inputs take the last value before them: {listed(inputs)}."
    if series.task != "sequence" and (
        absent := [f"'{name}' ({n:,})" for name, n in blanks.items() if name in targets]
    ):
        yield f"Steps with a blank target are neither learned nor scored: {listed(absent)}."


def _range_notes(parts: dict[PartName, Part]) -> Iterator[str]:
    train = parts["train"]
    series = train.encoding.series
    if not isinstance(train, SeriesPart) or not series or series.reference not in (None, "mean"):
        return
    low, high = train.truth.min(axis=0), train.truth.max(axis=0)
    margin = 0.01 * (high - low)
    for name, part in list(parts.items())[1:]:
        shares = ((part.truth < low - margin) | (part.truth > high + margin)).mean(axis=0)
        for index in np.flatnonzero(shares):
            yield (
                f"{max(shares[index], 0.001):.1%} of the {PART_WORDS[name]} values of "
                f"'{train.encoding.target_names[index]}' lie outside the training range "
                f"({low[index]:.4g} to {high[index]:.4g}), where the model must extrapolate."
            )
