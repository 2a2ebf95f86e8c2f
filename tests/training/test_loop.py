import jax
import numpy as np
import optax
import pytest
from hypothesis import given
from hypothesis import strategies as st

import layerbook as lb
from layerbook.training import trainer, watching
from layerbook.training.batches import Batches
from layerbook.training.optimizers import learning_rates
from layerbook.training.weights import initial_weights
from samples import churners, customers, prepared, same_weights, spenders, trained

NO_SPLIT = {"validation": 0, "test": 0}
BUSY = [lb.Dense(units=8), lb.BatchNorm(), lb.Activation(), lb.Dropout(rate=0.3), lb.Dense()]


@pytest.fixture(scope="module")
def classes():
    return prepared(churners(), "churn")


@pytest.fixture(scope="module")
def numbers():
    return prepared(spenders(), "spend")


@pytest.fixture
def short_chunks(monkeypatch):
    """One step a call, so that a report falls in the middle of an epoch."""
    monkeypatch.setattr(trainer, "FIRST_CHUNK_OPERATIONS", 1)
    monkeypatch.setattr(trainer, "CHUNK_SECONDS", 1e-9)


@pytest.mark.parametrize(
    ("settings", "reference"),
    [
        ({"optimizer": "sgd"}, optax.sgd(0.05)),
        ({"optimizer": "momentum", "momentum": 0.8}, optax.sgd(0.05, 0.8)),
        ({"optimizer": "adam"}, optax.adam(0.05)),
        ({"weight_decay": 0.5}, optax.adamw(0.05, weight_decay=0.5, mask=(True, False))),
        ({"optimizer": "rmsprop"}, optax.rmsprop(0.05)),
        (
            {"optimizer": "sgd", "clip_norm": 0.1},
            optax.chain(optax.clip_by_global_norm(0.1), optax.sgd(0.05)),
        ),
    ],
)
def test_training_matches_a_plain_optax_loop_with_a_short_last_batch(numbers, settings, reference):
    usual = {"schedule": "constant", "shuffle": False, "keep_best": False}
    result = trained(
        numbers, [lb.Dense()], epochs=3, batch_size=64, learning_rate=0.05, **usual, **settings
    )
    train = numbers.parts["train"]
    x, y = train.features, numbers.encoding.wanted_outputs(train.truth)
    weights = tuple(initial_weights(result.model.program, 0).values())
    state = reference.init(weights)
    for rows in [slice(start, start + 64) for start in (0, 64, 128)] * 3:
        gradients = jax.grad(lambda w, rows=rows: ((x[rows] @ w[0] + w[1] - y[rows]) ** 2).mean())(
            weights
        )
        updates, state = reference.update(gradients, state, weights)
        weights = optax.apply_updates(weights, updates)
    for ours, theirs in zip(result.model.weights.values(), weights, strict=True):
        np.testing.assert_allclose(ours, theirs, atol=2e-5)


@pytest.mark.parametrize(
    ("loss", "formula"),
    [
        ("mse", np.square),
        ("mae", np.abs),
        ("huber", lambda e: np.where(abs(e) < 1, e**2 / 2, abs(e) - 0.5)),
    ],
)
def test_regression_losses_learn_and_are_what_they_say(numbers, loss, formula):
    result = trained(numbers, loss=loss)
    errors = (
        result.evaluation.answers["test"] - numbers.parts["test"].truth
    ) / numbers.encoding.restore.factor
    assert result.summary.metrics["test"]["loss"] == pytest.approx(formula(errors).mean(), rel=1e-4)
    assert result.summary.metrics["test"]["r2"] > 0.8


def test_curves_agree_with_the_scores_for_several_targets():
    result = trained(
        prepared(customers().drop(columns="churn"), "spend", "age"), keep_best=False, epochs=20
    )
    last, metrics = result.history.frame().iloc[-1], result.summary.metrics
    expected = [
        metrics[part][score] for part in ("train", "validation") for score in ("loss", "rmse")
    ]
    np.testing.assert_allclose(last, expected, rtol=1e-4)


def test_validation_in_several_blocks_counts_each_row_once(classes, monkeypatch):
    monkeypatch.setattr(watching, "ROWS_IN_A_BLOCK", 45)
    result = trained(classes, keep_best=False, epochs=3)
    assert result.history.epochs[-1, 2] == pytest.approx(
        result.summary.metrics["validation"]["log_loss"], rel=1e-5
    )


def test_balanced_class_weights_find_the_rare_class():
    frame = (
        customers(1_000)
        .assign(churn=lambda x: x.spend + np.resize([25, -25, 0], 1_000) > 155)
        .drop(columns="spend")
    )
    dataset = prepared(frame, "churn")
    plain, weighted = (
        trained(dataset, class_weights=x).summary.metrics["train"] for x in ("none", "balanced")
    )
    assert weighted["balanced_accuracy"] > plain["balanced_accuracy"] + 0.1


def test_the_same_seed_gives_the_same_weights_whatever_the_chunks(classes, request):
    first = trained(classes, BUSY, epochs=6)
    assert not same_weights(first, trained(classes, BUSY, seed=1, epochs=6))
    request.getfixturevalue("short_chunks")
    again = trained(classes, BUSY, epochs=6)
    assert same_weights(first, again)
    assert np.array_equal(first.history.batches, again.history.batches)


@pytest.mark.usefixtures("short_chunks")
def test_stop_and_continue_gives_the_same_weights(classes):
    stopped = trained(classes, BUSY, epochs=6, report=lambda progress: progress.step >= 13)
    assert (stopped.summary.ending, stopped.checkpoint.progress.step) == ("stopped", 13)
    continued, straight = (
        trained(classes, BUSY, epochs=6, resume=stopped),
        trained(classes, BUSY, epochs=6),
    )
    assert same_weights(continued, straight)
    assert np.array_equal(continued.history.epochs, straight.history.epochs)


def test_rates_epochs_and_seed_do_not_recompile(classes):
    compilations = []

    def count(event, duration, **_):
        compilations.extend([event] * event.endswith("backend_compile_duration"))

    def network(rate):
        return [lb.Dense(units=11), lb.Dropout(rate=rate), lb.Dense()]

    jax.monitoring.register_event_duration_secs_listener(count)
    try:
        trained(classes, network(0.1), epochs=2)
        at_first = len(compilations)
        changes = {
            "learning_rate": 0.1,
            "weight_decay": 0.3,
            "schedule": "step",
            "patience": 3,
            "shuffle": False,
        }
        trained(classes, network(0.4), seed=5, epochs=40, keep_best=False, **changes)
    finally:
        jax.monitoring.unregister_event_duration_listener(count)
    assert 1 <= at_first <= 3  # the loop, the forward pass and the loss: nothing runs eagerly
    assert len(compilations) == at_first


@pytest.fixture(scope="module")
def noise():
    return prepared(churners(60).assign(churn=churners(60, seed=1).churn), "churn")


def test_the_best_epoch_is_kept_even_if_early_stopping_never_fires(noise):
    best, last = (
        trained(noise, "mlp", epochs=60, patience=100, keep_best=x) for x in (True, False)
    )
    losses = best.history.frame()["validation loss"]
    assert best.summary.kept_epoch == losses.idxmin() < best.summary.epochs == 60
    assert best.summary.metrics["validation"]["loss"] == pytest.approx(losses.min(), rel=1e-4)
    assert last.summary.metrics["validation"]["loss"] == pytest.approx(losses.iloc[-1], rel=1e-4)


def test_early_stopping_waits_for_its_patience(noise):
    summary = trained(noise, "mlp", epochs=500, patience=4).summary
    assert (summary.ending, summary.epochs) == ("early", summary.kept_epoch + 4)


@pytest.mark.parametrize("keep_best", [True, False])
@pytest.mark.parametrize("rate", [1.2, 1e6])
def test_a_diverging_run_stops_says_why_and_keeps_finite_weights(numbers, rate, keep_best):
    result = trained(
        numbers,
        optimizer="sgd",
        learning_rate=rate,
        schedule="constant",
        epochs=500,
        keep_best=keep_best,
    )
    assert (result.summary.ending, result.summary.epochs < 500) == ("diverged", True)
    assert "Lower the learning rate" in result.summary.notes[-1]
    assert all(np.isfinite(weight).all() for weight in result.model.weights.values())
    assert result.summary.metrics["test"]["rmse"] is not None


def test_batch_normalisation_on_17_rows_has_right_statistics_after_one_epoch():
    dataset = prepared(churners(17), "churn", inputs=["age"], scaling="none", split=NO_SPLIT)
    weights = trained(dataset, [lb.BatchNorm(), lb.Dense()], epochs=1, batch_size=16).model.weights
    ages = dataset.parts["train"].features
    assert weights["normalize_1/mean"] == pytest.approx(ages.mean(), rel=0.03)
    assert weights["normalize_1/variance"] == pytest.approx(ages.var(), rel=0.3)


@given(st.integers(3, 200), st.integers(3, 64), st.integers(0, 3))
def test_each_epoch_sees_every_row_once_and_no_step_sees_a_single_one(rows, size, epoch):
    batches = Batches(np.arange(rows), min(size, rows), 0, shuffle=True, even_out=True)
    steps = np.empty((batches.per_epoch, batches.size), np.int32)
    batches.fill(steps, epoch * batches.per_epoch)
    assert sorted(steps[steps >= 0]) == list(range(rows))
    assert (steps >= 0).sum(axis=1).min() > 1


def test_each_epoch_has_its_own_order():
    epochs = np.empty((400, 50), np.int32)
    Batches(np.arange(50), 50, 0, shuffle=True, even_out=False).fill(epochs, 0)
    assert len(np.unique(epochs, axis=0)) == 400


@pytest.mark.parametrize(
    ("schedule", "expected"),
    [
        ("constant", [1, 1, 1]),
        ("step", [1, 0.1, 0.01]),
        ("exponential", [1, 0.1, 0.01]),
        ("cosine", [1 / 3, 0.5, 0]),
    ],
)
def test_schedules(schedule, expected):
    rates = learning_rates(
        lb.Training(schedule=schedule, learning_rate=1), np.array([0, 50, 100]), 100
    )
    np.testing.assert_allclose(rates, expected, atol=1e-6)


def test_the_device_is_shown_and_a_missing_gpu_is_explained(classes):
    assert trained(classes, epochs=1).summary.device == "CPU"
    if jax.default_backend() == "gpu":
        assert trained(classes, epochs=1, device="gpu").summary.device.startswith("GPU")
    else:
        with pytest.raises(lb.LayerbookError, match="No GPU"):
            trained(classes, device="gpu")


def test_one_epoch_is_not_called_epochs():
    summary = trained(prepared(spenders(), "spend"), epochs=1).summary
    assert "Trained for 1 epoch." in summary.ending_in_words()
