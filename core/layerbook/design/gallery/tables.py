"""Ready networks for independent rows."""

from layerbook.design.gallery.ready import BLANK, ReadyNetwork
from layerbook.design.layers import (
    Activation,
    Add,
    BatchNorm,
    Concatenate,
    Conv1D,
    Dense,
    Dropout,
    Flatten,
    LayerNorm,
    Reshape,
)
from layerbook.design.network import Network

TABLES = {
    "blank": BLANK,
    "mlp": ReadyNetwork(
        "Two hidden layers",
        "A multilayer perceptron with a little dropout. It suits most tables.",
        Network.of(
            Dense(units=128, activation="relu"),
            Dropout(rate=0.1),
            Dense(units=64, activation="relu"),
            Dense(name="output"),
        ),
    ),
    "linear": ReadyNetwork(
        "No hidden layer",
        "Linear or logistic regression. Its weights can be read directly.",
        Network.of(Dense(name="output", initializer="zeros")),
    ),
    "small": ReadyNetwork(
        "One hidden layer",
        "A small network with batch normalisation, for a few hundred rows.",
        Network.of(Dense(units=32), BatchNorm(), Activation(), Dense(name="output")),
    ),
    "residual": ReadyNetwork(
        "Residual",
        "A deeper network with a skip connection, for large tables.",
        Network.of(
            Dense(name="stem", units=128),
            LayerNorm(),
            Dense(units=256, activation="relu"),
            Dropout(rate=0.1),
            Dense(name="block", units=128),
            Add(inputs=("stem", "block")),
            Activation(),
            Dense(name="output"),
        ),
    ),
    "wide-deep": ReadyNetwork(
        "Wide and deep",
        "The output sees the inputs directly, beside two hidden layers.",
        Network.of(
            Dense(units=64, activation="relu"),
            Dense(name="deep", units=32, activation="relu"),
            Concatenate(inputs=("input", "deep")),
            Dense(name="output"),
        ),
    ),
    "conv": ReadyNetwork(
        "Convolution",
        "Filters slide along each row, for columns in a meaningful order such as a spectrum.",
        Network.of(
            Reshape(),
            Conv1D(filters=16, kernel_size=5, padding="same", activation="relu"),
            Conv1D(filters=16, kernel_size=3, stride=2, padding="same", activation="relu"),
            Flatten(),
            Dense(units=32, activation="relu"),
            Dense(name="output"),
        ),
    ),
}
