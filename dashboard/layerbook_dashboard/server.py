"""Serving the dashboard: beyond loopback only with a token, and with no call to any other host."""

import errno
import os
import re
import secrets
import socket
import sys
import tomllib
import webbrowser
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager
from pathlib import Path
from threading import Timer
from typing import Any

import streamlit as st
from starlette.middleware import Middleware
from streamlit.elements import spinner

from layerbook.errors import LayerbookError
from layerbook.files import shipped
from layerbook.machine import share_one_heap
from layerbook_dashboard import services
from layerbook_dashboard.guard import Guard, is_loopback

FIRST_PORT = 8501
EVERY_ADDRESS = ("0.0.0.0", "::")
SHORTEST_TOKEN = 16
SPINNER_SECONDS = 0.25

# An installed app does not find a config.toml, so these cannot be left to one.
SAFE_SETTINGS = {
    "browser.gatherUsageStats": False,
    "client.showErrorDetails": "none",
    "client.showErrorLinks": False,
    # Streamlit's own CSV export would let the user's text become a formula.
    "client.disableDataExport": True,
    "client.toolbarMode": "viewer",
    "global.disableWidgetStateDuplicationWarning": True,
    "logger.enableRich": False,
    # To print its own addresses, Streamlit would ask an outside host for the public one.
    "logger.hideWelcomeMessage": True,
    "logger.level": "warning",
    "runner.magicEnabled": False,
    "runner.postScriptGC": False,
    "server.enableAgentApi": False,
    "server.enableStaticServing": False,
    "server.enableXsrfProtection": True,
    "server.fileWatcherType": "none",
    "server.headless": True,
    "server.maxUploadSize": 2048,
}


def serve(
    host: str,
    port: int | None,
    *,
    names: Sequence[str] = (),
    cluster: str | None = None,
    open_browser: bool = False,
) -> None:
    """`names` are further ones under which it is reached, as through a proxy."""
    host = "127.0.0.1" if host == "localhost" else host or EVERY_ADDRESS[0]
    is_shared = bool(names) or not is_loopback(host)
    token, port = _token(is_shared), _free_port(host, port)
    names = [*names, *[socket.gethostname()] * (not is_loopback(host))]
    own = "localhost" if host in EVERY_ADDRESS else host
    addresses = [
        f"http://{f'[{name}]' if ':' in name else name}:{port}/{f'?token={token}' * bool(token)}"
        for name in dict.fromkeys([own, *names])
    ]

    @asynccontextmanager
    async def lifespan(_: Any) -> AsyncIterator[None]:
        services.cluster = cluster
        services.get_ready()
        print("Layerbook is at", *addresses, sep="\n    ")
        shared = "Whoever has the token can open every project. " * bool(token)
        print(f"{shared}Ctrl+C stops it.", flush=True)
        if open_browser:
            Timer(0.3, webbrowser.open, addresses[:1]).start()
        yield
        services.close()

    # Its idle threads spin, on the cores that the workers and the browser need.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    share_one_heap()
    sys.setswitchinterval(0.001)  # or work in the background would hold each request up
    theme = tomllib.loads((shipped(".streamlit") / "config.toml").read_text(encoding="utf-8"))
    vars(spinner)["DELAY_SECS"] = SPINNER_SECONDS  # Streamlit has no setting for it
    guard = Middleware(Guard, token=token, names=[own, *names])
    app = st.App(Path(__file__).with_name("app.py"), lifespan=lifespan, middleware=[guard])
    app.run(config=_dotted(theme) | SAFE_SETTINGS | {"server.address": host, "server.port": port})


def _token(is_shared: bool) -> str | None:
    if not (token := os.environ.get("LAYERBOOK_TOKEN")):
        return secrets.token_hex(24) if is_shared else None
    if not re.fullmatch(rf"[A-Za-z0-9_-]{{{SHORTEST_TOKEN},}}", token):
        raise LayerbookError(
            f"LAYERBOOK_TOKEN must be {SHORTEST_TOKEN} or more letters, digits, '-' or '_'. "
            "Change it, or unset it."
        )
    return token


def _free_port(host: str, wanted: int | None) -> int:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    for port in range(FIRST_PORT, FIRST_PORT + 50) if wanted is None else [wanted]:
        try:
            with socket.create_server((host, port), family=family) as probe:
                return int(probe.getsockname()[1])
        except (OSError, OverflowError) as error:
            if getattr(error, "errno", None) not in (errno.EADDRINUSE, errno.EACCES, None):
                message = f"'{host}' is no address of this machine. Choose another with --host."
                raise LayerbookError(message) from error
    raise LayerbookError(f"Port {port} is in use or not allowed. Choose another with --port.")


def _dotted(settings: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in settings.items():
        flat |= (
            _dotted(value, f"{prefix}{key}.") if isinstance(value, dict) else {prefix + key: value}
        )
    return flat
