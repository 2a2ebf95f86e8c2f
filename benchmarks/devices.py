"""One update on the CPU and on the GPU, from small networks to large.

It needs `layerbook[cuda]` and a GPU. The data is simulated.
"""

import sys
from functools import cache, partial

import layerbook as lb
from inputs import mixed, numbers, steps
from layerbook.design.gallery.series import dilated_blocks
from layerbook.jobs.choice import job_for
from layerbook.jobs.fit import Fit
from layerbook.machine import cores

SECONDS = 0.6
DATA = {
    "table": (partial(numbers, 60_000, 50), {}),
    "1,000 rows": (partial(mixed, 1_000), {}),
    "20,000 rows": (partial(mixed, 20_000), {}),
    "200,000 rows": (partial(mixed, 200_000), {}),
    "series": (partial(steps, 200_000), {"series": {"task": "sensor", "time": "time"}}),
    "feedback": (partial(steps, 200_000), {"series": {"task": "feedback", "time": "time"}}),
}


def dense(units: int, batch_size: int) -> tuple:
    hidden = lb.Dense(units=units, activation="relu")
    return "table", [hidden, hidden, lb.Dense()], {"batch_size": batch_size}


def windows(network: object, batch_size: int, data: str = "series") -> tuple:
    if isinstance(network, list):
        network = [*network, lb.Dense(), lb.InverseNorm()]
    return data, network, {"batch_size": batch_size, "window": 128}


JOBS = {
    "MLP 2 x 16, batch 32": dense(16, 32),
    "MLP 2 x 64, batch 64": dense(64, 64),
    "MLP 2 x 128, batch 128": dense(128, 128),
    "MLP 2 x 256, batch 256": dense(256, 256),
    "MLP 2 x 2,048, batch 2,048": dense(2_048, 2_048),
    **{f"`auto`, {x}": (x, None, {}) for x in DATA if x.endswith("rows")},
    "Two-branch CNN, batch 32": windows("two-branch", 32),
    "Dilated CNN 4 x 24, batch 32": windows("dilated", 32),
    "Dilated CNN 6 x 128, batch 128": windows(dilated_blocks(6, 128), 128),
    "LSTM 32, batch 32": windows("lstm", 32),
    "GRU 64, batch 64": windows([lb.GRU(units=64)], 64),
    "LSTM 256, batch 256": windows([lb.LSTM(units=256)], 256),
    "ARX plus network with feedback, batch 32": windows("arx-net", 32, "feedback"),
}


@cache
def prepared(name: str) -> lb.Dataset:
    frame, settings = DATA[name]
    return lb.prepare(lb.Data(source="simulated", targets=["y"], **settings), frame())


def fit_for(name: str, device: str) -> Fit:
    data, network, training = JOBS[name]
    dataset, training = prepared(data), training | {"device": device, "epochs": 10_000}
    experiment = lb.Experiment(data=dataset.profile.data, network=network, training=training)
    return job_for(experiment, dataset)


def milliseconds(fit: Fit) -> float:
    """With its share of the scoring, and without the first call."""
    seen = []
    fit.trainer.run(lambda x: seen.append(x) or x.seconds - seen[0].seconds > SECONDS)
    return 1e3 * (seen[-1].seconds - seen[0].seconds) / (seen[-1].step - seen[0].step)


def main(names: list[str]) -> None:
    print(f"{cores()} cores")
    print(f"| Milliseconds an update | CPU | GPU | Gain |\n{'|---' * 4}|")
    for name in names:
        fits = [fit_for(name, device) for device in ("cpu", "gpu")]
        times = list(map(milliseconds, fits))
        cells = [f"{x:.3g} ({y.compile_seconds:.1f} s)" for x, y in zip(times, fits, strict=True)]
        print(f"| {name} | {' | '.join(cells)} | {times[0] / times[1]:.2g}x |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:] or list(JOBS))
