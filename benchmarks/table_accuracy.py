"""The automatic network beside default CatBoost and LightGBM, on public tables.

All three get the same rows and columns: 75% to learn from as they like, and 25% to be scored on.
The error is the log loss, or the RMSE over the target's standard deviation. FOLDER holds the files.
"""

import argparse
import os
import tempfile
from pathlib import Path
from time import perf_counter
from typing import NamedTuple

import catboost
import lightgbm
import numpy as np
import pandas as pd
from sklearn.metrics import log_loss, root_mean_squared_error

import layerbook as lb


class Job(NamedTuple):
    file: str
    target: str
    left_out: tuple[str, ...] = ()
    task: str | None = None


TUNED_ON = {
    "concrete": Job("tables/concrete.csv", "strength"),
    "german": Job("tables/german_credit.csv", "default"),
    "steel": Job("tables/steel_plates_faults.csv", "fault"),
    "abalone": Job("tables/abalone.csv", "column_9", task="regression"),
    "phoneme": Job("tables/phoneme.csv", "column_6"),
    "telco": Job("tables/Telco-Customer-Churn.csv", "Churn", ("customerID",)),
    "bike": Job("tables/bike_hour.csv", "cnt", ("instant", "dteday", "casual", "registered")),
    "california": Job("tables/california_housing.csv", "median_house_value"),
}
KEPT_APART = {
    "penguins": Job("tables/penguins.csv", "species"),
    "auto-mpg": Job("messy/auto-mpg.data", "column_1", ("column_9",)),
    "energy": Job("tables/ENB2012_data.xlsx", "Y2", ("Y1",)),
    "wine": Job("tables/winequality-red.csv", "quality", task="regression"),
    "bank": Job("tables/bank-additional.csv", "y", ("duration",)),
    "seoul": Job("messy/SeoulBikeData.csv", "Rented Bike Count", ("Date",)),
    "machines": Job(
        "tables/ai4i2020.csv",
        "Machine.failure",
        ("UDI", "Product_ID", "TWF", "HDF", "PWF", "OSF", "RNF"),
    ),
    "adult": Job("tables/adult-train.csv", "column_15"),
}
MODELS = ("Layerbook", "CatBoost", "LightGBM")


def frame_of(job: Job, folder: Path) -> pd.DataFrame:
    """With numbers as numbers, even those that Layerbook takes for categories."""
    profile = lb.inspect(lb.Data(source=folder / job.file))
    numbers = {name: column.numbers() for name, column in profile.columns.items()}
    frame = profile.frame().assign(**{name: x for name, x in numbers.items() if x is not None})
    if job.target == "fault":  # seven columns of 0 and 1
        frame = frame.iloc[:, :-7].assign(fault=frame.iloc[:, -7:].idxmax(axis=1))
    return frame.drop(columns=list(job.left_out)).reset_index(drop=True)


def measure(job: Job, frame: pd.DataFrame, seed: int) -> list[tuple[float, float]]:
    """Each model's error and seconds."""
    inputs = list(frame.columns.drop(job.target))
    split = {"method": "stratified", "validation": 0, "test": 0.25, "seed": seed}
    data = lb.Data(source="table", targets=[job.target], inputs=inputs, task=job.task, split=split)
    dataset = lb.prepare(data, frame)
    (learned, scored), classes = dataset.parts.values(), dataset.encoding.classes

    def error(answers: np.ndarray) -> float:
        if classes:
            return log_loss(scored.truth, answers, labels=range(len(classes)))
        return root_mean_squared_error(scored.truth, answers) / frame[job.target].std()

    # As with a test file: the usual share of the other rows validates.
    started = perf_counter()
    own = data.but(split={"validation": lb.Split().validation, "test": 0})
    experiment = lb.Experiment(data=own, seed=seed)
    model = lb.train(experiment, lb.prepare(own, frame.iloc[learned.rows])).model
    seconds = perf_counter() - started
    results = [(error(model.predict(frame.iloc[scored.rows]).select_dtypes("float")), seconds)]

    texts = list(frame[inputs].select_dtypes(exclude="number"))
    x = frame[inputs].assign(**{x: frame[x].astype("str").fillna("") for x in texts})
    x = x.astype(dict.fromkeys(texts, "category")).set_axis(range(len(inputs)), axis=1)
    kind, places = "Classifier" if classes else "Regressor", [inputs.index(name) for name in texts]
    for peer in (
        getattr(catboost, f"CatBoost{kind}")(
            cat_features=places, verbose=0, allow_writing_files=False, random_seed=seed
        ),
        getattr(lightgbm, f"LGBM{kind}")(verbose=-1, random_state=seed),
    ):
        started = perf_counter()
        peer.fit(x.iloc[learned.rows], learned.truth.ravel())
        seconds = perf_counter() - started
        answer = peer.predict_proba if classes else peer.predict
        results.append((error(answer(x.iloc[scored.rows])), seconds))
    return results


def report(title: str, jobs: dict[str, Job], folder: Path, splits: int) -> None:
    print(f"\n| {title} | Rows | {' | '.join(MODELS)} |\n|---|---|---|---|---|")
    errors = []
    for name, job in jobs.items():
        frame = frame_of(job, folder)
        results = np.array([measure(job, frame, seed) for seed in range(splits)])
        errors.append(np.exp(np.log(results[..., 0]).mean(axis=0)))
        longest = results[..., 1].max(axis=0)
        cells = (
            f"{x:.4f} ({seconds:.1f} s)" for x, seconds in zip(errors[-1], longest, strict=True)
        )
        print(f"| {name} | {len(frame):,} | {' | '.join(cells)} |", flush=True)
    means = np.exp(np.log(errors).mean(axis=0))
    print(f"| Layerbook / peer | | | {means[0] / means[1]:.3f} | {means[0] / means[2]:.3f} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--splits", type=int, default=3)
    options = parser.parse_args()
    print(f"CatBoost {catboost.__version__}, LightGBM {lightgbm.__version__}. Errors are geometric")
    print("means over the splits. Times are the longest, and ours include compiling from no cache.")
    with tempfile.TemporaryDirectory() as empty_cache:
        os.environ["LAYERBOOK_HOME"] = empty_cache
        report("Tuned on", TUNED_ON, options.folder, options.splits)
        report("Kept apart", KEPT_APART, options.folder, options.splits)
