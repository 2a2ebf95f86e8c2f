"""The data check: what is left out, what is only named, and what is never touched."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import layerbook as lb
from samples import churners, customers, profiled, spenders

HONEST = ["age", "income", "plan"]
RANDOM = np.random.default_rng


def topics(profile):
    return {finding.topic: finding for finding in profile.review.findings}


def after_remedy(profile, topic):
    experiment = topics(profile)[topic].remedy.applied_to(lb.Experiment(data=profile.data))
    return experiment, lb.inspect(experiment.data, profile.table)


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("n", np.arange(1, 201)),
        ("n", np.arange(200, 0, -1)),
        ("n", RANDOM(0).permutation(200) + 5_000),
        ("n", np.cumsum(RANDOM(0).integers(1, 4, 200))),
        ("CustomerId", np.sort(RANDOM(0).choice(10**6, 200, replace=False))),
        ("ref", [f"K-{n:04}" for n in range(200)]),
        ("ref", [f"{10**18 + 7 * n}" for n in range(200)]),
    ],
)
def test_counters_and_ids_are_left_out_of_a_file_sorted_by_class(name, cells):
    profile = profiled(churners().sort_values("churn").assign(**{name: cells}), "churn")
    assert profile.review.inputs == HONEST
    assert profile.review.reasons[name] in topics(profile)["id"].message
    assert name in after_remedy(profile, "id")[1].review.inputs


def test_whole_measurements_that_all_differ_are_no_ids():
    frame = churners().assign(price=RANDOM(0).choice(900_000, 200, replace=False) + 100_000)
    assert "price" in profiled(frame.sort_values("price"), "churn").review.inputs


@pytest.mark.parametrize(
    ("frame", "target", "copy"),
    [
        (churners(), "churn", lambda x: x.churn),
        (churners(), "churn", lambda x: x.churn.map({"yes": 7, "no": 3})),
        (
            churners(),
            "churn",
            lambda x: x.churn.map({"yes": "gone", "no": "here"}).mask(x.age > 70),
        ),
        (churners(), "churn", lambda x: x.age.where(x.churn == "yes")),
        (spenders(), "spend", lambda x: (x.spend * 1.19 + 3).round(2)),
        (spenders(), "spend", lambda x: np.log(x.spend)),
    ],
)
def test_a_copy_of_the_target_is_left_out(frame, target, copy):
    profile = profiled(frame.assign(copy=copy), target)
    assert profile.review.inputs == HONEST
    assert "another form" in profile.review.reasons["copy"]


@settings(max_examples=25)
@given(
    st.integers(0, 1_000), st.lists(st.sampled_from([1, -1]), min_size=2, max_size=5), st.booleans()
)
def test_columns_whose_exact_sum_is_the_target_are_left_out(seed, signs, gaps):
    random = RANDOM(seed)
    frame = churners(300, seed).drop(columns="churn")
    parts = pd.DataFrame(
        {f"p{n}": random.gamma(2, 30 * (n + 1), 300).round(2) for n in range(len(signs))}
    )
    frame["total"] = (parts @ signs).round(2)
    frame = frame.join(parts.mask(gaps & (random.random(parts.shape) < 0.02)))
    assert profiled(frame, "total").review.inputs == HONEST


def test_one_hot_labels_give_each_other_away():
    labels = pd.get_dummies(
        RANDOM(0).choice(list("abcd"), 200, p=[0.05, 0.15, 0.3, 0.5]), dtype=int
    )
    assert profiled(churners()[HONEST].join(labels), "a").review.inputs == HONEST


def failures(rows=2_000):
    random = RANDOM(0)
    frame = churners(rows)[HONEST].join(
        pd.DataFrame(random.random((rows, 4)) < 0.015, columns=list("abcd")).astype(int)
    )
    return frame.assign(
        failed=(frame[list("abc")].any(axis=1) | (random.random(rows) < 0.004)).astype(int)
    )


def test_flags_that_each_imply_the_target_are_left_out_but_an_innocent_flag_is_not():
    assert profiled(failures(), "failed").review.inputs == [*HONEST, "d"]


def test_leaks_stay_when_no_other_input_is_left():
    frame = pd.DataFrame(RANDOM(0).normal(size=(50, 2)).round(3), columns=["a", "b"]).eval(
        "total = a + b"
    )
    profile = profiled(frame, "total")
    assert profile.review.inputs == ["a", "b"]
    assert "no other input" in topics(profile)["sum"].message


def test_named_inputs_override_every_exclusion():
    profile = profiled(
        churners().assign(copy=lambda x: x.churn, n=range(200)),
        "churn",
        inputs=["copy", "n", "age"],
    )
    assert profile.review.inputs == ["age", "copy", "n"]
    assert "as you asked" in topics(profile)["copy"].message


@pytest.mark.parametrize(
    "suspect",
    [lambda x: x.spend + RANDOM(0).normal(0, 0.5, len(x)), lambda x: x.spend / x.age],
    ids=["alone", "with another"],
)
def test_a_suspiciously_good_column_is_named_and_kept(suspect):
    profile = profiled(spenders().assign(hint=suspect), "spend")
    assert "hint" in profile.review.inputs
    assert "hint" in topics(profile)["suspect"].columns
    assert "hint" not in after_remedy(profile, "suspect")[1].review.inputs


@pytest.mark.parametrize("name", ["iris", "wine", "breast_cancer", "diabetes"])
def test_strong_honest_predictors_are_never_dropped(name):
    assert lb.inspect(lb.Data(source=f"sklearn:{name}", targets=["target"])).review.reasons == {}


@settings(max_examples=25)
@given(st.integers(0, 1_000), st.integers(30, 400), st.sampled_from(["churn", "spend"]))
def test_nothing_is_dropped_from_an_honest_table(seed, rows, target):
    flags = {f"flag {n}": (RANDOM([seed, n]).random(rows) < 0.4).astype(int) for n in range(4)}
    assert profiled(customers(rows, seed).assign(**flags), target).review.reasons == {}


def test_constant_columns_and_free_text_are_left_out():
    remarks = [f"the customer called us about bill {n} today" for n in range(200)]
    profile = profiled(churners().assign(site=3.5, remark=remarks), "churn")
    assert profile.review.reasons == {
        "site": "it has one value only",
        "remark": "it is free text",
    }


def test_a_count_that_is_read_as_categories_is_pointed_out():
    frame = churners().assign(calls=RANDOM(0).integers(8, size=200), flag=np.arange(200) % 3)
    profile = profiled(frame, "churn")
    assert topics(profile)["codes"].columns == ("calls",)
    _, after = after_remedy(profile, "codes")
    assert after.columns["calls"].kind == "number" and "codes" not in topics(after)


def test_the_other_findings_each_have_a_remedy_that_works():
    frame = churners(400).assign(
        churn=["yes"] * 30 + ["no"] * 368 + ["maybe"] * 2,
        gappy=lambda x: (x.age**2).mask(x.index % 3 > 0),
    )
    frame["waited"] = np.where(frame.index % 2, 999, RANDOM(0).integers(0, 30, 400))
    profile = profiled(frame, "churn")
    for topic in ("rare classes", "missing", "sentinel"):
        assert topic not in topics(after_remedy(profile, topic)[1])
    assert after_remedy(profile, "imbalance")[0].training.class_weights == "balanced"
    assert len(after_remedy(profiled(churners(30), "churn"), "few rows")[0].network.layers) == 1


@pytest.mark.parametrize(
    ("cells", "task"),
    [
        (["no", "yes"], "classification"),
        ([-1, 1], "classification"),
        ([1, 2, 10], "classification"),
        ([1, 2, 3, 4, 5], "classification"),
        (list(range(40)), "regression"),
        ([0.5, 1.5, 2.25], "regression"),
    ],
)
def test_the_task_follows_the_target(cells, task):
    assert profiled(churners().assign(churn=np.resize(cells, 200)), "churn").task == task


def test_ratings_switch_to_regression():
    frame = churners().assign(churn=np.resize([1, 2, 3, 4, 5], 200))
    assert profiled(frame, "churn", task="regression").columns["churn"].kind == "number"


@pytest.mark.parametrize(
    ("targets", "settings", "cause"),
    [
        (["chrun"], {}, "Did you mean 'churn'"),
        (["churn"], {"task": "regression"}, "holds no numbers"),
        (["churn", "age"], {}, "must all be numbers"),
        (["churn"], {"inputs": ["churn"]}, "both a target and an input"),
        (
            ["churn"],
            {"filters": [{"column": "churn", "test": "=", "value": "no"}]},
            "one value only",
        ),
        (
            ["churn"],
            {"filters": [{"column": "age", "test": ">", "value": "old"}]},
            "needs a number",
        ),
        (["churn"], {"filters": [{"column": "age", "test": ">", "value": "200"}]}, "No row passes"),
        (["churn"], {"columns": {"plan": {"source": "age"}}}, "Two columns are named 'plan'"),
    ],
)
def test_impossible_settings_are_explained(targets, settings, cause):
    with pytest.raises(lb.LayerbookError, match=cause):
        profiled(churners(), *targets, **settings)
