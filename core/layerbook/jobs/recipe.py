"""The automatic network for a table: an ensemble of small networks, sized by the table alone."""

from math import log2, sqrt

import numpy as np

from layerbook.data.dataset import Dataset
from layerbook.design.analysis import program_of
from layerbook.design.experiment import Experiment
from layerbook.design.layers import Dense, Dropout, NumberEmbedding
from layerbook.design.network import Network
from layerbook.design.signature import Signature
from layerbook.design.training import Training
from layerbook.program.program import Program

USUAL_SECONDS = 6.5
"""Of training on two cores, roughly, up to 25,000 rows. It grows with the root of the rows."""
OPERATIONS_A_SECOND = 2.8e10
"""What those two cores get through, allowing for the refit."""
FEWEST_MEMBERS, MOST_MEMBERS = 2, 16
MANY_ROWS = 15_000
"""Beyond these, overfitting fades, and so does the regularisation."""


def with_recipe(experiment: Experiment, dataset: Dataset) -> Experiment:
    """An ordinary experiment. Training settings that differ from their defaults take precedence."""
    signature, rows = dataset.encoding.signature(), len(dataset.parts["train"])
    caution = min(sqrt(MANY_ROWS / rows), 1)
    network, own = _network(signature, rows, caution), experiment.training
    batch_size = int(2 ** np.clip(round(log2(2.5 * sqrt(rows))), 4, 10))
    epochs = min(40 if signature.task == "classification" else 80, 4_000 / sqrt(rows))
    epochs = max(epochs, 150 * batch_size / rows)  # a tiny table still needs its updates
    seconds = own.budget * 0.8 if own.budget else USUAL_SECONDS * max(sqrt(rows / 25_000), 1)
    work = _work(program_of(network, signature), batch_size) * rows / batch_size
    affordable = seconds * OPERATIONS_A_SECOND / work  # epochs, of all members together
    members = int(np.clip(round(affordable / epochs / 2) * 2, FEWEST_MEMBERS, MOST_MEMBERS))
    # A wide table takes longer than usual, unless a budget is set.
    epochs = max(
        round(min(epochs, affordable / members)), 2 if own.budget else round(epochs / 2), 2
    )
    training = Training(
        epochs=epochs,
        patience=None if own.epochs else max(epochs // 2, 2),
        batch_size=batch_size,
        learning_rate=0.008,
        optimizer="muon",
        weight_decay=round(0.7 * caution, 2),
        members=members,
        refit=True,
    )
    training = training.but(**own.model_dump(exclude_defaults=True))
    return experiment.but(network=network, training=training, layout={})


def _work(program: Program, batch_size: int) -> float:
    """The multiply-adds of one update: the passes over its rows, and Muon's on each kernel."""
    kernels = [sorted(w.shape) for name, w in program.weights().items() if name.endswith("kernel")]
    muon = sum(3 * short**2 * (2 * long + short) for short, long in kernels[:-1])
    return 3 * program.operations() * batch_size + muon + 5 * program.parameters()


def _network(signature: Signature, rows: int, caution: float) -> Network:
    numbers, embedding = len(signature.numbers()), NumberEmbedding()
    if numbers > 50:
        embedding = NumberEmbedding(size=2 if numbers <= 200 else 0, waves=8)
    first, second = (128, 128) if rows > 100_000 or signature.targets > 30 else (96, 64)
    dropout = Dropout(
        rate=round((0.25 if signature.task == "classification" else 0.05) * caution, 2)
    )
    return Network.of(
        embedding,
        Dense(units=first, activation="relu"),
        dropout,
        Dense(units=second, activation="relu"),
        dropout,
        Dense(name="output"),
    )
