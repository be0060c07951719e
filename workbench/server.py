"""The web server: Streamlit and our own routes, by default for this machine's browser alone."""

import errno
import socket
import sys
import time
import webbrowser
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from threading import Thread

import numpy as np
import streamlit as st
import uvicorn
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import RedirectResponse
from starlette.routing import Route
from streamlit.web.bootstrap import load_config_options

from shapewright.engine.errors import ShapewrightError
from shapewright.engine.fitting.starter import starter_model
from shapewright.workbench import app
from shapewright.workbench.access import LOOPBACK, Access, guard, stored_token
from shapewright.workbench.editor.routes import ROUTES
from shapewright.workbench.tasks.projects import home

DEFAULT_PORT = 8501
MAX_UPLOAD_MEGABYTES = 4096
_SECONDS_BETWEEN_PORT_NOTES = 5
_SHARING = (
    "Whoever has this address can read and change your projects and files, and the connection "
    "is not encrypted. Share it only on a network that you trust."
)
_STREAMLIT_OPTIONS = {
    "browser.gatherUsageStats": False,
    "client.showErrorDetails": "none",
    "client.showErrorLinks": False,
    "client.toolbarMode": "minimal",
    "global.developmentMode": False,
    "server.baseUrlPath": "",
    "server.enableAgentApi": False,
    "server.fileWatcherType": "none",
    "server.headless": True,
    "server.maxUploadSize": MAX_UPLOAD_MEGABYTES,
    # A full collection after each rerun would take longer than most reruns do.
    "runner.postScriptGC": False,
    "theme.base": str(Path(__file__).with_name("theme.toml")),
}


def serve(port: int | None, open_browser: bool, host: str | None = None) -> None:
    """Serve until interrupted. Naming a `host` to listen on makes every request need the token."""
    listener = listen(port, host=host or LOOPBACK)
    address, port = listener.getsockname()[:2]
    access = Access.shared(host, stored_token(home() / "token")) if host else Access()
    url = access.url(port)

    @asynccontextmanager
    async def announce(_: st.App) -> AsyncIterator[None]:
        print(f"Shapewright is at {url} (Ctrl+C stops it)", file=sys.stderr, flush=True)
        Thread(target=_warm_up, daemon=True).start()
        if access.token:
            # Nor is a browser started: other accounts could read the token in its command line.
            print(_SHARING, file=sys.stderr, flush=True)
        elif open_browser:
            Thread(target=webbrowser.open, args=(url,), daemon=True).start()
        yield

    Thread(target=_keep_noting, args=(port,), daemon=True).start()
    site = st.App(
        app.main,
        routes=[*ROUTES, Route("/data", _first_page)],
        middleware=[Middleware(guard, access)],
        lifespan=announce,
        on_script_error=app.explain_failure,
    )
    load_config_options({**_STREAMLIT_OPTIONS, "server.address": address, "server.port": port})
    config = uvicorn.Config(site, log_level="warning", timeout_graceful_shutdown=2)
    uvicorn.Server(config).run(sockets=[listener])


def _first_page(request: Request) -> RedirectResponse:
    """Streamlit serves its default page only at the root."""
    return RedirectResponse(f"/?{request.url.query}")


def _warm_up() -> None:
    """Load or compile the fitter now, so that the editor's first suggestion does not wait."""
    starter_model().fit(np.zeros((64, 64, 3), np.uint8), (8, 8, 48, 48))


def listen(port: int | None, default: int = DEFAULT_PORT, host: str = LOOPBACK) -> socket.socket:
    """On `port`, or else on the first that is free: those used lately, `default`, any other.

    Edits made while the server was down wait in the browser, which keeps them by port.
    """
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    for wanted in [*_ports_used(), default] if port is None else ():
        with suppress(OSError):
            return socket.create_server((host, wanted), family=family)
    try:
        return socket.create_server((host, port or 0), family=family)
    except OSError as error:
        if error.errno in (errno.EADDRINUSE, errno.EACCES):
            raise ShapewrightError(
                f"Cannot listen on port {port}: it is taken or reserved. "
                "Choose another with --port, or leave it out to get a free one."
            ) from error
        raise ShapewrightError(
            f"Cannot listen on {host}: {error.strerror}. "
            "Give --host one of this computer's addresses, or 0.0.0.0 for all of them."
        ) from error


def _ports_used() -> list[int]:
    """The latest first, so that the first free one is that of the server that stopped last."""
    notes = sorted((home() / "ports").glob("[0-9]*.port"), key=lambda note: -note.stat().st_mtime)
    return [int(note.stem) for note in notes]


def _keep_noting(port: int) -> None:
    """A server that is killed cannot note when it stopped, so each notes that it still runs."""
    note = home() / "ports" / f"{port}.port"
    while True:
        with suppress(OSError):
            note.parent.mkdir(parents=True, exist_ok=True)
            note.touch()
        time.sleep(_SECONDS_BETWEEN_PORT_NOTES)
