"""Folds keep related rows together and never hold a test row; intervals mean what they say."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import layerbook as lb
from layerbook.comparison.entrants import with_folds
from layerbook.evaluation.standing import HeldOut, fingerprint
from layerbook.jobs.bagging import held_out_rows
from samples import churners, in_time, plant, prepared, runs, sales, spenders

FRAME = churners(240).assign(family=np.arange(240) // 4, day=np.arange(240) // 2)
SPLITS = {
    "stratified": {},
    "group": {"method": "group", "column": "family"},
    "time": {"method": "time", "column": "day"},
}


def split_by(method, seed=0):
    split = SPLITS[method] | {"seed": seed}
    return prepared(FRAME, "churn", inputs=["age", "income", "plan"], split=split)


@settings(max_examples=20)
@given(st.sampled_from(list(SPLITS)), st.integers(2, 8), st.integers(0, 99))
def test_folds_of_a_table(method, count, seed):
    whole, *folds = with_folds(split_by(method, seed), count)
    pool = {*whole.parts["train"].rows, *whole.parts["validation"].rows}
    held = [row for fold in folds for row in fold.parts["test"].rows]
    assert len(folds) == count and len(held) == len(set(held))
    assert set(held) < pool if method == "time" else set(held) == pool
    for fold in folds:
        train, validation, test = (FRAME.iloc[part.rows] for part in fold.parts.values())
        assert {*train.index, *validation.index} <= pool - set(test.index)
        assert fold.encoding.inputs[0].typical == train.age.median()
        if method == "group":
            assert not {*train.family, *validation.family} & set(test.family)
        elif method == "time":
            assert train.day.max() < validation.day.min() <= validation.day.max() < test.day.min()
        else:
            assert abs((test.churn == "yes").mean() - (FRAME.churn == "yes").mean()) < 0.06


@pytest.mark.parametrize(
    "dataset",
    [
        lambda: in_time(plant(400), task="feedback"),
        lambda: in_time(runs(12), recording="run"),
        lambda: in_time(sales(200), "sold", time="month", task="forecast", horizon=6),
    ],
)
def test_folds_of_a_series_go_forward(dataset):
    whole, *folds = with_folds(dataset(), 3)
    for fold in folds:
        train, validation, held = (part.rows for part in fold.parts.values())
        assert train.max() < validation.min() <= validation.max() < held.min()
        assert held.max() < whole.parts["test"].rows.min()


def test_only_small_data_is_cross_validated_by_default():
    assert [len(with_folds(prepared(churners(n), "churn"), None)) for n in (200, 2_000)] == [6, 1]
    with pytest.raises(lb.LayerbookError, match="too few rows or groups for 20 folds"):
        with_folds(prepared(churners(16), "churn"), 20)


@pytest.mark.parametrize("members", [2, 10, 16])
def test_an_ensembles_folds_lie_in_the_training_rows_and_keep_groups_whole(members):
    train = split_by("group").parts["train"]
    held = held_out_rows(train, members, 0)
    families = FRAME.family.to_numpy()[train.rows]
    assert len(np.unique(np.concatenate(held))) == sum(map(len, held))
    assert not any(set(families[rows]) & set(np.delete(families, rows)) for rows in held)


def test_the_fingerprint_follows_the_rows_and_not_the_inputs():
    frame = churners(240)
    usual = fingerprint(prepared(frame, "churn"))
    assert (
        fingerprint(prepared(frame, "churn", inputs=["age", "income"], scaling="robust")) == usual
    )
    others = [
        prepared(frame, "churn", split={"seed": 1}),
        prepared(frame, "plan"),
        prepared(churners(240, seed=1), "churn"),
    ]
    assert usual not in map(fingerprint, others)


def test_with_a_row_in_each_block_the_difference_is_the_paired_t_interval():
    part, random = prepared(spenders(200), "spend").parts["test"], np.random.default_rng(0)
    errors = random.normal(size=(2, len(part), 1)) * [[[1]], [[2]]]
    first, second = (HeldOut.of([(part, part.truth + own)]) for own in errors)
    expected = stats.ttest_rel(*np.abs(errors[..., 0])).confidence_interval()
    found = first.minus(second, "mae", 0.05)
    assert (found.low, found.high) == pytest.approx(expected)


@pytest.mark.parametrize("method", ["stratified", "group"])
def test_intervals_cover_the_true_score_also_when_a_groups_errors_are_shared(method):
    frame = spenders(4_000).assign(family=np.arange(4_000) // 10)
    part = prepared(frame, "spend", inputs=["age"], split=SPLITS[method]).parts["test"]
    random, hits = np.random.default_rng(0), []
    for _ in range(300):
        errors = random.normal(size=4_000)[part.rows // 10 if method == "group" else part.rows]
        found = HeldOut.of([(part, part.truth + errors[:, None])]).interval("rmse")
        hits.append(found.low < 1 < found.high)
    assert 0.9 < np.mean(hits) < 0.99
