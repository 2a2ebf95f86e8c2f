"""The pages' slow first calls, made while the user still reads the first page."""

import layerbook as lb
from layerbook.design.experiment import FIRST_EXAMPLE
from layerbook.explanation.dependence import Plane, hidden_layers, telling_inputs
from layerbook.training.weights import initial_weights


def rehearse() -> None:
    """On the first example's network, untrained."""
    experiment = lb.example(FIRST_EXAMPLE)
    dataset = lb.prepare(experiment.data)
    assert experiment.network
    program = lb.analyze(experiment.network, dataset).program()
    model = lb.Model(dataset.encoding, program, initial_weights(program, 0))
    evaluation, train = lb.evaluate(model, dataset), dataset.parts["train"]
    x, y, *_ = telling_inputs(dataset)
    lb.verdict(evaluation)
    lb.figures.confusion(evaluation, "test").to_json()
    lb.figures.surface(model, train, x, y).to_json()
    Plane.over(train, x, y).responses(model, next(iter(hidden_layers(model))))
