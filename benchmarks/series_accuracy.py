"""The automatic network on public series, beside its baselines, on the test parts.

Each job is a plain experiment in `series/`. FOLDER holds the data files that they name.
"""

import argparse
from pathlib import Path
from statistics import median
from time import perf_counter

import layerbook as lb

SEEDS = {"silverbox": 3, "tanks": 3, "ecg200": 5}
EXPERIMENTS = Path(__file__).with_name("series")


def measure(name: str, folder: Path) -> str:
    experiment = lb.Experiment.load(EXPERIMENTS / f"{name}.json")
    data = experiment.data.with_sources(lambda x: x.but(file=str(folder / Path(x.file).name)))
    scores, choices, seconds, rivals = [], [], [], {}
    for seed in range(SEEDS.get(name, 1)):
        started = perf_counter()
        summary = lb.train(experiment.but(data=data).reseeded(seed)).summary
        seconds.append(perf_counter() - started)
        metric = "accuracy" if summary.task == "classification" else "rmse"
        scores.append(summary.metrics["test"][metric])
        choices += [trial.network for trial in summary.trials if trial.chosen]
        for rival, own in summary.rivals["test"].items():
            rivals.setdefault(rival, []).append(own[metric])
    baselines = ", ".join(
        f"{x} {median(own):.4g}" for x, own in rivals.items() if "network" not in x
    )
    cells = [
        experiment.title,
        f"{median(scores):.4g}",
        ", ".join(f"{score:.4g}" for score in scores),
        baselines,
        ", ".join(dict.fromkeys(choices)),
        f"{max(seconds):.0f} s",
    ]
    return f"| {' | '.join(cells)} |"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("names", nargs="*", default=sorted(x.stem for x in EXPERIMENTS.iterdir()))
    options = parser.parse_args()
    print(
        "| Job | Median | By seed | Baselines | Chosen | Longest run |\n|---|---|---|---|---|---|"
    )
    for name in options.names:
        print(measure(name, options.folder), flush=True)
