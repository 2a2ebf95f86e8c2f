"""Keras on TensorFlow, plain or compiled with many steps a call.

As a script it is a whole process: `python -m sides.with_keras JOB.pickle`.
"""

import pickle
import sys
from math import ceil
from pathlib import Path

import keras
from keras import layers

from sides.job import DENSE, Job

VARIANTS = ["plain", "jit"]
_models = {}


def network_for(job: Job) -> keras.Model:
    x = given = keras.Input(job.train[0].shape[1:])
    match job.name:
        case "gearbox":
            x = layers.ReLU()(layers.BatchNormalization(momentum=0.9)(layers.Dense(50)(x)))
        case "iris-conv":
            x = layers.Conv1D(64, 2, activation="relu")(layers.Reshape((4, 1))(x))
            x = layers.Flatten()(layers.MaxPool1D(2)(layers.Dense(16, "relu")(x)))
        case "engine" | "engine-torque":
            branches = [layers.Conv1D(*own, padding="causal")(x) for own in ((32, 3), (16, 7))]
            branches = [layers.LayerNormalization()(layers.LeakyReLU(0.3)(x)) for x in branches]
            x = layers.Concatenate()(branches)
        case "LSTM":
            x = layers.LSTM(32, return_sequences=True)(x)
        case name:
            for units in DENSE[name][0]:
                x = layers.Dense(units, DENSE[name][1])(x)
    x = layers.Dense(job.outputs)(x)
    return keras.Model(given, layers.Cropping1D((job.lead, 0))(x) if job.lead else x)


def compiled(job: Job, variant: str) -> keras.Model:
    model, steps = network_for(job), ceil(len(job.train[0]) / job.batch_size)
    rule = keras.optimizers.get(job.optimizer).__class__
    model.compile(
        rule(job.learning_rate, global_clipnorm=1 if job.name == "LSTM" else None),
        keras.losses.SparseCategoricalCrossentropy(from_logits=True) if job.classifies else "mse",
        **({"jit_compile": True, "steps_per_execution": steps} if variant == "jit" else {}),
    )
    return model


def train(job: Job, seed: int, variant: str):
    keras.utils.set_random_seed(seed)
    if model := _models.get((job.name, variant)):  # a new one would be traced again
        model.set_weights(network_for(job).get_weights())
        for variable in model.optimizer.variables:
            if variable is not model.optimizer.learning_rate:
                variable.assign(keras.ops.zeros_like(variable))
    else:
        model = _models[job.name, variant] = compiled(job, variant)
    held = {"validation_data": job.validation, "validation_batch_size": 4_096}
    model.fit(*job.train, job.batch_size, job.epochs, verbose=0, **held)
    return lambda x, batch_size=4_096: model.predict(x, batch_size, verbose=0)


if __name__ == "__main__":
    script_job = pickle.loads(Path(sys.argv[1]).read_bytes())
    print(script_job.loss(train(script_job, 0, "plain")(script_job.train[0])))
