"""The published figures of the four table examples."""

import numpy as np
import pandas as pd
import pytest

import layerbook as lb


def median_accuracies(name):
    runs = [lb.train(lb.example(name).reseeded(seed)).summary for seed in range(20)]
    return {
        part: np.median([x.metrics[part]["accuracy"] for x in runs]) for part in ("train", "test")
    }


def test_gearbox():
    result = lb.train(lb.example("gearbox"))
    assert result.summary.rows == {"train": 145, "validation": 31, "test": 32}
    assert result.summary.parameters == 1_352
    assert result.model.program.parameters(trainable=False) == 100
    assert result.evaluation.dataset.encoded().shape[1] == 22
    assert result.history.frame().shape == (30, 4)
    assert median_accuracies("gearbox")["test"] >= 0.93


def test_no_single_gearbox_feature_separates_the_classes():
    ranges = pd.read_csv(lb.example("gearbox").data.source.file).groupby("gear")
    lows, highs = ranges.min(numeric_only=True), ranges.max(numeric_only=True)
    assert lows.shape == (2, 18)
    assert (lows.max() < highs.min()).all()


def test_iris_mlp():
    result = lb.train(lb.example("iris-mlp"))
    assert result.summary.rows == {"train": 120, "validation": 0, "test": 30}
    assert (result.summary.parameters, result.summary.epochs) == (193, 201)
    rows = [(5.1, 3.3, 1.7, 0.5), (5.9, 3.0, 4.2, 1.5), (6.9, 3.1, 5.4, 2.1)]
    typed = pd.DataFrame(rows, columns=result.model.encoding.feature_names())
    assert list(result.model.predict(typed)["prediction"]) == ["setosa", "versicolor", "virginica"]
    assert min(median_accuracies("iris-mlp").values()) >= 0.95


def test_iris_conv():
    experiment = lb.example("iris-conv")
    dataset = lb.prepare(experiment.data)
    analysis = lb.analyze(experiment.network, dataset)
    assert dataset.sizes() == {"train": 127, "validation": 0, "test": 23}
    assert [(x.shape, x.trainable) for x in analysis.layers[2:]] == [
        ((3, 64), 192),
        ((3, 16), 1_040),
        ((1, 16), 0),
        ((16,), 0),
        ((3,), 51),
    ]
    assert analysis.trainable == 1_283
    assert min(median_accuracies("iris-conv").values()) >= 0.90


def test_eleven_points():
    result = lb.train(lb.example("eleven-points"))
    losses = result.history.frame()["training loss"]
    assert list(losses[[1, 51, 1_001, 2_000]]) == pytest.approx(
        [0.249360, 0.221041, 0.105205, 0.0910315], abs=1e-5
    )
    assert result.summary.metrics["train"]["loss"] == pytest.approx(0.0910315, abs=1e-5)
    (weights,) = result.model.weight_tables().values()
    expected = [[-0.709278, 0.709278], [0.629992, -0.629992], [0.345131, -0.345131]]
    np.testing.assert_allclose(weights.loc[["x1", "x2", "bias"], ["A", "B"]], expected, atol=1e-5)
    wrong = result.evaluation.rows("train").query("not right")
    assert list(wrong.index) == [7]
    np.testing.assert_allclose(wrong.filter(like="probability"), [[0.275648, 0.724352]], atol=1e-5)
