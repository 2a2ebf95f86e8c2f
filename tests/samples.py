"""Small simulated tables, and short ways to take them through the core."""

import time

import numpy as np
import pandas as pd

import layerbook as lb

HOSTILE_NAMES = ["![x](http://127.0.0.1:9/x.png)", "<b>", "$a$", "=1+1", "*/", ":material/home:"]


def customers(rows=200, seed=0):
    """`spend` and `churn` depend on `age`, `income` and `plan`, with noise."""
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "age": random.uniform(18, 80, rows).round(1),
            "income": random.normal(50_000, 12_000, rows).round(2),
            "plan": random.choice(["basic", "plus", "pro"], rows),
        }
    )
    drive = (
        (frame.age - 49) / 18 - (frame.income - 50_000) / 12_000 + 1.5 * (frame.plan == "pro") - 0.5
    )
    frame["spend"] = (100 + 20 * drive + random.normal(0, 8, rows)).round(2)
    frame["churn"] = np.where(drive + random.normal(0, 0.5, rows) > 0, "yes", "no")
    return frame


def churners(rows=200, seed=0):
    return customers(rows, seed).drop(columns="spend")


def spenders(rows=200, seed=0):
    return customers(rows, seed).drop(columns="churn")


def csv(frame, **options):
    return frame.to_csv(index=False, lineterminator="\n", **options).encode()


def profiled(source, *targets, reading=None, **settings):
    """Text and DataFrames go through a file's bytes, as an upload does."""
    if isinstance(source, pd.DataFrame):
        source = csv(source)
    content = source.encode() if isinstance(source, str) else source
    table = lb.read(content, name="sample.csv", **reading or {})
    return lb.inspect(lb.Data(source="sample.csv", targets=targets, **settings), table)


def values(source, **reading):
    """The typed table as lists, with None for what is missing."""
    frame = profiled(source, reading=reading).frame()
    return {name: [None if pd.isna(x) else x for x in column] for name, column in frame.items()}


def prepared(source, *targets, **settings):
    return lb.prepare(profiled(source, *targets, **settings))


def trained(dataset, network="linear", seed=0, report=None, resume=None, **training):
    experiment = lb.Experiment(
        data=dataset.profile.data, network=network, training=training, seed=seed
    )
    return lb.train(experiment, dataset, report=report, resume=resume)


def same_weights(first, second):
    return all(
        np.array_equal(x, second.model.weights[name]) for name, x in first.model.weights.items()
    )


def wait_for(condition, seconds=120):
    """The limit only keeps a broken test from hanging."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)
    return result


def random_model(dataset, layers):
    """Weights far from their starting values, as after long training."""
    program = lb.analyze(lb.Network.of(*layers), dataset).program()
    random = np.random.default_rng(0)
    weights = {
        name: random.uniform(0.5, 2, w.shape)
        if "variance" in name
        else random.normal(0, 1 / np.sqrt(np.prod(w.shape[:-1] or w.shape)), w.shape)
        for name, w in program.weights().items()
    }
    return lb.Model(
        dataset.encoding, program, {name: x.astype(np.float32) for name, x in weights.items()}
    )


def plant(steps=600, seed=0, noise=0.02):
    """A simulated system with a lag and a saturation: `y` follows `u` and `v`."""
    random = np.random.default_rng(seed)
    u, v = np.repeat(random.normal(size=(2, steps // 4 + 1)), 4, axis=1)[:, :steps]
    y = np.zeros(steps)
    for step in range(1, steps):
        y[step] = 0.6 * y[step - 1] + np.tanh(2 * u[step - 1]) + 0.4 * v[step] ** 2
    columns = {
        "time": np.arange(steps) / 2,
        "u": u,
        "v": v,
        "y": 10 + y + random.normal(0, noise, steps),
    }
    return pd.DataFrame(columns).round(4)


def runs(count=8, steps=90):
    """Recordings of different lengths, each with a `kind` that its `y` gives away."""
    recordings = [
        plant(steps + 7 * (n % 3), n).assign(
            run=f"r{n:02}", kind="ab"[n % 2], y=lambda x, n=n: x.y + 2 * (n % 2)
        )
        for n in range(count)
    ]
    return pd.concat(recordings, ignore_index=True)


def sales(months=132, seed=0):
    """Simulated monthly figures with growth, and a season that grows with them."""
    months = pd.date_range("2010-01-01", periods=months, freq="MS")
    steps = np.arange(len(months))
    shape = np.array([0, -1, 0.5, 0.2, 1, 2, 3, 3, 1, 0, -1.5, 0.5])[steps % 12]
    noise = np.random.default_rng(seed).normal(0, 0.02, len(steps))
    return pd.DataFrame(
        {"month": months, "sold": (100 * np.exp(0.012 * steps + 0.08 * shape + noise)).round(1)}
    )


def in_time(source, *targets, split=None, inputs=None, **series):
    """A prepared series. The target is `y`, and the time `time`, unless others are named."""
    series = {"time": "time" if "time" in source else None} | series
    return prepared(source, *targets or ["y"], series=series, split=split or {}, inputs=inputs)
