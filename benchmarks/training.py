"""Three small and three larger jobs beside eager PyTorch, in alternation.

Both sides get the same rows, network, batches, epochs and float32, and start from fresh weights.
Layerbook's time covers the analysis, the set-up, progress reports and scoring after each epoch.
PyTorch scores only where the job has validation rows. Needs PyTorch: `pip install torch`.
"""

import argparse
import os
import platform
import tempfile
from collections.abc import Callable
from statistics import median
from time import perf_counter, sleep

import numpy as np
import pandas as pd
import torch
from torch import nn

import layerbook as lb
from layerbook.data.windows import examples
from layerbook.jobs.fit import Fit


class Turn(nn.Module):
    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return x.transpose(1, 2)


class TwoBranches(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.branches = nn.ModuleList(
            nn.Sequential(
                *(Turn(), nn.ZeroPad1d((size - 1, 0)), nn.Conv1d(4, filters, size)),
                *(nn.LeakyReLU(0.3), Turn(), nn.LayerNorm(filters)),
            )
            for size, filters in ((3, 32), (7, 16))
        )
        self.output = nn.Linear(48, 1)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return self.output(torch.cat([branch(x) for branch in self.branches], dim=-1))


class Recurrent(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.cell, self.output = nn.LSTM(4, 32, batch_first=True), nn.Linear(32, 1)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return self.output(self.cell(x)[0])


TORCH_NETWORKS: dict[str, Callable[[], nn.Module]] = {
    "gearbox": lambda: nn.Sequential(
        nn.Linear(22, 50), nn.BatchNorm1d(50), nn.ReLU(), nn.Linear(50, 2)
    ),
    "iris-mlp": lambda: nn.Sequential(
        nn.Linear(4, 10), nn.ReLU(), nn.Linear(10, 10), nn.ReLU(), nn.Linear(10, 3)
    ),
    "iris-conv": lambda: nn.Sequential(
        *(
            nn.Unflatten(1, (1, 4)),
            nn.Conv1d(1, 64, 2),
            nn.ReLU(),
            Turn(),
            nn.Linear(64, 16),
            nn.ReLU(),
        ),
        *(Turn(), nn.MaxPool1d(2), nn.Flatten(), nn.Linear(16, 3)),
    ),
    "engine": TwoBranches,
    "large MLP": lambda: nn.Sequential(
        nn.Linear(50, 256), nn.ReLU(), nn.Linear(256, 256), nn.ReLU(), nn.Linear(256, 5)
    ),
    "LSTM": Recurrent,
}


def job(name: str) -> tuple[lb.Experiment, lb.Dataset]:
    plain = {"optimizer": "adam", "schedule": "constant", "learning_rate": 0.001}
    if name == "large MLP":
        random = np.random.default_rng(0)
        frame = pd.DataFrame(random.normal(size=(110_000, 50))).add_prefix("x")
        frame["y"] = np.sin(frame.to_numpy() @ random.normal(0, 0.15, (50, 5))).argmax(axis=1)
        data = lb.Data(source="simulated", targets=["y"], split={"validation": 1 / 11, "test": 0})
        layers = [lb.Dense(units=256, activation="relu")] * 2 + [lb.Dense()]
        training = plain | {"batch_size": 256, "epochs": 3}
        return lb.Experiment(data=data, network=layers, training=training), lb.prepare(data, frame)
    experiment = lb.example("engine-torque" if name in ("engine", "LSTM") else name)
    if experiment.data.series:
        windows = plain | {"window": 128, "stride": 128, "batch_size": 32}
        network, epochs = ("lstm", 20) if name == "LSTM" else ("two-branch", 100)
        experiment = experiment.but(network=network, training=windows | {"epochs": epochs})
    return experiment, lb.prepare(experiment.data)


def with_layerbook(experiment: lb.Experiment, dataset: lb.Dataset) -> float:
    outcome = Fit(experiment, dataset).trainer.run(report=lambda progress: False)
    return float(outcome.checkpoint.progress.history.epochs[-1, 0])


def tensors(experiment: lb.Experiment, dataset: lb.Dataset) -> dict[str, tuple[torch.Tensor, ...]]:
    program, found = lb.analyze(experiment.network, dataset).program(), {}
    for name, part in dataset.parts.items():
        x, y, _ = examples(part, program, experiment.training).sample(len(part))
        y = y.astype(np.int64) if dataset.encoding.classes else y.reshape(len(x), -1, 1)
        found[name] = (torch.tensor(x), torch.tensor(y))
    return found


def with_torch(name: str, experiment: lb.Experiment, parts: dict) -> float:
    training, (features, labels) = experiment.training, parts["train"]
    loss = nn.functional.mse_loss if experiment.data.series else nn.functional.cross_entropy
    torch.manual_seed(experiment.seed)
    network = TORCH_NETWORKS[name]()
    for module in network.modules():
        if isinstance(module, nn.Linear | nn.Conv1d):
            nn.init.xavier_uniform_(module.weight)
            nn.init.zeros_(module.bias)
    rule = torch.optim.Adam if training.optimizer == "adam" else torch.optim.SGD
    optimizer = rule(network.parameters(), lr=training.learning_rate, fused=True)

    def loss_on(part: str) -> float:
        with torch.no_grad():
            return loss(network.eval()(parts[part][0]), parts[part][1]).item()

    for _ in range(training.epochs):
        network.train()
        for rows in torch.randperm(len(labels)).split(training.batch_size):
            if len(rows) > 1:  # batch normalisation refuses one row, so PyTorch saves this step
                optimizer.zero_grad()
                loss(network(features[rows]), labels[rows]).backward()
                optimizer.step()
        if "validation" in parts:
            loss_on("validation")
    return loss_on("train")


def timed(job: Callable[..., float], *arguments: object) -> tuple[float, float]:
    sleep(0.3)  # the last side's idle threads spin for a while, and would slow this one
    started = perf_counter()
    loss = job(*arguments)
    return perf_counter() - started, loss


def main(names: list[str], repeats: int) -> None:
    print(
        f"{platform.machine()}, {os.cpu_count()} cores; PyTorch {torch.__version__}; medians "
        f"of {repeats}\n"
    )
    print(
        "| Job | Layerbook, first run | Layerbook, compiled | PyTorch | Ratio | Training "
        "loss, ours / PyTorch's |"
    )
    print("|---|---|---|---|---|---|")
    for name in names:
        experiment, dataset = job(name)
        parts = tensors(experiment, dataset)
        first, _ = timed(with_layerbook, experiment, dataset)
        ours, theirs = [], {1: [], os.cpu_count() or 1: []}
        for seed in range(repeats):
            seeded = experiment.but(seed=seed)
            for threads, runs in theirs.items():
                torch.set_num_threads(threads)
                runs.append(timed(with_torch, name, seeded, parts))
            ours.append(timed(with_layerbook, seeded, dataset))
        our_time, our_loss = map(median, zip(*ours, strict=True))
        # PyTorch gets whichever number of threads suits it better.
        their_time, their_loss = min(
            tuple(map(median, zip(*x, strict=True))) for x in theirs.values()
        )
        print(
            f"| {name} | {first:.2f} s | {our_time * 1000:.1f} ms | {their_time * 1000:.0f} ms "
            f"| {their_time / our_time:.3g}x | {our_loss:.3f} / {their_loss:.3f} |"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=list(TORCH_NETWORKS))
    parser.add_argument("--repeats", type=int, default=7)
    with tempfile.TemporaryDirectory() as empty_cache:
        os.environ["LAYERBOOK_HOME"] = empty_cache
        main(**vars(parser.parse_args()))
