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
