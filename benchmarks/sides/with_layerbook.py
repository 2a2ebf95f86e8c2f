"""The product's own path: analysis, set-up, progress reports and scoring after each epoch."""

from functools import cache

import numpy as np
import pandas as pd

import layerbook as lb
from layerbook.data.windows import Windows, examples, planned
from layerbook.jobs.fit import Fit
from layerbook.training.forward import outputs
from sides.job import DENSE, Job

VARIANTS = [None]
PLAIN = {"optimizer": "adam", "schedule": "constant", "learning_rate": 0.001, "keep_best": False}


@cache
def set_up(name: str) -> tuple[lb.Experiment, lb.Dataset]:
    if name == "large MLP":
        random = np.random.default_rng(0)
        frame = pd.DataFrame(random.normal(size=(110_000, 50))).add_prefix("x")
        frame["y"] = np.sin(frame.to_numpy() @ random.normal(0, 0.15, (50, 5))).argmax(axis=1)
        data = lb.Data(source="simulated", targets=["y"], split={"validation": 1 / 11, "test": 0})
        layers = [*(lb.Dense(units=x, activation="relu") for x in DENSE[name][0]), lb.Dense()]
        training = PLAIN | {"batch_size": 256, "epochs": 3}
        return lb.Experiment(data=data, network=layers, training=training), lb.prepare(data, frame)
    if name in ("engine", "LSTM"):
        network, epochs = ("lstm", 20) if name == "LSTM" else ("two-branch", 100)
        windows = {"window": 128, "stride": 128, "batch_size": 32, "epochs": epochs}
        experiment = lb.example("engine-torque").but(network=network, training=PLAIN | windows)
    else:
        experiment = lb.example(name)
    return experiment, lb.prepare(experiment.data)


def job_for(name: str, device: str = "cpu") -> Job:
    experiment, dataset = set_up(name)
    program, train = lb.analyze(experiment.network, dataset).program(), dataset.parts["train"]
    plan = planned(experiment.training, program, train)
    lead = Windows(program, train).lead(plan.window) if program.per_step else 0

    def arrays(part: str) -> tuple[np.ndarray, np.ndarray] | None:
        if part not in dataset.parts:
            return None
        # Where training windows overlap, those that are only scored need not.
        apart = plan.but(stride=plan.window) if program.per_step and part != "train" else plan
        x, y, _ = examples(dataset.parts[part], program, apart).sample(10**9)
        if dataset.encoding.classes:
            return x, y.astype(np.int64)
        return x, np.ascontiguousarray(y.reshape(len(x), -1, 1)[:, lead:])

    settings = (plan.optimizer, plan.learning_rate, plan.batch_size, plan.epochs, device)
    count = dataset.encoding.signature().targets
    return Job(name, arrays("train"), arrays("validation"), count, lead, *settings)


def products(name: str) -> int:
    """The multiply-adds in the matrix products of one example's pass forward."""
    experiment, dataset = set_up(name)
    program = lb.analyze(experiment.network, dataset).program()
    return (experiment.training.window or 1) * sum(
        step.primitive.operations(*shapes)
        for step, shapes in program.with_input_shapes()
        if step.primitive.op in ("linear", "convolution", "recur")
    )


def train(job: Job, seed: int, variant: None):
    experiment, dataset = set_up(job.name)
    fit = Fit(experiment.but(seed=seed, training={"device": job.device}), dataset)
    weights = fit.trainer.run(report=lambda progress: False).weights
    return lambda x: outputs(fit.program, weights, x)[:, job.lead :]
