"""On simulated data with known causes, the explanations find those and nothing else."""

import io
from dataclasses import replace

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import layerbook as lb
from layerbook.explanation.dependence import Plane
from layerbook.model.scored import xlsx_bytes
from samples import churners, csv, in_time, prepared, runs, sales, trained


def caused(rows=3_000, seed=0):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(random.normal(size=(rows, 3)), columns=["line", "bowl", "noise"])
    frame["kind"], frame["other"] = random.choice(list("abc"), (2, rows))
    signal = 3 * frame.line + frame.bowl**2 + 2 * (frame.kind == "b")
    return frame.assign(y=signal + random.normal(0, 0.1, rows))


@pytest.fixture(scope="module")
def evaluation():
    return trained(prepared(caused(), "y"), "mlp").evaluation


def test_importance_finds_the_causes_and_gives_noise_none(evaluation):
    found = lb.importance(evaluation)
    assert list(found.index[:3]) == ["line", "bowl", "kind"]
    assert found.importance["line"] == pytest.approx(3 * np.sqrt(2), rel=0.1)
    assert found.importance[["noise", "other"]].abs().max() < 0.03
    assert (found.spread[:3] > 0).all()


def test_importance_works_for_trees_and_classes():
    frame = caused().assign(y=lambda x: x.y > 1)
    found = lb.importance(lb.train(frame, target="y", baseline="boosting").evaluation)
    assert found.index[0] == "line" and set(found.index[3:]) == {"noise", "other"}


def test_partial_dependence_recovers_each_shape(evaluation):
    bowl = lb.partial_dependence(evaluation, "bowl")["mean"]
    assert np.ptp(bowl - bowl.index**2) < 0.25
    kind = lb.partial_dependence(evaluation, "kind")["mean"]
    np.testing.assert_allclose(kind - kind["a"], [0, 2, 0], atol=0.1)


@settings(max_examples=15)
@given(st.floats(-2, 2), st.floats(-2, 2) | st.none(), st.sampled_from("abcz"))
def test_contributions_add_up_to_the_prediction(evaluation, line, bowl, kind):
    row = caused(1).assign(line=line, bowl=bowl, kind=kind)
    found = lb.contributions(evaluation.model, row)
    predicted = evaluation.model.predict(row).prediction[0]
    assert found.typical + found.table.contribution.sum() == pytest.approx(predicted, abs=1e-4)
    assert found.table.contribution["line"] == pytest.approx(3 * line, abs=0.4)
    assert abs(found.table.contribution["noise"]) < 0.15


@pytest.mark.parametrize("task", ["sensor", "feedback"])
def test_a_series_importance_by_input_and_by_lag(task):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(2_000, 3)), columns=list("uvw"))
    frame["y"] = 2 * frame.u.shift(3, fill_value=0) + frame.v
    evaluation = trained(in_time(frame, task=task), "arx", epochs=1).evaluation
    by_input, by_lag = lb.importance(evaluation), lb.importance_by_lag(evaluation)
    assert list(by_input.index) == list("uvw") and abs(by_input.importance["w"]) < 0.01
    assert (by_lag.loc["u"].idxmax(), by_lag.loc["v"].idxmax()) == ("3", "0")
    assert by_lag.loc["w"].max() < 0.01


@pytest.mark.parametrize(
    ("dataset", "network", "first"),
    [
        (
            lambda: in_time(sales(), "sold", time="month", task="forecast", horizon=3),
            "arx",
            "past sold",
        ),
        (lambda: in_time(runs(40, 20), "kind", recording="run", task="sequence"), "linear", "y"),
    ],
)
def test_forecasts_and_recordings_have_importance_too(dataset, network, first):
    evaluation = trained(dataset(), network, epochs=30).evaluation
    assert lb.importance(evaluation).index[0] == first
    assert lb.importance_by_lag(evaluation).sum(axis=1).idxmax() == first


def test_the_surface_is_the_models_answer_with_the_others_typical(evaluation):
    model = evaluation.model
    plane = Plane.over(evaluation.dataset.parts["train"], "line", "kind")
    typical = {x.reader.name: x.typical_value()[0] for x in model.encoding.inputs}
    row = pd.DataFrame([typical | {"line": plane.across[7], "kind": plane.up[1]}])
    assert plane.answers(model)[1, 7, 0] == pytest.approx(
        model.predict(row).prediction[0], abs=1e-4
    )


@pytest.mark.parametrize("name", ["xor", "circles", "spirals"])
def test_the_shapes_need_hidden_layers_and_replay_from_the_start(name):
    example = lb.example(name)
    result = lb.train(example, replay=True)
    assert result.summary.metrics["test"]["accuracy"] > 0.93
    assert lb.train(example, network="linear").summary.metrics["test"]["accuracy"] < 0.72
    assert result.summary.metrics == lb.train(example).summary.metrics
    steps = [snapshot.step for snapshot in result.checkpoint.snapshots]
    assert (steps[0], steps[-1]) == (0, result.checkpoint.progress.step) and 30 < len(steps) < 45
    train = result.evaluation.dataset.parts["train"]
    frames = lb.figures.replay(result.model, result.checkpoint, train, "x", "y").frames
    assert len(frames) == len(steps)
    assert [len(frame.data[-1].x) > 0 for frame in (frames[0], frames[-1])] == [False, True]


def test_a_scored_file_keeps_its_ids_and_is_sorted_explained_and_scored():
    model = trained(prepared(churners(1_000), "churn")).model
    frame = churners(200, seed=1).assign(id=[f"{n:03}" for n in range(200)])
    frame.loc[0, ["age", "plan"]], frame.loc[1, "churn"] = (900, "=1+1"), None
    shares = []
    scored = lb.score(
        model,
        lb.read(csv(frame), name="a.csv"),
        reasons=3,
        output="yes",
        sort=True,
        report=shares.append,
    )
    table = scored.table
    assert table.probability_yes.is_monotonic_decreasing and shares[-1] == 1
    assert table.id.iloc[0] == "000" and table.reason_1.iloc[0].startswith("age: 900 (+")
    assert "far outside" in table.warning.iloc[0]
    right = (table.prediction == table.churn.astype(str)).sum()
    assert (scored.scored_rows, scored.scores["accuracy"]) == (199, pytest.approx(right / 199))
    assert lb.score(model, frame.drop(columns="churn")).scores is None
    rows = list(openpyxl.load_workbook(io.BytesIO(xlsx_bytes(table))).active)
    first = {name.value: cell for name, cell in zip(rows[0], rows[1], strict=True)}
    assert [first[name].value for name in ("id", "age", "plan")] == ["000", 900, "=1+1"]


def test_no_text_becomes_a_formula_or_a_link_in_a_workbook():
    texts = ["=1+1", "{=A1}", "+1", "@x", "http://127.0.0.1:9/"]
    sheet = openpyxl.load_workbook(io.BytesIO(xlsx_bytes(pd.DataFrame({"=a": texts})))).active
    cells = [(cell.value, cell.data_type, cell.hyperlink) for (cell,) in sheet]
    assert cells == [(text, "s", None) for text in ["=a", *texts]]


def test_a_category_that_is_mostly_blank_is_typically_blank():
    frame = caused(400)
    frame.loc[frame.index % 5 > 0, "kind"] = None
    result = trained(dataset := prepared(frame, "y"), epochs=2)
    encoding = dataset.encoding
    assert encoding.encoder("kind").typical_value().isna().all()
    shares = lb.contributions(result.model, frame[1:2]).table.contribution
    assert shares["kind"] == 0 != shares["line"]
    # A stored model with another typical value still belongs to these rows.
    inputs = [x.but(typical="a") if x.kind == "category" else x for x in encoding.inputs]
    stored = replace(result.model, encoding=encoding.but(inputs=inputs))
    assert lb.evaluate(stored, dataset).scores == result.evaluation.scores
