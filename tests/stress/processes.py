"""The program as a person starts it, and an editor without a browser."""

import http.client
import json
import os
import re
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from urllib.parse import urlsplit
from uuid import uuid4

from sqlalchemy import select

from shapewright.db.tables import revisions
from shapewright.workbench.tasks.projects import key_of

PROGRAM = [sys.executable, "-m", "shapewright.workbench"]
# File permissions bind root only once it has given up the capability to pass them.
UNPRIVILEGED = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []


def shapewright(*arguments, under=()):
    command = [*under, *PROGRAM, *map(str, arguments)]
    ended = subprocess.run(command, capture_output=True, text=True, timeout=300)
    assert "Traceback" not in ended.stderr, ended.stderr
    return ended


def wait_until(condition, pause=0.05):
    deadline = time.monotonic() + 180
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(pause)
    return found


def stored_keys(project):
    with project.read() as connection:
        return set(connection.scalars(select(revisions.c.key)))


class Workbench:
    """A server process. Its output goes to a pipe, which no limit on files cuts short."""

    def __init__(self, folder, *options, under=()):
        command = [*under, *PROGRAM, "--no-browser", "--project", str(folder), *options]
        self.process = subprocess.Popen(command, stderr=subprocess.PIPE, text=True)
        lines = []
        while not (found := re.search(r"http://\S+", line := self.process.stderr.readline())):
            assert line, "".join(lines)
            lines.append(line)
        self.url = found[0]
        self.host, self.port = urlsplit(self.url).hostname, urlsplit(self.url).port
        self._printed = ThreadPoolExecutor(1).submit(self.process.stderr.read)

    def kill(self):
        """Returns all that it printed after its address."""
        self.process.kill()
        self.process.wait()
        return self._printed.result(300)


def request(host, port, path, body=None, headers=()):
    """The status, headers and body of a GET, or of a POST if there is a body."""
    with closing(http.client.HTTPConnection(host, port, timeout=180)) as connection:
        data = None if body is None else json.dumps(body)
        connection.request("GET" if body is None else "POST", path, data, dict(headers))
        response = connection.getresponse()
        return response.status, response.headers, response.read()


class Annotator:
    """Sends what the editor's scripts send, and remembers what the server acknowledged."""

    def __init__(self, project, port, image_id=1):
        self.prefix, self.port = f"/editor/{key_of(project)}/", port
        self.acknowledged, self.waiting = [], []
        self.open(image_id)

    def call(self, path, body=None):
        status, headers, data = request("127.0.0.1", self.port, self.prefix + path, body)
        return status, json.loads(data) if "json" in headers["Content-Type"] else data

    def open(self, image_id):
        status, self.sheet = self.call(f"images/{image_id}")
        assert status == 200, self.sheet
        self.shape = self.sheet["shapes"][0]
        self.parent = self.sheet["heads"].get(self.shape["key"])

    def drag(self):
        """Move a point, and send all that waits. Returns the refusal's message, if there is one."""
        point = self.shape["points"]["1"]
        self.shape["points"] = self.shape["points"] | {"1": point | {"x": point["x"] + 0.01}}
        edit = {
            "key": uuid4().hex,
            "image": self.sheet["image"]["id"],
            "digest": self.sheet["image"]["digest"],
            "object": self.shape["key"],
            "parent": self.parent,
            "state": "accepted",
            "pointIds": self.sheet["scheme"]["ids"],
            "points": self.shape["points"],
            "action": "Moved",
        }
        self.waiting.append(edit)
        self.parent = edit["key"]
        status, receipt = self.call("edits", {"edits": self.waiting})
        if status != 200:
            return receipt["error"]
        assert receipt == {"conflicts": [], "refused": []}
        self.acknowledged += [edit["key"] for edit in self.waiting]
        self.waiting = []
        return None
