"""The automatic network for a table: an ensemble of small networks, sized by the table alone."""

from math import log2, sqrt

import numpy as np

from layerbook.data.dataset import Dataset
from layerbook.design.analysis import analyze
from layerbook.design.experiment import Experiment
from layerbook.design.layers import Dense, Dropout, NumberEmbedding
from layerbook.design.network import Network
from layerbook.design.signature import Signature
from layerbook.design.training import Training

USUAL_SECONDS = 5
"""Of training on two cores, roughly, up to 25,000 rows. It grows with the root of the rows."""
MOST_MEMBERS = 16
K = dict(rows=1.0, lr=0.006, wd=1.0, drop=(0.05, 0.25), w=(96, 64), bs=1, act="relu", refit=True)


def with_recipe(experiment: Experiment, dataset: Dataset) -> Experiment:
    """An ordinary experiment. The user's own training settings take precedence."""
    signature, rows = dataset.encoding.signature(), len(dataset.parts["train"])
    network = _network(signature, rows)
    batch_size = int(2 ** np.clip(round(log2(2.5 * sqrt(rows))), 4, 10)) * K["bs"]
    classifies = signature.task == "classification"
    epochs = min(40 if classifies else 100, 4_500 / sqrt(rows)) * K["rows"]
    operations = analyze(network, signature).operations
    epoch_seconds = rows * (operations * 7e-11 * (1 + 100 / batch_size) + 2e-7) / 2
    seconds = experiment.training.budget or USUAL_SECONDS * max(sqrt(rows / 25_000), 1)
    members = int(np.clip(seconds / (epochs * epoch_seconds) // 2 * 2, 2, MOST_MEMBERS))
    training = Training(
        epochs=max(round(min(epochs, seconds / (members * epoch_seconds))), 2),
        batch_size=batch_size,
        learning_rate=K["lr"],
        optimizer="muon",
        weight_decay=K["wd"],
        members=members,
        refit=K["refit"],
    )
    own = experiment.training.model_dump(exclude_defaults=True)
    return experiment.but(network=network, training=training.but(**own), layout={})


def _network(signature: Signature, rows: int) -> Network:
    numbers = len(signature.numbers())
    embedding = NumberEmbedding()
    if numbers > 50:
        embedding = NumberEmbedding(size=2 if numbers <= 200 else 0, waves=8)
    rate = K["drop"][signature.task == "classification"]
    layers = [embedding]
    for units in K["w"]:
        layers += [Dense(units=units, activation=K["act"]), Dropout(rate=rate)]
    return Network.of(*layers, Dense(name="output"))
