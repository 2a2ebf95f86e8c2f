"""What a user waits for in Chromium, which shares the cores. Needs `chromium` on PATH."""

import argparse
import shutil
import tempfile
from collections import defaultdict
from pathlib import Path
from statistics import median
from time import perf_counter, sleep

from playwright.sync_api import Page, sync_playwright

import layerbook as lb
from driving import STOPWATCH, appears, button, enter, go, serving, settled
from inputs import INPUTS
from layerbook.training.progress import Progress
from layerbook.workspace.workspace import Workspace

MANY_RUNS, PAGES = "500 runs", ("Compare", "Use", "Data", "Network", "Train", "Evaluate")
IDLE_SECONDS = 35
"""In which a server compiles the examples, for its later starts too."""
FIRST_PAGE = {
    "the first page, ready for an upload": "input[type=file]",
    "its examples": ".st-key-run-xor button",
}
LIVE_CURVES = '[aria-label^="Chart: curves up"]:has(canvas)'
REDRAWS = """selector => new Promise(resolve => {
    const seen = new Set(), chart = () => document.querySelector(selector);
    const timer = setInterval(() => chart() && seen.add(chart().ariaLabel), 100);
    setTimeout(() => { clearInterval(timer); resolve(seen.size) }, 4000);
})"""
Times = dict[str, list[float]]


def visit(page: Page, home: Path, times: Times) -> None:
    started = perf_counter()
    with serving(home) as (address, _):
        page.goto(address)
        for what, selector in FIRST_PAGE.items():
            page.wait_for_function("x => document.querySelector(x)", arg=selector, polling=20)
            times[f"Start to {what}"].append(perf_counter() - started)
        page.evaluate(STOPWATCH)
        sleep(8)  # the user reads the first page
        page.locator(".st-key-run-gearbox button").click()
        trained = appears(page, "button", "Next: evaluate it")
        button(page, "Next: evaluate it").click()
        times["The gearbox example: Run, then Next, to its score"].append(
            trained + appears(page, "h5", "Right on")
        )
        go(page, "Train")
        enter(page, "Epochs", "100000")
        enter(page, "Batch size", "3")  # so that it lasts
        for label in ("Train", "Train again", "Train again"):
            button(page, label).click()
            watch(page, home, times)


def watch(page: Page, home: Path, times: Times) -> None:
    appears(page, "button", "Stop and keep")
    appears(page, "p", "Epoch ")
    sleep(1)
    before = progress(home)
    times["Redraws of the curve in a second"].append((page.evaluate(REDRAWS, LIVE_CURVES) - 1) / 4)
    watched = steps_a_second(before, progress(home))
    go(page, "Network", 0.5)
    before = progress(home)
    sleep(2)
    share = watched / steps_a_second(before, progress(home))
    times["Training's speed while watched, as a share"].append(share)
    page.get_by_test_id("stTopNavLink").filter(has_text="Train").click()
    button(page, "Train again").click()  # once that run has ended
    appears(page, "p", "Epoch ")
    sleep(1.5)
    button(page, "Stop and keep").click()
    times["Stop, on that example"].append(appears(page, ".st-key-continue"))
    settled(page)


def progress(home: Path) -> Progress:
    return Workspace(home).projects()[0].runs()[-1].progress()


def steps_a_second(before: Progress, after: Progress) -> float:
    return (after.step - before.step) / (after.seconds - before.seconds)


def walk(page: Page, file: Path, is_series: bool, repeats: int, times: Times) -> None:
    page.locator("input[type=file]").set_input_files(file)
    times["Upload to preview"].append(appears(page, "p", " rows and "))
    settled(page, 2)
    page.get_by_role("combobox", name="Column to predict").click()
    page.keyboard.type("y")
    page.get_by_role("option", name="y", exact=True).click()
    times["Choosing the target"].append(settled(page))
    times["The same, until progress shows"].append(page.evaluate("(busy - acted) / 1000"))
    if is_series:
        button(page, "Virtual sensor").click()
        settled(page)
    for repeat in range(repeats):
        times["An edit of the split"].append(enter(page, "Test share", f"0.1{repeat}"))
    go(page, "Network", 4)
    go(page, "Train")
    for repeat in range(repeats):
        label = "Time budget (s)" if is_series else "Epochs"
        times["An edit of the training settings"].append(enter(page, label, str(1_000 + repeat)))
    button(page, "Train").click()
    first_point = appears(page, f"{LIVE_CURVES}, .scatterlayer .trace")
    times["Train to the first point on the curve"].append(first_point)
    sleep(2)
    button(page, "Stop and keep").click()
    times["Stop, until the page says so"].append(appears(page, "p", "Stopped"))
    times["Stop, until every row is scored"].append(appears(page, "button", "Next: evaluate"))
    settled(page)
    turn_pages(page, repeats, times)


def first_verdict(page: Page) -> float:
    page.get_by_test_id("stTopNavLink").filter(has_text="Evaluate").click()
    seconds = appears(page, "h5", "interval")
    settled(page)
    return seconds


def turn_pages(page: Page, repeats: int, times: Times) -> None:
    times["Evaluate's first verdict"].append(first_verdict(page))
    for _ in range(repeats):
        for name in PAGES:
            times[f"Opening {name}"].append(go(page, name))


def with_many_runs(home: Path) -> str:
    project = Workspace(home).create_from_experiment(lb.example("gearbox"))
    draft = project.record().draft
    dataset = project.dataset(draft.data)
    for seed in range(500):
        project.start_run(draft).finish(lb.train(draft, dataset, seed=seed).finished())
    return f"/data?project={project.id}"


def measure(page: Page, name: str, home: Path, repeats: int) -> Times:
    times, place = defaultdict(list), with_many_runs(home) if name == MANY_RUNS else ""
    if not place:
        INPUTS[name]().to_csv(home / "input.csv", index=False)
    with serving(home) as (address, _):
        page.goto(address + place)
        page.get_by_role("heading").first.wait_for()
        page.evaluate(STOPWATCH)
        sleep(8)
        if place:
            turn_pages(page, repeats, times)
        else:
            walk(page, home / "input.csv", "steps" in name, repeats, times)
    return times


def print_table(columns: dict[str, Times]) -> None:
    print(f"\n| Medians | {' | '.join(columns)} |\n|---{'|---' * len(columns)}|")
    for action in max(columns.values(), key=len):
        cells = (f"{median(x[action]):.2f}" if x.get(action) else "" for x in columns.values())
        print(f"| {action} | {' | '.join(cells)} |", flush=True)


def main(names: list[str], starts: int, repeats: int) -> None:
    with sync_playwright() as playwright, tempfile.TemporaryDirectory() as folder:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))

        def new_page() -> Page:
            page = browser.new_page()
            page.set_default_timeout(120_000)
            return page

        first, later, columns = defaultdict(list), defaultdict(list), {}
        for _ in range(starts):
            home = Path(tempfile.mkdtemp(dir=folder))
            with new_page() as page:
                visit(page, home, first)
            with serving(home):
                sleep(IDLE_SECONDS)
            with new_page() as page:
                visit(page, home, later)
        for name in names:
            with new_page() as page:
                columns[name] = measure(page, name, Path(tempfile.mkdtemp(dir=folder)), repeats)
    for table in filter(None, [first and {"A first start": first, "A later one": later}, columns]):
        print_table(table)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=[*INPUTS, MANY_RUNS])
    parser.add_argument("--starts", type=int, default=3)
    parser.add_argument("--repeats", type=int, default=5)
    main(**vars(parser.parse_args()))
