"""Who may talk to the server: its own pages, and on a chosen address only with the token."""

import os
import secrets
import socket
from dataclasses import dataclass
from ipaddress import ip_address
from pathlib import Path
from typing import Self

from starlette.datastructures import Headers, MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose

LOOPBACK = "127.0.0.1"
_LOCAL_NAMES = (LOOPBACK, "localhost", "::1")
_TOKEN_BYTES = 32
_COOKIE_SECONDS = 30 * 24 * 3600
_FOREIGN = "Shapewright answers only its own pages, at the address that it printed."
_NO_TOKEN = "This workbench needs its token. Open the whole address that its terminal shows."


@dataclass(frozen=True)
class Access:
    names: tuple[str, ...] = _LOCAL_NAMES
    """What a browser may call this server. The first is the one to print."""
    any_address: bool = False
    """Whether every IP address will do too. Unlike a name, none can be rebound to another host."""
    token: str | None = None

    @classmethod
    def shared(cls, host: str, token: str) -> Self:
        """For a server that listens on `host`."""
        if _is_address(host) and ip_address(host).is_unspecified:
            own = socket.gethostname().lower()
            return cls((own, f"{own}.local", *_LOCAL_NAMES), True, token)
        return cls((host.lower(), *_LOCAL_NAMES), True, token)

    def url(self, port: int) -> str:
        name = f"[{self.names[0]}]" if ":" in self.names[0] else self.names[0]
        return f"http://{name}:{port}" + (f"/?token={self.token}" if self.token else "")


def stored_token(path: Path) -> str:
    """The token in a file that only its owner can read. Open tabs stay valid through a restart."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with os.fdopen(os.open(path, os.O_RDWR | os.O_CREAT, 0o600), "r+", encoding="utf-8") as file:
        if not (token := file.read().strip()):
            file.write(token := secrets.token_urlsafe(_TOKEN_BYTES))
    return token


def guard(inner: ASGIApp, access: Access) -> ASGIApp:
    """Stand before every route and the websocket."""

    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await inner(scope, receive, send)
        elif (answer := answer_at_door(HTTPConnection(scope), access)) is None:
            await inner(scope, receive, _confined(send, Headers(scope=scope)["host"]))
        else:
            closing = WebSocketClose(code=1008)
            await (closing if scope["type"] == "websocket" else answer)(scope, receive, send)

    return guarded


def answer_at_door(request: HTTPConnection, access: Access) -> Response | None:
    """None for a request that may pass."""
    if not _is_from_own_page(request.headers, access):
        return PlainTextResponse(_FOREIGN, 403)
    if access.token is None:
        return None
    # Browsers share cookies among a host's ports, where other workbenches may be.
    cookie = f"shapewright-{request.url.port}"
    if _matches(request.query_params.get("token"), access.token):
        # The token leaves the address bar, and with it screenshots and copied links.
        welcome = RedirectResponse(request.url.remove_query_params("token"), 303)
        welcome.set_cookie(cookie, access.token, _COOKIE_SECONDS, httponly=True, samesite="lax")
        return welcome
    if _matches(request.cookies.get(cookie), access.token):
        return None
    return PlainTextResponse(_NO_TOKEN, 403)


def _is_from_own_page(headers: Headers, access: Access) -> bool:
    """False for what another website makes a browser send here, directly or by DNS rebinding."""
    host = headers.get("host", "")
    name, _, port = host.rpartition(":")
    name = (name if port.isdecimal() and len(port) <= 5 and int(port) < 2**16 else host).lower()
    if name.startswith("[") and name.endswith("]"):
        name = name[1:-1]
    elif ":" in name:
        return False
    # Images and scripts that another site embeds are requested without an Origin.
    embedded = (
        headers.get("sec-fetch-site") in ("cross-site", "same-site")
        and headers.get("sec-fetch-dest") != "document"
    )
    return (
        (name in access.names or (access.any_address and _is_address(name)))
        # To the letter: given any other origin, Streamlit asks a web service for our address.
        and headers.get("origin", f"http://{host}") == f"http://{host}"
        and not embedded
    )


def _confined(send: Send, host: str) -> Send:
    """Have the browser itself refuse whatever a page would fetch from, or send to, other hosts."""
    policy = (
        f"default-src 'self' ws://{host} data: blob: 'unsafe-inline' 'unsafe-eval'; "
        "form-action 'self'; frame-ancestors 'self'"
    )

    async def confined(message: Message) -> None:
        if message["type"] == "http.response.start":
            MutableHeaders(scope=message).append("Content-Security-Policy", policy)
        await send(message)

    return confined


def _matches(given: str | None, token: str) -> bool:
    return secrets.compare_digest((given or "").encode(errors="replace"), token.encode())


def _is_address(name: str) -> bool:
    try:
        ip_address(name)
    except ValueError:
        return False
    return True
