"""Our settings and scores as people say them, and what the textbook terms mean."""

import re
from collections.abc import Iterable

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
_SCORE_WORDS = {"rmse": "RMSE", "mae": "MAE", "r2": "R²"}

MEANINGS = {
    "accuracy": "the share of rows that get the right class",
    "AdamW": "an optimiser that gives each weight its own step size, and pulls it towards zero",
    "area under ROC": "the chance that a row of the class is ranked above one that is not",
    "ARX": "a weighted sum of the latest inputs, and of past responses where these are used",
    "balanced accuracy": "the accuracy with each class counted alike",
    "baseline": "a simple model that a network has to beat to be worth its while",
    "batch": "the rows that one update of the weights learns from",
    "embedding": "a few learned numbers that stand for a category or a number",
    "ensemble": "several networks whose answers are averaged",
    "epoch": "one pass over the training rows",
    "F1": "high only where precision and recall both are",
    "fit": "100% for perfect answers, and 0 for an RMSE like that of guessing the mean",
    "forerunner": "the same model before it learned from the held-out rows too",
    "learning rate": "how far each update moves the weights",
    "log loss": "0 for sure and right answers, and large for sure mistakes",
    "MAE": "the mean size of an error",
    "min-max": "a number scaled so that the training rows run from 0 to 1",
    "Muon": "an optimiser that evens out each layer's update over all directions",
    "one-hot": "one input for each category, which is 1 for the row's own and 0 for the others",
    "optimiser": "the rule that updates the weights in training",
    "ordinal": "a category given as its place in their order",
    "precision": "how often the model is right when it predicts the class",
    "R²": "1 for perfect answers, and 0 for guessing the mean",
    "recall": "the share of a class's rows that the model finds",
    "RMSE": "the root of the mean squared error, in which large errors count more",
    "robust": "a number less its median, over the width of the middle half of the training rows",
    "test": "said of rows that had no part in training or in any choice",
    "validation": "said of rows that are held out of training, to choose the weights or the model",
    "z-score": "a number less its mean, over its standard deviation in the training rows",
}


def words(option: object) -> str:
    """One of our own option values."""
    return "automatic" if option is None else _WORDS.get(str(option), str(option).replace("_", " "))


def score_name(name: str) -> str:
    return " ".join(_SCORE_WORDS.get(word, word) for word in name.replace("_", " ").split())


def is_share(score: str) -> bool:
    return score.endswith(("accuracy", "fit", "precision", "recall"))


def terms_in(text: str) -> list[str]:
    return [x for x in MEANINGS if re.search(rf"(?i)(?<![\w.]){x}(e?s)?(?!\w)", text)]


def scores_explained(names: Iterable[str]) -> str:
    terms = [x for x in map(score_name, names) if x in MEANINGS]
    return " ".join(f"{x[0].upper()}{x[1:]} is {MEANINGS[x]}." for x in terms)
