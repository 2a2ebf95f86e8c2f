import pytest
from hypothesis import given
from hypothesis import strategies as st

import layerbook as lb
from layerbook.design.analysis import analyze
from layerbook.design.gallery import gallery
from layerbook.design.signature import Signature
from layerbook.report.python import python

CLASSES = Signature("classification", features=4, targets=3)


@pytest.mark.parametrize(
    ("layers", "message"),
    [
        ([lb.Conv1D(), lb.Dense()], "'conv1d_1' needs steps × channels.*Put a Reshape"),
        ([lb.Reshape(), lb.Conv1D(kernel_size=5)], "'conv1d_1' spans 5 steps.*only 4.*smaller"),
        ([lb.Reshape(), lb.MaxPool(pool_size=9)], "'max_pool_1' spans 9 steps"),
        ([lb.Reshape(steps=3)], "'reshape_1' cannot arrange 4 values as 3 × 1"),
        ([lb.Reshape(), lb.Dense()], "'dense_1' gives 4 × 3 values.*Flatten"),
        ([lb.Dense(units=5)], "'dense_1' gives 5 values, but the task needs 3"),
        ([], "'input' gives 4 values"),
        (
            [lb.Dense(units=1), lb.Add(inputs=["input", "dense_1"])],
            "'add_1' needs inputs of one shape",
        ),
        ([lb.Add(), lb.Dense()], "'add_1' joins two or more"),
        ([lb.Dense(inputs=["gone"])], "'dense_1' reads from 'gone'"),
        ([lb.Dense(inputs=["dense_2"]), lb.Dense()], "feeds itself"),
        (
            [lb.Dense(activation="softmax"), lb.Dropout()],
            "'dropout_1' comes after the final softmax",
        ),
        ([lb.Dense(units=60_000), lb.Dense(units=60_000), lb.Dense()], "can be trained"),
    ],
)
def test_errors_name_the_layer_and_the_remedy(layers, message):
    with pytest.raises(lb.LayerbookError, match=message):
        analyze(lb.Network.of(*layers), CLASSES).program()


@pytest.mark.parametrize(
    "ending", [[lb.Dense(activation="softmax")], [lb.Dense(), lb.Activation(function="softmax")]]
)
def test_a_drawn_final_softmax_is_never_applied_twice(ending):
    assert (
        analyze(lb.Network.of(*ending), CLASSES).program()
        == analyze(lb.Network.of(lb.Dense()), CLASSES).program()
    )
    with pytest.raises(lb.LayerbookError, match="target is a number"):
        analyze(lb.Network.of(*ending), Signature("regression", 4, 1)).program()


def test_a_loose_layer_is_a_warning_and_is_not_counted():
    analysis = analyze(lb.Network.of(lb.Dense(units=9), lb.Dense(inputs=["input"])), CLASSES)
    assert [problem.layer for problem in analysis.warnings] == ["dense_1"]
    assert analysis.trainable == analysis.program().parameters() == 15


@given(
    st.sampled_from(sorted(gallery(None).keys() - {"blank"})),
    st.integers(1, 300),
    st.integers(1, 20),
)
def test_ready_networks_fit_any_table(name, features, outputs):
    analysis = analyze(gallery(None)[name].network, Signature("regression", features, outputs))
    assert (analysis.errors, analysis.warnings, analysis.layers[-1].shape) == ([], [], (outputs,))


def test_list_edits_keep_branches_connected():
    network = lb.Network.of(lb.Dense(name="a"), lb.Dense(name="b"), lb.Add(inputs=["a", "b"]))
    assert network.replaced(0, lb.Dense(name="z")).sources()["add_1"] == ("z", "b")
    assert network.removed(0).sources() == {"b": ("input",), "add_1": ("input", "b")}
    assert network.moved(0, 1).sources()["a"] == ("b",)
    with pytest.raises(lb.LayerbookError, match="'b' is taken"):
        network.replaced(0, lb.Dense(name="b"))


@pytest.mark.parametrize("network", gallery(None))
@given(name=st.text(min_size=1).filter(str.strip))
def test_an_experiment_survives_json_and_its_printed_python(network, name):
    experiment = lb.example("iris-mlp").but(network=network)
    experiment = experiment.but(data=experiment.data.renamed("species", name))
    assert lb.Experiment.from_json(experiment.model_dump_json(), "It") == experiment
    assert eval(python(experiment, {}), {"lb": lb}) == experiment


def test_a_change_is_validated():
    with pytest.raises(lb.LayerbookError, match=r"training\.learning_rate: .*greater than 0"):
        lb.example("gearbox").but(training={"learning_rate": 0})
