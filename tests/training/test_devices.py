"""The choice of device and of the manner of compiling, and running out of memory."""

from types import SimpleNamespace

import jax
import numpy as np
import pytest

import layerbook as lb
from layerbook.jobs.fit import Fit
from layerbook.training import runtime, trainer
from samples import plant, prepared, random_model, spenders, trained

GPU = SimpleNamespace(platform="gpu", device_kind="a stand-in")


def test_automatic_takes_a_gpu_only_where_it_pays(monkeypatch):
    cpu = runtime.choose_device("cpu")
    monkeypatch.setattr(jax, "devices", lambda kind=None: [cpu if kind else GPU])
    assert [runtime.choose_device("auto", gpu_pays=x) for x in (False, True)] == [cpu, GPU]
    assert runtime.choose_device("gpu") is GPU
    assert runtime.choose_device("cpu", gpu_pays=True) is cpu


@pytest.mark.parametrize(
    ("layer", "epochs", "pays"),
    [
        (lb.Dense(units=4), 100_000, False),
        (lb.Dense(units=2_000), 10, False),
        (lb.Dense(units=2_000), 100_000, True),
        (lb.LSTM(units=32), 100_000, False),
    ],
    ids=["narrow", "short", "wide and long", "step by step"],
)
def test_a_gpu_pays_for_wide_steps_in_a_long_training(monkeypatch, layer, epochs, pays):
    def ask(_, *, gpu_pays):
        raise LookupError(gpu_pays)

    monkeypatch.setattr(trainer, "choose_device", ask)
    dataset = prepared(plant(4_000), "y", series={"task": "sensor"})
    with pytest.raises(LookupError, match=str(pays)):
        trained(dataset, [layer, lb.Dense()], epochs=epochs, batch_size=32, window=128)


def test_running_out_of_memory_names_the_device_and_the_remedies():
    cpu = runtime.choose_device("cpu")
    with (
        pytest.raises(lb.LayerbookError, match=r"GPU \(a stand-in\) ran out of .* on the CPU"),
        runtime.exhaustion_explained(GPU),
    ):
        jax.numpy.zeros(2**50, np.uint8, device=cpu).block_until_ready()


@pytest.mark.parametrize(
    ("units", "more", "manner"),
    [(3, [lb.BatchNorm(), lb.Dropout()], "one kernel"), (300, [], "large products")],
)
def test_every_manner_of_compiling_gives_the_same_weights(monkeypatch, units, more, manner):
    dataset, found = prepared(spenders(), "spend"), []
    network = [lb.Dense(units=units, activation=x) for x in ("relu", "tanh")] + [*more, lb.Dense()]
    settings = {"epochs": 5, "batch_size": 100, "optimizer": "sgd", "device": "cpu"}
    choose = trainer.manner_for
    monkeypatch.setattr(trainer, "manner_for", lambda *x: found.append(choose(*x)) or found[-1])
    special = trained(dataset, network, **settings).model.weights
    monkeypatch.setattr(trainer, "manner_for", lambda *_: "usual")
    for name, usual in trained(dataset, network, **settings).model.weights.items():
        np.testing.assert_allclose(special[name], usual, atol=1e-5)
    assert found == [manner]


def test_large_products_learn_as_usual_under_adam_and_notice_divergence(monkeypatch):
    dataset = prepared(spenders(), "spend")
    network = [lb.Dense(units=300, activation="relu")] * 2 + [lb.Dense()]
    settings = {"epochs": 5, "batch_size": 100, "device": "cpu"}
    wild = trained(dataset, network, optimizer="sgd", learning_rate=10, **settings)
    assert wild.summary.ending == "diverged"
    special = trained(dataset, network, **settings).history.epochs
    monkeypatch.setattr(trainer, "manner_for", lambda *_: "usual")
    np.testing.assert_allclose(special, trained(dataset, network, **settings).history.epochs, 1e-2)


@pytest.mark.parametrize("units", [1, 300])
def test_many_rows_are_predicted_as_a_few_are(units):
    dataset = prepared(spenders(), "spend")
    model = random_model(dataset, [lb.Dense(units=units, activation="tanh")] * 2 + [lb.Dense()])
    few = dataset.parts["train"].features[:100]
    many = model.outputs(np.tile(few, (400, 1)))
    np.testing.assert_allclose(many, np.tile(model.outputs(few), (400, 1)), atol=1e-4)


@pytest.mark.parametrize("name", ["gearbox", "iris-mlp"])
def test_a_tiny_networks_loop_is_one_kernel(name):
    """It rests on XLA's options, whose effect changes between releases of JAX."""
    experiment = lb.example(name).but(training={"device": "cpu"})
    fit = Fit(experiment, lb.prepare(experiment.data))
    assert "xla_cpu_small_call" in fit.trainer._run_chunk.as_text()
