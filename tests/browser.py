"""Fixtures that start the real server and real Chromium, and a user's actions on a page."""

import http.client
import os
import re
import socket
import subprocess
import sys
from contextlib import closing, suppress

import pytest
from playwright.sync_api import expect, sync_playwright

from samples import wait_for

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
