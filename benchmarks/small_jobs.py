"""The three small reference jobs beside eager PyTorch, in alternation.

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
from time import perf_counter

import torch
from torch import nn

import layerbook as lb
from layerbook.jobs.fit import Fit


class Turn(nn.Module):
    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return x.transpose(1, 2)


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
}


def with_layerbook(experiment: lb.Experiment, dataset: lb.Dataset) -> float:
    outcome = Fit(experiment, dataset).trainer.run(report=lambda progress: False)
    return float(outcome.checkpoint.progress.history.epochs[-1, 0])


def with_torch(name: str, experiment: lb.Experiment, dataset: lb.Dataset) -> float:
    training = experiment.training
    parts = {x: (torch.tensor(p.features), torch.tensor(p.truth)) for x, p in dataset.parts.items()}
    features, labels = parts["train"]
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
            return nn.functional.cross_entropy(
                network.eval()(parts[part][0]), parts[part][1]
            ).item()

    for _ in range(training.epochs):
        network.train()
        for rows in torch.randperm(len(labels)).split(training.batch_size):
            if len(rows) > 1:  # batch normalisation refuses one row, so PyTorch saves this step
                optimizer.zero_grad()
                nn.functional.cross_entropy(network(features[rows]), labels[rows]).backward()
                optimizer.step()
        if "validation" in parts:
            loss_on("validation")
    return loss_on("train")


def timed(job: Callable[..., float], *arguments: object) -> tuple[float, float]:
    started = perf_counter()
    loss = job(*arguments)
    return perf_counter() - started, loss


def main(repeats: int) -> None:
    print(
        f"{platform.machine()}, {os.cpu_count()} cores; PyTorch {torch.__version__}; medians "
        f"of {repeats}\n"
    )
    print(
        "| Job | Layerbook, first run | Layerbook, compiled | PyTorch | Ratio | Training "
        "loss, ours / PyTorch's |"
    )
    print("|---|---|---|---|---|---|")
    for name in TORCH_NETWORKS:
        experiment = lb.example(name)
        dataset = lb.prepare(experiment.data)
        first, _ = timed(with_layerbook, experiment, dataset)
        ours, theirs = [], {1: [], os.cpu_count() or 1: []}
        for seed in range(repeats):
            seeded = experiment.but(seed=seed)
            for threads, runs in theirs.items():
                torch.set_num_threads(threads)
                runs.append(timed(with_torch, name, seeded, dataset))
            ours.append(timed(with_layerbook, seeded, dataset))
        our_time, our_loss = map(median, zip(*ours, strict=True))
        # PyTorch gets whichever number of threads suits it better.
        their_time, their_loss = min(
            tuple(map(median, zip(*x, strict=True))) for x in theirs.values()
        )
        print(
            f"| {name} | {first:.2f} s | {our_time * 1000:.1f} ms | {their_time * 1000:.0f} ms "
            f"| {their_time / our_time:.0f}x | {our_loss:.3f} / {their_loss:.3f} |"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=9)
    with tempfile.TemporaryDirectory() as empty_cache:
        os.environ["LAYERBOOK_HOME"] = empty_cache
        main(parser.parse_args().repeats)
