"""Who gets in. Every server here listens on a loopback address."""

import re
import socket
import sys

import pytest
from starlette.requests import HTTPConnection

from shapewright.engine.errors import ShapewrightError
from shapewright.workbench.access import Access, answer_at_door, stored_token
from shapewright.workbench.editor.routes import ROUTES
from shapewright.workbench.server import listen
from shapewright.workbench.tasks.projects import key_of
from tests.stress.processes import request

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs 127.0.0.2")
UPGRADE = {
    "Connection": "Upgrade",
    "Upgrade": "websocket",
    "Sec-WebSocket-Key": "A" * 22 + "==",
    "Sec-WebSocket-Version": "13",
}
STREAMLIT_PATHS = [
    *("/", "/annotate", "/favicon.png", "/_stcore/health", "/_stcore/host-config"),
    *("/_stcore/metrics", "/_stcore/stream", "/_stcore/upload_file/a/b", "/media/a.jpg"),
]


def every_request(project):
    values = {"project": key_of(project), "name": "api.js", "image": "1"}
    for route in ROUTES:
        path = re.sub(r"{(\w+)[^}]*}", lambda field: values[field[1]], route.path)
        yield path, {} if "POST" in route.methods else None, {}
    for path in STREAMLIT_PATHS:
        yield path, None, UPGRADE if path.endswith("stream") else {}


def test_on_a_chosen_address_every_route_needs_the_token_and_its_own_origin(project, start, home):
    server = start(project.folder, "--host", "127.0.0.2", "--port", "0")
    token = server.url.partition("?token=")[2]
    assert token == stored_token(home / "token") and len(token) > 40
    assert (home / "token").stat().st_mode & 0o077 == 0

    status, headers, _ = request(server.host, server.port, f"/train?token={token}&project=a")
    assert (status, headers["Location"]) == (303, f"http://127.0.0.2:{server.port}/train?project=a")
    assert "HttpOnly" in headers["Set-Cookie"]
    cookie = {"Cookie": headers["Set-Cookie"].partition(";")[0]}
    refused = [
        {},
        {"Cookie": cookie["Cookie"][:-1]},
        {"Cookie": cookie["Cookie"] + "é"},
        cookie | {"Host": f"elsewhere.invalid:{server.port}"},
        cookie | {"Origin": "http://127.0.0.2:1"},
    ]
    for path, body, usual in every_request(project):
        for sent in refused:
            assert request(server.host, server.port, path, body, usual | sent)[0] == 403, path
        assert request(server.host, server.port, f"{path}?token=", body, usual)[0] == 403
        status = request(server.host, server.port, path, body, usual | cookie)[0]
        assert status == 101 if usual else status not in (403, 500), path


@pytest.mark.parametrize(
    ("access", "host", "passes"),
    [
        (Access(), "localhost:1", True),
        (Access(), "[::1]:1", True),
        (Access(), "127.0.0.2:1", False),
        (Access(), "localhost:²", False),
        (Access(), "", False),
        (Access.shared("0.0.0.0", "t"), "127.0.0.2:1", True),
        (Access.shared("::", "t"), f"{socket.gethostname()}:1", True),
        (Access.shared("0.0.0.0", "t"), f"{socket.gethostname()}.invalid:1", False),
        (Access.shared("Lab.invalid", "t"), "lab.invalid:1", True),
        (Access.shared("Lab.invalid", "t"), "other.invalid:1", False),
    ],
)
def test_the_names_that_a_server_answers_to(access, host, passes):
    headers = [(b"host", host.encode("latin-1")), (b"cookie", b"shapewright-1=t")]
    scope = {"type": "http", "path": "/", "query_string": b"", "headers": headers}
    assert (answer_at_door(HTTPConnection(scope), access) is None) == passes


def test_a_restart_takes_the_port_of_the_server_that_stopped_last(project, start, home):
    (home / "ports").mkdir(parents=True)
    with listen(0) as earlier:
        (home / "ports" / f"{earlier.getsockname()[1]}.port").touch()
        server = start(project.folder, "--port", "0")
    assert request(server.host, server.port, "/_stcore/health")[0] == 200
    server.kill()
    with listen(None) as again:
        assert again.getsockname() == ("127.0.0.1", server.port)
        with pytest.raises(ShapewrightError, match="taken"):
            listen(server.port)
