"""A weight's row and column say what it joins."""

import numpy as np
import pandas as pd
import pytest

import layerbook as lb
from exporting import NETWORKS, source
from samples import in_time, random_model, trained


@pytest.mark.parametrize(("task", "name"), NETWORKS)
def test_every_weight_is_shown_once_under_its_own_names(task, name):
    model = random_model(source(task)[1], NETWORKS[task, name])
    tables = model.weight_tables().values()
    readable = [x for key, x in model.weights.items() if not key.startswith(("warp", "waves"))]
    assert sum(x.size for x in tables) == sum(x.size for x in readable)
    assert all(x.columns.is_unique and not x.index.str.startswith("kernel").any() for x in tables)


def test_a_delay_shows_at_its_input_and_step():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(600, 2)), columns=["u", "v"])
    dataset = in_time(frame.assign(y=frame.v.shift(3, fill_value=0)))
    (table,) = trained(dataset, "arx", epochs=1).model.weight_tables().values()
    assert table["y"].idxmax() == "v, step -3"


def test_flattened_steps_keep_their_names():
    frame = pd.DataFrame({"y": np.random.default_rng(0).normal(size=900)})
    frame["u"] = frame.y.shift(-2, fill_value=0)
    dataset = in_time(frame, task="forecast", lookback=5, horizon=1, reference="mean")
    (table,) = trained(dataset, "arx", epochs=1).model.weight_tables().values()
    assert table.iloc[:, 0].idxmax() == "u, step 4"


def test_later_layers_and_embeddings_name_their_rows():
    dataset = source("classes")[1]
    hidden = lb.Dense(name="hidden", units=2, activation="relu")
    tables = random_model(dataset, [hidden, lb.Dense(name="last")]).weight_tables()
    assert list(tables["last"].index) == ["hidden #1", "hidden #2", "bias"]
    assert {"age", "shop #1"} < set(tables["hidden"].index)
    assert list(tables["embedding of shop"].index) == list(dataset.encoding.encoder("shop").levels)
