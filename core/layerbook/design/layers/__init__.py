"""The layers that users choose from. Each says how it is made of primitives."""

from typing import get_args

from layerbook.design.layers.embedding import NumberEmbedding
from layerbook.design.layers.layer import Layer, Lowering
from layerbook.design.layers.pointwise import (
    Activation,
    BatchNorm,
    Dropout,
    InverseNorm,
    LayerNorm,
    LeakyReLU,
)
from layerbook.design.layers.shaping import (
    Add,
    AveragePool,
    Concatenate,
    Flatten,
    GlobalPool,
    MaxPool,
    Reshape,
)
from layerbook.design.layers.weighted import GRU, LSTM, Conv1D, Dense, Residual

__all__ = [
    "GRU",
    "LAYERS",
    "LSTM",
    "Activation",
    "Add",
    "AnyLayer",
    "AveragePool",
    "BatchNorm",
    "Concatenate",
    "Conv1D",
    "Dense",
    "Dropout",
    "Flatten",
    "GlobalPool",
    "InverseNorm",
    "Layer",
    "LayerNorm",
    "LeakyReLU",
    "Lowering",
    "MaxPool",
    "NumberEmbedding",
    "Reshape",
    "Residual",
]

AnyLayer = (
    Dense
    | Conv1D
    | Residual
    | GRU
    | LSTM
    | NumberEmbedding
    | MaxPool
    | AveragePool
    | GlobalPool
    | Flatten
    | Reshape
    | BatchNorm
    | LayerNorm
    | Dropout
    | Activation
    | LeakyReLU
    | Add
    | Concatenate
    | InverseNorm
)
LAYERS: tuple[type[AnyLayer], ...] = get_args(AnyLayer)
