"""The real server, in real Chromium."""

import http.client
import os
import re
import socket
import subprocess
import sys
from contextlib import closing, suppress

import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright

import layerbook as lb
from samples import HOSTILE_NAMES, churners, csv, wait_for

# Streamlit's address look-ups are stubbed, so that a fault shows in the log and nothing is sent.
SERVER = """
import sys
from streamlit import net_util
from layerbook_dashboard.cli import main
net_util.get_external_ip = net_util.get_internal_ip = lambda: print("LOOK-UP", flush=True)
sys.exit(main(sys.argv[1:]))
"""

expect.set_options(timeout=60_000)


def status_of(port, path="/_stcore/health", **headers):
    with suppress(OSError), closing(http.client.HTTPConnection("127.0.0.1", port)) as connection:
        connection.request(
            "GET", path, headers={name.replace("_", "-"): x for name, x in headers.items()}
        )
        return connection.getresponse().status
    return None


@pytest.fixture(scope="module")
def port(tmp_path_factory):
    folder = tmp_path_factory.mktemp("server")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [sys.executable, "-c", SERVER, "--no-browser", "--port", str(port)]
    environment = os.environ | {"LAYERBOOK_HOME": str(folder / "home")}
    with (
        (folder / "log").open("w") as log,
        subprocess.Popen(command, cwd=folder, env=environment, stdout=log, stderr=log) as server,
    ):
        try:
            wait_for(lambda: status_of(port) == 200)
            yield port
        finally:
            server.terminate()
    assert not re.search("LOOK-UP|Traceback", (folder / "log").read_text()), (
        folder / "log"
    ).read_text()


@pytest.fixture
def page(chromium, port):
    """Fails if the page asks any other host for anything, or tries to."""
    address, strays = f"http://127.0.0.1:{port}", []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        page = browser.new_page(viewport={"width": 1280, "height": 1000})
        page.set_default_timeout(60_000)
        page.on(
            "request",
            lambda x: x.url.startswith((address, "blob:", "data:")) or strays.append(x.url),
        )
        page.on("console", lambda x: "Content Security Policy" in x.text and strays.append(x.text))
        page.goto(address)
        yield page
        browser.close()
    assert strays == []


def settle(page):
    page.wait_for_timeout(300)
    page.locator("[data-test-script-state=notRunning]").wait_for()


def upload(page, name, content):
    page.locator("input[type=file]").first.set_input_files(
        {"name": name, "mimeType": "text/csv", "buffer": content}
    )


def choose(page, label, option):
    settle(page)
    page.get_by_role("combobox", name=label).click()
    page.get_by_role("option", name=option, exact=True).click()
    settle(page)


def enter(page, label, text):
    field = page.get_by_label(label, exact=True)
    field.fill(text)
    field.press("Enter")
    settle(page)


def click(page, text):
    page.locator("button:visible", has_text=text).first.click()


def go(page, name):
    page.get_by_test_id("stTopNavLink").filter(has_text=name).click()
    expect(page.get_by_role("heading", name=name, exact=True)).to_be_visible()


def curve_passes(page, epoch):
    """Waits until the drawn training curve goes beyond `epoch`, and returns where it ends."""
    script = """epoch => {
        const traces = document.querySelector('.js-plotly-plot')?.calcdata ?? [];
        const last = traces.find(points => points[0].trace.name === 'training')?.at(-1).x;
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
    curve_passes(page, drawn)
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


def test_foreign_hosts_and_origins_are_refused(port):
    handshake = {
        "Connection": "Upgrade",
        "Upgrade": "websocket",
        "Sec_WebSocket_Version": "13",
        "Sec_WebSocket_Key": "A" * 22 + "==",
    }
    assert status_of(port, "/_stcore/stream", Origin=f"http://127.0.0.1:{port}", **handshake) == 101
    assert status_of(port, "/_stcore/stream", Origin="http://elsewhere.invalid", **handshake) == 403
    assert status_of(port, "/", Origin="http://127.0.0.1:1") == 403
    assert status_of(port, "/", Host="elsewhere.invalid") == 403
