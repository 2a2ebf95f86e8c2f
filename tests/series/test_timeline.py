"""Rows become steps: order, gaps, repeats, jitter, recordings and several files."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import layerbook as lb
from layerbook.data.series.settings import as_series
from layerbook.data.windows import examples, planned
from samples import csv, in_time, plant, profiled, runs, sales, same_weights, trained


def notes(dataset):
    return " ".join(dataset.notes())


def track(dataset):
    return dataset.parts["train"].track


def windows(dataset, network="two-branch"):
    """The steps of each training window, and which of them count."""
    experiment = lb.Experiment(data=dataset.profile.data, network=network)
    program = lb.analyze(experiment.network, dataset).program()
    train = dataset.parts["train"]
    found = examples(train, program, planned(lb.Training(), program, train)).windows
    return [
        (range(first, first + stop), range(first + start, first + stop))
        for first, start, stop in found
    ]


@pytest.mark.parametrize("time", ["numbers", "dates"])
def test_rows_at_regular_times_are_split_in_time_order_and_asked_about(time):
    frame = plant(200)
    if time == "dates":
        frame["time"] = pd.Timestamp("2024-01-01") + pd.to_timedelta(frame.time, "h")
    profile = profiled(frame, "y")
    assert (profile.review.split.method, profile.review.split.column) == ("time", "time")
    assert "a forecast or a virtual sensor" in " ".join(profile.notes())
    assert as_series(profile, "forecast").series.time == "time"


@pytest.mark.parametrize("order", [lambda x: x[::-1], lambda x: x.sample(frac=1, random_state=0)])
@pytest.mark.parametrize("frame", [plant(300), runs()], ids=["one", "several"])
def test_any_order_of_the_rows_gives_the_same_model_and_predictions(frame, order):
    settings = {"recording": "run" if "run" in frame else None, "inputs": ["u", "v"]}
    straight, mixed = (
        trained(in_time(x, **settings), "gru", epochs=2) for x in (frame, order(frame))
    )
    assert same_weights(straight, mixed)
    assert "put in time order" in notes(mixed.evaluation.dataset)
    assert mixed.model.predict(order(frame)).sort_index().equals(straight.model.predict(frame))


def test_repeats_absent_steps_and_blanks_are_reported_and_filled_from_the_past():
    whole = plant(300)
    frame = pd.concat([whole.drop([20, 21]), whole[50:51].assign(u=7)]).sort_values(
        "time", kind="stable"
    )
    frame.loc[[0, 30, 31], "v"] = frame.loc[[40], "y"] = frame.loc[[60], "time"] = np.nan
    dataset = in_time(frame)
    for said in (
        "1 time stamp repeated",
        "time of 3 steps",
        "'v' (3)",
        "'y' (1)",
        "1 row with no time",
    ):
        assert said in notes(dataset)
    steps = track(dataset).columns
    assert len(track(dataset)) == 300 and steps["u"].values[50] == 7
    assert list(steps["u"].values[[20, 21, 60]]) == list(whole.u[[19, 19, 59]])
    assert list(steps["v"].values[[30, 31]]) == [whole.v[29]] * 2
    assert np.isnan(steps["v"].values[0])  # there is no past, and the future is not used
    assert not {20, 21, 40, 60} & set(dataset.parts["train"].rows)
    for task in ("sensor", "feedback", "forecast"):
        result = trained(in_time(frame, task=task), "arx-net", epochs=2)
        assert np.isfinite(result.history.epochs).all()
    predictions = trained(dataset, "arx", epochs=1).model.predict(frame)
    assert list(predictions.index[predictions.prediction.isna()]) == [60]
    assert predictions.warning[60] == "it has no time or recording"


def test_no_window_spans_a_long_gap():
    dataset = in_time(plant(600).drop(range(200, 230)))
    assert "afresh after 1 long gap" in notes(dataset)
    assert all(x.stop <= 200 or x.start >= 200 for x, _ in windows(dataset))


def test_a_filter_makes_a_gap_even_without_a_time_column():
    frame = plant(400).drop(columns="time").assign(on=[1] * 100 + [0] * 50 + [1] * 250)
    filters = [lb.Filter(column="on", test="=", value="1")]
    dataset = lb.prepare(profiled(frame, "y", series={}, filters=filters))
    assert list(track(dataset).timeline.starts) == [0, 100]


def test_jitter_is_tolerated():
    frame = plant(300)
    jittered = in_time(
        frame.assign(time=frame.time + np.random.default_rng(0).uniform(-0.05, 0.05, 300))
    )
    assert jittered.encoding.series.sample_time == pytest.approx(0.5, rel=0.01)
    assert np.array_equal(track(jittered).signals, track(in_time(frame)).signals)
    assert jittered.split_notes == in_time(frame).split_notes


def test_uneven_sampling_is_pointed_out_and_can_be_resampled():
    times = np.cumsum(np.random.default_rng(0).uniform(0.2, 1.8, 300)).round(3)
    frame = plant(300).assign(time=times)
    assert "Resampling would" in notes(in_time(frame))
    steps = track(in_time(frame, resample=True, sample_time=1))
    grid = times[0] + np.arange(len(steps))
    latest = np.searchsorted(times, grid + 1e-9) - 1
    assert np.array_equal(steps.columns["u"].values, frame.u.to_numpy()[latest])


@pytest.mark.parametrize(
    ("frequency", "seconds"),
    [("250ms", 0.25), ("h", 3_600), ("W", 604_800), ("ME", 2_629_746), ("QS", 7_889_238)],
)
def test_the_sample_time_is_inferred_and_a_forecast_continues_the_stamps(frequency, seconds):
    stamps = pd.date_range("2001-01-01", periods=135, freq=frequency, unit="us")
    frame = sales().assign(month=stamps[:132])
    dataset = in_time(frame, "sold", task="forecast", time="month", horizon=3)
    assert dataset.encoding.series.sample_time == pytest.approx(seconds)
    assert list(trained(dataset, "arx", epochs=1).model.predict(frame).month) == list(stamps[132:])


def test_a_typed_sample_time_wins():
    dataset = in_time(plant(200).drop(columns="time"), sample_time=0.01)
    assert dataset.encoding.series.sample_time == 0.01


def test_a_time_that_starts_again_asks_for_the_recording_column():
    frame = runs()
    frame["time"] *= 1 + frame.run.str[1:].astype(int) / 100
    for table in (runs(), frame):
        with pytest.raises(lb.LayerbookError, match="repeats or starts again"):
            in_time(table)
    guessed = as_series(profiled(runs(), "y"), None).series
    assert (guessed.task, guessed.time, guessed.recording) == ("sensor", "time", "run")
    assert as_series(profiled(runs(), "kind"), None).series.task == "sequence"


def test_another_sample_rate_is_refused_at_prediction():
    model = trained(in_time(plant(200)), "arx", epochs=1).model
    with pytest.raises(lb.LayerbookError, match="1 apart in 'time'"):
        model.predict(plant(200)[::2])
    assert model.predict(plant(200).drop(columns="time")).equals(model.predict(plant(200)))


@pytest.mark.parametrize("network", ["two-branch", "gru"])
@pytest.mark.parametrize("task", ["sensor", "feedback"])
def test_nothing_crosses_from_one_recording_to_the_next(task, network):
    frame = runs()
    dataset = in_time(frame, task=task, recording="run", inputs=["u", "v"])
    owners = track(dataset).timeline.recordings
    assert all(owners[steps[0]] == owners[steps[-1]] for steps, _ in windows(dataset, network))
    model = trained(dataset, network, epochs=1).model
    alone = pd.concat(model.predict(rows) for _, rows in frame.groupby("run"))
    np.testing.assert_allclose(model.predict(frame).prediction, alone.prediction, atol=1e-4)


def test_recordings_in_several_files_are_those_in_one():
    frame = runs().drop(columns="kind")
    tables = [
        lb.read(
            csv(rows.drop(columns="run"), sep=";,"[n % 2], decimal=",."[n % 2]), name=f"{name}.csv"
        )
        for n, (name, rows) in enumerate(frame.groupby("run"))
    ]
    data = lb.Data(
        source="r00.csv",
        more_sources=[x.name for x in tables[1:]],
        targets=["y"],
        series={"time": "time"},
    )
    several, one = lb.prepare(data, lb.combine(*tables)), in_time(frame, recording="run")
    assert several.sizes() == one.sizes()
    assert np.array_equal(track(several).signals, track(one).signals)
    with pytest.raises(lb.LayerbookError, match="lacks 'v'"):
        lb.combine(tables[0], lb.read(plant().drop(columns="v")))


def test_responses_may_come_in_a_file_of_their_own():
    frame = plant(100)
    inputs = lb.read(csv(frame[["time", "u", "v"]]), name="inputs.csv")
    joined = lb.combine(inputs, responses=lb.read(csv(frame[["time", "y"]])))
    assert lb.inspect(lb.Data(source="inputs.csv"), joined).frame().equals(frame)
    with pytest.raises(lb.LayerbookError, match="100 rows and 'the file' 99"):
        lb.combine(inputs, responses=lb.read(csv(frame[["y"]][1:])))
    with pytest.raises(lb.LayerbookError, match="'time' differs"):
        lb.combine(inputs, responses=lb.read(csv(frame[["time", "y"]][::-1])))


@settings(max_examples=25)
@given(
    st.sampled_from(["sensor", "feedback", "forecast"]),
    st.sampled_from(["two-branch", "gru"]),
    st.sampled_from([{}, {"method": "rows", "test_rows": "1-60", "validation_rows": "200-260"}]),
    st.sets(st.integers(1, 398), max_size=12),
)
def test_overlapping_windows_never_learn_a_held_out_target(task, network, split, absent):
    dataset = in_time(plant(400).drop(list(absent)), task=task, split=split, horizon=5, lookback=12)
    cut = windows(dataset, "arx" if task == "forecast" else network)
    read = {step for steps, _ in cut for step in steps}
    if (task, network) != ("sensor", "gru"):  # which learns from a short recording whole
        assert sum(len(counted) for _, counted in cut) > len(read)  # so they do overlap
    held = [set(dataset.parts[name].rows) for name in ("validation", "test")]
    assert all(held) and not read & (held[0] | held[1]) and not held[0] & held[1]


def test_steps_before_the_receptive_field_is_filled_do_not_count():
    assert {counted.start - steps.start for steps, counted in windows(in_time(plant()))} == {6}
    spoiled = plant()
    spoiled.loc[:5, "y"] = spoiled.y[:6].to_numpy()[::-1]  # with the same mean and deviation
    first, second = (trained(in_time(x), "two-branch", epochs=2) for x in (plant(), spoiled))
    np.testing.assert_allclose(first.history.batches, second.history.batches, rtol=1e-4)


def test_splits():
    assert in_time(plant(200)).sizes() == {"train": 140, "validation": 30, "test": 30}
    last = in_time(runs(20), recording="run").parts["test"]
    assert set(last.track.timeline.recordings[last.rows]) == {"r17", "r18", "r19"}
    ranged = in_time(
        plant(200), split={"method": "rows", "train_rows": "101-200", "test_rows": "1-40"}
    )
    assert ranged.sizes() == {"train": 85, "validation": 15, "test": 40}
    assert list(ranged.parts["test"].lines[[0, -1]]) == [2, 41]


@pytest.mark.parametrize(
    ("split", "cause"),
    [
        ({"method": "stratified"}, "cannot be split at random"),
        ({"method": "group"}, "too few recordings"),
        ({"method": "rows", "train_rows": "1-100", "test_rows": "100-150"}, "overlaps"),
        ({"method": "rows", "test_rows": "100-900"}, "past the file's 200 rows"),
    ],
)
def test_a_wrong_split_names_its_cause(split, cause):
    with pytest.raises(lb.LayerbookError, match=cause):
        in_time(plant(200), split=split)


def test_the_test_part_may_stand_in_other_columns():
    other = plant(200, seed=1)
    frame = plant(200).assign(u2=other.u, v2=other.v, y2=other.y)
    twins = {"u": "u2", "v": "v2", "y": "y2"}
    dataset = lb.prepare(profiled(frame, "y", series={"time": "time"}, test_columns=twins))
    assert [x.reader.name for x in dataset.encoding.inputs] == ["u", "v"]
    assert np.array_equal(dataset.parts["test"].truth[:, 0], other.y)
    assert np.array_equal(dataset.parts["test"].frame().u, other.u)
    with pytest.raises(lb.LayerbookError, match="No test column is chosen for 'v'"):
        lb.prepare(
            profiled(
                frame.drop(columns="v2"),
                "y",
                series={"time": "time"},
                test_columns={"u": "u2", "y": "y2"},
            )
        )


def test_validation_responses_outside_the_training_range_are_pointed_out():
    frame = plant(400)
    frame.loc[300:305, "y"] += 50
    assert "validation values of 'y' lie outside the training range" in notes(in_time(frame))
    assert "outside" not in notes(in_time(pd.concat([plant(40)] * 10).drop(columns="time")))
