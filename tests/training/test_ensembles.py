"""Ensembles, number embeddings and Muon, which make up the automatic network of a table."""

import jax.numpy as jnp
import numpy as np
import optax
import pandas as pd
import pytest

import layerbook as lb
from layerbook.jobs.recipe import with_recipe
from layerbook.training import optimizers, trainer
from samples import churners, in_time, plant, prepared, same_weights, spenders, trained

SMALL = [lb.NumberEmbedding(), lb.Dense(units=8, activation="relu"), lb.Dense()]
ENSEMBLE = {"members": 3, "epochs": 12, "optimizer": "muon"}


def test_an_ensemble_averages_its_members_which_all_differ():
    dataset = prepared(spenders(), "spend")
    model = lb.Model.from_bytes(trained(dataset, SMALL, **ENSEMBLE).model.to_bytes())
    alone = model.program.but(members=1)
    each = [
        lb.Model(model.encoding, alone, own).predict(spenders(9)).prediction
        for own in model.program.shared_out(model.weights)
    ]
    np.testing.assert_allclose(model.predict(spenders(9)).prediction, np.mean(each, 0), rtol=1e-5)
    assert len({own[0] for own in each}) == 3


def test_neither_threads_nor_chunks_nor_a_stop_change_an_ensemble(monkeypatch):
    dataset = prepared(churners(), "churn")
    straight = trained(dataset, SMALL, **ENSEMBLE)
    monkeypatch.setattr(trainer, "cores", lambda: 1)
    monkeypatch.setattr(trainer, "CHUNK_SECONDS", 1e-9)
    stopped = trained(dataset, SMALL, report=lambda x: x.step >= 17, **ENSEMBLE)
    assert stopped.summary.ending == "stopped"
    continued = trained(dataset, SMALL, resume=stopped, **ENSEMBLE)
    assert same_weights(straight, continued)
    assert continued.model.decision == straight.model.decision


def test_an_ensemble_learns_nothing_from_the_validation_rows():
    def weights(seed):
        data = lb.Data(source="a", targets=["spend"], validation_source="b")
        dataset = lb.prepare(data, spenders(), validation_source=spenders(40, seed))
        return trained(dataset, SMALL, **ENSEMBLE)

    assert same_weights(weights(1), weights(2))


def test_an_overfitting_ensemble_stops_early_on_its_folds():
    noise = spenders().assign(spend=np.random.default_rng(0).normal(size=200))
    settings = ENSEMBLE | {"epochs": 500, "patience": 40, "learning_rate": 0.02}
    summary = trained(prepared(noise, "spend"), SMALL, **settings).summary
    assert summary.ending == "early" and summary.epochs - summary.kept_epoch == 40


def test_calibration_mends_an_ensemble_that_is_too_sure():
    frame = churners(500).assign(
        churn=lambda x: x.churn.mask(x.index % 4 == 0, x.churn.iloc[::-1].to_numpy())
    )
    dataset = prepared(frame, "churn", split={"validation": 0, "test": 0.6})
    wide = [lb.NumberEmbedding(), lb.Dense(units=64, activation="relu"), lb.Dense()]
    result = trained(dataset, wide, **ENSEMBLE | {"epochs": 60, "keep_best": False})
    model = result.model
    raw = lb.evaluate(lb.Model(model.encoding, model.program, model.weights), dataset)
    assert model.decision.temperature > 1.2
    assert result.evaluation.scores["test"]["log_loss"] < 0.9 * raw.scores["test"]["log_loss"]


def test_auto_is_calibrated_on_rows_whose_true_chances_are_known():
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(6_000, 3)), columns=list("abc"))
    chance = 1 / (1 + np.exp(-2 * frame.a * np.sign(frame.b)))
    rows = frame.assign(y=random.random(6_000) < chance)[:2_000]
    model = lb.train(rows, target="y", training={"members": 4}).model
    said = model.predict(frame[2_000:]).probability_True
    gaps = (said - chance[2_000:]).groupby(pd.qcut(said, 8), observed=True).mean()
    assert gaps.abs().max() < 0.06


def test_auto_is_an_ordinary_experiment_that_repeats():
    dataset = prepared(churners(60), "churn")
    result = trained(dataset, "auto")
    assert result.experiment.network and result.summary.members > 1
    saved = lb.Experiment.model_validate_json(result.experiment.model_dump_json())
    assert same_weights(result, lb.train(saved, dataset))


@pytest.mark.parametrize("columns", [1, 60, 300])
def test_the_recipe_fits_narrow_and_wide_tables_and_a_budget(columns):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(400, columns + 1))).add_prefix("c")
    dataset = prepared(frame, "c0")
    experiment = lb.Experiment(data=dataset.profile.data)
    usual, short = (
        with_recipe(experiment.but(training={"budget": x}), dataset) for x in (None, 0.05)
    )
    assert not lb.analyze(usual.network, dataset).errors
    assert (
        short.training.epochs * short.training.members
        < usual.training.epochs * usual.training.members
    )


def test_a_number_embedding_is_blind_to_scaling_and_tames_an_outlier():
    answers = []
    for scaling in ("z_score", "min_max"):
        model = trained(prepared(spenders(), "spend", scaling=scaling), SMALL, epochs=3).model
        answers.append(model.predict(spenders(3).assign(age=[40, 80, 8e9], income=5e4, plan="pro")))
    np.testing.assert_allclose(answers[0].prediction, answers[1].prediction, rtol=1e-3)
    assert answers[0].prediction[1] == pytest.approx(answers[0].prediction[2])


def test_what_is_for_tables_alone_is_refused_with_the_reason():
    with pytest.raises(lb.LayerbookError, match="Set the ensemble size to 1"):
        trained(in_time(plant()), "gru", members=2)
    with pytest.raises(lb.LayerbookError, match="Connect the input to it directly"):
        trained(prepared(spenders(), "spend"), [lb.Dense(units=3), *SMALL])


@pytest.mark.parametrize("shape", [(5, 9), (9, 5)])
def test_muons_step_is_optaxs(shape):
    matrix = jnp.array(np.random.default_rng(0).normal(size=shape), jnp.float32)
    muon = optax.contrib.scale_by_muon(ns_steps=optimizers.NEWTON_SCHULZ_STEPS)
    expected = muon.update(matrix, muon.init(matrix))[0]
    np.testing.assert_allclose(optimizers.orthogonalized(matrix), expected, atol=1e-4)
