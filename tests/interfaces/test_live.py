"""What the live curves draw."""

import json

import numpy as np
import pytest
import streamlit as st

import layerbook as lb
from layerbook.training.progress import History
from layerbook_dashboard import live


@pytest.mark.parametrize(
    ("log", "losses"), [(False, [[1, 2], [2, 0], [4, 0.5]]), (True, [[1, 2], [4, 0.5]])]
)
def test_each_line_is_on_its_panel_without_what_its_axis_cannot_show(monkeypatch, log, losses):
    sent = []
    monkeypatch.setattr(st, "echarts_chart", lambda spec, **_: sent.append(spec))
    epochs = np.full((4, 4), np.nan, np.float32)
    epochs[:, :2] = [[2, 0], [0, 1], [np.inf, 0.25], [0.5, 0.75]]
    live.show_curves(lb.figures.curves(History("accuracy", 1, epochs), log=log), "curves")
    spec = json.loads(json.dumps(sent[0], allow_nan=False))
    assert [(x["name"], x["yAxisIndex"], x["data"]) for x in spec["series"]] == [
        ("training", 0, losses),
        ("training", 1, [[1, 0], [2, 1], [3, 0.25], [4, 0.75]]),
    ]
    axes = [(x["name"], x["type"]) for x in spec["yAxis"]]
    assert axes == [("loss", "log" if log else "value"), ("accuracy", "value")]
