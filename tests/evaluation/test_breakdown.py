"""Scores and curves against scikit-learn's, thresholds, and prediction intervals."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import calibration, metrics

import layerbook as lb
from layerbook.evaluation import breakdown, thresholds
from layerbook.model.decision import Margins
from layerbook.report.verdict import gains_in_words
from samples import churners, customers, prepared, spenders, trained

ROWS = st.lists(st.tuples(st.booleans(), st.integers(0, 9)), min_size=2, max_size=60).filter(
    lambda rows: len({truth for truth, _ in rows}) == 2
)


@pytest.fixture(scope="module")
def churn():
    frame = churners(2_000).assign(id=[f"c{n}" for n in range(2_000)])
    return trained(prepared(frame, "churn")).evaluation


@given(ROWS, st.integers(1, 9))
def test_the_sweep_agrees_with_scikit_learn_even_with_ties(rows, miss):
    truth, chances = np.array(rows)[:, 0] == 1, np.array(rows)[:, 1] / 10 + 0.05
    swept = thresholds.sweep(truth, chances)
    assert thresholds.area_under_roc(swept) == pytest.approx(metrics.roc_auc_score(truth, chances))
    expected = metrics.average_precision_score(truth, chances)
    assert thresholds.average_precision(swept) == pytest.approx(expected)

    def cost(threshold):
        flagged = chances >= threshold
        return miss * (truth & ~flagged).sum() + (~truth & flagged).sum()

    assert cost(thresholds.cheapest(swept, miss, 1)) == min(map(cost, np.arange(11) / 10))


def test_scores_agree_with_scikit_learns():
    frame = (
        customers(900).drop(columns="churn").assign(plan=lambda x: x.plan.mask(x.age > 70, "old"))
    )
    evaluation = trained(prepared(frame, "plan")).evaluation
    truth, answers = evaluation.dataset.parts["test"].truth, evaluation.answers["test"]
    predicted = answers.argmax(axis=1)
    assert evaluation.scores["test"] == pytest.approx(
        {
            "accuracy": metrics.accuracy_score(truth, predicted),
            "balanced_accuracy": metrics.balanced_accuracy_score(truth, predicted),
            "log_loss": metrics.log_loss(truth, answers),
        }
    )
    expected = metrics.precision_recall_fscore_support(
        truth, predicted, average=None, zero_division=np.nan
    )
    found = lb.per_class(evaluation, "test")
    np.testing.assert_allclose(found[["precision", "recall", "F1", "rows"]].T, expected)
    areas = metrics.roc_auc_score(truth, answers, multi_class="ovr", average=None)
    np.testing.assert_allclose(found["area under ROC"], areas)


def test_calibration_and_gains(churn):
    truth, chances = churn.dataset.parts["test"].truth, churn.answers["test"][:, 1]
    expected = calibration.calibration_curve(truth, chances, n_bins=10, strategy="quantile")
    np.testing.assert_allclose(
        breakdown.calibration(churn, "test", "yes")[["true", "said"]].T, expected
    )
    found = truth[np.argsort(-chances)[:60]].sum() / truth.sum()
    assert f"20% of the rows hold {found:.0%} of" in gains_in_words(churn, "test", "yes")


def test_a_threshold_is_chosen_on_validation_and_goes_everywhere_with_the_model(churn):
    chosen = lb.threshold_for(churn, "yes", miss=9, false_alarm=1)
    assert 0.02 < chosen < 0.3
    model = lb.Model.from_bytes(churn.model.with_threshold("yes", chosen).to_bytes())
    answers = model.predict(churners(300, seed=1))
    assert ((answers.prediction == "yes") == (answers.probability_yes >= chosen)).all()
    after = lb.evaluate(model, churn.dataset)
    assert after.confusion("test").loc["yes", "no"] < churn.confusion("test").loc["yes", "no"]
    assert after.scores["test"]["accuracy"] == after.rows("test").right.mean()
    assert after.scores["test"]["accuracy"] < churn.scores["test"]["accuracy"]
    with pytest.raises(lb.LayerbookError, match="less than or equal to 1"):
        model.with_threshold("yes", 30)


def test_a_cells_rows_and_the_worst_rows_keep_their_ids(churn):
    missed = lb.rows_in_cell(churn, "test", "yes", "no")
    assert len(missed) == churn.confusion("test").loc["yes", "no"]
    assert list(missed.id) == [f"c{line - 2}" for line in missed.index]
    worst = lb.worst_rows(churn, "test", 5)
    assert (worst.true != worst.prediction).all()
    assert worst.filter(like="probability").max(axis=1).is_monotonic_decreasing


def test_the_score_by_a_category_or_a_range_finds_the_hard_rows():
    frame, noise = spenders(3_000), np.random.default_rng(1).normal(0, 30, 3_000)
    frame.spend += noise * ((frame.plan == "plus") | (frame.age > 68))
    frame.loc[:99, "age"] = None
    evaluation = trained(prepared(frame, "spend")).evaluation
    by_plan, by_age = (lb.score_by(evaluation, "test", name) for name in ("plan", "age"))
    assert by_plan.rmse.idxmax() == "plus" and by_age.rmse[:5].argmax() == 4
    assert by_plan.rows.sum() == by_age.rows.sum() == 450 and by_age.index[-1] == "(missing)"


def test_intervals_cover_nine_in_ten_and_widen_where_the_noise_does():
    frame = spenders(12_000)
    frame.spend = frame.age * (1 + np.random.default_rng(0).normal(0, 0.2, 12_000))
    result = trained(prepared(frame, "spend", split={"test": 0.4}))
    assert 0.87 < result.evaluation.coverage("test") < 0.93
    rows = spenders(2).assign(age=[20, 78])
    answers = lb.Model.from_bytes(result.model.to_bytes()).predict(rows, intervals=True)
    young, old = answers.high - answers.low
    assert old > 2 * young and list(result.model.predict(rows)) == ["prediction"]


@pytest.mark.parametrize(("rows", "rank"), [(8, None), (9, 9), (19, 18), (100, 91)])
def test_the_margin_is_the_conformal_rank(rows, rank):
    margins = Margins.fit(np.arange(1.0, rows + 1), np.zeros(rows))
    assert (margins and margins.halves) == (rank and (rank,))


def test_the_verdict_says_whether_it_overfits(churn):
    assert "shows no overfitting" in lb.verdict(churn)
    noise = spenders(200).assign(spend=np.random.default_rng(0).normal(size=200))
    memoriser = trained(prepared(noise, "spend"), "residual", epochs=400, keep_best=False)
    assert "so it overfits" in (said := lb.verdict(memoriser.evaluation))
    assert "on 30 test rows (MAE, 95% interval" in said
    assert "does worse than the trivial guess" in said and "worse" not in lb.verdict(churn)


def test_a_refit_on_all_rows_keeps_the_earlier_score_labelled():
    earlier = lb.train(spenders(400), target="spend", network="linear")
    final = lb.refit(earlier)
    assert final.summary.rows == {"train": 400, "validation": 0, "test": 0}
    model = lb.Model.from_bytes(final.model.to_bytes())
    said = lb.verdict(lb.evaluate(model, final.evaluation.dataset))
    assert "forerunner" in said and lb.verdict(earlier.evaluation)[:60] in said
    assert model.decision.margins == earlier.model.decision.margins
    with pytest.raises(lb.LayerbookError, match="all the rows already"):
        lb.refit(final)


def test_a_gap_within_the_interval_is_not_taken_for_no_overfitting():
    evaluation = trained(prepared(spenders(60), "spend"), "linear").evaluation
    gap = evaluation.scores["train"] | {"rmse": 0.78 * evaluation.scores["test"]["rmse"]}
    said = lb.verdict(replace(evaluation, scores=evaluation.scores | {"train": gap}))
    assert "too few to tell whether it overfits" in said


def test_a_flawless_test_score_is_not_called_overfitting():
    frame = churners(400).query("abs(age - 49) > 3").eval("churn = age > 49")
    evaluation = trained(prepared(frame, "churn", inputs=["age"]), learning_rate=0.1).evaluation
    sure = evaluation.scores["train"] | {"log_loss": 0.0}
    evaluation = replace(evaluation, scores=evaluation.scores | {"train": sure})
    assert evaluation.scores["test"]["accuracy"] == 1
    assert "shows no overfitting" in lb.verdict(evaluation)


def test_a_rare_class_is_calibrated_up_to_its_likeliest_rows():
    frame = spenders(4_000).assign(spend=lambda x: np.where(x.spend > 158, "high", "low"))
    evaluation = trained(prepared(frame, "spend"), learning_rate=0.05).evaluation
    assert breakdown.calibration(evaluation, "train", "high")["said"].max() > 0.8


def test_several_targets_errors_are_given_each_in_its_own_units():
    evaluation = trained(prepared(spenders(), "spend", "income"), epochs=3).evaluation
    spend, income = evaluation.by_target("test")["mae"]
    assert f"{spend:.4g} for 'spend' and {income:,.0f} for 'income'" in lb.verdict(evaluation)


def test_the_verdict_says_when_the_intervals_are_too_narrow():
    frame = spenders(1_000).assign(day=range(1_000))
    frame.loc[850:, "spend"] += np.random.default_rng(0).normal(0, 30, 150)
    for rows, is_said in ((frame, True), (frame[:850], False)):
        dataset = prepared(rows, "spend", split={"method": "time", "column": "day"})
        assert ("too narrow" in lb.verdict(trained(dataset).evaluation)) == is_said


@pytest.mark.parametrize(("noes", "wanted"), [(95, "yes"), (105, "yes"), (60, "no"), (140, "yes")])
def test_the_class_of_interest_is_the_rare_one_or_else_the_last(noes, wanted):
    frame = churners().assign(churn=["no"] * noes + ["yes"] * (200 - noes))
    result = lb.train(frame, target="churn", baseline="trivial")
    assert result.evaluation.class_of_interest() == wanted


def test_a_growing_series_is_not_taken_for_overfitting():
    experiment = lb.example("demand-forecast").but(network="arx", training={"epochs": 1})
    assert "steps are harder, and it shows no" in lb.verdict(lb.train(experiment).evaluation)


def test_the_verdict_warns_of_probabilities_that_are_far_too_sure(churn):
    model = churn.model
    sure = replace(model, decision=model.decision.but(temperature=0.001))
    assert "Do not trust its probabilities" in lb.verdict(lb.evaluate(sure, churn.dataset))
    assert "Do not trust" not in lb.verdict(churn)
