"""Baselines as stored models, against scikit-learn's own predictions."""

import numpy as np
import pytest
from sklearn import ensemble, linear_model

import layerbook as lb
from layerbook.jobs import baseline
from layerbook.jobs.trees import LEAST_PROBABILITY
from samples import churners, customers, in_time, plant, prepared, runs, sales

FRAME = customers(300).assign(
    band=lambda x: np.digitize(x.spend, [85, 100, 120]), saved=lambda x: x.income / 9 + x.age**2
)
TARGETS = {"two": ["churn"], "many": ["band"], "number": ["spend"], "numbers": ["spend", "saved"]}


def stored(dataset, baseline, **training):
    experiment = lb.Experiment(data=dataset.profile.data, baseline=baseline, training=training)
    result = lb.train(experiment, dataset)
    return lb.Model.from_bytes(result.model.to_bytes()), result


def scikit_learns(baseline, x, y):
    if y.ndim == 1:
        kinds = {
            "forest": ensemble.RandomForestClassifier(random_state=0),
            "boosting": ensemble.HistGradientBoostingClassifier(random_state=0),
            "linear": linear_model.LogisticRegression(max_iter=2_000),
        }
        return kinds[baseline].fit(x, y).predict_proba
    if baseline == "boosting":
        each = [ensemble.HistGradientBoostingRegressor(random_state=0).fit(x, own) for own in y.T]
        return lambda rows: np.column_stack([model.predict(rows) for model in each])
    forest, ridge = ensemble.RandomForestRegressor, linear_model.RidgeCV
    model = forest(random_state=0) if baseline == "forest" else ridge(np.logspace(-3, 4, 15))
    model.fit(x, y if y.shape[1] > 1 else y.ravel())
    return lambda rows: model.predict(rows).reshape(len(rows), -1)


@pytest.mark.parametrize("targets", TARGETS.values(), ids=TARGETS)
@pytest.mark.parametrize("baseline", ["linear", "forest", "boosting"])
def test_a_stored_baseline_predicts_as_scikit_learn_does(baseline, targets):
    dataset = prepared(FRAME, *targets, inputs=["age", "income", "plan"])
    encoding, train = dataset.encoding, dataset.parts["train"]
    predict = scikit_learns(baseline, train.features, encoding.wanted_outputs(train.truth))
    answers = stored(dataset, baseline)[0].predict(FRAME).select_dtypes("float")
    expected = predict(encoding.features(encoding.read(lb.read(FRAME))))
    if encoding.classes:
        np.testing.assert_allclose(answers, expected, atol=5 * LEAST_PROBABILITY)
    else:
        np.testing.assert_allclose(answers, encoding.restored(expected), rtol=1e-4)


@pytest.mark.parametrize("baseline", ["trivial", "linear", "forest", "boosting"])
def test_a_class_that_no_training_row_has_is_not_predicted(baseline):
    frame = FRAME.assign(churn=["also"] * 5 + list(FRAME.churn[5:]), day=range(300, 0, -1))
    split = {"method": "time", "column": "day"}
    dataset = prepared(frame, "churn", inputs=["age", "income"], split=split)
    assert stored(dataset, baseline)[0].predict(frame).probability_also.max() < 1e-3


def test_the_linear_baseline_learns_each_level_of_a_large_category():
    levels = np.random.default_rng(0).integers(60, size=900)
    frame = customers(900).assign(town=[f"t{n}" for n in levels], spend=np.sin(levels * 2.0))
    dataset = prepared(frame, "spend", inputs=["age", "town"])
    assert dataset.encoding.signature().embeddings
    assert stored(dataset, "linear")[1].summary.metrics["test"]["r2"] > 0.99


def test_a_refitted_baseline_keeps_its_validation_score():
    dataset = prepared(FRAME, "spend", inputs=["age", "income", "plan"])
    plain, (model, refitted) = stored(dataset, "forest")[1], stored(dataset, "forest", refit=True)
    assert lb.evaluate(model, dataset).scores["validation"] == plain.evaluation.scores["validation"]
    assert refitted.evaluation.scores["test"] != plain.evaluation.scores["test"]


@pytest.mark.parametrize(
    "dataset",
    [
        lambda: prepared(FRAME, "band"),
        lambda: in_time(plant()),
        lambda: in_time(plant(), task="feedback"),
        lambda: in_time(sales(), "sold", time="month", task="forecast", horizon=6),
        lambda: in_time(runs(12, 20), "kind", recording="run", task="sequence"),
    ],
)
def test_the_trivial_model_scores_what_every_verdict_quotes(dataset):
    evaluation = stored(dataset(), "trivial")[1].evaluation
    assert evaluation.scores["test"] == pytest.approx(evaluation.baseline["test"], rel=1e-4)
    assert "guess" in lb.verdict(evaluation)


@pytest.mark.parametrize(("baseline", "period"), [("last_value", 1), ("last_season", 12)])
def test_a_naive_forecast_repeats_the_past(baseline, period):
    frame = sales()
    dataset = in_time(frame, "sold", time="month", task="forecast", horizon=15)
    forecast = stored(dataset, baseline)[0].predict(frame).prediction
    np.testing.assert_allclose(forecast, np.resize(frame.sold[-period:], 15), rtol=1e-5)


def test_what_does_not_suit_or_export_is_refused():
    with pytest.raises(lb.LayerbookError, match="'forest' does not suit"):
        stored(in_time(plant()), "forest")
    with pytest.raises(lb.LayerbookError, match="trees, which do not export"):
        lb.to_onnx(stored(prepared(FRAME, "band"), "boosting")[0])


@pytest.mark.parametrize("name", ["linear", "boosting", "forest"])
def test_a_baseline_hears_a_stop_in_the_middle_of_its_fit(monkeypatch, name):
    monkeypatch.setattr(baseline, "TELL_SECONDS", 0)
    dataset, heard = prepared(churners(), "churn"), []
    experiment = lb.Experiment(data=dataset.profile.data, baseline=name)
    with pytest.raises(lb.LayerbookError, match="Stopped before"):
        lb.train(experiment, dataset, report=lambda x: heard.append(x) or len(heard) > 3)
