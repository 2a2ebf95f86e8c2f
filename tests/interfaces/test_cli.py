import io
import json
import shlex
import socket
import subprocess
import sys
from pathlib import Path

import onnx
import pandas as pd
import pytest

import layerbook as lb
from layerbook_dashboard.cli import main
from samples import churners, csv, plant, runs, sales, spenders


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("churn.csv").write_bytes(csv(churners().assign(row=range(200))))
    Path("spend.csv").write_bytes(csv(spenders()))

    def run(line, status=0):
        assert main(shlex.split(line)) == status
        printed = capsys.readouterr()
        if status:
            assert printed.out == ""
            return printed.err
        return json.loads(printed.out) if "--json" in line else printed.out

    return run


def test_inspect(run):
    Path("gappy.csv").write_text("Title\nx;empty;c\n1,5;;a\n;;b\n2,5;;a\n")
    facts = run("inspect gappy.csv --target c --json")
    assert facts["rows"] == 3
    assert facts["columns"] == [
        {"name": "x", "kind": "number", "role": "input", "missing": 1, "mean": 2},
        {"name": "c", "kind": "category", "role": "target", "missing": 0},
    ]
    assert "Skipped line 1: above the table." in facts["notes"]
    assert "Left out 'row': it counts the rows." in run("inspect churn.csv")


def test_example(run):
    summary = run("example gearbox --epochs 2 --seed 3 --json")
    assert (summary["task"], summary["parameters"], summary["epochs"]) == (
        "classification",
        1_352,
        2,
    )
    assert summary["rows"] == {"train": 145, "validation": 31, "test": 32}
    assert summary["metrics"]["test"].keys() >= {"loss", "accuracy", "log_loss"}
    assert summary["seconds"].keys() == {"compile", "train"}


def test_train_predict_and_export(run):
    summary = run("train spend.csv --target spend --out models/spend.layerbook --json")
    assert summary["metrics"]["test"]["rmse"] < summary["baseline"]["test"]["rmse"] / 2
    written = pd.read_csv(io.StringIO(run("predict models/spend.layerbook spend.csv")))
    pd.testing.assert_frame_equal(written.drop(columns="prediction"), spenders())
    assert written.prediction.corr(written.spend) > 0.9
    run("export models/spend.layerbook --format onnx --out out")
    onnx.checker.check_model("out/spend.onnx")


def test_data_options(run):
    Path("test.csv").write_bytes(csv(churners(50, seed=1)))
    Path("network.json").write_text('{"layers": [{"type": "dense"}]}')
    summary = run(
        "train churn.csv --target churn --inputs age,plan --test test.csv --network "
        "network.json --json"
    )
    assert (summary["parameters"], summary["rows"]["test"]) == (10, 50)
    assert (
        run("train spend.csv --target spend --target age --network linear --json")["parameters"]
        == 10
    )


def test_an_experiment_file_repeats_a_run_from_any_folder(run, tmp_path, monkeypatch):
    experiment = lb.Experiment(
        data=lb.Data(source="churn.csv", targets=["churn"]), network="linear"
    )
    Path("job.json").write_text(experiment.model_dump_json())
    expected = run("train churn.csv --target churn --network linear --json")["metrics"]
    monkeypatch.chdir(tmp_path.parent)
    assert run(f"train {tmp_path.name}/job.json --json")["metrics"] == expected


def test_a_table_in_json_is_not_taken_for_an_experiment(run):
    churners().to_json("churn.json", orient="records")
    assert "Right on" in run("train churn.json --target churn --network linear")


def test_a_budget_stops_training(run):
    assert run("example gearbox --epochs 100000 --budget 0.01 --json")["ending"] == "stopped"


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("inspect nothing.csv", "Cannot open 'nothing.csv'"),
        ("inspect dates.csv", "Pass --date-order day_first or --date-order month_first."),
        ("inspect churn.csv --kind age colour", "kind: Input should be 'number'"),
        ("train churn.csv", "--target"),
        ("train churn.csv --target chrun", "Did you mean 'churn'?"),
        ("train churn.csv --target churn --network huge", "no ready network 'huge'"),
        ("train churn.csv --target churn --epochs 0", "epochs"),
        ("train churn.csv --target churn --out churn.csv", "one of the input files"),
        ("example nothing", "no example 'nothing'"),
        ("predict churn.csv churn.csv", "not a whole Layerbook model"),
    ],
)
def test_a_mistake_exits_2_with_one_sentence(run, line, message):
    Path("dates.csv").write_text("day,x\n01/02/2024,1\n03/04/2024,2\n")
    error = run(line, status=2)
    assert message in error
    assert error.count("\n") == 1


def test_a_port_in_use_is_explained(run):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "in use" in run(f"--port {taken.getsockname()[1]} --no-browser", status=2)


@pytest.mark.parametrize(
    ("arguments", "absent"),
    [
        (["--help"], ["pandas", "jax", "streamlit"]),
        (["inspect", "sklearn:iris"], ["jax", "streamlit", "plotly"]),
    ],
)
def test_commands_import_only_what_they_need(arguments, absent):
    command = [sys.executable, "-X", "importtime", "-m", "layerbook_dashboard", *arguments]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert {line.split()[-1] for line in log.splitlines()} & {*absent, "argparse"} == {"argparse"}


def test_a_feedback_model_is_scored_as_predict_runs_it(run):
    test = plant(200, seed=1)
    Path("log.csv").write_bytes(csv(plant()))
    Path("test.csv").write_bytes(csv(test))
    Path("new.csv").write_bytes(csv(test.assign(y=test.y[:15])))
    options = "--target y --series --feedback --warmup 15 --network arx-net --epochs 5"
    summary = run(f"train log.csv {options} --test test.csv --out m.layerbook --json")
    errors = pd.read_csv(io.StringIO(run("predict m.layerbook new.csv"))).prediction - test.y
    assert summary["metrics"]["test"]["rmse"] == pytest.approx(
        (errors[15:] ** 2).mean() ** 0.5, rel=1e-4
    )


def test_a_forecast_writes_the_steps_past_the_end(run):
    Path("sales.csv").write_bytes(csv(sales()))
    assert "last season" in run(
        "train sales.csv --target sold --horizon 2 --network arx --out m.layerbook"
    )
    lines = run("predict m.layerbook sales.csv").splitlines()
    assert [line.split(",")[0] for line in lines] == ["month", "2021-01-01", "2021-02-01"]


def test_series_options(run):
    Path("runs.csv").write_bytes(csv(runs()))
    facts = run("inspect runs.csv --target y --series --json")
    roles = {column["name"]: column["role"] for column in facts["columns"]}
    assert (roles["time"], roles["run"], facts["series"]["task"]) == ("time", "recording", "sensor")
    assert run("inspect runs.csv --target kind --series --json")["series"]["task"] == "sequence"
    assert "Add --horizon" in run("inspect runs.csv --target y --known-ahead u", 2)
    assert "holds classes" in run("inspect runs.csv --target kind --feedback", 2)

    Path("a.csv").write_bytes(csv(plant(100)))
    Path("b.csv").write_bytes(csv(plant(60, seed=1)))
    Path("z.csv").write_bytes(csv(plant(100, seed=2)[["y"]].rename(columns={"y": "z"})))
    quick = "--series --network arx --epochs 1 --json"
    assert sum(run(f"train a.csv b.csv --target y {quick}")["rows"].values()) == 160
    Path("c.csv").write_bytes(csv(plant(160)[:100]))
    Path("d.csv").write_bytes(csv(plant(160)[80:]))
    joined = run(f"train c.csv d.csv --target y --horizon 2 {quick}")
    assert sum(joined["rows"].values()) == 160
    assert run(f"train a.csv --responses z.csv --target z {quick}")["parameters"] == 31


def test_compare(run):
    Path("many.csv").write_bytes(csv(spenders(2_000)))
    models = "--model auto --model 'random forest' --model 'trivial guess'"
    options = f"{models} --epochs 3 --budget 600 --out best.layerbook --json"
    facts = run(f"compare many.csv --target spend {options}")
    board = facts["leaderboard"]
    assert {"auto", "random forest", "trivial guess"} == {row["model"] for row in board}
    errors = [row["validation"]["rmse"] for row in board]
    assert errors == sorted(errors) and board[0]["test"].keys() == {"rmse", "mae", "r2"}
    assert (facts["unranked"], board[0]["beats_trivial"]) == ([], True)
    assert "prediction" in run("predict best.layerbook spend.csv")
    assert "Did you mean 'auto'" in run("compare spend.csv --target spend --model auot", status=2)
    assert "budget must be" in run("compare spend.csv --target spend --budget 0", status=2)
    assert "held out in one of 5 folds" in run(
        "compare churn.csv --target churn --model 'linear model'"
    )


def test_search_goes_on_from_its_journal(run):
    line = "search spend.csv --target spend --network linear --epochs 9 --trials 3 --journal j"
    assert "The best of 3 trials" in run(line)
    facts = run(f"{line} --json")
    best = min(x["loss"] for x in facts["search"] if x["state"] == "done")
    assert (len(facts["search"]), facts["metrics"]["validation"]["loss"]) == (
        6,
        pytest.approx(best),
    )


def test_every_export_and_predictions_with_reasons(run):
    run("train spend.csv --target spend --network linear --out m.layerbook")
    for kind in ("c", "simulink", "fmu", "onnx"):
        assert "README.md" in run(f"export m.layerbook --format {kind} --out {kind}")
    assert "m_analysis.ipynb" in run("export m.layerbook --format notebook --out docs")
    run("export m.layerbook --format report --out docs")
    assert "Off by" in Path("docs/m.html").read_text("utf-8")
    Path("spend.csv").rename("moved.csv")
    run("export m.layerbook --format report --out short")
    assert "was not at hand" in Path("short/m.html").read_text("utf-8")
    assert "'spend'" in run("export m.layerbook --format report --out d --data churn.csv", status=2)
    run("predict m.layerbook moved.csv --intervals --reasons 2 --sort spend --out scored.xlsx")
    scored = pd.read_excel("scored.xlsx", engine="openpyxl")
    assert list(scored.columns[4:]) == ["prediction", "low", "high", "reason_1", "reason_2"]
    assert scored.prediction.is_monotonic_decreasing
    assert "input files" in run("predict m.layerbook moved.csv --out moved.csv", status=2)
