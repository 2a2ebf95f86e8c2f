"""Training and prediction beside PyTorch, Keras and scikit-learn, in alternation.

Every side gets the same examples, network, batches, steps and float32, and a process of its own.
Run it with `uv run --group peers --with "numpy<2.6"`: TensorFlow 2.22 does not import with 2.6.
"""

import argparse
import os
import pickle
import platform
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from importlib import import_module
from importlib.metadata import version
from multiprocessing import get_context
from pathlib import Path
from statistics import median
from time import perf_counter, sleep

import numpy as np

from sides.job import DENSE, Job

JOBS = ["gearbox", "iris-mlp", "iris-conv", "engine", "large MLP", "LSTM"]
EXAMPLES = [*JOBS[:3], "eleven-points", "xor", "circles", "spirals", "engine-torque"]
PEERS = {"torch": "PyTorch", "keras": "Keras", "sklearn": "scikit-learn"}
PREDICTED_ROWS, KERAS_BATCHES = 1_000_000, (1_024, 4_096, 16_384, 65_536)
PAUSE = 0.3
"""Seconds, for the last side's idle threads to stop spinning."""

_predictors = {}


def set_up(side: str, name: str) -> list[object]:
    """Runs in the side's process, as do `trained` and `predicted`."""
    module = import_module(f"sides.with_{side}")
    if side == "layerbook":
        module.set_up(name)
    return module.VARIANTS


def trained(side: str, job: Job, seed: int, variant: object) -> tuple[float, float]:
    sleep(PAUSE)
    started = perf_counter()
    predict = _predictors[job.name] = import_module(f"sides.with_{side}").train(job, seed, variant)
    return perf_counter() - started, job.loss(predict(job.train[0]))


def predicted(job: Job, *batch_size: int) -> float:
    rows = np.resize(job.train[0], (PREDICTED_ROWS, job.train[0].shape[1]))
    sleep(PAUSE)
    started = perf_counter()
    _predictors[job.name](rows, *batch_size)
    return perf_counter() - started


def peak(device: str) -> float:
    """The best rate of large float32 matrix products that NumPy or XLA reaches, in FLOP/s."""
    import jax

    from layerbook.training.runtime import choose_device

    matrix, seconds = np.ones((8_192 if device == "gpu" else 2_048,) * 2, np.float32), []
    placed = jax.device_put(matrix, choose_device(device))
    for multiply in (
        lambda: matrix @ matrix,
        lambda: jax.numpy.matmul(placed, placed, precision="float32").block_until_ready(),
    ):
        for _ in range(8):
            started = perf_counter()
            multiply()
            seconds.append(perf_counter() - started)
    return 2 * len(matrix) ** 3 / min(seconds)


def table(*titles: str) -> None:
    print(f"\n| {' | '.join(titles)} |\n{'|---' * len(titles)}|")


def row(*cells: object) -> None:
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def training(sides: dict[str, ProcessPoolExecutor], jobs: list[Job], repeats: int) -> None:
    from sides.with_layerbook import products

    best, peers = peak(jobs[0].device), list(sides)[1:]
    print(f"\nSeconds, with the first run in brackets. The peak is {best / 1e9:.0f} GFLOP/s.")
    table("Job", "Layerbook", *map(PEERS.get, peers), "Ratio", "Share of peak", "Training losses")
    for job in jobs:
        own = {x: sides[x] for x in sides if x != "sklearn" or job.name in DENSE}
        firsts, chosen, runs = {}, {}, {side: [] for side in own}
        for side, process in own.items():
            variants = process.submit(set_up, side, job.name).result()
            rounds = [
                [process.submit(trained, side, job, 0, x).result()[0] for x in variants]
                for _ in range(min(len(variants), 2))
            ]
            firsts[side], chosen[side] = min(rounds[0]), variants[np.argmin(rounds[-1])]
        for seed in range(repeats):
            for side, process in own.items():
                runs[side].append(process.submit(trained, side, job, seed, chosen[side]).result())
        seconds, losses = ({x: median(run[n] for run in runs[x]) for x in own} for n in (0, 1))
        ratio, first_ratio = (min([*x.values()][1:]) / x["layerbook"] for x in (seconds, firsts))
        work = 6 * products(job.name) * len(job.train[0]) * job.epochs
        row(
            job.name,
            *(f"{seconds[x]:.3g} ({firsts[x]:.2g})" if x in own else "" for x in sides),
            f"{ratio:.3g}x ({first_ratio:.2g}x)",
            f"{work / seconds['layerbook'] / best:.0%}",
            ", ".join(f"{loss:.3f}" for loss in losses.values()),
        )


def prediction(sides: dict[str, ProcessPoolExecutor], jobs: list[Job], repeats: int) -> None:
    table(f"Predicting {PREDICTED_ROWS:,} encoded rows", "Layerbook", "Keras", "Ratio")
    for job in jobs:
        ours, theirs = [], {size: [] for size in KERAS_BATCHES}
        for _ in range(repeats):
            ours.append(sides["layerbook"].submit(predicted, job).result())
            for size, seconds in theirs.items():
                seconds.append(sides["keras"].submit(predicted, job, size).result())
        best = min(map(median, theirs.values()))
        row(job.name, f"{median(ours):.3g} s", f"{best:.3g} s", f"{best / median(ours):.2g}x")


def whole_processes(names: list[str], repeats: int) -> None:
    """Layerbook has no compiled program at hand, and Keras is handed its encoded arrays."""
    from sides.with_layerbook import job_for

    def timed(*arguments: object) -> float:
        with tempfile.TemporaryDirectory() as empty_cache:
            options = {"env": os.environ | {"LAYERBOOK_HOME": empty_cache}, "check": True}
            started = perf_counter()
            command = [sys.executable, "-m", *map(str, arguments)]
            subprocess.run(command, cwd=Path(__file__).parent, capture_output=True, **options)
            return perf_counter() - started

    table("A whole process, from cold", "`layerbook example`", "A Keras script", "Share")
    for name in names:
        (file := Path(os.environ["LAYERBOOK_HOME"], name)).write_bytes(pickle.dumps(job_for(name)))
        runs = [
            (timed("layerbook_dashboard", "example", name), timed("sides.with_keras", file))
            for _ in range(1 if name in ("eleven-points", "spirals", "engine-torque") else repeats)
        ]
        ours, theirs = map(median, zip(*runs, strict=True))
        row(name, f"{ours:.2f} s", f"{theirs:.2f} s", f"{ours / theirs:.2f}")


def main(jobs: list[str], examples: list[str], peers: list[str], repeats: int, device: str) -> None:
    from sides.with_layerbook import job_for

    if device == "gpu":
        peers = ["torch"]  # the others are installed for the CPU
    libraries = ["jax", *(x.replace("sklearn", "scikit-learn") for x in peers)]
    print(f"{platform.machine()}, {os.cpu_count()} cores; medians of {repeats}")
    print(", ".join(f"{name} {version(name)}" for name in libraries))
    with ExitStack() as stack:
        sides = {
            side: stack.enter_context(ProcessPoolExecutor(1, get_context("spawn")))
            for side in ("layerbook", *peers)
        }
        if chosen := [job_for(name, device) for name in jobs]:
            training(sides, chosen, repeats)
        if "keras" in sides and (
            dense := [x for x in chosen if x.name in ("gearbox", "large MLP")]
        ):
            prediction(sides, dense, min(repeats, 3))
    if "keras" in peers and examples:
        whole_processes(examples, min(repeats, 3))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", nargs="*", default=JOBS, choices=JOBS)
    parser.add_argument("--examples", nargs="*", default=EXAMPLES, choices=EXAMPLES)
    parser.add_argument("--peers", nargs="+", default=list(PEERS), choices=list(PEERS))
    parser.add_argument("--device", default="cpu", choices=["cpu", "gpu"])
    parser.add_argument("--repeats", type=int, default=5)
    with tempfile.TemporaryDirectory() as empty_cache:
        os.environ.update(LAYERBOOK_HOME=empty_cache, TF_CPP_MIN_LOG_LEVEL="3")
        main(**vars(parser.parse_args()))
