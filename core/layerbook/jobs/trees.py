"""scikit-learn's forests and boosted trees, turned into plain node arrays."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from sklearn import ensemble
from threadpoolctl import threadpool_limits

from layerbook.data.encoding import Floats
from layerbook.machine import cores
from layerbook.program.learned import Trees
from layerbook.program.primitive import Weights

TREES, TREES_AT_A_TIME = 100, 10
FEW_ROWS = 2_000
"""Up to here, threads cost more than they save."""
MOST_ROWS_IN_A_TREE, MOST_LEAF_VALUES = 20_000, 10_000_000
"""These keep a forest's file under about 100 MB."""
LEAST_PROBABILITY = 1e-4
"""A forest's flat zero would make one wrong row's log loss infinite."""


class _Tree(NamedTuple):
    feature: Any
    threshold: Any
    low: Any
    high: Any
    is_leaf: Any
    values: Any
    depth: int


def forest(x: Floats, wanted: Any, outputs: int, seed: int, tell: Callable[[float], None]) -> Any:
    """`tell` hears the share that is done."""
    classifies = wanted.ndim == 1
    kind = ensemble.RandomForestClassifier if classifies else ensemble.RandomForestRegressor
    rows, most_leaves = min(len(x), MOST_ROWS_IN_A_TREE), MOST_LEAF_VALUES // (2 * TREES * outputs)
    fitted = kind(
        max_samples=rows if rows < len(x) else None,
        max_leaf_nodes=most_leaves if most_leaves < rows else None,
        max_features="sqrt" if classifies else min(1.0, max(30 / x.shape[1], 0.1)),
        random_state=seed,
        warm_start=True,
        n_jobs=cores() if rows > FEW_ROWS else 1,
    )
    for count in range(TREES_AT_A_TIME, TREES + 1, TREES_AT_A_TIME):
        fitted.set_params(n_estimators=count).fit(x, wanted if outputs > 1 else wanted.ravel())
        tell(count / TREES)
    return fitted


def boosting(x: Floats, wanted: Any, seed: int) -> list[Any]:
    """One model for the classes, or one for each target."""
    # Other jobs have the other cores, and OpenMP's waiting threads would spin on them.
    with threadpool_limits(1, "openmp"):
        if wanted.ndim > 1:
            regressor = ensemble.HistGradientBoostingRegressor
            return [regressor(random_state=seed).fit(x, target) for target in wanted.T]
        # Its early stopping needs two rows of each class.
        stops = "auto" if np.unique(wanted, return_counts=True)[1].min() > 1 else False
        classifier = ensemble.HistGradientBoostingClassifier
        return [classifier(random_state=seed, early_stopping=stops).fit(x, wanted)]


def forest_arrays(fitted: Any, outputs: int) -> tuple[Trees, Weights]:
    classes = getattr(fitted, "classes_", None)
    places = np.eye(outputs)[slice(None) if classes is None else classes] / len(fitted)
    trees = [
        _Tree(
            *(x.feature, x.threshold, x.children_left, x.children_right, x.children_left < 0),
            x.value.reshape(x.node_count, -1) @ places,
            x.max_depth,
        )
        for x in (estimator.tree_ for estimator in fitted)
    ]
    return _arrays(trees, np.zeros(outputs), None if classes is None else LEAST_PROBABILITY)


def boosting_arrays(models: list[Any], outputs: int) -> tuple[Trees, Weights]:
    """scikit-learn has no public view of these trees. A test compares the predictions."""
    columns = [own for model in models for own in zip(*model._predictors, strict=True)]
    starts = np.concatenate([model._baseline_prediction.ravel() for model in models])
    places, bias = np.arange(outputs), np.zeros(outputs)
    if (classes := getattr(models[0], "classes_", None)) is not None:
        bias[:] = 3 * np.log(LEAST_PROBABILITY)  # for a class that no training row has
        bias[classes] = 0
        places = classes[-len(columns) :]  # of two classes, the second alone has trees
    bias[places] = starts
    grown = dict(zip(places.tolist(), columns, strict=True))
    nothing = _Tree._make([*np.zeros((4, 1)), np.ones(1, bool), np.zeros((1, 1)), 0])
    trees = [
        _boosted(own[turn].nodes) if turn < len(own := grown.get(output, ())) else nothing
        for turn in range(max(map(len, columns)))
        for output in range(outputs)
    ]
    return _arrays(trees, bias)


def _boosted(nodes: Any) -> _Tree:
    splits = (nodes[name] for name in ("feature_idx", "num_threshold", "left", "right"))
    return _Tree._make(
        [*splits, nodes["is_leaf"] > 0, nodes["value"][:, None], nodes["depth"].max()]
    )


def _arrays(
    trees: list[_Tree], bias: Any, least_probability: float | None = None
) -> tuple[Trees, Weights]:
    sizes = [len(tree.is_leaf) for tree in trees]
    roots = np.cumsum(sizes) - sizes
    feature, exact, low, high, is_leaf, values = map(
        np.concatenate, list(zip(*trees, strict=True))[:6]
    )
    # Rounded down, a threshold parts float32 values just as the exact one does.
    threshold = exact.astype(np.float32)
    threshold = np.where(threshold > exact, np.nextafter(threshold, np.float32(-np.inf)), threshold)
    own, root = np.arange(len(is_leaf)), np.repeat(roots, sizes)
    children = [np.where(is_leaf, own, root + child) for child in (low, high)]
    spec = Trees(
        count=len(trees),
        nodes=len(own),
        depth=int(max(tree.depth for tree in trees)),
        outputs=len(bias),
        shared=values.shape[1] == len(bias),
        least_probability=least_probability,
    )
    arrays = {
        "roots": roots,
        "splits": np.column_stack([np.where(is_leaf, 0, feature), threshold, *children]),
        "leaves": values * is_leaf[:, None],
        "bias": bias,
    }
    return spec, {name: np.ascontiguousarray(x, np.float32) for name, x in arrays.items()}
