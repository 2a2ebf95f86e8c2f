from itertools import combinations

import pytest
from hypothesis import given
from hypothesis import strategies as st

import layerbook as lb
from layerbook.design.analysis import analyze
from layerbook.design.drawing import Connection, Drawing
from layerbook.design.gallery import gallery
from layerbook.design.layers import LAYERS
from layerbook.design.layout import NODE_WIDTH, OUTPUT, ROW, overlap
from layerbook.design.library import Library
from layerbook.design.signature import Signature

CLASSES = Signature("classification", features=4, targets=3)
BLANK = Drawing(lb.Network(layers=(), connected=False))
STARTS = [BLANK, *(Drawing(ready.network) for ready in gallery(None).values())]


def chain(*names):
    return Drawing(lb.Network.of(*(lb.Dense(name=name) for name in names)))


def branches():
    """input → a → b → join → end, and input → c → join."""
    return Drawing(
        lb.Network.of(
            lb.Dense(name="a"),
            lb.Dense(name="b"),
            lb.Dense(name="c", inputs=["input"]),
            lb.Concatenate(name="join", inputs=["b", "c"]),
            lb.Dense(name="end"),
        )
    )


def errors(drawing):
    return [str(problem) for problem in analyze(drawing.network, CLASSES).errors]


def test_a_chain_drawn_backwards_is_the_list_that_one_would_write():
    drawing = BLANK.added(lb.Dense(name="output"), (0, 200)).added(lb.Dense(units=8), (0, 100))
    assert "does not reach the output" in errors(drawing)[-1]
    drawing = drawing.connected("output", OUTPUT).connected("dense_1", "output")
    drawing = drawing.connected("input", "dense_1")
    assert drawing.network == lb.Network.of(lb.Dense(units=8), lb.Dense(name="output"))
    assert drawing.places()["output"] == (0, 200)


def test_only_a_merging_layer_keeps_its_other_inputs():
    assert branches().connected("a", "join").feeds()["join"] == ("b", "c", "a")
    assert branches().connected("c", "join").feeds()["join"] == ("b", "c")
    assert branches().connected("c", "b").feeds()["b"] == ("c",)


def test_the_layer_joined_to_the_output_is_listed_last():
    drawing = chain("a", "b", "c").connected("a", OUTPUT)
    assert list(drawing.layers())[-1] == "a"
    assert analyze(drawing.network, CLASSES).trainable == 15


def test_a_cycle_is_kept_for_the_analysis_to_report():
    drawing = chain("a", "b", "c").connected("b", "a")
    assert "feeds itself" in errors(drawing)[0]
    assert drawing.connected("input", "a").network == chain("a", "b", "c").network


@pytest.mark.parametrize(
    ("source", "target", "message"),
    [("input", OUTPUT, "needs a layer"), ("gone", "a", "is gone"), ("a", "input", "is gone")],
)
def test_impossible_connections_are_refused(source, target, message):
    with pytest.raises(lb.LayerbookError, match=message):
        chain("a").connected(source, target)


def test_a_layer_put_into_a_connection_gets_a_row_of_its_own():
    drawing = branches().inserted(lb.Dropout(), Connection("b", "join"))
    assert drawing.feeds()["join"] == ("dropout_1", "c")
    (left, above), (x, y), (_, below) = map(drawing.places().get, ["b", "dropout_1", "join"])
    assert x == left and y - above == below - y > 0


def test_an_appended_layer_takes_over_every_branch():
    feeds = branches().appended(lb.Dropout(), "input").feeds()
    assert (feeds["dropout_1"], feeds["a"], feeds["c"]) == (("input",), *[("dropout_1",)] * 2)


@pytest.mark.parametrize(
    ("names", "node", "fed_by"),
    [
        (["b"], "join", ("a", "c")),
        (["a", "b"], "join", ("c",)),
        (["a", "b", "join"], "end", ("input",)),
        (["end"], OUTPUT, ("join",)),
        (["input", OUTPUT], "a", ("input",)),
    ],
)
def test_removing_closes_gaps_but_leaves_no_shortcut_for_a_branch(names, node, fed_by):
    assert branches().removed(names).feeds()[node] == fed_by


def test_copies_keep_their_own_connections_and_lose_the_rest():
    original = branches()
    drawing = original.pasted(original.copied(["a", "b", "join"]))
    assert set(drawing.connections()) - set(original.connections()) == {
        ("a_1", "b_1"),
        ("b_1", "join_1"),
    }


def test_further_sources_can_be_connected():
    drawing = Drawing(branches().network, sources=("input", "ahead")).connected("ahead", "join")
    assert drawing.layers()["join"].inputs == ("b", "c", "ahead")
    assert drawing.places()["ahead"][1] == drawing.places()["input"][1]


def test_the_list_extends_a_branch_and_removes_a_loose_layer():
    assert branches().network.inserted(2, lb.Dropout()).sources()["join"] == ("dropout_1", "c")
    loose = lb.Network.of(lb.Dense(name="a", inputs=()), lb.Dense(name="b"))
    assert loose.removed(0).sources() == {"b": ()}


def test_a_new_layer_starts_with_the_librarys_settings():
    library = Library(settings={lb.Conv1D: {"padding": "causal"}})
    assert library.new(lb.Conv1D, hidden=True) == lb.Conv1D(padding="causal")
    assert library.new(lb.Dense, hidden=True) == lb.Dense(units=32, activation="relu")
    assert library.new(lb.Dense, hidden=False) == lb.Dense()


@pytest.mark.parametrize("name", gallery(None))
def test_a_tidy_ready_network_flows_down_and_no_skip_crosses_a_node(name):
    drawing = Drawing(gallery(None)[name].network)
    places = drawing.places()
    for source, target in drawing.connections():
        (x0, y0), (x1, y1) = places[source], places[target]
        assert y0 < y1
        passed = [x for x, y in places.values() if y0 < y < y1]
        assert all(abs(x - (x0 + x1) / 2) > NODE_WIDTH / 2 for x in passed)


def test_a_blank_start_leaves_room_to_draw_above_its_last_layers():
    places = Drawing(lb.Network.of(lb.Dense(name="last", inputs=()))).places()
    assert places == {"input": (0, 0), "last": (0, 6 * ROW), OUTPUT: (0, 7 * ROW)}


def some(items):
    return st.lists(st.sampled_from(items), max_size=3) if items else st.just([])


@st.composite
def drawings(draw):
    """Any start, after any edits on the canvas and in the list."""
    drawing = draw(st.sampled_from(STARTS))
    edits = ["add", "append", "insert", "connect", "disconnect", "remove", "paste", "list"]
    for edit in draw(st.lists(st.sampled_from(edits), max_size=12)):
        names, connections = list(drawing.layers()), drawing.connections()
        layer = Library().new(draw(st.sampled_from(LAYERS)), hidden=True)
        if edit == "add":
            drawing = drawing.added(layer, draw(st.tuples(*[st.integers(-500, 500)] * 2)))
        elif edit == "append":
            drawing = drawing.appended(layer, draw(st.sampled_from(["input", *names])))
        elif edit == "insert" and connections:
            drawing = drawing.inserted(layer, draw(st.sampled_from(connections)))
        elif edit == "connect" and names:
            ends = draw(st.sampled_from(names)), draw(st.sampled_from([*names, OUTPUT]))
            drawing = drawing.connected(*ends)
        elif edit == "disconnect":
            drawing = drawing.disconnected(draw(some(connections)))
        elif edit == "remove":
            drawing = drawing.removed(draw(some(names)))
        elif edit == "paste":
            drawing = drawing.pasted(drawing.copied(draw(some(names))))
        elif edit == "list" and names:
            index, network = draw(st.integers(0, len(names) - 1)), drawing.network
            choices = [
                network.inserted(index, layer),
                network.moved(index, 0),
                network.removed(index),
            ]
            drawing = Drawing(draw(st.sampled_from(choices)), drawing.layout)
    return drawing


@given(drawings())
def test_any_drawing_can_be_stored_analysed_and_tidied(drawing):
    network = drawing.network
    assert lb.Network.from_json(network.model_dump_json(), "It") == network
    assert not any("is no layer" in error for error in errors(drawing))
    assert drawing.places().keys() == {"input", *drawing.layers(), OUTPUT}
    assert drawing.tidied().network == network
    assert not any(overlap(*pair) for pair in combinations(drawing.tidied().places().values(), 2))


@given(drawings())
def test_listing_keeps_the_graph_and_puts_it_in_running_order(drawing):
    listed = drawing.disconnected([])
    assert (listed.feeds(), listed.places()) == (drawing.feeds(), drawing.places())
    assert listed.disconnected([]).feeds() == listed.feeds()
    if not any("feeds itself" in error for error in errors(listed)):
        order = ["input", *listed.layers(), OUTPUT]
        # The output's layer is listed last, even if it also feeds a loose end.
        late = [x for x, y in listed.connections() if order.index(x) > order.index(y)]
        assert set(late) <= set(listed.feeds()[OUTPUT])


@given(drawings(), st.data())
def test_disconnecting_changes_nothing_else(drawing, data):
    cut = data.draw(some(drawing.connections()))
    assert set(drawing.disconnected(cut).connections()) == set(drawing.connections()) - set(cut)


@given(drawings(), st.data())
def test_pasting_covers_nothing_and_removing_the_copies_undoes_it(drawing, data):
    names = set(data.draw(some(list(drawing.layers()))))
    pasted = drawing.pasted(drawing.copied(names))
    copies, places = pasted.layers().keys() - drawing.layers().keys(), pasted.places()
    assert len(copies) == len(names)
    assert not any(overlap(places[x], old) for x in copies for old in drawing.places().values())
    restored = pasted.removed(copies)
    assert (restored.feeds(), restored.places()) == (drawing.feeds(), drawing.places())
