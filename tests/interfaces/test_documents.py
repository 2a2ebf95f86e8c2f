"""The report in Chromium, the notebook in a kernel, and the scikit-learn estimators."""

import re
import subprocess
import sys

import nbformat
import numpy as np
import pytest
from nbclient import NotebookClient
from playwright.sync_api import sync_playwright
from sklearn import datasets, model_selection, pipeline, preprocessing
from sklearn.base import clone

import layerbook as lb
from samples import HOSTILE_NAMES, churners, csv, plant, sales, spenders

HOSTILE = "</script><img src=http://127.0.0.1:9/x.png> $x$ [a](http://127.0.0.1:9)"
NOTES = {"Data: Split": HOSTILE, "Evaluate: Why": 'Two lines\nimport os """\r\x0c# coding: rot13'}


@pytest.fixture
def result(tmp_path):
    """Stopped, continued for longer and given a threshold, as on the pages."""
    frame = (
        churners(400).rename(columns={"age": HOSTILE}).assign(id=[f"C-{n}x" for n in range(400)])
    )
    (tmp_path / "churn.csv").write_bytes(csv(frame.replace({"churn": {"no": HOSTILE_NAMES[1]}})))
    first = lb.train(
        tmp_path / "churn.csv", target="churn", network="small", until=37, training={"epochs": 9}
    )
    second = lb.train(first.experiment, resume=first, training={"epochs": 14})
    model = lb.Model.from_bytes(second.model.with_threshold("yes", 0.3).to_bytes())
    return lb.evaluate(model, second.evaluation.dataset)


def test_the_notebook_runs_beside_the_data_and_gives_the_same_scores(result, tmp_path):
    notebook = nbformat.reads(lb.to_notebook(result.model, title=HOSTILE, notes=NOTES), 4)
    nbformat.validate(notebook)
    assert not any(
        mark in x.source for x in notebook.cells if x.cell_type == "markdown" for mark in "<$["
    )
    notebook.cells.append(nbformat.v4.new_code_cell("print(evaluation.scores)"))
    NotebookClient(notebook, resources={"metadata": {"path": tmp_path}}).execute()
    assert notebook.cells[-1].outputs[0].text.strip() == str(result.scores)
    shown = [x["data"] for cell in notebook.cells for x in cell.get("outputs", ()) if "data" in x]
    pages = [data["text/html"] for data in shown if "text/html" in data]
    assert any("Right on" in page and "<table>" in page for page in pages)
    assert not any("<img" in page for page in pages)


def test_the_script_does_too(result, tmp_path):
    (tmp_path / "run.py").write_text(
        lb.to_script(result.model, title=HOSTILE, notes=NOTES), "utf-8"
    )
    ran = subprocess.run(
        [sys.executable, "run.py"], cwd=tmp_path, capture_output=True, text=True, check=True
    )
    assert ran.stdout.strip() == lb.verdict(result)


def test_the_report_opens_offline_with_text_as_text_and_no_rows(
    result, tmp_path, chromium, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    board = lb.compare(
        result.model.origin.experiment, models=["trivial guess", "linear model"], folds=1
    ).board()
    html = lb.to_report(result, title=HOSTILE, notes=NOTES, board=board)
    (path := tmp_path / "report.html").write_text(html, "utf-8")
    happened = []
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page()
        page.on("request", lambda x: x.url.startswith(("file:", "data:")) or happened.append(x.url))
        page.on("console", lambda x: x.type == "error" and happened.append(x.text))
        page.on("pageerror", happened.append)
        page.goto(path.as_uri())
        figures = page.locator("figure").count()
        assert page.locator(".js-plotly-plot").count() == figures >= 10
        text = page.inner_text("body")
        assert page.locator("body img, body a[href]").count() == 0
    assert happened == []
    assert lb.verdict(result) in text and "comes first" in text and text.count(HOSTILE) >= 3
    ids = [f"C-{n}x" for n in range(400)]
    assert not any(name in html for name in ids)
    assert any(name in lb.to_report(result, rows=True) for name in ids[::-1])


@pytest.mark.parametrize(
    ("frame", "target", "settings"),
    [
        (spenders(), "spend", {"baseline": "forest"}),
        (plant(), "y", {"series": {"task": "feedback", "time": "time"}, "network": "gru"}),
        (
            sales(),
            "sold",
            {"series": {"task": "forecast", "time": "month", "horizon": 4}, "network": "arx"},
        ),
    ],
)
def test_every_kind_of_model_has_a_report_also_without_its_data(frame, target, settings):
    result = lb.train(frame, target=target, training={"epochs": 2}, **settings)
    short, whole, with_rows = (
        lb.to_report(subject, rows=rows).count("<figure>")
        for subject, rows in [
            (result.model, False),
            (result.evaluation, False),
            (result.evaluation, True),
        ]
    )
    assert short < whole < with_rows


def test_the_report_explains_the_terms_that_it_uses_and_no_others():
    result = lb.train(spenders(), target="spend", training={"epochs": 2})
    terms = re.findall("<tr><td>(.*?)</td>", lb.to_report(result.evaluation).split("<h2>Terms")[1])
    assert {"MAE", "R²", "z-score", "one-hot", "Muon", "epoch"} < set(terms)
    assert not {"accuracy", "log loss", "fit", "AdamW"} & set(terms)


def test_the_estimators_work_in_pipelines_and_searches():
    x, y = datasets.load_wine(return_X_y=True)
    steps = pipeline.make_pipeline(preprocessing.StandardScaler(), lb.Classifier("linear"))
    assert model_selection.cross_val_score(steps, x, np.array(list("cab"))[y], cv=3).min() > 0.88
    frame = spenders(400)
    grid = {"training": [{"epochs": 1}, {"epochs": 300}]}
    search = model_selection.GridSearchCV(lb.Regressor("linear"), grid, cv=2)
    search.fit(frame.drop(columns="spend"), frame.spend)
    assert search.best_params_["training"] == {"epochs": 300} and search.best_score_ > 0.85
    both = clone(search.best_estimator_).fit(x[:, 2:], x[:, :2])
    assert both.predict(x[:3, 2:]).shape == (3, 2)
    with pytest.raises(ValueError, match="features"):
        both.predict(x)
