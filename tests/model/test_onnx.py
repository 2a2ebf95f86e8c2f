"""Every layer and encoding, run in onnxruntime from raw values and the file's own metadata."""

import json
from typing import get_args

import numpy as np
import onnx
import onnxruntime
import pandas as pd
import pytest

import layerbook as lb
from layerbook.design.gallery import gallery
from layerbook.design.layers import LAYERS
from layerbook.program.fixed import Function
from samples import HOSTILE_NAMES, customers, prepared, random_model

STEPS = [lb.Dense(units=24), lb.Reshape(channels=3)]
NETWORKS = {
    **{name: ready.network.layers for name, ready in gallery(None).items() if name != "blank"},
    **{
        name: [lb.Dense(units=6), lb.Activation(function=name), lb.Dense()]
        for name in get_args(Function)
    },
    **{
        f"{padding} convolution": [
            *STEPS,
            lb.Conv1D(kernel_size=2, dilation=3, stride=2, padding=padding),
            lb.Flatten(),
            lb.Dense(),
        ]
        for padding in ("valid", "same", "causal")
    },
    "pooling": [
        *STEPS,
        lb.MaxPool(pool_size=3, stride=1),
        lb.AveragePool(),
        lb.GlobalPool(),
        lb.Dense(),
    ],
    "on steps": [
        *STEPS,
        lb.Conv1D(),
        lb.BatchNorm(),
        lb.LayerNorm(),
        lb.Dense(units=4),
        lb.GlobalPool(reduction="max"),
        lb.Dense(),
    ],
    "residual blocks": [
        lb.Residual(filters=12),
        lb.Reshape(channels=3),
        lb.Residual(dilation=2),
        lb.LeakyReLU(scale=0.3),
        lb.GlobalPool(reduction="last"),
        lb.Dense(),
    ],
    "recurrent": [*STEPS, lb.LSTM(units=5, gives="every_step"), lb.GRU(units=4), lb.Dense()],
    "number embedding": [lb.NumberEmbedding(size=3, waves=5), lb.Dense(units=6), lb.Dense()],
    "normalised ends": [lb.BatchNorm(), lb.Dropout(), lb.Dense(), lb.BatchNorm()],
    "shared before normalising": [
        lb.Dense(name="a", units=4),
        lb.BatchNorm(name="b"),
        lb.Add(inputs=["a", "b", "b"]),
        lb.Dense(),
    ],
}


def awkward_table():
    frame = customers().assign(
        tier=lambda x: x.plan.sample(frac=1, random_state=1).to_numpy(),
        shop=[f"s{n % 40}" for n in range(200)],
        day=pd.Timestamp("2023-01-01")
        + pd.to_timedelta(np.random.default_rng(0).integers(700, size=200), "D"),
        offset=1e9 + np.random.default_rng(1).normal(size=200),
    )
    frame.loc[[1, 2], ["income", "plan", "day"]] = None
    frame.loc[[3, 4], "age"] = -999
    return frame


def run_in_onnxruntime(model, frame):
    content = lb.to_onnx(model)
    onnx.checker.check_model(content, full_check=True)
    session = onnxruntime.InferenceSession(content, providers=["CPUExecutionProvider"])
    feed = {}
    for facts in json.loads(session.get_modelmeta().custom_metadata_map["inputs"]):
        cells = frame[facts["column"]]
        if facts["kind"] == "category":
            codes = {level: code for code, level in enumerate(facts["levels"])}
            signals = [
                cells.map(codes)
                .fillna(facts["other_code"])
                .mask(cells.isna(), facts["missing_code"])
                .astype("int64")
            ]
        elif facts["kind"] == "date":
            days = (cells - pd.Timestamp("1970-01-01")) / pd.Timedelta(days=1)
            periods = [{"year": 365.2425, "week": 7, "day": 1}[cycle] for cycle in facts["cycles"]]
            signals = [
                days,
                *(
                    wave(2 * np.pi * days / period)
                    for period in periods
                    for wave in (np.sin, np.cos)
                ),
            ]
        else:
            signals = [cells.astype("float64")]
        feed[facts["input"]] = np.column_stack(signals)
    return session.run(None, feed)


@pytest.fixture(scope="module")
def datasets():
    columns = {
        "tier": {"encoding": "ordinal"},
        "income": {"scale": 0.001, "offset": -3, "encoding": "robust"},
    }
    return {
        target: prepared(awkward_table(), target, columns=columns) for target in ("churn", "spend")
    }


@pytest.mark.parametrize("target", ["churn", "spend"])
@pytest.mark.parametrize("name", NETWORKS)
def test_onnx_matches_the_model(datasets, name, target):
    model = random_model(datasets[target], NETWORKS[name])
    rows = awkward_table()[:30]
    rows.loc[5, ["plan", "tier", "shop"]] = "never seen"
    expected, outputs = model.predict(rows), run_in_onnxruntime(model, rows)
    if target == "churn":
        np.testing.assert_allclose(outputs[1], expected.filter(like="probability"), atol=1e-5)
        assert list(np.array(model.encoding.classes)[outputs[0]]) == list(expected["prediction"])
    else:
        np.testing.assert_allclose(
            outputs[0][:, 0], expected["prediction"], atol=1e-4 * rows.spend.std()
        )


def test_the_cases_cover_every_layer():
    """The series' tests have inverse normalisation."""
    assert {type(layer) for layers in NETWORKS.values() for layer in layers} | {
        lb.InverseNorm
    } == set(LAYERS)


def test_any_column_name_makes_a_valid_input():
    names = [*HOSTILE_NAMES, "prediction", "_Cast_0", "é"]
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(50, 10)), columns=[*names, "y"])
    model = random_model(prepared(frame, "y"), [lb.Dense()])
    np.testing.assert_allclose(
        run_in_onnxruntime(model, frame)[0], model.predict(frame)[["prediction"]], atol=1e-5
    )


@pytest.mark.parametrize("target", ["churn", "spend"])
@pytest.mark.parametrize("baseline", [None, "trivial", "linear"])
def test_the_automatic_ensemble_and_the_linear_baselines(target, baseline):
    frame = awkward_table()
    training = {"members": 3, "epochs": 4}
    model = lb.train(frame, target=target, baseline=baseline, training=training).model
    expected = model.predict(frame).select_dtypes("float")
    answers = run_in_onnxruntime(model, frame)[-1]
    np.testing.assert_allclose(answers, expected, atol=1e-4 * max(expected.std().max(), 1))
