"""Models of every kind to export, and independent tools that run the exports."""

import io
import json
import subprocess
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import get_args

import fmpy
import numpy as np
import onnx
import onnxruntime
import pandas as pd
from fmpy.fmi2 import FMU2Slave
from fmpy.validation import validate_fmu

import layerbook as lb
from layerbook.design.gallery import gallery
from layerbook.program.fixed import Function
from samples import customers, in_time, plant, prepared, random_model, runs, trained

STRICT = "-std=c99 -Wall -Wextra -Werror -pedantic -fsanitize=address,undefined"
STEPS = [lb.Dense(units=24), lb.Reshape(channels=3)]
LAYERED = {
    "activations": [
        *(
            x
            for name in get_args(Function)
            for x in (lb.Dense(units=6), lb.Activation(function=name))
        ),
        lb.Dense(),
    ],
    **{
        f"{padding} convolution": [
            *STEPS,
            lb.Conv1D(filters=4, kernel_size=2, dilation=3, stride=2, padding=padding),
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
        lb.Conv1D(filters=5),
        lb.BatchNorm(),
        lb.LayerNorm(),
        lb.BatchNorm(),
        lb.Dense(units=4, activation="softmax"),
        lb.GlobalPool(reduction="max"),
        lb.Dense(),
    ],
    "residual blocks": [
        lb.Residual(filters=12),
        lb.Reshape(channels=3),
        lb.Residual(filters=4, dilation=2),
        lb.LeakyReLU(scale=0.3),
        lb.GlobalPool(reduction="last"),
        lb.Dense(),
    ],
    "recurrent": [*STEPS, lb.LSTM(units=5, gives="every_step"), lb.GRU(units=4), lb.Dense()],
    "number embedding": [lb.NumberEmbedding(size=3, waves=5), lb.Dense(units=6), lb.Dense()],
    "normalised ends": [lb.BatchNorm(), lb.Dropout(), lb.Dense(), lb.BatchNorm()],
    "shared before normalising": [
        lb.Dense(name="a */ 'end'", units=4),
        lb.BatchNorm(name="b"),
        lb.Add(inputs=["a */ 'end'", "b", "b"]),
        lb.Dense(),
    ],
}
FORECAST = {"task": "forecast", "horizon": 5, "lookback": 9, "season": 3}
SERIES = {
    "sensor": {},
    "feedback": {"task": "feedback", "warmup": 12},
    "forecast": FORECAST | {"reference": "last_season", "scale": "logarithmic"},
    "known ahead": FORECAST | {"reference": "last_value", "known_ahead": ["u", "mode"]},
    "recordings": {"task": "sequence"},
    "sequences": {"task": "sequence"},
}


def awkward_table():
    random = np.random.default_rng(0)
    frame = customers().assign(
        tier=random.choice(["low", "mid", "top"], 200),
        shop=[f"s{n % 40}" for n in range(200)],
        day=pd.Timestamp("2023-01-01") + pd.to_timedelta(random.integers(700, size=200), "D"),
        offset=1e9 + random.normal(size=200),
    )
    frame.loc[[1, 2], ["income", "plan", "day"]] = None
    frame.loc[[3, 4], "age"] = -999
    return frame


def signals():
    frame = plant(300).assign(z=lambda x: 5 + x.u.shift(fill_value=0) ** 2, mode=list("aab") * 100)
    frame.loc[[20, 21, 270], ["u", "mode"]] = None
    return frame


@cache
def source(task):
    """The rows, and the data set made of them."""
    if task in ("classes", "numbers"):
        columns = {
            "tier": {"encoding": "ordinal", "labels": {"mid": "middle"}},
            "age": {"sentinels": [-999], "scale": 12, "offset": 3},
            "income": {"encoding": "robust", "fill": "zero"},
        }
        targets = ["plan"] if task == "classes" else ["spend", "income"]
        frame = awkward_table()
        return frame, prepared(frame, *targets, columns=columns, split={"method": "stratified"})
    if task == "recordings":
        return (frame := runs(12, 20)), in_time(frame, "kind", recording="run", task="sequence")
    if task == "sequences":
        steps = plant(600).y.to_numpy().reshape(50, 12).T
        frame = plant(50)[["u"]].assign(**{f"s{n}": own for n, own in enumerate(steps)})
        return frame, prepared(frame, "u", series=SERIES[task])
    return (frame := signals()), in_time(frame, "y", "z", **SERIES[task])


def random_graph(seed, per_step):
    """Each layer reads any earlier ones of its width."""
    random, width = np.random.default_rng(seed), 6
    kinds = [
        lb.Dense(units=width, activation=random.choice(get_args(Function))),
        lb.Residual(filters=width, kernel_size=2, dilation=int(random.integers(1, 4))),
        lb.Conv1D(filters=width, kernel_size=int(random.integers(1, 4)), padding="causal"),
        *(kind(units=width, gives="every_step") for kind in (lb.GRU, lb.LSTM)),
        *(lb.LayerNorm(), lb.LeakyReLU(scale=0.2), lb.Dropout(), lb.Add(), lb.Add()),
    ]
    start = [] if per_step else STEPS
    layers = [lb.Dense(name="n0", units=width)]
    for n in range(1, 8):
        kind = kinds[random.integers(len(kinds))]
        inputs = [f"n{n - 1}", *[f"n{random.integers(n)}"] * kind.merges]
        layers.append(kind.but(name=f"n{n}", inputs=inputs))
    joined = lb.Concatenate(inputs=["n7", f"n{random.integers(7)}"])
    return [*start, *layers, joined, *[lb.Flatten()] * (not per_step), lb.Dense()]


def _ready(task):
    offered = gallery(lb.Series(**SERIES[task]) if task in SERIES else None)
    names = [name for name in offered if name != "blank"]
    if task in ("known ahead", "sequences"):  # "forecast" and "recordings" take all of these
        names = names[::2]
    return {(task, name): offered[name].network.layers for name in names}


NETWORKS = {
    **{key: x for task in ("classes", *SERIES) for key, x in _ready(task).items()},
    **{("numbers", name): layers for name, layers in LAYERED.items()},
    **{
        (task, f"random {seed}"): random_graph(seed, task != "classes")
        for seed, task in enumerate(["classes", "sensor", "feedback"] * 2)
    },
}
TRAINED = [(task, name) for task in ("classes", "numbers") for name in ("auto", "linear baseline")]
CASES = [*NETWORKS, *TRAINED, ("forecast", "last_season baseline"), ("sensor", "trivial baseline")]
NARROW = 8


@cache
def model_for(task, name):
    """As it comes back from its file. Ready networks are narrowed, which keeps the tools quick."""
    dataset = source(task)[1]
    if name == "auto":
        model = trained(dataset, "auto", members=2, epochs=4).model
    elif name.endswith(" baseline"):
        experiment = lb.Experiment(data=dataset.profile.data, baseline=name.split()[0])
        model = lb.train(experiment, dataset).model
    else:
        layers = [
            x.but(
                **{size: NARROW for size in ("units", "filters") if (getattr(x, size, 0) or 0) > 24}
            )
            for x in NETWORKS[task, name]
        ]
        model = random_model(dataset, layers)
        if model.program.fed_back:  # so that it is stable, as a trained one is
            model = replace(
                model, weights={key: x * np.float32(0.6) for key, x in model.weights.items()}
            )
    if task == "classes" and name in ("auto", "mlp"):
        model = model.with_threshold("plus", 0.3)
    return lb.Model.from_bytes(model.to_bytes())


def written(model, kind, folder):
    folder.mkdir(exist_ok=True)
    for name, content in lb.exported(model, kind, "m").items():
        (folder / name).write_bytes(content)
    return folder


def run(command, folder, given=None):
    ran = subprocess.run(
        command, cwd=folder, input=given, capture_output=True, encoding="utf-8", check=False
    )
    assert ran.returncode == 0, ran.stdout + ran.stderr
    return ran.stdout


def make(folder, gcc, *targets):
    return run(
        ["make", "-s", f"CC={gcc}", f"CFLAGS={STRICT} -fno-sanitize-recover=all", *targets], folder
    )


def c_predictions(folder, frame):
    printed = run([folder / "predict"], folder, frame.to_csv(index=False))
    return pd.read_csv(io.StringIO(printed), skip_blank_lines=False)


def onnx_session(content):
    onnx.checker.check_model(content, full_check=True)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(content, options, ["CPUExecutionProvider"])


def onnx_answers(model, frames):
    """From raw values and the file's own metadata. Of a series, each frame is a batch's row."""
    session, feed = onnx_session(lb.to_onnx(model)), {}
    columns = json.loads(session.get_modelmeta().custom_metadata_map["inputs"])
    for facts, port in zip(columns, session.get_inputs(), strict=True):
        values = np.array([_raw(frame[facts["column"]], facts) for frame in frames])
        steps = port.shape[1] if isinstance(port.shape[1], int) else None
        feed[port.name] = values[:, :steps] if len(port.shape) == 3 else values[0]
    return session.run(None, feed)


def _raw(cells, facts):
    if facts["kind"] == "category":
        codes = cells.replace("mid", "middle").map({x: n for n, x in enumerate(facts["levels"])})
        codes = codes.fillna(facts["other_code"]).mask(cells.isna(), facts["missing_code"])
        return codes.to_numpy("int64")[:, None]
    if facts["kind"] == "number":
        return cells.to_numpy(float)[:, None]
    days = (cells - pd.Timestamp("1970-01-01")) / pd.Timedelta(days=1)
    angles = [
        2 * np.pi * days / {"year": 365.2425, "week": 7, "day": 1}[x] for x in facts["cycles"]
    ]
    return np.column_stack([days, *(wave(x) for x in angles for wave in (np.sin, np.cos))])


def fmu_answers(path, vectors):
    """For each row of the vectors: the outputs after a step with its inputs."""
    assert validate_fmu(str(path)) == []
    facts, folder = fmpy.read_model_description(path), fmpy.extract(path, path.with_suffix(""))
    identifier, step = facts.coSimulation.modelIdentifier, float(facts.defaultExperiment.stepSize)
    unit = FMU2Slave(guid=facts.guid, unzipDirectory=folder, modelIdentifier=identifier)
    unit.instantiate()
    answers = []
    for _, rows in vectors.groupby("run"):
        unit.reset()
        unit.setupExperiment(startTime=0)
        unit.enterInitializationMode()
        unit.exitInitializationMode()
        for n, row in enumerate(rows.to_dict("records")):
            for x in (x for x in facts.modelVariables if x.causality == "input"):
                value = int(row[x.name]) if x.type == "Integer" else row[x.name]
                getattr(unit, f"set{x.type}")([x.valueReference], [value])
            unit.doStep(n * step, step)
            outputs = (x for x in facts.modelVariables if x.causality == "output")
            answers.append(
                {x.name: getattr(unit, f"get{x.type}")([x.valueReference])[0] for x in outputs}
            )
    unit.freeInstance()
    return pd.DataFrame(answers)


def in_octave(octave, folder, commands):
    """With stand-ins for Simulink's functions."""
    for name in ("new_system", "set_param", "add_block", "add_line", "load_system", "open_system"):
        (folder / f"{name}.m").write_text(
            f"function {name}(varargin)\nstand_in('{name}', varargin{{:}});\nend\n"
        )
    for name in ("get_param", "sim"):
        (folder / f"{name}.m").write_text(
            f"function x = {name}(varargin)\nx = stand_in('{name}', varargin{{:}});\nend\n"
        )
    stand_in = Path(__file__).parent / "export" / "simulink"
    return run(
        [octave, "--norc", "--quiet", "--no-history", "--path", stand_in, "--eval", commands],
        folder,
    )
