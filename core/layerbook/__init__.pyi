from .api import analyze, compare, inspect, prepare, search, train
from .comparison.board import Board
from .comparison.contest import Comparison
from .comparison.tuning import Search
from .data.combining import combine
from .data.dataset import Dataset
from .data.exploring import summarize
from .data.profile import Profile
from .data.reading.reader import read
from .data.table import Table
from .design.data import Column, Data, Filter, Reading, Source, Split
from .design.experiment import Experiment, example
from .design.layers import (
    GRU,
    LSTM,
    Activation,
    Add,
    AveragePool,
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
    MaxPool,
    NumberEmbedding,
    Reshape,
    Residual,
)
from .design.network import Network
from .design.series import Series
from .design.training import Training
from .errors import LayerbookError
from .evaluation.evaluation import Evaluation, evaluate
from .export.onnx import to_onnx
from .jobs.result import Result
from .model.model import Model
from .report import figures
from .report.ranking import head_to_head, ranking
from .report.verdict import verdict

__all__ = [
    "GRU",
    "LSTM",
    "Activation",
    "Add",
    "AveragePool",
    "BatchNorm",
    "Board",
    "Column",
    "Comparison",
    "Concatenate",
    "Conv1D",
    "Data",
    "Dataset",
    "Dense",
    "Dropout",
    "Evaluation",
    "Experiment",
    "Filter",
    "Flatten",
    "GlobalPool",
    "InverseNorm",
    "LayerNorm",
    "LayerbookError",
    "LeakyReLU",
    "MaxPool",
    "Model",
    "Network",
    "NumberEmbedding",
    "Profile",
    "Reading",
    "Reshape",
    "Residual",
    "Result",
    "Search",
    "Series",
    "Source",
    "Split",
    "Table",
    "Training",
    "analyze",
    "combine",
    "compare",
    "evaluate",
    "example",
    "figures",
    "head_to_head",
    "inspect",
    "prepare",
    "ranking",
    "read",
    "search",
    "summarize",
    "to_onnx",
    "train",
    "verdict",
]
