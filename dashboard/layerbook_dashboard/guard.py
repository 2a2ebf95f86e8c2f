"""Middleware that keeps strangers and other sites out, and keeps the page from calling any."""

import ipaddress
import secrets
from collections.abc import Collection
from urllib.parse import urlsplit

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import HTMLResponse, PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

POLICY = "default-src 'self' data: blob: 'unsafe-inline' 'wasm-unsafe-eval'; frame-ancestors 'self'"
_ASKING = """<!doctype html><html lang="en"><meta charset="utf-8"><title>Layerbook</title>
<body style="font: 16px system-ui; max-width: 30em; margin: 20vh auto; color-scheme: light dark">
<h1>Layerbook</h1><form><p>{}</p>
<p><label>Access token <input name="token" type="password" autofocus required></label>
<button>Open</button></p>{}</form>"""
_WHERE = "It was printed where Layerbook was started."


def is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return False


class Guard:
    """A foreign Host is DNS rebinding, and a foreign Origin is another site's script.

    Refusing the latter here also keeps Streamlit from looking up the machine's public address.
    """

    def __init__(self, app: ASGIApp, token: str | None = None, names: Collection[str] = ()) -> None:
        """`names` are the server's own, beside loopback's and the address that was called."""
        self.app, self.token, self.names = app, token, {name.lower() for name in names}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_policy(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message)["Content-Security-Policy"] = POLICY
            await send(message)

        instead = None if scope["type"] == "lifespan" else self._instead(HTTPConnection(scope))
        if instead and scope["type"] == "websocket":
            await send({"type": "websocket.close", "code": 1008})
        else:
            await (instead or self.app)(scope, receive, send_with_policy)

    def _instead(self, request: HTTPConnection) -> Response | None:
        """The answer to a request that does not reach the dashboard."""
        if not self._is_own(request):
            reason = "Layerbook is not served under that name, or to that site. See --allow-host."
            return PlainTextResponse(reason, 403)
        if self.token is None:
            return None
        # Cookies know no ports, and one machine may run several servers.
        cookie = f"layerbook-{(request.scope.get('server') or [0])[-1]}"
        given = request.query_params.get("token")
        if self._is_token(given):
            # The token leaves the address, so that a shared link does not carry it.
            rest = request.url.remove_query_params("token").query
            response = RedirectResponse(f"/{request.url.path.lstrip('/')}?{rest}".rstrip("?"), 303)
            is_secure = request.url.scheme == "https"
            response.set_cookie(cookie, self.token, httponly=True, secure=is_secure)
            return response
        header = request.headers.get("authorization", "").removeprefix("token ")
        if self._is_token(request.cookies.get(cookie)) or self._is_token(header):
            return None
        said = "This dashboard needs its access token." if given is None else "That token is wrong."
        return HTMLResponse(_ASKING.format(f"{said} {_WHERE}", _kept_place(request)), 403)

    def _is_token(self, given: str | None) -> bool:
        return secrets.compare_digest((given or "").encode(), (self.token or "").encode())

    def _is_own(self, request: HTTPConnection) -> bool:
        host = request.headers.get("host", "")
        try:
            name = urlsplit(f"//{host}").hostname
        except ValueError:
            return False
        called = (request.scope.get("server") or [""])[0]
        is_known = is_loopback(name) or name in {*self.names, called}
        # A proxy in front may speak https.
        origins = (None, f"http://{host}", f"https://{host}")
        return is_known and request.headers.get("origin") in origins


def _kept_place(request: HTTPConnection) -> str:
    """So that a colleague's link still leads to its project."""
    values = {name: request.query_params.get(name, "") for name in ("project", "run")}
    return "".join(
        f'<input type="hidden" name="{name}" value="{value}">'
        for name, value in values.items()
        if value.isalnum()
    )
