"""Ready networks for series."""

from dataclasses import replace
from functools import cache

from layerbook.design.gallery.ready import BLANK, ReadyNetwork
from layerbook.design.layers import (
    GRU,
    LSTM,
    Activation,
    Add,
    AnyLayer,
    BatchNorm,
    Concatenate,
    Conv1D,
    Dense,
    Dropout,
    Flatten,
    GlobalPool,
    InverseNorm,
    LayerNorm,
    LeakyReLU,
    Residual,
)
from layerbook.design.network import Network
from layerbook.design.signature import AHEAD
from layerbook.program.program import INPUT

LAGS = 10
_OUTPUT = Dense(name="output")
_RESTORE = InverseNorm()
_BLANK = replace(BLANK, network=Network.of(InverseNorm(inputs=())))


def linear_arx(lags: int = LAGS) -> Conv1D:
    return Conv1D(
        name="linear", filters=None, kernel_size=lags, padding="causal", initializer="least_squares"
    )


def arx_plus_network(lags: int = LAGS, seen: int = LAGS, units: int = 32) -> Network:
    """The network sees `seen` steps, and starts by adding nothing to the linear model."""
    return Network.of(
        linear_arx(lags),
        Conv1D(
            inputs=(INPUT,), filters=units, kernel_size=seen, padding="causal", activation="tanh"
        ),
        Dense(name="correction", initializer="zeros"),
        Add(inputs=("linear", "correction")),
        _RESTORE,
    )


def dilated_blocks(count: int, filters: int = 24) -> list[AnyLayer]:
    return [Residual(filters=filters, kernel_size=2, dilation=2**n) for n in range(count)]


def _branch(name: str, size: int, filters: int) -> list[AnyLayer]:
    convolution = Conv1D(inputs=(INPUT,), filters=filters, kernel_size=size, padding="causal")
    return [convolution, LeakyReLU(scale=0.3), LayerNorm(name=name)]


PER_STEP = {
    "blank": _BLANK,
    "arx": ReadyNetwork(
        "Linear ARX",
        "A weighted sum of the last 10 steps, which engineers call an ARX model.",
        Network.of(linear_arx(), _RESTORE),
    ),
    "two-branch": ReadyNetwork(
        "Two-branch CNN",
        "A short and a longer causal convolution side by side.",
        Network.of(
            *_branch("short", 3, 32),
            *_branch("long", 7, 16),
            Concatenate(inputs=("short", "long")),
            _OUTPUT,
            _RESTORE,
        ),
    ),
    "dilated": ReadyNetwork(
        "Dilated residual CNN",
        "Each block looks twice as far back as the one before, to 31 steps in all.",
        Network.of(*dilated_blocks(4), _OUTPUT, _RESTORE),
    ),
    "gru": ReadyNetwork(
        "GRU",
        "A state carried along the recording, for slow dynamics.",
        Network.of(GRU(), _OUTPUT, _RESTORE),
    ),
    "lstm": ReadyNetwork(
        "LSTM", "As the GRU, with a longer memory.", Network.of(LSTM(), _OUTPUT, _RESTORE)
    ),
    "arx-net": ReadyNetwork(
        "ARX plus network",
        "A small network corrects the linear model. With feedback, both learn on roll-outs.",
        arx_plus_network(),
    ),
}


@cache
def forecasts(*, reads_ahead: bool) -> dict[str, ReadyNetwork]:
    def network(past: list[AnyLayer], *head: AnyLayer) -> Network:
        """`past` ends in plain features, which `head` finds under the name 'seen'."""
        layers = [*past[:-1], past[-1].but(name="past" if reads_ahead else "seen")]
        if reads_ahead:
            future = Flatten(name="future", inputs=(AHEAD,))
            layers += [future, Concatenate(name="seen", inputs=("past", "future"))]
        return Network.of(*layers, *head, _RESTORE)

    linear = Dense(name="linear", initializer="least_squares")
    hidden = Dense(units=64, activation="relu")
    # From zero, a forecast starts as its reference: the last value, or the last season.
    head = [*[hidden] * reads_ahead, Dense(name="output", initializer="zeros")]
    return {
        "blank": _BLANK,
        "arx": ReadyNetwork(
            "Linear ARX",
            "A weighted sum of the look-back, which engineers call an ARX model.",
            network([Flatten()], linear),
        ),
        "dilated": ReadyNetwork(
            "Dilated residual CNN",
            "Each block looks twice as far back as the one before, to 63 steps in all.",
            network([*dilated_blocks(5, 16), GlobalPool(reduction="last")], *head),
        ),
        "gru": ReadyNetwork("GRU", "A state sums up the look-back.", network([GRU()], *head)),
        "lstm": ReadyNetwork("LSTM", "As the GRU, with a longer memory.", network([LSTM()], *head)),
        "arx-net": ReadyNetwork(
            "ARX plus network",
            "A small network corrects the linear forecast.",
            network(
                [Flatten()],
                linear,
                hidden.but(inputs=("seen",)),
                Dropout(rate=0.1),
                Dense(name="correction", initializer="zeros"),
                Add(inputs=("linear", "correction")),
            ),
        ),
    }


def _pattern(filters: int, size: int) -> list[AnyLayer]:
    return [Conv1D(filters=filters, kernel_size=size, padding="same"), BatchNorm(), Activation()]


SEQUENCES = {
    "blank": BLANK,
    "linear": ReadyNetwork(
        "No hidden layer",
        "A weighted sum of all the steps.",
        Network.of(Flatten(), Dense(name="output", initializer="zeros")),
    ),
    "mlp": ReadyNetwork(
        "Two hidden layers",
        "For sequences that are aligned, so that each step has a meaning of its own.",
        Network.of(
            Flatten(),
            Dropout(rate=0.1),
            Dense(units=128, activation="relu"),
            Dropout(rate=0.2),
            Dense(units=64, activation="relu"),
            _OUTPUT,
        ),
    ),
    "conv": ReadyNetwork(
        "Convolution",
        "Finds patterns wherever they lie in the sequence.",
        Network.of(*_pattern(16, 7), *_pattern(32, 5), *_pattern(16, 3), GlobalPool(), _OUTPUT),
    ),
    "dilated": ReadyNetwork(
        "Dilated residual CNN",
        "For longer patterns: each block sees twice as far as the one before.",
        Network.of(*dilated_blocks(5, 16), GlobalPool(), _OUTPUT),
    ),
    "gru": ReadyNetwork("GRU", "A state sums up the sequence.", Network.of(GRU(), _OUTPUT)),
    "lstm": ReadyNetwork("LSTM", "As the GRU, with a longer memory.", Network.of(LSTM(), _OUTPUT)),
}
