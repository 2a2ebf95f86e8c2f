"""The dashboard on loopback, and a user's actions in Chromium, timed inside the page."""

import os
import socket
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from time import sleep

from playwright.sync_api import Locator, Page

# From the user's last event, so that Playwright's own delays do not count.
STOPWATCH = """() => {
    const restart = () => { window.acted = performance.now(); window.done = 0 };
    for (const name of ['pointerup', 'keydown', 'change']) addEventListener(name, restart, true);
    addEventListener('animationstart', x => {
        if (x.animationName === 'working') window.busy = performance.now();
    }, true);
    const app = document.querySelector('[data-test-script-state]');
    new MutationObserver(() => {
        const isIdle = app.dataset.testScriptState === 'notRunning';
        window.done = isIdle ? performance.now() : 0;
        window.first = isIdle && !(window.first > window.acted) ? window.done : window.first;
    }).observe(app, {attributeFilter: ['data-test-script-state']});
}"""


@contextmanager
def serving(home: Path) -> Iterator[tuple[str, int]]:
    """Gives the address and the process id, once the port is open."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [sys.executable, "-m", "layerbook_dashboard", "--no-browser", "--port", str(port)]
    environment = os.environ | {"LAYERBOOK_HOME": str(home)}
    with subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL) as server:
        try:
            for _ in range(2_000):
                with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                    break
                sleep(0.01)
            yield f"http://127.0.0.1:{port}", server.pid
        finally:
            server.terminate()


def settled(page: Page, look: float = 1) -> float:
    """The seconds until the server had finished the page, at which the user then looks."""
    page.wait_for_function("() => window.done", polling=20)
    seconds = page.evaluate("(first - acted) / 1000")
    sleep(look)
    return seconds


def appears(page: Page, selector: str, text: str = "") -> float:
    script = """([selector, text]) => [...document.querySelectorAll(selector)]
        .some(x => x.textContent.includes(text)) && (performance.now() - window.acted) / 1000"""
    return page.wait_for_function(script, arg=[selector, text], polling=20).json_value()


def button(page: Page, text: str) -> Locator:
    return page.locator("button:visible", has_text=text).first


def go(page: Page, name: str, look: float = 1) -> float:
    page.get_by_test_id("stTopNavLink").filter(has_text=name).click()
    return settled(page, look)


def enter(page: Page, label: str, text: str) -> float:
    page.get_by_label(label, exact=True).fill(text)
    page.keyboard.press("Enter")
    return settled(page)
