"""The web server: Streamlit and our own routes, for this machine's browser alone."""

import os
import socket
import sys
import webbrowser
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from threading import Thread

import streamlit as st
import uvicorn
from starlette.datastructures import Headers
from starlette.middleware import Middleware
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send
from starlette.websockets import WebSocketClose
from streamlit.web.bootstrap import load_config_options

from shapewright.engine.errors import ShapewrightError
from shapewright.workbench import app
from shapewright.workbench.editor.routes import ROUTES

DEFAULT_PORT = 8501
MAX_UPLOAD_MEGABYTES = 4096
_LOOPBACK = "127.0.0.1"
_LOCAL_NAMES = (_LOOPBACK, "localhost", "[::1]")
_STREAMLIT_OPTIONS = {
    "browser.gatherUsageStats": False,
    "client.showErrorDetails": "none",
    "client.showErrorLinks": False,
    "client.toolbarMode": "minimal",
    "global.developmentMode": False,
    "server.address": _LOOPBACK,
    "server.baseUrlPath": "",
    "server.enableAgentApi": False,
    "server.fileWatcherType": "none",
    "server.headless": True,
    "server.maxUploadSize": MAX_UPLOAD_MEGABYTES,
    # A full collection after each rerun would take longer than most reruns do.
    "runner.postScriptGC": False,
    "theme.base": str(Path(__file__).with_name("theme.toml")),
}


def serve(port: int | None, open_browser: bool) -> None:
    """Serve until interrupted: on `port`, or else on the default port or any free one."""
    listener = listen(port)
    port = listener.getsockname()[1]
    url = f"http://{_LOOPBACK}:{port}"

    @asynccontextmanager
    async def announce(_: st.App) -> AsyncIterator[None]:
        print(f"Shapewright is at {url} (Ctrl+C stops it)", file=sys.stderr, flush=True)
        if open_browser:
            Thread(target=webbrowser.open, args=(url,), daemon=True).start()
        yield

    site = st.App(
        app.main,
        routes=ROUTES,
        middleware=[Middleware(local_only)],
        lifespan=announce,
        on_script_error=app.explain_failure,
    )
    load_config_options({**_STREAMLIT_OPTIONS, "server.port": port})
    config = uvicorn.Config(site, log_level="warning", timeout_graceful_shutdown=2)
    uvicorn.Server(config).run(sockets=[listener])


def listen(port: int | None, default: int = DEFAULT_PORT) -> socket.socket:
    try:
        return socket.create_server((_LOOPBACK, default if port is None else port))
    except OSError as error:
        if port is None:
            return listen(0)
        raise ShapewrightError(
            f"Cannot listen on port {port}: {os.strerror(error.errno or 0)}. "
            "Choose another with --port, or leave it out to get a free one."
        ) from error


def local_only(inner: ASGIApp) -> ASGIApp:
    """Refuse what another website makes a browser send here, directly or by DNS rebinding."""

    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan" or _is_local(Headers(scope=scope)):
            await inner(scope, receive, send)
        elif scope["type"] == "websocket":
            await WebSocketClose(code=1008)(scope, receive, send)
        else:
            refusal = PlainTextResponse("Shapewright answers only its own pages.", 403)
            await refusal(scope, receive, send)

    return guarded


def _is_local(headers: Headers) -> bool:
    host = headers.get("host", "").lower()
    name, _, port = host.rpartition(":")
    own_origin = f"http://{host}"
    # Images and scripts that another site embeds are requested without an Origin.
    embedded = (
        headers.get("sec-fetch-site") in ("cross-site", "same-site")
        and headers.get("sec-fetch-dest") != "document"
    )
    return (
        (name if port.isdigit() else host) in _LOCAL_NAMES
        and headers.get("origin", own_origin).lower() == own_origin
        and not embedded
    )
