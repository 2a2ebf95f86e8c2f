from .api import analyze, inspect, prepare, train
from .data.dataset import Dataset
from .data.exploring import summarize
from .data.profile import Profile
from .data.reading.reader import read
from .data.table import Table
from .design.data import Column, Data, Filter, Reading, Source, Split
from .design.experiment import Experiment, example
from .design.layers import (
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
    LayerNorm,
    MaxPool,
    Reshape,
)
from .design.network import Network
from .design.training import Training
from .errors import LayerbookError
from .evaluation.evaluation import Evaluation, evaluate
from .export.onnx import to_onnx
from .jobs.result import Result
from .model.model import Model
from .report import figures
from .report.verdict import verdict

__all__ = [
    "Activation",
    "Add",
    "AveragePool",
    "BatchNorm",
    "Column",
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
    "LayerNorm",
    "LayerbookError",
    "MaxPool",
    "Model",
    "Network",
    "Profile",
    "Reading",
    "Reshape",
    "Result",
    "Source",
    "Split",
    "Table",
    "Training",
    "analyze",
    "evaluate",
    "example",
    "figures",
    "inspect",
    "prepare",
    "read",
    "summarize",
    "to_onnx",
    "train",
    "verdict",
]
