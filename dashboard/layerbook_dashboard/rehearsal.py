"""The pages' slow first calls, made while the user still reads the first page."""

from importlib import import_module
from pkgutil import iter_modules

import layerbook as lb
from layerbook.design.experiment import FIRST_EXAMPLE
from layerbook.explanation.dependence import Plane, hidden_layers, telling_inputs
from layerbook.training.weights import initial_weights
from layerbook.workspace.tables import prepare_example
from layerbook_dashboard import controls


def rehearse() -> None:
    """On the first example's network, untrained."""
    for module in iter_modules(controls.__path__, f"{controls.__name__}."):
        import_module(module.name)
    import_module("layerbook_dashboard.canvas.scene")
    experiment = lb.example(FIRST_EXAMPLE)
    dataset = prepare_example(experiment.data)
    assert experiment.network
    program = lb.analyze(experiment.network, dataset).program()
    model = lb.Model(dataset.encoding, program, initial_weights(program, 0))
    evaluation, train = lb.evaluate(model, dataset), dataset.parts["train"]
    x, y, *_ = telling_inputs(dataset)
    lb.verdict(evaluation)
    lb.figures.confusion(evaluation, "test").to_json()
    lb.figures.surface(model, train, x, y).to_json()
    Plane.over(train, x, y).responses(model, next(iter(hidden_layers(model))))
