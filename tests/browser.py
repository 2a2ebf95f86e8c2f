"""Fixtures that start the real server and real Chromium, and a user's actions on a page."""

import http.client
import os
import re
import socket
import subprocess
import sys
from contextlib import closing, contextmanager, suppress

import pytest
from playwright.sync_api import TimeoutError as BrowserTimeout
from playwright.sync_api import expect, sync_playwright

from layerbook.workspace.workspace import Workspace
from samples import csv, wait_for

# Streamlit's address look-ups are stubbed, so that a fault shows in the log and nothing is sent.
# With ON_DEMAND, no time goes to compiling networks that the tests never train.
SERVER = """
import os, sys
from streamlit import net_util
from layerbook_dashboard.cli import main
net_util.get_external_ip = net_util.get_internal_ip = lambda: print("LOOK-UP", flush=True)
if os.environ.get("ON_DEMAND"):
    from layerbook.workspace.scheduler import Scheduler
    Scheduler.compile_ahead = Scheduler.compile_examples = lambda *_: None
sys.exit(main(sys.argv[1:]))
"""

HANDSHAKE = {
    "Connection": "Upgrade",
    "Upgrade": "websocket",
    "Sec_WebSocket_Version": "13",
    "Sec_WebSocket_Key": "A" * 22 + "==",
}

# A page has settled when the server has answered all it was sent, and that has been drawn.
LISTENER = """window.WebSocket = class extends WebSocket {
    constructor(...settings) {
        super(...settings);
        this.addEventListener('message', () => { window.heard = performance.now() });
    }
    send(message) { window.heard = Infinity; super.send(message) }
}"""
SETTLED = """async () => {
    const idle = () => new Promise(x => requestAnimationFrame(() => requestIdleCallback(x)));
    await idle();
    const start = performance.now();
    while (performance.now() < start + 120) await idle();
    return window.heard < start && !!document.querySelector('[data-test-script-state=notRunning]');
}"""

expect.set_options(timeout=60_000)


def answer_to(port, path="/_stcore/health", method="GET", **headers):
    with suppress(OSError), closing(http.client.HTTPConnection("127.0.0.1", port)) as connection:
        sent = {name.replace("_", "-"): x for name, x in headers.items()}
        connection.request(method, path, headers=sent)
        answer = connection.getresponse()
        answer.body = b"" if answer.status == 101 else answer.read()
        return answer
    return None


def status_of(*arguments, **headers):
    return getattr(answer_to(*arguments, **headers), "status", None)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextmanager
def serving(folder, port, python=sys.executable, **variables):
    command = [python, "-c", SERVER, "--no-browser", "--port", str(port)]
    environment = os.environ | {"LAYERBOOK_HOME": str(folder / "home")} | variables
    with (
        (folder / "log").open("w") as log,
        subprocess.Popen(command, cwd=folder, env=environment, stdout=log, stderr=log) as server,
    ):
        try:
            wait_for(lambda: status_of(port))
            yield server
        finally:
            server.terminate()
    printed = (folder / "log").read_text()
    assert not re.search("LOOK-UP|Traceback", printed), printed


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    """The workspace of the server on `port`."""
    return Workspace(tmp_path_factory.mktemp("server") / "home")


@pytest.fixture(scope="module")
def port(served):
    with serving(served.folder.parents[1], port := free_port(), ON_DEMAND="1"):
        yield port


@pytest.fixture(scope="module")
def browser(chromium):
    """One for a module, so that its tests share the cache of the page's scripts."""
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        yield browser.new_context(viewport={"width": 1280, "height": 1000})
        browser.close()


@contextmanager
def visiting(browser, port, place=""):
    """Fails if the page asks any other host for anything, or tries to."""
    address, strays = f"http://127.0.0.1:{port}", []
    with closing(browser.new_page()) as page:
        page.set_default_timeout(60_000)
        page.add_init_script(LISTENER)
        page.on(
            "request",
            lambda x: x.url.startswith((address, "blob:", "data:")) or strays.append(x.url),
        )
        page.on("console", lambda x: "Content Security Policy" in x.text and strays.append(x.text))
        page.goto(address + place)
        yield page
    assert strays == []


@pytest.fixture
def page(browser, port):
    with visiting(browser, port) as page:
        yield page


def opening(workspace, page, frame, target, **settings):
    """The address of a page of a new project, for tests that are not about the steps to it."""
    project = workspace.create_from_file("table.csv", csv(frame))
    project.edit(0, project.record().draft.but(data={"targets": [target]}, **settings))
    return f"/{page}?project={project.id}"


def settle(page):
    wait_for(lambda: page.evaluate(SETTLED))


def upload(page, name, content):
    page.locator("input[type=file]").first.set_input_files(
        {"name": name, "mimeType": "text/csv", "buffer": content}
    )


def choose(page, label, option):
    """A list closes when the page scrolls, as it does while the charts above it arrive."""
    box = page.get_by_role("combobox", name=label)
    wanted = page.get_by_role("option", name=option, exact=True)
    for is_last in (False, False, True):
        settle(page)
        box.click()
        with suppress(*[] if is_last else [BrowserTimeout]):
            wanted.click(timeout=None if is_last else 5_000)
            break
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
