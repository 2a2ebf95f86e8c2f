"""Eager PyTorch with a fused optimiser, on one thread or on all."""

import os

import torch
from torch import nn

from sides.job import DENSE, Job

VARIANTS = sorted({1, os.cpu_count() or 1})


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
        # The start that Keras and Layerbook take, so that the losses can be compared.
        nn.init.xavier_uniform_(self.cell.weight_ih_l0)
        for gate in self.cell.weight_hh_l0.data.split(32):
            nn.init.orthogonal_(gate)
        nn.init.zeros_(self.cell.bias_ih_l0)
        nn.init.zeros_(self.cell.bias_hh_l0).data[32:64] = 1

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return self.output(self.cell(x)[0])


def network_for(job: Job) -> nn.Module:
    match job.name:
        case "gearbox":
            return nn.Sequential(nn.Linear(22, 50), nn.BatchNorm1d(50), nn.ReLU(), nn.Linear(50, 2))
        case "iris-conv":
            return nn.Sequential(
                *(nn.Unflatten(1, (1, 4)), nn.Conv1d(1, 64, 2), nn.ReLU(), Turn()),
                *(nn.Linear(64, 16), nn.ReLU(), Turn(), nn.MaxPool1d(2), nn.Flatten()),
                nn.Linear(16, 3),
            )
        case "engine":
            return TwoBranches()
        case "LSTM":
            return Recurrent()
    layers, width = [], job.train[0].shape[1]
    for units in DENSE[job.name][0]:
        layers, width = [*layers, nn.Linear(width, units), nn.ReLU()], units
    return nn.Sequential(*layers, nn.Linear(width, job.outputs))


def train(job: Job, seed: int, threads: int):
    torch.set_num_threads(threads)
    torch.manual_seed(seed)
    torch.backends.cudnn.allow_tf32 = False
    device = "cuda" if job.device == "gpu" else "cpu"
    network = network_for(job).to(device)
    for module in network.modules():
        if isinstance(module, nn.Linear | nn.Conv1d):
            nn.init.xavier_uniform_(module.weight)
            nn.init.zeros_(module.bias)
    rule = torch.optim.Adam if job.optimizer == "adam" else torch.optim.SGD
    optimizer = rule(network.parameters(), lr=job.learning_rate, fused=True)
    loss = nn.functional.cross_entropy if job.classifies else nn.functional.mse_loss

    def outputs(x: torch.Tensor) -> torch.Tensor:
        return network(x)[:, job.lead :] if job.lead else network(x)

    @torch.no_grad()
    def predict(x):
        network.eval()
        return outputs(torch.as_tensor(x, device=device))

    features, wanted, *validation = (
        torch.as_tensor(x, device=device) for x in (*job.train, *(job.validation or ()))
    )
    for _ in range(job.epochs):
        network.train()
        for rows in torch.randperm(len(wanted), device=device).split(job.batch_size):
            if len(rows) > 1:  # batch normalisation refuses one row, so PyTorch saves this step
                optimizer.zero_grad()
                loss(outputs(features[rows]), wanted[rows]).backward()
                if job.name == "LSTM":
                    nn.utils.clip_grad_norm_(network.parameters(), 1)
                optimizer.step()
        if validation:
            loss(predict(validation[0]), validation[1]).item()
    return lambda x: predict(x).cpu().numpy()
