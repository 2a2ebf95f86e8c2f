"""A server with an access token. It listens on loopback here, where a token can be asked for."""

import asyncio
import re

import psutil
import pytest
from playwright.sync_api import expect, sync_playwright
from starlette.responses import PlainTextResponse

import layerbook as lb
from browser import (
    HANDSHAKE,
    answer_to,
    choose,
    click,
    enter,
    free_port,
    go,
    serving,
    status_of,
    upload,
    visiting,
)
from layerbook.workspace.workspace import Workspace
from layerbook_dashboard import server
from layerbook_dashboard.guard import Guard
from samples import churners, csv, wait_for

TOKEN = "a-token-for-the-tests"
ROUTES = [
    ("GET", "/"),
    ("GET", "/train"),
    ("GET", "/favicon.png"),
    ("GET", "/_stcore/health"),
    ("GET", "/_stcore/host-config"),
    ("GET", "/_stcore/metrics"),
    ("GET", "/media/0123.csv"),
    ("PUT", "/_stcore/upload_file/a/b"),
    ("OPTIONS", "/_stcore/upload_file/a/b"),
]


def test_every_route_needs_the_token(tmp_path):
    (tmp_path / "secret.txt").write_text("a secret")
    with serving(tmp_path, port := free_port(), LAYERBOOK_TOKEN=TOKEN):
        for wrong in ({}, {"Authorization": "token wrong"}, {"Cookie": f"layerbook-{port}=é"}):
            assert {status_of(port, path, method, **wrong) for method, path in ROUTES} == {403}
            assert status_of(port, "/_stcore/stream", **HANDSHAKE, **wrong) == 403
        assert status_of(port, "/?token=") == status_of(port, f"/?token={TOKEN[:-1]}") == 403

        opened = answer_to(port, f"//elsewhere.invalid/train?project=12&token={TOKEN}")
        assert opened.getheader("Location") == "/elsewhere.invalid/train?project=12"
        cookie = opened.getheader("Set-Cookie")
        assert "HttpOnly" in cookie
        known = {"Cookie": cookie.partition(";")[0]}
        assert status_of(port, **known) == status_of(port, Authorization=f"token {TOKEN}") == 200
        assert status_of(port, "/_stcore/stream", **HANDSHAKE, **known) == 101
        for foreign in ({"Host": "elsewhere.invalid"}, {"Origin": "http://elsewhere.invalid"}):
            assert status_of(port, **known, **foreign) == 403
            assert status_of(port, "/_stcore/stream", **HANDSHAKE, **known, **foreign) == 403
        for path in (
            "/static/../../../secret.txt",
            "/app/static/secret.txt",
            "/media/../secret.txt",
        ):
            assert b"a secret" not in answer_to(port, path, **known).body
    assert f"http://127.0.0.1:{port}/?token={TOKEN}" in (tmp_path / "log").read_text()


@pytest.mark.parametrize(
    ("host", "names", "has_token"),
    [
        ("localhost", [], False),
        ("::1", [], False),
        ("127.0.0.1", ["proxy.example"], True),
        *((host, [], True) for host in ("0.0.0.0", "::", "", "192.0.2.7", "desk.example")),
    ],
)
def test_anything_but_loopback_gets_a_new_token(monkeypatch, host, names, has_token):
    """Nothing is bound or started."""
    tokens = []

    class App:
        def __init__(self, script, lifespan, middleware):
            tokens.append(middleware[0].kwargs["token"])

        def run(self, config):
            assert config["logger.hideWelcomeMessage"]

    monkeypatch.setattr(server, "_free_port", lambda *_: 1)
    monkeypatch.setattr(server.st, "App", App)
    for _ in range(2):
        server.serve(host, None, names=names)
    assert tokens[0] != tokens[1] and len(tokens[0]) == 48 if has_token else tokens == [None] * 2


@pytest.mark.parametrize(
    ("host", "status"),
    [("192.0.2.7:80", 200), ("Desk:80", 200), ("192.0.2.8:80", 403), ("desk.evil:80", 403)],
)
def test_a_shared_server_answers_to_its_own_names_and_address(host, status):
    sent = []

    async def send(message):
        sent.append(message)

    headers = [(b"host", host.encode()), (b"authorization", f"token {TOKEN}".encode())]
    scope = {"type": "http", "server": ("192.0.2.7", 80), "headers": headers, "query_string": b""}
    asyncio.run(Guard(PlainTextResponse("in"), TOKEN, ["desk"])(scope, None, send))
    assert sent[0]["status"] == status


def test_a_short_token_is_refused(monkeypatch):
    monkeypatch.setenv("LAYERBOOK_TOKEN", "1234")
    with pytest.raises(lb.LayerbookError, match="16 or more"):
        server.serve("127.0.0.1", None)


def test_behind_the_token_a_run_outlasts_a_killed_server_and_no_process_does(tmp_path, chromium):
    port = free_port()
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=chromium) as browser,
        serving(tmp_path, port, LAYERBOOK_TOKEN=TOKEN, ON_DEMAND="1") as first,
        visiting(browser, port) as page,
    ):
        page.get_by_label("Access token").fill(TOKEN)
        click(page, "Open")
        upload(page, "churn.csv", csv(churners()))
        choose(page, "Column to predict", "churn")
        go(page, "Train")
        enter(page, "Epochs", "100000")
        page.locator("button:visible", has_text="Train").first.dblclick()
        (project,) = Workspace(tmp_path / "home").projects()
        wait_for(project.run(1).can_go_on)
        assert len(project.runs()) == 1 and "token" not in page.url
        workers = psutil.Process(first.pid).children(recursive=True)
        first.kill()
        first.wait()
        wait_for(lambda: workers and not any(map(is_running, workers)))
        reached = project.run(1).checkpoint().progress.step

        with serving(tmp_path, port, LAYERBOOK_TOKEN=TOKEN, ON_DEMAND="1"):
            page.reload()
            expect(page.get_by_text("It was interrupted")).to_be_visible()
            click(page, "Continue")
            assert wait_for(project.run(2).progress).step > reached
            click(page, "Stop and keep")
            expect(page.get_by_text(re.compile("Run 2.*Stopped after"))).to_be_visible()
            go(page, "Use")
            with page.expect_download() as download:
                click(page, "Download the model")
            assert lb.Model.load(download.value.path()).encoding.classes == ("no", "yes")


def is_running(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
