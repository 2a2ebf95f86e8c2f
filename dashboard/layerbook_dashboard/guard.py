"""Middleware that keeps other sites out, and keeps the page from calling any."""

import ipaddress
from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

POLICY = "default-src 'self' data: blob: 'unsafe-inline' 'wasm-unsafe-eval'; frame-ancestors 'self'"


def is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return False


class LocalOnly:
    """A foreign Host is DNS rebinding, and a foreign Origin is another site's script.

    Refusing the latter here also keeps Streamlit from looking up the machine's public address.
    """

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_policy(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message)["Content-Security-Policy"] = POLICY
            await send(message)

        if scope["type"] == "lifespan" or _is_local(Headers(scope=scope)):
            await self.app(scope, receive, send_with_policy)
        elif scope["type"] == "websocket":
            await send({"type": "websocket.close", "code": 1008})
        else:
            await PlainTextResponse("Layerbook serves this machine only.", 403)(
                scope, receive, send
            )


def _is_local(headers: Headers) -> bool:
    own = f"http://{headers.get('host', '')}"
    try:
        return is_loopback(urlsplit(own).hostname) and headers.get("origin", own) == own
    except ValueError:
        return False
