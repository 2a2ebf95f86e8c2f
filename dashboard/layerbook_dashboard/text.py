"""Words for the page: the user's kept literal, and settings in plain language."""

import re

_WORDS = {
    "adam": "Adam",
    "adamw": "AdamW",
    "muon": "Muon",
    "sgd": "SGD",
    "momentum": "SGD with momentum",
    "rmsprop": "RMSprop",
    "cross_entropy": "cross-entropy",
    "squared_probability": "squared error on probabilities",
    "mse": "mean squared error (MSE)",
    "mae": "mean absolute error (MAE)",
    "huber": "Huber",
    "relu": "ReLU",
    "leaky_relu": "leaky ReLU",
    "elu": "ELU",
    "gelu": "GELU",
    "silu": "SiLU",
    "z_score": "z-score",
    "min_max": "min-max",
    "one_hot": "one-hot",
    "auto": "automatic",
    "cpu": "CPU",
    "gpu": "GPU",
    "train": "training",
    "rows": "row ranges",
    ".": "full stop",
    ",": "comma",
    "utf_8": "UTF-8",
    "utf_16": "UTF-16",
}


def literal(text: object) -> str:
    """Markdown that shows `text` as it is.

    Streamlit also makes links, icons, emoji and arrows of plain text, so an invisible
    word joiner breaks those patterns up.
    """
    joined = re.sub(
        r"(:(?=\S)|@|(?<=www)\.|[-<>~](?=[-=>]))", "\\1\u2060", " ".join(str(text).split())
    )
    return re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", joined)


def words(option: object) -> str:
    """One of our own option values, as people say it."""
    return "automatic" if option is None else _WORDS.get(str(option), str(option).replace("_", " "))
