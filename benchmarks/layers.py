"""One update of a network that holds each kind of layer, beside PyTorch's own, at two batch sizes.

A row is 32 steps of 16 channels. A Dense layer widens these to 32, then comes the layer, and then
Flatten and one output. Install PyTorch with `uv sync --group peers`.
"""

import sys
from functools import partial
from statistics import median
from time import perf_counter, sleep

import torch
from torch import nn

import layerbook as lb
from inputs import numbers
from layerbook.jobs.fit import Fit

STEPS, CHANNELS, WIDTH, ROWS = 32, 16, 32, 6_400
BATCHES, REPEATS, PAUSE = (32, 320), 3, 0.1


class Applied(nn.Module):
    def __init__(self, function, *modules: nn.Module) -> None:
        super().__init__()
        self.function, self.own = function, nn.ModuleList(modules)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return self.function(x, *self.own)


def across(module: nn.Module) -> nn.Module:
    """PyTorch has the channels before the steps."""
    return Applied(lambda x, own: own(x.mT).mT, module)


def causal() -> nn.Module:
    return nn.Sequential(nn.ZeroPad1d((2, 0)), nn.Conv1d(WIDTH, WIDTH, 3))


def last_step(kind: type[nn.Module]) -> nn.Module:
    return Applied(lambda x, own: own(x)[0][:, -1], kind(WIDTH, WIDTH, batch_first=True))


LAYERS = {
    "None": ([], nn.Identity),
    "Dense": ([lb.Dense(units=WIDTH)], partial(nn.Linear, WIDTH, WIDTH)),
    "1-D convolution": ([lb.Conv1D(padding="causal")], lambda: across(causal())),
    "Residual block": (
        [lb.Residual()],
        lambda: across(Applied(lambda x, a, b: x + b(a(x).relu()), causal(), causal())),
    ),
    "GRU": ([lb.GRU()], partial(last_step, nn.GRU)),
    "LSTM": ([lb.LSTM()], partial(last_step, nn.LSTM)),
    "Max pooling": ([lb.MaxPool()], lambda: across(nn.MaxPool1d(2))),
    "Average pooling": ([lb.AveragePool()], lambda: across(nn.AvgPool1d(2))),
    "Global pooling": ([lb.GlobalPool()], lambda: Applied(lambda x: x.mean(1))),
    "Batch normalisation": ([lb.BatchNorm()], lambda: across(nn.BatchNorm1d(WIDTH))),
    "Layer normalisation": ([lb.LayerNorm()], partial(nn.LayerNorm, WIDTH)),
    "Dropout": ([lb.Dropout()], partial(nn.Dropout, 0.1)),
    "Activation (GELU)": ([lb.Activation(function="gelu")], partial(nn.GELU, "tanh")),
    "Leaky ReLU": ([lb.LeakyReLU()], nn.LeakyReLU),
    "Add": (
        [lb.Activation(name="bent"), lb.Add(inputs=["stem", "bent"])],
        lambda: Applied(lambda x: x + x.relu()),
    ),
    "Concatenate": (
        [lb.Activation(name="bent"), lb.Concatenate(inputs=["stem", "bent"])],
        lambda: Applied(lambda x: torch.cat([x, x.relu()], -1)),
    ),
}


def ours(layers: list, dataset: lb.Dataset, batch_size: int):
    network = [lb.Reshape(channels=CHANNELS), lb.Dense(name="stem", units=WIDTH), *layers]
    training = {"optimizer": "adam", "epochs": 2, "batch_size": batch_size}
    experiment = lb.Experiment(
        data=dataset.profile.data, network=[*network, lb.Flatten(), lb.Dense()], training=training
    )
    return Fit(experiment, dataset).trainer.run


def theirs(layer: nn.Module, dataset: lb.Dataset, batch_size: int):
    train = dataset.parts["train"]
    x = torch.tensor(train.features).reshape(-1, STEPS, CHANNELS)
    y = torch.tensor(dataset.encoding.wanted_outputs(train.truth))
    network = nn.Sequential(nn.Linear(CHANNELS, WIDTH), layer, nn.Flatten(), nn.LazyLinear(1))
    network(x[:2])
    optimizer = torch.optim.Adam(network.parameters(), fused=True)

    def run() -> None:
        for _ in range(2):
            for rows in torch.randperm(len(x)).split(batch_size):
                optimizer.zero_grad()
                nn.functional.mse_loss(network(x[rows]), y[rows]).backward()
                optimizer.step()

    return run


def timed(run) -> float:
    sleep(PAUSE)
    started = perf_counter()
    run()
    return perf_counter() - started


def main(names: list[str]) -> None:
    data = lb.Data(source="simulated", targets=["y"], split={"validation": 0, "test": 0})
    dataset = lb.prepare(data, numbers(ROWS, STEPS * CHANNELS))
    print(f"| Milliseconds an update | {' | '.join(f'Batch {n} | Ratio' for n in BATCHES)} |")
    print(f"|---{'|---' * 2 * len(BATCHES)}|")
    for name in names:
        cells, (layers, module) = [], LAYERS[name]
        for size in BATCHES:
            sides = ours(layers, dataset, size), theirs(module(), dataset, size)
            rounds = [[timed(side) for side in sides] for _ in range(REPEATS)]
            own, peer = map(median, zip(*rounds, strict=True))
            cells += [f"{1e3 * own / (2 * ROWS / size):.2f}", f"{peer / own:.1f}x"]
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:] or list(LAYERS))
