"""Every feature, through Python and the command line, on inputs that are large in one way each.

Each input gets a fresh process and an empty cache of compiled programs, so these are first calls.
Memory is that process's peak. It needs Linux.
"""

import argparse
import os
import resource
import subprocess
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from time import perf_counter

import layerbook as lb
from inputs import INPUTS

COMPARISON_BUDGET = 10


def in_python(file: Path, is_series: bool) -> dict[str, str]:
    cells = {}

    def timed(feature: str, function: Callable, *arguments: object, **options: object):
        started = perf_counter()
        result = function(*arguments, **options)
        cells[feature] = f"{perf_counter() - started:.2f}"
        print(feature, cells[feature], file=sys.stderr, flush=True)
        return result

    series = {"time": "time"} if is_series else None
    data = lb.Data(source=str(file), targets=["y"], series=series)
    table = timed("Read", lb.read, file)
    dataset = timed("Split and encode", lb.prepare, timed("Check", lb.inspect, data, table))
    result = timed("Train `auto`", lb.train, experiment := lb.Experiment(data=data), dataset)
    model, evaluation = result.model, result.evaluation
    model.save(file.with_suffix(".layerbook"))
    timed("Importance", lb.importance, evaluation)
    if is_series:
        timed("Dependence, or lags", lb.importance_by_lag, evaluation)
    else:
        first = model.encoding.inputs[0].reader.name
        timed("Dependence, or lags", lb.partial_dependence, evaluation, first)
        timed("One row's reasons", lb.contributions, model, table.cells[:1])
    timed("Predict every row", model.predict, table)
    timed("Report", lb.to_report, evaluation)
    for kind, title in {"c": "C", "simulink": "Simulink", "fmu": "FMU", "onnx": "ONNX"}.items():
        timed(f"Export {title}", lb.exported, model, kind)
    compared = timed("Compare for 10 s", lb.compare, experiment, dataset, budget=COMPARISON_BUDGET)
    cells["Models compared"] = str(len(compared.results))
    scores = evaluation.scores["test"]
    cells["Test accuracy, or R²"] = f"{scores.get('accuracy', scores.get('r2')):.3f}"
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return cells | {"Peak memory (GB)": f"{peak / 1e6:.1f}"}


def in_a_terminal(file: Path, is_series: bool) -> dict[str, str]:
    model, data = file.with_suffix(".layerbook"), [file, "--target", "y", *["--series"] * is_series]
    commands = {
        "`inspect`": ["inspect", *data],
        "`train --epochs 1`": [
            "train",
            *data,
            "--epochs",
            1,
            "--network",
            "arx" if is_series else "mlp",
        ],
        "`predict`": ["predict", model, file],
        "`export --format c`": ["export", model, "--format", "c", "--out", file.parent],
    }
    cells = {}
    for title, arguments in commands.items():
        started = perf_counter()
        command = [sys.executable, "-m", "layerbook_dashboard", *map(str, arguments)]
        subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=True)
        cells[title] = f"{perf_counter() - started:.2f}"
    return cells


def write(name: str, file: Path) -> None:
    INPUTS[name]().to_csv(file, index=False)


def measure(name: str, folder: Path) -> dict[str, str]:
    os.environ["LAYERBOOK_HOME"], file = str(folder), folder / "input.csv"
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as fresh:
        fresh.submit(write, name, file).result()
        cells = fresh.submit(in_python, file, "steps" in name).result()
    return cells | in_a_terminal(file, "steps" in name)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=list(INPUTS))
    columns = {}
    for name in parser.parse_args().names:
        with tempfile.TemporaryDirectory() as temporary:
            columns[name] = measure(name, Path(temporary))
    print(f"| Seconds | {' | '.join(columns)} |\n|---{'|---' * len(columns)}|")
    for feature in max(columns.values(), key=len):
        print(f"| {feature} | {' | '.join(x.get(feature, '') for x in columns.values())} |")
