"""Files that follow on in time, and held-out files that repeat the main one."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import layerbook as lb
from layerbook.data.series.dataset import ends_in_test_file
from layerbook.jobs.newer_data import as_trained, check_joined, on_newer_data
from samples import churners, csv, plant, runs, sales, trained

MONTHLY = {"task": "forecast", "time": "month", "horizon": 3}


def profile_of(frames, target, **series):
    tables = [lb.read(csv(frame), name=f"{n}.csv") for n, frame in enumerate(frames)]
    data = lb.Data(source="0.csv", targets=[target], series=series or None)
    return lb.inspect(data.followed_by(*(x.name for x in tables[1:])), lb.combine(*tables))


@settings(max_examples=25)
@given(end=st.integers(20, 110), overlap=st.integers(0, 110), is_dated=st.booleans())
def test_a_file_that_follows_on_gives_the_whole_series(end, overlap, is_dated):
    frame = sales().assign(month=lambda x: x.month if is_dated else x.index + 0.5)
    pieces = [frame[:end], frame[max(end - overlap, 0) : 120], frame[120:]]
    joined, whole = (profile_of(x, "sold", **MONTHLY) for x in (pieces, [frame]))
    assert joined.table.files is None
    pd.testing.assert_frame_equal(joined.frame(), whole.frame())


def test_the_newer_files_corrections_stand_and_are_told():
    newer = sales()[100:].assign(sold=lambda x: x.sold.mask(x.index == 105, 1.0))
    profile = profile_of([sales()[:110], newer], "sold", **MONTHLY)
    assert profile.frame().sold[105] == 1
    assert "'1.csv' joins the series of '0.csv', and replaces 10 rows." in profile.notes()


def test_a_last_step_that_was_not_yet_over_is_replaced():
    earlier = sales()[:110].assign(sold=lambda x: x.sold.mask(x.index == 109, 1.0))
    joined = profile_of([earlier, sales()[109:]], "sold", **MONTHLY)
    assert list(joined.frame().sold) == list(sales().sold)


@pytest.mark.parametrize("time", ["time", None])
def test_another_recording_stays_apart_and_a_longer_one_replaces_it(time):
    other = profile_of([plant(100), plant(150, seed=1)], "y", time=time)
    assert other.table.files.value_counts().to_dict() == {"0.csv": 100, "1.csv": 150}
    assert len(profile_of([plant(150)[:100], plant(150)], "y", time=time).table) == 150


def test_each_recording_goes_on_by_itself():
    frame = runs(3, 60).drop(columns="kind")
    pieces = [frame[frame.time < 20], frame[frame.time >= 15]]
    profile = profile_of(pieces, "y", time="time", recording="run")
    assert len(profile.table) == len(frame)
    assert len(lb.prepare(profile).parts["train"].track.timeline.starts) == 3


def test_a_forecast_refitted_with_its_test_file_starts_after_that(tmp_path):
    for name, frame in (("early", sales()[:110]), ("late", sales()[110:])):
        (tmp_path / name).write_bytes(csv(frame))
    files = {"source": tmp_path / "early", "test_source": tmp_path / "late"}
    data = lb.Data(**files, targets=["sold"], series=MONTHLY | {"lookback": 12})
    final = lb.refit(lb.train(lb.Experiment(data=data, network="arx", training={"epochs": 1})))
    forecast = final.model.predict(final.evaluation.dataset.profile.table)
    assert list(forecast.month) == list(pd.date_range("2021-01-01", periods=3, freq="MS"))


@pytest.mark.parametrize(
    ("make", "target", "series", "network"),
    [(churners, "churn", None, "linear"), (plant, "y", {"time": "time"}, "arx")],
)
def test_the_verdict_says_when_the_test_file_was_learned_from(make, target, series, network):
    def said(test):
        data = lb.Data(source="a", test_source="b", targets=[target], series=series)
        return lb.verdict(
            trained(lb.prepare(data, make(), test_source=test), network, epochs=1).evaluation
        )

    assert "says nothing about new rows" in (same := said(make())) and "overfit" not in same
    assert "repeat rows" not in said(make(seed=1))


@pytest.mark.parametrize(("start", "is_last"), [(100, True), (0, False)])
def test_a_forecast_goes_on_from_whichever_file_ends_last(start, is_last):
    data = lb.Data(source="a", test_source="b", targets=["sold"], series=MONTHLY | {"lookback": 6})
    held = sales()[start : start + 32]
    assert (
        ends_in_test_file(lb.prepare(data, sales().drop(held.index), test_source=held)) == is_last
    )


def test_the_held_out_file_is_refused_as_newer_data():
    held = lb.Source(file="b.csv", sha256="1" * 64)
    experiment = lb.Experiment(data=lb.Data(source="a.csv", test_source=held))
    with pytest.raises(lb.LayerbookError, match="held-out file"):
        on_newer_data(experiment, held.but(file="renamed.csv"), keep_earlier=False)


def test_rounded_values_are_the_same_series_and_other_ones_are_refused():
    rounded = profile_of([sales()[:110], sales().round({"sold": 0})], "sold", **MONTHLY)
    assert len(rounded.table) == 132
    check_joined(rounded)
    with pytest.raises(lb.LayerbookError, match="other values than the earlier rows"):
        check_joined(profile_of([sales()[:110], sales(seed=1)], "sold", **MONTHLY))


def test_two_series_that_are_mostly_zero_stay_apart():
    counts = np.random.default_rng(0).poisson(0.15, (2, 132))
    assert len(profile_of([sales().assign(sold=x) for x in counts], "sold", **MONTHLY).table) == 264


def test_a_file_joins_the_recording_that_it_repeats():
    pieces = [plant(400)[:300], plant(100, seed=1), plant(400)[200:]]
    files = profile_of(pieces, "y", time="time").table.files
    assert files.value_counts().to_dict() == {"0.csv": 400, "1.csv": 100}


def test_a_tables_rows_count_once_unless_equal_rows_are_usual():
    assert len(profile_of([churners()[:150], churners()[::-1]], "churn").table) == 200
    few = [churners(seed=seed)[["plan", "churn"]] for seed in (0, 1)]
    assert len(profile_of(few, "churn").table) == 400


def test_newer_rows_are_used_whatever_held_rows_out_before():
    newer, held = (lb.Source(file=x, sha256=x * 64) for x in "12")
    ranges = {"method": "rows", "train_rows": "1-50", "test_rows": "51-60"}
    data = lb.Data(source="a", series=MONTHLY, split=ranges, validation_source=held)
    moved = on_newer_data(lb.Experiment(data=data), newer, keep_earlier=True).data
    assert (moved.split, moved.more_sources) == (lb.Split(), (held, newer))
    assert not moved.part_sources()
    final = lb.refit(lb.train(churners(), target="churn", baseline="linear"))
    assert as_trained(final.model).data.split == lb.Split()


def test_the_worst_rows_of_a_test_file_name_each_column_once():
    data = lb.Data(source="a", test_source="b", targets=["sold"], series=MONTHLY | {"lookback": 6})
    dataset = lb.prepare(data, sales()[:100], test_source=sales()[100:])
    worst = lb.worst_rows(trained(dataset, "arx", epochs=1).evaluation, "test")
    assert worst.columns.is_unique and "month" in worst
