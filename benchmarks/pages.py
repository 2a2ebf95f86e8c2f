"""What a user waits for in Chromium, with a simulated table of 100,000 x 30 loaded.

An action is timed until the server has finished the page. Needs `chromium` on PATH.
"""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from statistics import median
from time import perf_counter, sleep

from playwright.sync_api import Locator, Page, sync_playwright

from inputs import mixed

REPEATS = 5
seconds: dict[str, list[float]] = defaultdict(list)

# Timed inside the page, from the user's last event, so that Playwright's own delays do not count.
STOPWATCH = """() => {
    const restart = () => { window.acted = performance.now(); window.done = 0 };
    for (const name of ['pointerup', 'keydown']) addEventListener(name, restart, true);
    const app = document.querySelector('[data-test-script-state]');
    new MutationObserver(() => {
        window.done = app.dataset.testScriptState === 'notRunning' ? performance.now() : 0;
    }).observe(app, {attributeFilter: ['data-test-script-state']});
}"""


@contextmanager
def timed(action: str) -> Iterator[None]:
    started = perf_counter()
    yield
    seconds[action].append(perf_counter() - started)


def settled(page: Page, action: str | None = None) -> None:
    page.wait_for_function("() => window.done")
    sleep(2)  # the user looks at the result
    if action:
        seconds[action].append(page.evaluate("(done - acted) / 1000"))


def button(page: Page, text: str) -> Locator:
    return page.locator("button:visible", has_text=text).first


def go(page: Page, name: str, action: str | None = None) -> None:
    page.get_by_test_id("stTopNavLink").filter(has_text=name).click()
    settled(page, action)


def enter(page: Page, label: str, text: str, action: str | None = None) -> None:
    page.get_by_label(label, exact=True).fill(text)
    page.keyboard.press("Enter")
    settled(page, action)


def appears(page: Page, selector: str, action: str) -> None:
    script = "selector => document.querySelector(selector) && (performance.now() - acted) / 1000"
    seconds[action].append(page.wait_for_function(script, arg=selector, polling=20).json_value())


def walk(page: Page, table: Path) -> None:
    page.evaluate(STOPWATCH)
    sleep(8)  # the user reads the first page
    with timed("The gearbox example, Run to its score"):
        page.locator(".st-key-run-gearbox button").click()
        button(page, "Next: evaluate it").click()
        page.get_by_text("Right on").wait_for()
    go(page, "Projects")
    with timed("Upload to preview"):
        page.locator("input[type=file]").set_input_files(table)
        page.get_by_text("has 100,000 rows").wait_for()
    sleep(2)
    page.get_by_role("combobox", name="Column to predict").click()
    page.keyboard.type("y")
    page.get_by_role("option", name="y", exact=True).click()
    settled(page, "Choosing the target")
    for seed in range(1, REPEATS + 1):
        enter(page, "Split seed", str(seed), "An edit of the split")
    go(page, "Network")
    go(page, "Train")
    for repeat in range(REPEATS):
        enter(page, "Epochs", str(1_000 + repeat), "An edit of the training settings")
    button(page, "Train").click()
    appears(page, ".scatterlayer .trace", "Train to the first point on the curve")
    sleep(2)
    button(page, "Stop and keep").click()
    appears(page, ".st-key-continue", "Stop")
    sleep(2)
    for _ in range(REPEATS):
        for name in ("Evaluate", "Compare", "Use", "Data", "Network", "Train"):
            go(page, name, f"Opening {name}")


def main(folder: Path) -> None:
    mixed(100_000).to_csv(folder / "table.csv", index=False)
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [sys.executable, "-m", "layerbook_dashboard", "--no-browser", "--port", str(port)]
    environment = os.environ | {"LAYERBOOK_HOME": str(folder)}
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        sleep(2)
        with subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL) as server:
            try:
                with timed("Start to the first page"):
                    for _ in range(2_000):
                        with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                            break
                        sleep(0.01)
                    page.goto(f"http://127.0.0.1:{port}")
                    page.wait_for_function(
                        "() => document.querySelector('input[type=file]')", polling=20
                    )
                walk(page, folder / "table.csv")
            finally:
                server.terminate()
    print("| Action | Median | Times measured |\n|---|---|---|")
    for action, times in seconds.items():
        print(f"| {action} | {median(times):.2f} s | {len(times)} |")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary))
