"""A real server process on a temporary project, and a page in the Chromium on PATH."""

import os
import shutil
import socket
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

TIMEOUT_SECONDS = 60
_QUIET_CHROMIUM = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-domain-reliability",
    "--disable-sync",
    "--no-first-run",
    "--no-pings",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


@dataclass
class Server:
    """`shapewright` on `project`, or with no project named. A restart keeps the port."""

    project: Path | None
    home: Path
    port: int
    process: subprocess.Popen | None = None

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}"

    @property
    def log(self):
        return self.home / "server.log"

    def start(self):
        self.home.mkdir(parents=True, exist_ok=True)
        command = [sys.executable, "-m", "shapewright.workbench", "--no-browser"]
        command += ["--port", str(self.port)]
        command += ["--project", str(self.project)] if self.project else []
        with self.log.open("ab") as log:
            environment = {**os.environ, "SHAPEWRIGHT_HOME": str(self.home)}
            self.process = subprocess.Popen(
                command, cwd=self.home, env=environment, stdout=log, stderr=log
            )
        self._wait_until_listening()
        return self

    def kill(self):
        if self.process:
            self.process.kill()
            self.process.wait()

    def _wait_until_listening(self):
        deadline = time.monotonic() + TIMEOUT_SECONDS
        while self.process.poll() is None and time.monotonic() < deadline:
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", self.port)) == 0:
                    return
            time.sleep(0.1)
        pytest.fail(f"The server did not start:\n{self.log.read_text()}")


@pytest.fixture
def serve(tmp_path):
    """`serve(folder)` starts a server on that project, which is created if it is missing."""
    servers = []

    def start(project):
        with socket.create_server(("127.0.0.1", 0)) as free:
            servers.append(Server(project, tmp_path / "home", free.getsockname()[1]))
        return servers[-1].start()

    yield start
    for server in servers:
        server.kill()
    for server in servers:
        assert "Traceback" not in server.log.read_text(), server.log.read_text()


@pytest.fixture
def server(serve, tmp_path):
    """A running server on a new, empty project."""
    return serve(tmp_path / "project")


@pytest.fixture(scope="session")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if chromium is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("there is no chromium on PATH")
    expect.set_options(timeout=1000 * TIMEOUT_SECONDS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=_QUIET_CHROMIUM)


@pytest.fixture
def context(browser):
    """One browser profile: `context.new_page()` opens another tab."""
    context = browser.new_context(viewport={"width": 1366, "height": 768})
    context.set_default_timeout(1000 * TIMEOUT_SECONDS)
    yield context
    context.close()


@pytest.fixture
def page(context):
    return context.new_page()
