"""Comparisons: the ranking, the budget, failures, and a real Dask cluster."""

import subprocess
import sys
from contextlib import ExitStack

import distributed
import numpy as np
import pytest

import layerbook as lb
from layerbook.comparison.board import Attempt
from layerbook.comparison.entrants import entrants
from samples import churners, in_time, plant, prepared, sales, spenders, trained, wait_for

QUICK = {"training": {"epochs": 8, "members": 2}}
SIMPLE = ["trivial guess", "linear model", "gradient boosting", "random forest"]
FEW = [*SIMPLE, "One hidden layer", "auto"]


def compared(frame, target="churn", **options):
    return lb.compare(frame, target=target, **{"budget": 600, "models": FEW} | QUICK | options)


def scores(comparison):
    return [(x["model"], x["validation"], x["test"]) for x in comparison.board().records()]


@pytest.fixture(scope="module")
def comparison():
    return compared(churners(2_000))


def test_the_board_ranks_on_validation_and_says_what_is_real(comparison):
    board = comparison.board()
    losses = board.table()["validation log_loss"]
    assert losses.is_monotonic_increasing and len(losses) == len(FEW)
    assert board.entries[-1] is board.trivial and board.is_better("auto", "trivial guess")
    assert lb.head_to_head(board, "auto", "trivial guess").startswith("Yes. 'auto' is better")
    assert lb.head_to_head(board, "trivial guess", "auto").startswith("No. 'auto' is better")
    assert "300 validation rows" in lb.ranking(board)
    by_accuracy = comparison.board("accuracy")
    assert by_accuracy.table()["validation accuracy"].is_monotonic_decreasing
    assert by_accuracy.is_better("auto", "trivial guess")
    assert board.differences("auto", "One hidden layer").loc["optimizer"].tolist() == [
        "muon",
        "adamw",
    ]
    said = board.differences("auto", "linear model").to_string()
    assert "yes" in said and "True" not in said
    assert comparison.model("random forest").predict(churners(5)).shape == (5, 3)


def test_the_test_rows_change_nothing_but_the_test_scores():
    def ranked(test):
        data = lb.Data(source="a", targets=["spend"], test_source="b")
        dataset = lb.prepare(data, spenders(150), test_source=test)
        board = lb.compare(lb.Experiment(data=data), dataset, models=SIMPLE[:3], folds=3).board()
        return [(x["model"], x["validation"]) for x in board.records()]

    assert ranked(spenders(50, seed=1)) == ranked(spenders(70, seed=2).assign(spend=0.5))


@pytest.mark.parametrize(("rows", "seed"), [(2_000, 0), (2_000, 1), (300, 2)])
def test_on_shuffled_labels_nothing_beats_the_trivial_guess(rows, seed):
    frame = churners(rows).assign(churn=lambda x: np.random.default_rng(seed).permutation(x.churn))
    board = compared(frame).board()
    assert board.folds == (5 if rows == 300 else 1)
    assert not any(record["beats_trivial"] for record in board.records())
    assert "no model is clearly better than the trivial" in lb.ranking(board)


def test_runs_on_another_split_are_never_ranked_together(comparison):
    other = compared(churners(2_000), models=SIMPLE[:1], data={"split": {"seed": 1}})
    with pytest.raises(lb.LayerbookError, match="same data and split"):
        lb.Board([comparison.board().best, other.board().best])


def test_one_models_failure_is_one_row():
    broken = [lb.Dense(units=7)]
    result = compared(
        spenders(2_000), "spend", network=broken, models=[*SIMPLE[:2], "Your network"]
    )
    assert [x.state for x in result.progress.attempts] == ["done", "done", "failed"]
    assert "gives 7 values" in result.progress.attempts[-1].error


def test_stop_and_the_budget_keep_what_is_done():
    def stop(progress):
        return progress.attempts[1].state == "done"

    endless = {"training": {"epochs": 100_000}, "models": [*SIMPLE[:2], "Residual"]}
    for options in ({"report": stop}, {"budget": 1e-3}):
        result = compared(churners(2_000), **endless | options)
        assert result.progress.attempts[-1].state == "unfinished"
        assert result.board().entries


def test_the_entrants_are_the_baselines_the_gallery_and_auto_cheapest_first():
    dataset = prepared(churners(2_000), "churn")
    names = [x.name for x in entrants(lb.Experiment(data=dataset.profile.data), [dataset], 60)]
    assert names == [
        *SIMPLE,
        "One hidden layer",
        "Wide and deep",
        "Two hidden layers",
        "Residual",
        "auto",
    ]


@pytest.mark.parametrize(
    ("dataset", "models"),
    [
        (lambda: in_time(plant(1_000), task="feedback"), ["linear model", "GRU"]),
        (
            lambda: in_time(sales(200), "sold", time="month", task="forecast", horizon=6),
            ["last value", "last season", "linear model"],
        ),
    ],
)
def test_series_are_compared_with_naive_and_linear_models(dataset, models):
    dataset = dataset()
    experiment = lb.Experiment(data=dataset.profile.data, training={"epochs": 3})
    board = lb.compare(experiment, dataset, models=["trivial guess", *models], budget=600).board()
    assert len(board.entries) == 1 + len(models)
    assert board.is_better("linear model", "trivial guess")


def test_a_cluster_that_loses_a_worker_gives_the_local_results(comparison, tmp_path):
    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "protocol": "tcp://"}
    with ExitStack() as stack:
        cluster = stack.enter_context(distributed.LocalCluster(n_workers=0, **loopback))
        client = stack.enter_context(distributed.Client(cluster, set_as_default=False))
        workers = {}
        for name in "ab":
            command = [
                sys.executable,
                "-m",
                "distributed.cli.dask_worker",
                cluster.scheduler_address,
            ]
            command += [
                "--host",
                "127.0.0.1",
                "--no-dashboard",
                "--dashboard-address",
                "127.0.0.1:0",
            ]
            command += ["--no-nanny", "--nthreads", "1", "--name", name]
            (tmp_path / name).mkdir()
            workers[name] = stack.enter_context(
                subprocess.Popen(command, cwd=tmp_path / name, stderr=subprocess.DEVNULL)
            )
            stack.callback(workers[name].kill)
        wait_for(lambda: len(client.nthreads()) == 2)
        killed = []

        def kill_a_busy_worker(progress):
            busy = [address for address, tasks in client.processing().items() if tasks]
            if not killed and busy and progress.attempts[-1].state == "running":
                killed.append(client.scheduler_info()["workers"][busy[0]]["name"])
                workers[killed[0]].kill()

        remote = compared(
            churners(2_000), cluster=cluster.scheduler_address, report=kill_a_busy_worker
        )
        assert killed and len(client.nthreads()) == 1
    assert scores(remote) == scores(comparison)


def test_a_refitted_models_trivial_guess_is_the_leaderboards():
    result = compared(spenders(2_000), target="spend", models=SIMPLE[:2])
    trivial, linear = (result.results[name].summary for name in SIMPLE[:2])
    for part in ("validation", "test"):
        assert linear.baseline[part]["mae"] == pytest.approx(trivial.metrics[part]["mae"])


def test_the_report_names_the_models_that_did_not_finish():
    board = compared(churners(2_000), models=SIMPLE[:2]).board()
    late = lb.Board(board.entries, attempts=[Attempt(name="slow one", state="unfinished")])
    model = trained(prepared(churners(), "churn"), epochs=1).model
    assert "may be better: &#x27;slow one" in lb.to_report(model, board=late)
