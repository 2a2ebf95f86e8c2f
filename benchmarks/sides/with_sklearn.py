"""scikit-learn's perceptron, which has dense layers alone. It scores no validation rows."""

import warnings

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier

from sides.job import DENSE, Job

VARIANTS = [None]


def train(job: Job, seed: int, variant: None):
    model = MLPClassifier(
        *DENSE[job.name],
        solver=job.optimizer,
        learning_rate_init=job.learning_rate,
        batch_size=job.batch_size,
        max_iter=job.epochs,
        n_iter_no_change=job.epochs,
        alpha=0,
        momentum=0,
        random_state=seed,
    )
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        model.fit(*job.train)
    return lambda x: np.log(np.maximum(model.predict_proba(x), 1e-30))
