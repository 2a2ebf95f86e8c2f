"""Every task with every ready network: in onnxruntime, and through the model file."""

import json

import numpy as np
import onnx
import onnxruntime
import pytest

import layerbook as lb
from layerbook.design.gallery import gallery
from samples import in_time, plant, prepared, random_model, runs

FRAME = plant(300).assign(z=lambda x: 5 + x.u.shift(fill_value=0) ** 2, mode=list("aab") * 100)
RECORDINGS = runs(12, 20)
ROWS = plant(600).y.to_numpy().reshape(50, 12)
FORECAST = {"task": "forecast", "horizon": 5, "lookback": 9, "season": 3}
TASKS = {
    "sensor": {},
    "feedback": {"task": "feedback", "warmup": 12},
    "forecast": FORECAST | {"reference": "last_season", "scale": "logarithmic"},
    "known ahead": FORECAST | {"reference": "last_value", "known_ahead": ["u", "mode"]},
    "recordings": {"task": "sequence"},
    "rows": {"task": "sequence"},
}
CASES = [
    (task, name)
    for task, settings in TASKS.items()
    for name in gallery(lb.Series(**settings))
    if name != "blank"
]


def run(model, frames):
    """Each frame is one row of the batch."""
    content = lb.to_onnx(model)
    onnx.checker.check_model(content, full_check=True)
    session = onnxruntime.InferenceSession(content, providers=["CPUExecutionProvider"])
    facts = {key: json.loads(x) for key, x in session.get_modelmeta().custom_metadata_map.items()}
    feed = {}
    for column, port in zip(facts["inputs"], session.get_inputs(), strict=True):
        values = np.array([frame[column["column"]] for frame in frames])
        if column["kind"] == "category":
            values = np.vectorize(column["levels"].index)(values)
        if len(port.shape) == 3 and isinstance(port.shape[1], int):
            values = values[:, : port.shape[1]]
        feed[port.name] = values[..., None]
    return session.run(None, feed)[-1], facts


def stored(dataset, name):
    layers = gallery(dataset.profile.data.series)[name].network.layers
    return lb.Model.from_bytes(random_model(dataset, layers).to_bytes())


@pytest.mark.parametrize(("task", "name"), [x for x in CASES if x[0] in ("sensor", "feedback")])
def test_per_step_models(task, name):
    model = stored(in_time(FRAME, "y", "z", **TASKS[task]), name)
    frames = [FRAME[start : start + 30].copy() for start in (0, 100)]
    for frame in frames:
        frame.loc[frame.index[12:], ["y", "z"]] = np.nan
    answers, facts = run(model, frames)
    expected = [model.predict(frame)[["prediction_y", "prediction_z"]] for frame in frames]
    np.testing.assert_allclose(answers, expected, rtol=2e-4, atol=2e-4)
    assert facts["series"]["sample_time"] == 0.5


@pytest.mark.parametrize(
    ("task", "name"), [x for x in CASES if x[0] in ("forecast", "known ahead")]
)
def test_forecasts(task, name):
    model = stored(in_time(FRAME, "y", "z", **TASKS[task]), name)
    frames = [FRAME[start : start + 14].copy() for start in (0, 100)]
    for frame in frames:
        frame.loc[frame.index[9:], ["y", "z"]] = np.nan
    expected = [model.predict(frame)[["prediction_y", "prediction_z"]] for frame in frames]
    np.testing.assert_allclose(run(model, frames)[0], expected, rtol=2e-4)


@pytest.mark.parametrize("name", [name for task, name in CASES if task == "recordings"])
def test_recordings_of_any_length(name):
    model = stored(in_time(RECORDINGS, "kind", recording="run", task="sequence"), name)
    for steps in (15, 60):
        frame = plant(steps)
        expected = model.predict(frame).filter(like="probability")[:1]
        np.testing.assert_allclose(run(model, [frame])[0], expected, atol=1e-4)


@pytest.mark.parametrize("name", [name for task, name in CASES if task == "rows"])
def test_one_sequence_a_row(name):
    frame = plant(50)[["u"]].assign(**{f"s{n}": steps for n, steps in enumerate(ROWS.T)})
    model = stored(prepared(frame, "u", series=TASKS["rows"]), name)
    answers = run(model, [row for _, row in frame.iterrows()])[0]
    np.testing.assert_allclose(answers, model.predict(frame), atol=1e-4)
