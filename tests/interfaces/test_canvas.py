"""The canvas, under a real mouse and keyboard."""

import re

import pytest
from playwright.sync_api import expect

from browser import click, enter, go, opening, visiting
from canvas import OUTPUT, Canvas
from samples import HOSTILE_NAMES, churners


@pytest.fixture
def page(browser, port, served):
    """With five input features, two classes and the usual network."""
    place = opening(served, "network", churners(), "churn", network="mlp")
    with visiting(browser, port, place) as page:
        yield page


@pytest.fixture
def canvas(page):
    """On a projector's screen."""
    page.set_viewport_size({"width": 1280, "height": 720})
    return Canvas(page)


def layers(canvas):
    return canvas.frame.locator(".layer")


def test_faults_are_marked_and_edits_leave_the_view_alone(page, canvas):
    canvas.tool("Zoom out")
    view = canvas.viewport()
    name = canvas.drop("1-D convolution", between=("dropout_1", "dense_2"))
    expect(canvas.node(name).get_by_role("img", name="error")).to_be_visible()
    expect(canvas.frame.get_by_text("Put a Reshape layer before it")).to_be_visible()
    canvas.tool("Delete")
    expect(canvas.verdict).to_have_text("9,154 parameters")

    canvas.disconnect("output", OUTPUT)
    expect(canvas.frame.get_by_text("does not reach the output")).to_be_visible()
    canvas.tool("Undo")
    canvas.connect("dense_2", "dense_1")
    expect(canvas.frame.get_by_text("feeds itself")).to_be_visible()
    canvas.disconnect("dense_2", "dense_1")
    expect(canvas.edge("dense_2", "dense_1")).to_have_count(0)
    canvas.connect("input", "dense_1")
    expect(canvas.verdict).to_have_text("9,154 parameters")
    assert canvas.viewport() == view

    tidy = canvas.place("dense_1")
    canvas.move("dense_1", 120, 10)
    assert canvas.place("dense_1") != tidy
    canvas.tool("Tidy")
    assert canvas.place("dense_1") == tidy


def test_no_quick_edit_is_lost_or_made_twice(page, canvas):
    canvas.select("dense_1", "dropout_1")
    page.keyboard.press("Control+c")
    for pause in range(12):  # so that some keys arrive while the last is being handled
        page.keyboard.press("Control+v")
        page.wait_for_timeout(10 * pause)
    canvas.press("Delete")
    expect(layers(canvas)).to_have_count(4 + 2 * 11)
    canvas.press(*["Control+z"] * 13, "Control+y")
    expect(layers(canvas)).to_have_count(6)
    canvas.press("Control+a", "Delete")
    for title in ["Dropout", "Dropout", "Dense"]:
        canvas.frame.get_by_role("button", name=title, exact=True).click()
    expect(canvas.edge("dropout_2", "dense_1")).to_be_attached()


def test_the_panel_takes_back_no_quick_edit(page, canvas):
    """Some of these pauses interrupt a run just as it replaces one layer's form by the next."""
    library = canvas.frame.get_by_role("group", name="Layer library")
    dropout = library.get_by_role("button", name="Dropout", exact=True)
    canvas.select("dense_1")
    box = dropout.bounding_box()
    for pause in range(20, 140, 30):
        canvas.press("Control+a", "Delete")
        expect(layers(canvas)).to_have_count(0)
        for _ in range(3):
            page.mouse.click(box["x"] + 40, box["y"] + 10)
            page.wait_for_timeout(pause)
        canvas.settle()
        expect(canvas.edge("dropout_2", "dropout_3")).to_be_attached()
        expect(canvas.edge("input", "dropout_1")).to_have_count(0)


def test_the_list_and_the_canvas_edit_one_network(page, canvas):
    canvas.move("dense_2", 100, 0)
    place = canvas.place("dense_2")
    name = f'{HOSTILE_NAMES[0]} "<b>\\'
    canvas.set("dense_2", "Name", name)
    assert canvas.place(name) == place
    assert canvas.selected() == [name]
    canvas.connect("dense_1", name)
    expect(canvas.verdict).to_contain_text("1 warning")

    page.locator(".st-key-Remove-dropout_1 button:visible").click()
    expect(canvas.node("dropout_1")).to_have_count(0)
    click(page, "Add layer")
    expect(canvas.edge(name, "dense_2")).to_be_attached()
    expect(canvas.edge("dense_2", "output")).to_have_text("32")


def test_presenting_is_read_only(page, canvas):
    page.get_by_text("Present", exact=True).click()
    expect(canvas.frame.get_by_role("group", name="Layer library")).to_have_count(0)
    canvas.settle()
    place = canvas.place("dense_1")
    canvas.move("dense_1", 100, 0)
    canvas.press("Control+a", "Delete")
    assert canvas.place("dense_1") == place
    expect(layers(canvas)).to_have_count(4)


def test_the_engine_network_is_drawn_from_blank_and_trained(page):
    page.get_by_test_id("stTopNavLink").filter(has_text="Projects").click()
    page.locator(".st-key-open-engine-torque button").click()
    expect(page.get_by_text("23,592 training and 5,899 validation steps")).to_be_visible()
    go(page, "Network")
    canvas = Canvas(page)
    click(page, "Blank")
    expect(layers(canvas)).to_have_count(1)
    titles = {"1-D convolution": 0.2, "Leaky ReLU": 0.31, "Layer normalisation": 0.42}
    branch = [canvas.drop(title, (0.25, down)) for title, down in titles.items()]
    canvas.connect("input", *branch)
    canvas.set(branch[1], "Scale", 0.3)

    canvas.select_box(branch[0], branch[-1])
    assert canvas.selected() == branch
    copies = canvas.copy_and_paste()
    assert copies == [name.removesuffix("1") + "2" for name in branch]
    for name in ["input", *branch, *copies]:
        expect(canvas.node(name)).to_be_in_viewport(ratio=0.99)
    canvas.connect("input", copies[0])
    canvas.set(copies[0], "Kernel size", 7)
    canvas.set(copies[0], "Filters", 16)

    join, last = canvas.drop("Concatenate", (0.25, 0.56)), canvas.drop("Dense", (0.25, 0.68))
    canvas.connect(branch[-1], join)
    canvas.connect(copies[-1], join, last, "inverse_norm_1")
    expect(canvas.verdict).to_have_text("1,025 parameters")
    expect(canvas.edge(join, last)).to_have_text("steps × 48")
    expect(page.get_by_text("7 steps (0.7")).to_be_visible()
    place = canvas.place(join)
    page.reload()
    expect(canvas.verdict).to_have_text("1,025 parameters")
    assert canvas.place(join) == place

    click(page, "Next: train it")
    enter(page, "Epochs", "100")
    click(page, "Train")
    click(page, "Next: evaluate it")
    verdict = page.get_by_text("Typically off by").inner_text()
    network, linear = map(float, re.findall(r"(?:off by|linear model) (\d+\.?\d*)", verdict))
    assert "RMSE" in verdict and network < linear / 2
