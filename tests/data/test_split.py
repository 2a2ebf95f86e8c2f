import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import layerbook as lb
from layerbook.errors import Question
from samples import churners, csv, prepared, profiled


def sides(dataset, frame, columns):
    """The distinct values of `columns` in each part."""
    return [
        set(frame.iloc[x.lines - 2][columns].itertuples(index=False))
        for x in dataset.parts.values()
    ]


def are_apart(parts):
    return sum(map(len, parts)) == len(set.union(*parts))


@given(st.lists(st.integers(5, 80), min_size=2, max_size=5), st.integers(0, 100))
def test_a_file_sorted_by_class_is_split_in_proportion(sizes, seed):
    rows = sum(sizes)
    frame = churners(rows).assign(churn=np.repeat(list("abcde")[: len(sizes)], sizes))
    dataset = prepared(frame, "churn", split={"seed": seed})
    train, validation = rows * 70 // 100, rows * 15 // 100
    assert list(dataset.sizes().values()) == [train, validation, rows - train - validation]
    assert sorted(np.concatenate([part.rows for part in dataset.parts.values()])) == list(
        range(rows)
    )
    for part in dataset.parts.values():
        counts = np.bincount(part.truth, minlength=len(sizes))
        assert np.abs(counts - np.array(sizes) * len(part) / rows).max() < 2


def test_the_seed_decides_the_split():
    first, again, other = (
        prepared(churners(), "churn", split={"seed": n}).parts["test"].rows for n in (1, 1, 2)
    )
    assert list(first) == list(again) != list(other)


@pytest.mark.parametrize("seed", range(5))
def test_a_class_with_one_row_stays_in_training(seed):
    frame = churners(40)
    frame.loc[7, "churn"] = "maybe"
    dataset = prepared(frame, "churn", split={"seed": seed})
    assert 7 in dataset.parts["train"].rows
    assert any("'maybe' (1 row)" in note for note in dataset.notes())


@pytest.mark.parametrize("seed", range(5))
def test_copies_stay_on_one_side_and_the_parts_keep_their_sizes(seed):
    frame = churners(140)
    frame = pd.concat([frame, *[frame[:10]] * 6]).sample(frac=1, random_state=0)
    dataset = prepared(frame.assign(row=range(200)), "churn", split={"seed": seed})
    assert are_apart(sides(dataset, frame, ["age", "income"]))
    assert dataset.sizes() == {"train": 140, "validation": 30, "test": 30}


def test_a_file_of_nothing_but_copies_is_split_by_record():
    frame = pd.concat([churners(60)] * 5)
    dataset = prepared(frame, "churn")
    assert are_apart(sides(dataset, frame, ["age", "income"]))
    assert abs(dataset.sizes()["test"] - 45) <= 5


def test_all_categorical_data_with_few_distinct_rows_is_split_by_row():
    frame = (
        churners(400)
        .assign(age=lambda x: np.where(x.age > 50, "old", "young"))
        .drop(columns="income")
    )
    assert [len(side) for side in sides(prepared(frame, "churn"), frame, ["age", "plan"])] == [
        6,
        6,
        6,
    ]


@given(st.integers(3, 60), st.integers(0, 100))
def test_a_group_column_keeps_groups_apart(groups, seed):
    frame = churners().assign(
        site=[f"s{n}" for n in np.random.default_rng(seed).integers(groups, size=200)]
    )
    dataset = prepared(frame, "churn", split={"method": "group", "column": "site", "seed": seed})
    assert len(dataset.parts) == 3
    assert are_apart(sides(dataset, frame, ["site"]))
    assert "site" not in dataset.profile.review.inputs


def test_rows_that_share_an_id_and_its_target_are_kept_together_by_default():
    frame = churners(240).assign(
        patient_id=np.arange(240) // 6, churn=np.repeat(churners(40).churn, 6).to_numpy()
    )
    assert are_apart(sides(prepared(frame, "churn"), frame, ["patient_id"]))


@pytest.mark.parametrize("split", [{}, {"method": "time", "column": "day"}])
def test_rows_at_regular_times_are_split_in_time_order(split):
    frame = (
        churners()
        .assign(day=pd.date_range("2024-01-01", periods=200))
        .sample(frac=1, random_state=0)
    )
    train, validation, test = sides(prepared(frame, "churn", split=split), frame, ["day"])
    assert max(train) < min(validation)
    assert max(validation) < min(test)


def test_rows_of_one_moment_stay_together():
    frame = churners().assign(week=np.arange(200) // 9 + 100)
    assert are_apart(
        sides(prepared(frame, "churn", split={"method": "time", "column": "week"}), frame, ["week"])
    )


def test_too_few_groups_are_refused():
    with pytest.raises(lb.LayerbookError, match="too few different values of 'site'"):
        prepared(
            churners().assign(site=["a", "b"] * 100),
            "churn",
            split={"method": "group", "column": "site"},
        )


def with_test_file(test, by_position=False, **settings):
    source = {"file": "test.csv", "by_position": by_position}
    profile = profiled(churners(), "churn", test_source=source, **settings)
    return lb.prepare(profile, test_source=lb.read(csv(test), name="test.csv"))


def test_a_separate_test_file_is_the_test_part():
    dataset = with_test_file(churners(50, seed=1).iloc[:, ::-1])
    assert dataset.sizes() == {"train": 170, "validation": 30, "test": 50}
    assert list(dataset.parts["test"].frame()["age"]) == list(churners(50, seed=1).age)


def test_test_rows_that_were_trained_on_are_pointed_out():
    assert "50 of the 50 test rows" in with_test_file(churners()[:50]).notes()[-1]


def test_rows_that_are_bound_to_repeat_are_no_leak():
    frames = [churners(seed=seed)[["plan", "churn"]] for seed in (0, 1)]
    data = lb.Data(source="a", test_source="b", targets=["churn"])
    assert lb.prepare(data, frames[0], test_source=frames[1]).leak("test") == ""


def test_a_test_file_with_other_names_is_matched_by_position_once_agreed():
    test = churners(50, seed=1).set_axis(list("abcd"), axis=1)
    with pytest.raises(Question, match="by_position"):
        with_test_file(test)
    assert list(with_test_file(test, by_position=True).parts["test"].frame()["age"]) == list(test.a)


def test_test_labels_that_training_never_saw_are_named_and_can_be_mapped():
    test = churners(50, seed=1)
    expected = list(with_test_file(test).parts["test"].truth)
    dotted = with_test_file(test.assign(churn=test.churn + "."))
    assert list(dotted.parts["test"].truth) == expected
    assert any("'yes.' as 'yes'" in note for note in dotted.notes())

    other_words = test.replace({"yes": "gone"})
    with pytest.raises(Question, match="'gone'"):
        with_test_file(other_words)
    mapped = with_test_file(other_words, columns={"churn": {"labels": {"gone": "yes"}}})
    assert list(mapped.parts["test"].truth) == expected
