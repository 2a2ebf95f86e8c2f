"""Every layer, ready network and random graph, run by independent tools."""

import json

import numpy as np
import pandas as pd
import pytest

from exporting import (
    CASES,
    NETWORKS,
    c_predictions,
    fmu_answers,
    in_octave,
    make,
    model_for,
    onnx_answers,
    onnx_session,
    source,
    written,
)
from layerbook.design.layers import LAYERS

every_model = pytest.mark.parametrize(("task", "name"), CASES)
# An FMU wraps the C code, so only its inputs, outputs and state are its own.
WRAPPED = [(task, name) for task, name in CASES if name in ("mlp", "auto", "gru", "arx-net")]


def assert_close(found, expected, model):
    """Within 1e-4 of each target's standard deviation, or of a probability."""
    restore = model.encoding.restore
    if model.encoding.takes_logarithms:
        found, expected = np.log(found), np.log(expected)
    errors = np.abs(np.asarray(found) - np.asarray(expected)) / (restore.factor if restore else 1)
    assert errors.size and errors.max() < 1e-4


def values(model, answers):
    return answers.filter(
        regex="^probability_" if model.encoding.classes else "^prediction(_[a-z]+)?$"
    )


def until(frame, step, model):
    """The rows that a forecast made after `step` may see."""
    rows = frame[: step + 1 + model.encoding.series.horizon].copy()
    rows.loc[step + 1 :, model.encoding.target_names] = np.nan
    return rows


def test_the_cases_hold_every_kind_of_layer():
    assert {type(layer) for layers in NETWORKS.values() for layer in layers} == set(LAYERS)


@every_model
def test_onnx(task, name, tmp_path):
    model, frame = model_for(task, name), source(task)[0]
    series = model.encoding.series
    if model.encoding.signature().forecast:
        frames = [
            until(frame, step, model)[-series.lookback - series.horizon :] for step in (23, 270)
        ]
    elif task == "recordings":
        frames = [frame[frame.run == "r01"]]
    else:
        frames = [frame[:100].copy(), frame[200:].copy()] if model.program.per_step else [frame]
    for rows in frames if task == "feedback" else ():
        rows.loc[rows.index[series.warmup :], ["y", "z"]] = np.nan
    *places, found = onnx_answers(model, frames)
    expected = [model.predict(rows)[: 1 if task == "recordings" else None] for rows in frames]
    assert_close(found.reshape(-1, found.shape[-1]), values(model, pd.concat(expected)), model)
    if places:
        assert list(model.labels().take(places[0])) == list(expected[0].prediction)

    session = onnx_session((written(model, "onnx", tmp_path) / "m.onnx").read_bytes())
    vectors = json.loads((tmp_path / "test_vectors.json").read_text())
    for call in vectors["calls"]:
        kinds = {x.name: "int64" if "int" in x.type else float for x in session.get_inputs()}
        feed = {key: np.array(call["inputs"][key], kind) for key, kind in kinds.items()}
        for key, own in call["outputs"].items():
            assert np.abs(session.run([key], feed)[0] - own).max() <= vectors["tolerance"]


@every_model
def test_c(task, name, tmp_path, gcc):
    model, frame = model_for(task, name), source(task)[0]
    assert make(written(model, "c", tmp_path), gcc, "check", "predict").startswith("OK")
    found = c_predictions(tmp_path, frame)
    assert len(found) == len(frame)
    if forecast := model.encoding.signature().forecast:
        assert found[: forecast.lookback - 1].isna().all(axis=None)
        for step in (forecast.lookback - 1, 21, 270):
            expected = values(model, model.predict(until(frame, step, model)))
            assert_close(found.iloc[step].to_numpy().reshape(2, -1).T, expected, model)
        return
    expected = model.predict(frame)
    assert_close(values(model, found), values(model, expected), model)
    assert not model.encoding.classes or list(found.prediction) == list(expected.prediction)


@pytest.mark.parametrize(("task", "name"), WRAPPED)
def test_fmu(task, name, tmp_path, gcc):
    model = model_for(task, name)
    vectors = pd.read_csv(written(model, "fmu", tmp_path) / "test_vectors.csv")
    found = fmu_answers(tmp_path / "m_net.fmu", vectors)
    expected = vectors[found.columns].dropna()
    found = found.loc[expected.index]
    exact = [x for x in found if x == "ready" or (x == "prediction" and model.encoding.classes)]
    assert (found[exact] == expected[exact]).all(axis=None)
    sides = (x.drop(columns=exact).to_numpy() for x in (found, expected))
    assert_close(
        *(x.reshape(len(x), model.encoding.signature().targets, -1).swapaxes(1, 2) for x in sides),
        model,
    )


@every_model
def test_simulink(task, name, tmp_path, octave):
    folder = written(model_for(task, name), "simulink", tmp_path)
    said = in_octave(octave, folder, "check_m_net(build_m_net());")
    assert "The plain function: OK" in said and "The Simulink model: OK" in said
