"""Names, wiring, feedback, lag and size: what is particular to each export."""

import io
import re
import zipfile

import fmpy
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import layerbook as lb
from exporting import (
    c_predictions,
    fmu_answers,
    in_octave,
    make,
    model_for,
    onnx_answers,
    run,
    source,
    written,
)
from layerbook.export.names import identifiers, remark
from samples import HOSTILE_NAMES, churners, in_time, plant, prepared, random_model, trained

NAMES = ["int", "2nd value", "é", "a b", "a_b", "*/", "end", "x", "NAN", "input", "state", "exp"]
NAMES += ["a\\", "??/", "'); error('x", "%{", "prediction", "温度", "$name", *HOSTILE_NAMES[:4]]


@pytest.fixture(scope="module")
def oddly_named():
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(200, len(NAMES))).round(3), columns=NAMES)
    frame["/*"], frame["y */ z"] = random.choice([*NAMES[:8], *NAMES[12:15], 'a,"b"'], (2, 200))
    return frame, random_model(
        prepared(frame, "y */ z", inputs=[*NAMES, "/*"]), [lb.Dense(name="*/")]
    )


def test_any_names_give_c_that_compiles_and_finds_its_columns(oddly_named, tmp_path, gcc):
    frame, model = oddly_named
    assert make(written(model, "c", tmp_path), gcc, "check", "predict").startswith("OK")
    found, expected = c_predictions(tmp_path, frame.iloc[:, ::-1]), model.predict(frame)
    assert list(found.prediction) == list(expected.prediction)
    assert list(found.columns) == list(expected.columns[: found.shape[1]])
    assert (
        "double a_b;" in (header := (tmp_path / "m_net.h").read_text())
        and "double a_b_2;" in header
    )


def test_the_c_program_reads_a_time_of_day(tmp_path, gcc):
    frame = pd.DataFrame({"at": [f"{n % 24}:{n % 60:02}" for n in range(7, 700, 7)]})
    frame["y"] = np.random.default_rng(0).normal(size=len(frame))
    model = random_model(prepared(frame, "y", inputs=["at"]), [lb.Dense()])
    make(written(model, "c", tmp_path), gcc, "predict")
    assert model.encoding.inputs[0].kind == "date"
    found, expected = c_predictions(tmp_path, frame), model.predict(frame)
    np.testing.assert_allclose(found.prediction, expected.prediction, atol=1e-4)


def test_any_names_give_scripts_units_and_graphs_that_run(oddly_named, tmp_path, gcc, octave):
    frame, model = oddly_named
    said = in_octave(octave, written(model, "simulink", tmp_path), "check_m_net(build_m_net());")
    assert said.count("OK") == 2
    vectors = pd.read_csv(written(model, "fmu", tmp_path) / "test_vectors.csv")
    assert list(fmu_answers(tmp_path / "m_net.fmu", vectors).prediction) == list(vectors.prediction)
    np.testing.assert_allclose(
        onnx_answers(model, [frame])[1], model.predict(frame).select_dtypes("float"), atol=1e-4
    )


@given(st.lists(st.text() | st.sampled_from(NAMES), max_size=8))
def test_identifiers_are_distinct_and_remarks_inert(texts):
    names = identifiers(texts)
    assert len(set(names)) == len(texts) and all(
        re.fullmatch("[a-z][a-z0-9_]{0,50}", x) for x in names
    )
    for comment in (f"*{remark(text)}/" for text in texts if text):
        assert not re.search(r"\*/|/\*|\?\?|\\|[^ -~]", comment)


def test_the_checks_can_fail(tmp_path, gcc, octave):
    model = model_for("sensor", "arx")
    for kind in ("c", "simulink"):
        path = written(model, kind, tmp_path / kind) / "test_vectors.csv"
        vectors = pd.read_csv(path)
        vectors.loc[7, "prediction_y"] += 3e-4 * model.encoding.restore.factor[0]
        vectors.to_csv(path, index=False, na_rep="NaN")
    with pytest.raises(AssertionError, match="FAILED: 1 of"):
        make(tmp_path / "c", gcc, "check")
    with pytest.raises(AssertionError, match="differs from the trained model in 1 of"):
        in_octave(octave, tmp_path / "simulink", "check_m_net();")


def test_the_c_has_no_heap_no_mutable_global_and_the_stated_size(tmp_path, gcc):
    model = model_for("feedback", "random 2")
    run(
        [gcc, "-std=c99", "-O0", "-fno-stack-protector", "-c", "m_net.c"],
        written(model, "c", tmp_path),
    )
    symbols = [line.split() for line in run(["nm", "-S", "m_net.o"], tmp_path).splitlines()]
    assert {x[-2] for x in symbols} <= set("TtrU")
    assert all(
        re.fullmatch("(exp|expm1|log|log1p|tanh|sqrt|fmax|floor)f?", x[-1])
        for x in symbols
        if x[-2] == "U"
    )
    size = lb.footprint(model)
    assert sum(int(x[1], 16) for x in symbols if x[-2] == "r") == size.flash_bytes
    (tmp_path / "size.c").write_text(
        '#include "m_net.h"\nint main(void) { return sizeof(m_net_state) / 8; }'
    )
    run([gcc, "size.c", "-o", "size"], tmp_path)
    assert int(run(["sh", "-c", "./size; echo $?"], tmp_path)) == pytest.approx(
        size.state_bytes / 8 % 256, abs=3
    )


def test_a_bad_csv_is_refused_with_the_cause(tmp_path, gcc):
    model = random_model(prepared(churners(), "churn"), [lb.Dense()])
    make(written(model, "c", tmp_path), gcc, "predict")
    for text, cause in [
        ("age,plan\n1,pro", "lacks the column 'income'"),
        ('age,income,plan\n"1,5",2,pro', "'1,5' is no plain"),
    ]:
        with pytest.raises(AssertionError, match=cause):
            run([tmp_path / "predict"], tmp_path, text)
    clean = run([tmp_path / "predict"], tmp_path, "age,income,plan\n30,,pro\n")
    assert (
        run([tmp_path / "predict"], tmp_path, '\ufeffplan, age ,income\r\n"PRO",30,NA\r\n\r\n')
        == clean
    )


def test_the_simulink_model_has_a_block_for_each_layer_wired_as_the_graph_is(tmp_path, octave):
    model = model_for("sensor", "two-branch")
    said = in_octave(
        octave, written(model, "simulink", tmp_path), "build_m_net(); stand_in('describe')"
    )
    names = {
        "input": "Encoding",
        "inverse_norm_1": "Inverse normalisation",
        "short": "short_2",
        "long": "long_2",
    }
    network = lb.Experiment(data=source("sensor")[1].profile.data, network="two-branch").network
    drawn = {
        f"{names.get(a, a)} -> {names.get(b, b)}"
        for b, own in network.sources().items()
        for a in own
    }
    ports = {f"{x} -> Encoding" for x in ("u", "v", "mode")} | {
        f"Inverse normalisation -> prediction_{x}" for x in "yz"
    }
    assert set(said.splitlines()) == drawn | ports
    assert "sample_time = '0.5'" in (tmp_path / "build_m_net.m").read_text()


def test_fmpys_own_simulation_lags_one_step_and_builds_the_sources(tmp_path, gcc):
    frame = plant(200)
    model = trained(in_time(frame), "gru", epochs=2).model
    path = written(model, "fmu", tmp_path) / "m_net.fmu"
    inputs = frame[["time", "u", "v"]].to_records(index=False)
    found = fmpy.simulate_fmu(path, stop_time=50, output_interval=0.5, input=inputs)["prediction"]
    np.testing.assert_allclose(found, np.r_[0, model.predict(frame).prediction[:100]], atol=1e-4)
    with zipfile.ZipFile(path) as archive:
        archive.extractall(tmp_path / "unit")
    run(
        [gcc, "-std=c99", "-Wall", "-Wextra", "-Werror", "-pedantic", "-c", "fmu.c"],
        tmp_path / "unit" / "sources",
    )


def test_without_a_compiler_the_fmu_has_sources_and_says_so(monkeypatch):
    monkeypatch.setenv("PATH", "")
    files = lb.exported(model_for("sensor", "arx"), "fmu", "m")
    members = zipfile.ZipFile(io.BytesIO(files["m_net.fmu"])).namelist()
    assert "sources/fmu.c" in members and not any(name.startswith("binaries") for name in members)
    assert b"no binary" in files["README.md"]


def test_a_trained_feedback_model_matches_step_by_step_and_its_drift_is_reported(
    tmp_path, gcc, record_property
):
    frame = plant(3_000)
    model = trained(in_time(frame[:600], task="feedback"), "arx-net", epochs=20).model
    spread = model.encoding.restore.factor[0]
    make(written(model, "c", tmp_path), gcc, "predict")
    errors = (
        np.abs(c_predictions(tmp_path, frame).prediction - model.predict(frame).prediction) / spread
    )
    record_property("drift over 3,000 free steps, in standard deviations", float(errors.max()))
    assert errors[: model.encoding.series.warmup].max() < 1e-4 and errors.max() < 1e-2


def test_a_forecast_with_no_inputs_but_its_dates_exports(tmp_path, gcc):
    example = lb.example("demand-forecast")
    model = lb.train(example, network="arx", training={"epochs": 1}).model
    assert make(written(model, "c", tmp_path), gcc, "check", "predict").startswith("OK")
    last = c_predictions(tmp_path, pd.read_csv(example.data.source.file)).iloc[-1]
    np.testing.assert_allclose(last, model.predict(example.data.source.file).prediction, rtol=1e-4)
