"""Serving the dashboard: on loopback only, and with no request to any other host."""

import ipaddress
import socket
import tomllib
import webbrowser
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from pathlib import Path
from threading import Timer
from typing import Any

import streamlit as st
from starlette.middleware import Middleware

from layerbook.errors import LayerbookError
from layerbook.files import shipped
from layerbook_dashboard import services
from layerbook_dashboard.guard import LocalOnly, is_loopback

FIRST_PORT = 8501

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
    "logger.level": "warning",
    "runner.magicEnabled": False,
    "server.enableAgentApi": False,
    "server.enableStaticServing": False,
    "server.enableXsrfProtection": True,
    "server.fileWatcherType": "none",
    "server.headless": True,
    "server.maxUploadSize": 2048,
}


def serve(host: str, port: int | None, cluster: str | None, *, open_browser: bool) -> None:
    if not is_loopback(host):
        raise LayerbookError(
            f"The dashboard has no login, so it serves this machine only and '{host}' is refused. "
            "Leave --host out, and reach it from elsewhere through an SSH tunnel."
        )
    host = "127.0.0.1" if host == "localhost" else host
    port = _free_port(host, port)

    @asynccontextmanager
    async def lifespan(_: Any) -> AsyncIterator[None]:
        services.cluster = cluster
        services.get_ready()
        if open_browser:
            Timer(
                0.3, webbrowser.open, [f"http://{f'[{host}]' if ':' in host else host}:{port}"]
            ).start()
        yield
        services.close()

    theme = tomllib.loads((shipped(".streamlit") / "config.toml").read_text(encoding="utf-8"))
    app = st.App(
        Path(__file__).with_name("app.py"), lifespan=lifespan, middleware=[Middleware(LocalOnly)]
    )
    app.run(config=_dotted(theme) | SAFE_SETTINGS | {"server.address": host, "server.port": port})


def _free_port(host: str, wanted: int | None) -> int:
    family = socket.AF_INET6 if ipaddress.ip_address(host).version == 6 else socket.AF_INET
    for port in range(FIRST_PORT, FIRST_PORT + 50) if wanted is None else [wanted]:
        try:
            with socket.create_server((host, port), family=family) as probe:
                return int(probe.getsockname()[1])
        except (OSError, OverflowError):
            continue
    raise LayerbookError(f"Port {port} is in use or not allowed. Choose another with --port.")


def _dotted(settings: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in settings.items():
        flat |= (
            _dotted(value, f"{prefix}{key}.") if isinstance(value, dict) else {prefix + key: value}
        )
    return flat
