from .api import analyze, compare, inspect, prepare, refit, search, train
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
from .estimators import Classifier, Regressor
from .evaluation.breakdown import per_class, rows_in_cell, score_by, threshold_for, worst_rows
from .evaluation.evaluation import Evaluation, evaluate
from .explanation.dependence import partial_dependence
from .explanation.importance import importance, importance_by_lag
from .explanation.reasons import contributions
from .explanation.scoring import score
from .export.formats import exported, footprint
from .export.onnx import to_onnx
from .jobs.result import Result
from .model.model import Model
from .report import figures
from .report.document import to_report
from .report.notebook import to_notebook, to_script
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
    "Classifier",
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
    "Regressor",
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
    "contributions",
    "evaluate",
    "example",
    "exported",
    "figures",
    "footprint",
    "head_to_head",
    "importance",
    "importance_by_lag",
    "inspect",
    "partial_dependence",
    "per_class",
    "prepare",
    "ranking",
    "read",
    "refit",
    "rows_in_cell",
    "score",
    "score_by",
    "search",
    "summarize",
    "threshold_for",
    "to_notebook",
    "to_onnx",
    "to_report",
    "to_script",
    "train",
    "verdict",
    "worst_rows",
]
