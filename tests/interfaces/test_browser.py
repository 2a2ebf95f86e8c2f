"""The real server, in real Chromium."""

import re

import numpy as np
from playwright.sync_api import expect

import layerbook as lb
from browser import (
    HANDSHAKE,
    choose,
    click,
    enter,
    go,
    opening,
    settle,
    status_of,
    upload,
    visiting,
)
from samples import HOSTILE_NAMES, churners, csv


def curve_passes(page, epoch):
    """Waits until the drawn training curve goes beyond `epoch`, and returns where it ends."""
    script = """epoch => {
        const drawn = document.querySelector('[aria-label^="Chart: curves up"]:has(canvas)');
        const last = Number(drawn?.ariaLabel.match(/epoch (\\d+)/)[1]);
        return last > epoch && last;
    }"""
    return page.wait_for_function(script, arg=epoch, polling=100).json_value()


def test_from_an_upload_through_a_reload_to_a_score_and_a_prediction(page):
    upload(page, "churn.csv", csv(churners(2_000)))
    choose(page, "Column to predict", "churn")
    go(page, "Train")
    enter(page, "Epochs", "100000")
    click(page, "Train")
    drawn = curve_passes(page, curve_passes(page, 0))
    expect(page.get_by_text(re.compile("of 100,000 on the CPU, about .* left"))).to_be_visible()

    page.reload()
    drawn = curve_passes(page, drawn)
    go(page, "Network")
    go(page, "Train")
    curve_passes(page, max(drawn, 40))  # a run this long warms up slowly
    click(page, "Stop and keep")
    expect(page.get_by_text("Stopped after")).to_be_visible()

    click(page, "Next: evaluate it")
    verdict = page.get_by_text(re.compile(r"Right on \d+ of 300 test rows")).inner_text()
    assert int(verdict.split()[2]) > 250

    go(page, "Use")
    answer = page.get_by_test_id("stMetricValue")
    for age, income, expected in [("20", "80000", "no"), ("78", "20000", "yes")]:
        enter(page, "age", age)
        enter(page, "income", income)
        expect(answer).to_have_text(expected)
    with page.expect_download() as download:
        click(page, "Download the model")
    assert lb.Model.load(download.value.path()).encoding.classes == ("no", "yes")


def test_the_users_text_stays_text_on_every_page(page):
    frame = churners().assign(
        **{name: churners(seed=n + 1).age for n, name in enumerate(HOSTILE_NAMES[1:])}
    )
    labels = np.where(frame.pop("churn") == "yes", "<b>yes</b>", "**no** $a$")
    upload(page, "<i>_a_.csv", csv(frame.assign(**{HOSTILE_NAMES[0]: labels})))
    choose(page, "Column to predict", HOSTILE_NAMES[0])
    expect(page.locator(".legendtext").first).to_have_text("**no** $a$")
    click(page, "Train")
    click(page, "Next: evaluate it")
    expect(page.locator(".xtick text", has_text="<b>yes</b>").first).to_be_visible()
    go(page, "Use")
    expect(page.get_by_text("Download the model")).to_be_visible()
    shown = page.get_by_test_id("stMain").inner_text().replace("\u2060", "")
    assert [
        name for name in [*HOSTILE_NAMES, "<b>yes</b>", "**no** $a$"] if name not in shown
    ] == []
    assert page.get_by_test_id("stMain").locator("img, .katex, a[href^=http]").count() == 0


def test_the_board_fills_through_a_reload_and_stop_keeps_it(page):
    upload(page, "churn.csv", csv(churners(2_000)))
    choose(page, "Column to predict", "churn")
    go(page, "Train")
    enter(page, "Epochs", "100000")  # so that the networks never finish
    go(page, "Compare")
    page.get_by_label("Time budget (s)", exact=True).first.fill("600")
    click(page, "Compare all")
    expect(page.get_by_text("4 of 9 models")).to_be_visible()
    page.reload()
    expect(page.get_by_text("4 of 9 models")).to_be_visible()
    click(page, "Stop and keep")
    expect(page.get_by_text("'linear model' comes first")).to_be_visible()
    expect(page.get_by_text("5 models did not finish in time")).to_be_visible()
    choose(page, "Run", re.compile("linear model"))
    enter(page, "Name", "linear model, renamed")
    expect(page.get_by_role("combobox", name="Run")).to_have_value(re.compile("renamed"))
    click(page, "Evaluate linear model")
    expect(page.get_by_text("Right on")).to_be_visible()
    for name in ("Use", "Train", "Evaluate"):  # the run in the picker is the one on the page
        go(page, name)
        picker = page.get_by_role("combobox", name="Run")
        expect(picker).to_have_value(re.compile("linear model"))


def test_the_replay_plays_a_cell_lists_its_rows_and_a_note_reaches_the_report(page):
    page.locator(".st-key-run-xor button").click()
    page.locator(".updatemenu-button", has_text="Play").click()
    epoch = page.locator(".slider-label", has_text="epoch")
    expect(epoch).not_to_have_text("epoch 60")
    expect(epoch).to_have_text("epoch 60")
    go(page, "Evaluate")
    cell = page.locator(".heatmap-label").first
    count = cell.text_content()
    cell.hover(force=True)
    page.wait_for_timeout(300)
    cell.click(force=True)
    expect(page.get_by_text(re.compile(f"{count} rows? of '.*' predicted as"))).to_be_visible()
    click(page, "Add a note")
    page.get_by_role("dialog").locator("textarea").fill("Looks <b>right</b>")
    click(page, "Save the note")
    expect(page.get_by_role("dialog")).to_have_count(0)
    go(page, "Use")
    with page.expect_download() as download:
        click(page, "Download the report")
    assert "Looks &lt;b&gt;right" in download.value.path().read_text("utf-8")


def test_a_moved_layer_keeps_the_focus_and_a_refusal_leaves_undo_free(browser, port, served):
    place = opening(served, "network", churners(), "churn", network="mlp")
    with visiting(browser, port, place) as page:
        project = served.projects()[0]
        first = project.record().draft.network.layers[0].name
        settle(page)
        page.get_by_role("button", name="Down").first.focus()
        for _ in range(2):
            page.keyboard.press("Enter")
            settle(page)
        assert project.record().draft.network.layers[2].name == first
        go(page, "Data")
        enter(page, "Test share", "0.9")
        toast = page.get_by_test_id("stToast").bounding_box()
        assert 500 < toast["y"] < 1000 - toast["height"]  # Undo is at the top


def test_a_bar_shows_while_a_page_works(browser, port, served):
    bar = """getComputedStyle(document.querySelector('[data-test-script-state]'), '::after')
        .animationName === 'working'"""
    with visiting(browser, port, opening(served, "data", churners(), "churn")) as page:
        page.get_by_label("Test share", exact=True).fill("0.2")
        settle(page)
        assert not page.evaluate(bar)
        page.evaluate(f"""new MutationObserver(() => {{ window.shown ||= {bar} }})
            .observe(document.querySelector('[data-test-script-state]'), {{attributes: true}})""")
        enter(page, "Test share", "0.25")
        assert page.evaluate("window.shown")


def test_foreign_hosts_and_origins_are_refused(port):
    assert status_of(port, "/_stcore/stream", Origin=f"http://127.0.0.1:{port}", **HANDSHAKE) == 101
    assert status_of(port, "/_stcore/stream", Origin="http://elsewhere.invalid", **HANDSHAKE) == 403
    assert status_of(port, "/", Origin="http://127.0.0.1:1") == 403
    assert status_of(port, "/", Host="elsewhere.invalid") == 403


def test_controls_that_come_back_after_an_error_edit_nothing(browser, port, served):
    frame = churners().rename(columns={"age": "âge"})
    with visiting(browser, port, opening(served, "data", frame, "churn")) as page:
        project = served.projects()[0]
        before = project.record().draft
        page.get_by_text("How the file is read").click()
        enter(page, "Character set", "ascii")
        click(page, "UTF-8")
        expect(page.get_by_label("Test share", exact=True)).to_have_value("0.15")
        page.get_by_text("Filter the rows").click()
        choose(page, "Keep rows where", "income")
        choose(page, "Test", ">")
        page.get_by_label("Value", exact=True).fill("100")
        click(page, "Add filter")
        page.get_by_role("button", name="'income' > 100").wait_for()
        page.get_by_role("combobox", name="Column to predict").press("Escape")
        page.get_by_role("tab", name="Correlations").click()
        settle(page)
    filters = [lb.Filter(column="income", test=">", value="100")]
    expected = before.data.but(source={"reading": {"encoding": "utf_8"}}, filters=filters)
    assert project.record().draft.data == expected
