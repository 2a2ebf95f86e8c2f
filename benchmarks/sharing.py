"""Ten browsers that train at once, and the server's memory over 200 runs. Needs `chromium`."""

import shutil
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle, takewhile
from pathlib import Path
from statistics import median
from time import sleep, time

import psutil
from playwright.sync_api import Page, sync_playwright
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from websockets.sync.client import connect

import layerbook as lb
from driving import STOPWATCH, button, go, serving
from inputs import mixed
from layerbook.workspace.project import Project
from layerbook.workspace.workspace import Workspace

USERS, RUNS, PAGES = 10, 200, ("Data", "Network", "Compare")
PRESS_AT = """(button, moment) => {
    setTimeout(() => button.click(), moment - Date.now());
    setInterval(() => document.body.textContent.includes('in line') && sawTheLine(), 1000);
}"""


def project_of(user: int, home: Path) -> Project:
    content = mixed(1_000 + user).to_csv(index=False).encode()
    project = Workspace(home).create_from_file(f"user {user}.csv", content)
    draft = project.record().draft.but(data={"targets": ["y"]}, network="mlp")
    project.edit(0, draft=draft.but(training=lb.Training(epochs=400)))
    return project


def wait_for(projects: list[Project], runs: int) -> None:
    while not all(project.run(runs).model_file.exists() for project in projects):
        sleep(0.1)


def server_answers(address: str, project: Project, is_over: Callable[[], bool]) -> list[float]:
    """The seconds until each page has been sent, as to a browser that has cores of its own."""
    seconds = []
    with connect(f"{address.replace('http', 'ws')}/_stcore/stream", max_size=None) as socket:
        for name in takewhile(lambda _: not is_over(), cycle(PAGES)):
            wanted = {"page_name": name.lower(), "query_string": f"project={project.id}"}
            started = time()
            socket.send(BackMsg(rerun_script=wanted).SerializeToString())
            while not ForwardMsg.FromString(socket.recv()).HasField("script_finished"):
                pass
            seconds.append(time() - started)
            sleep(1)
    return seconds


def at_once(pages: list[Page], projects: list[Project], address: str) -> None:
    changes, waiting = [], set()
    for user, page in enumerate(pages):
        page.expose_function("sawTheLine", lambda user=user: waiting.add(user))
    started = time() + 5
    for user, page in enumerate(pages):
        button(page, "Train").evaluate(PRESS_AT, 1000 * (started + 0.2 * user))
    while not all(project.runs() for project in projects):
        sleep(0.1)

    def is_over() -> bool:
        return all(project.run(1).model_file.exists() for project in projects)

    with ThreadPoolExecutor() as threads:
        answers = threads.submit(server_answers, address, projects[1], is_over)
        while not is_over():
            changes += [go(pages[0], name, 0.5) for name in PAGES]
    ended = sorted(range(USERS), key=lambda n: projects[n].run(1).model_file.stat().st_mtime)
    rows = [sum(project.run(1).record().summary.rows.values()) for project in projects]
    print(f"All had trained after {time() - started:.0f} s, in the order {ended}.")
    print(f"{len(waiting)} pages showed a place in line. Their runs had {rows} rows.")
    for what, times in (("A page change", changes), ("The server's answer", answers.result())):
        print(f"{what} meanwhile: median {median(times):.2f} s, at most {max(times):.2f} s.")


def many_runs(pages: list[Page], projects: list[Project], server: psutil.Process) -> None:
    """Two users train again and again, each time with another seed."""
    for page, project in zip(pages, projects, strict=True):
        record = project.record()
        project.edit(record.revision, draft=record.draft.but(training={"epochs": 2}))
        go(page, "Evaluate")
        go(page, "Train")
    for turn in range(1, RUNS // len(pages) + 1):
        for page, project in zip(pages, projects, strict=True):
            record = project.record()
            project.edit(record.revision, draft=record.draft.but(seed=turn))
            button(page, "Train again").click()
        wait_for(projects, turn + 1)
        for page in pages:
            page.get_by_text(f"Run {turn + 1}:").first.wait_for()
        if turn * len(pages) % 40 == 0:
            workers = sum(child.memory_info().rss / 1e6 for child in server.children())
            own = server.memory_info().rss / 1e6
            print(f"{turn * len(pages)} runs: server {own:.0f} MB, workers {workers:.0f} MB")


def main(home: Path) -> None:
    projects = [project_of(user, home) for user in range(USERS)]
    with sync_playwright() as playwright, serving(home) as (address, process):
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        pages = [browser.new_page() for _ in projects]
        for page, project in zip(pages, projects, strict=True):
            page.set_default_timeout(120_000)
            page.goto(f"{address}/train?project={project.id}")
            page.get_by_text(project.record().name).wait_for()
            page.evaluate(STOPWATCH)
        at_once(pages, projects, address)
        for page in pages[2:]:
            page.close()
        many_runs(pages[:2], projects[:2], psutil.Process(process))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary))
