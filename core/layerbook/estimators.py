"""scikit-learn estimators, for pipelines, cross-validation and searches."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, check_is_fitted, column_or_1d, validate_data

from layerbook.api import train
from layerbook.design.data import Task
from layerbook.design.network import Network


class _Estimator(BaseEstimator):  # type: ignore[misc]
    """Text, dates and blanks in a DataFrame are encoded as ever, and its ids and leaks left out.

    `training` holds any fields of `Training`. No rows are kept back for a test.
    """

    def __init__(
        self,
        network: str | Network = "auto",
        training: dict[str, Any] | None = None,
        validation: float = 0.15,
        random_state: int | None = None,
    ) -> None:
        self.network, self.training = network, training
        self.validation, self.random_state = validation, random_state

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.categorical = True
        return tags

    def _rows(self, x: Any, *, reset: bool = False) -> pd.DataFrame:
        if not isinstance(x, pd.DataFrame):
            x = check_array(x, ensure_all_finite="allow-nan")
        validate_data(self, x, reset=reset, skip_check_array=True)
        frame = pd.DataFrame(x).reset_index(drop=True)
        return frame.set_axis([f"x {name}" for name in frame.columns], axis=1)

    def _fit(self, x: Any, targets: np.ndarray, task: Task) -> Self:
        rows, seed = self._rows(x, reset=True), self.random_state or 0
        wanted = pd.DataFrame(targets.reshape(len(rows), -1)).add_prefix("y ")
        split = {"method": "stratified", "validation": self.validation, "test": 0, "seed": seed}
        inputs = None if isinstance(x, pd.DataFrame) else list(rows.columns)
        self.result_ = train(
            pd.concat([rows, wanted], axis=1),
            target=list(wanted.columns),
            data={"task": task, "split": split, "inputs": inputs},
            network=self.network,
            training=self.training or {},
            seed=seed,
        )
        self.model_ = self.result_.model
        return self

    def _answers(self, x: Any) -> pd.DataFrame:
        check_is_fitted(self)
        return self.model_.predict(self._rows(x))


class Classifier(ClassifierMixin, _Estimator):  # type: ignore[misc]
    def fit(self, X: Any, y: Any) -> Self:
        check_classification_targets(y := column_or_1d(y, warn=True))
        self.classes_, codes = np.unique(y, return_inverse=True)
        return self._fit(X, codes, "classification")

    def predict_proba(self, X: Any) -> np.ndarray:
        answers = self._answers(X)
        return answers[[f"probability_{code}" for code in range(len(self.classes_))]].to_numpy()

    def predict(self, X: Any) -> np.ndarray:
        places = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[places])


class Regressor(RegressorMixin, _Estimator):  # type: ignore[misc]
    def fit(self, X: Any, y: Any) -> Self:
        targets = check_array(y, ensure_2d=False)
        self._is_flat = targets.ndim == 1
        return self._fit(X, targets, "regression")

    def predict(self, X: Any) -> np.ndarray:
        answers = self._answers(X).select_dtypes("float").to_numpy()
        return answers[:, 0] if self._is_flat else answers
