import numpy as np
import pandas as pd
import pytest

import layerbook as lb
from samples import churners, prepared, profiled, spenders, trained

NO_SPLIT = {"validation": 0, "test": 0}


def encoded(cells, **settings):
    frame = pd.DataFrame({"x": cells, "y": np.resize(["a", "b"], len(cells))})
    return prepared(frame, "y", columns={"x": settings}, split=NO_SPLIT).encoded()


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({"encoding": "none"}, [1, 2, 9, 2]),
        ({"encoding": "none", "fill": "mean"}, [1, 2, 9, 4]),
        ({"encoding": "none", "fill": "zero"}, [1, 2, 9, 0]),
        ({"encoding": "none", "scale": 10, "offset": 5}, [15, 25, 95, 25]),
        ({"encoding": "min_max"}, [0, 0.125, 1, 0.125]),
        ({"encoding": "robust"}, [-0.25, 0, 1.75, 0]),
        ({}, (np.array([1, 2, 9, 2]) - 4) / np.std([1, 2, 9])),
    ],
)
def test_numbers(settings, expected):
    np.testing.assert_allclose(encoded([1, 2, 9, None], **settings)["x"], expected, rtol=1e-6)


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({}, {"x = high": [0, 1, 0, 0], "x = low": [1, 0, 1, 0], "x = (missing)": [0, 0, 0, 1]}),
        ({"fill": "commonest"}, {"x = high": [0, 1, 0, 0], "x = low": [1, 0, 1, 1]}),
        ({"encoding": "ordinal", "order": ["low", "high"]}, {"x": [0, 1, 0, 0]}),
    ],
)
def test_categories(settings, expected):
    assert encoded(["low", "high", "low", None], **settings).to_dict("list") == expected


def test_dates_become_a_trend_and_calendar_cycles():
    features = encoded(pd.date_range("2022-01-01", periods=3_000, freq="6h"))
    assert [name.split()[1] for name in features] == [
        "trend",
        *["year"] * 2,
        *["week"] * 2,
        *["day"] * 2,
    ]
    np.testing.assert_allclose(features.iloc[0, 3:], features.iloc[28, 3:], atol=1e-6)
    assert features["x: trend"].is_monotonic_increasing


def test_a_small_signal_on_a_large_offset_survives():
    np.testing.assert_allclose(
        encoded(1e9 + np.array([0.001, 0.002, 0.003]))["x"], [-1.2247, 0, 1.2247], atol=1e-3
    )


def test_everything_is_fitted_on_training_rows_alone():
    profile = profiled(
        "x,c,y\n1,p,1.5\n3,q,2.5\n,p,3.5\n", "y", scaling="none", split=NO_SPLIT, test_source="test"
    )
    dataset = lb.prepare(profile, test_source=b"x,c,y\n1000,new,900.5\n")
    assert dataset.encoded().to_dict("list") == {
        "x": [1, 3, 2],
        "c = p": [1, 0, 1],
        "c = q": [0, 1, 0],
    }
    assert dataset.encoding.restore.offset == pytest.approx([2.5])


def test_held_out_rows_do_not_change_the_encoding():
    frame = churners()
    before = prepared(frame, "churn")
    frame.loc[before.parts["test"].rows, "income"] *= 1000
    assert prepared(frame, "churn").encoding == before.encoding


@pytest.mark.parametrize("scaling", ["z_score", "min_max", "robust"])
def test_a_constant_column_gives_no_nan(scaling):
    dataset = prepared(
        churners().assign(site=0.1), "churn", inputs=["site", "age"], scaling=scaling
    )
    assert np.abs(dataset.encoded()["site"]).max() < 1e-6


@pytest.mark.parametrize(("encoding", "most"), [(None, 7), ("one_hot", 506)])
def test_a_category_with_20000_levels_has_a_bounded_width(encoding, most):
    frame = churners(60_000).assign(shop=[f"s{n % 20_000}" for n in range(60_000)])
    dataset = prepared(frame, "churn", columns={"shop": {"encoding": encoding}})
    assert "shop" in dataset.profile.review.inputs
    assert dataset.encoding.signature().features <= most
    assert lb.analyze(lb.Network.of(lb.Dense()), dataset).trainable < 200_000


@pytest.mark.parametrize("encoding", ["one_hot", "embedding"])
def test_random_levels_and_a_coin_flip_score_near_chance(encoding):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "x": [f"l{n}" for n in random.integers(30, size=2_000)],
            "y": random.integers(2, size=2_000),
        }
    )
    result = trained(prepared(frame, "y", columns={"x": {"encoding": encoding}}), "mlp")
    assert 0.41 < result.summary.metrics["test"]["accuracy"] < 0.59


def test_spellings_of_a_label_are_one_class():
    frame = churners().assign(churn=np.resize(["yes", "yes", "yes ", "Yes", "no"], 200))
    assert prepared(frame, "churn").encoding.classes == ("no", "yes")


def test_rows_with_a_blank_or_infinite_target_are_left_out_and_counted():
    frame = spenders()
    frame.loc[[3, 4, 5], "spend"] = [np.nan, np.inf, -np.inf]
    dataset = prepared(frame, "spend")
    assert sum(dataset.sizes().values()) == 197
    assert "Left out 3 rows of 'sample.csv' with no target value." in dataset.notes()


def test_filters_are_part_of_the_experiment():
    frame = churners().assign(day=pd.date_range("2024-01-01", periods=200))
    tests = [("age", "≥", "30"), ("plan", "≠", "Pro"), ("day", "<", "2024-06-01")]
    filters = [lb.Filter(column=column, test=test, value=value) for column, test, value in tests]
    kept = frame.query("age >= 30 and plan != 'pro' and day < '2024-06-01'")
    assert list(profiled(frame, "churn", filters=filters).rows) == list(kept.index)
