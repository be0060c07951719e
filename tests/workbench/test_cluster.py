"""A real `dask scheduler` and two `dask worker` processes, on the loopback interface."""

import json
import os
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from shapewright.engine import ShapewrightError
from shapewright.engine.fitting.starter import starter_model
from shapewright.workbench.commands.compare import compare_color
from shapewright.workbench.commands.fit import fit
from shapewright.workbench.commands.recognize import recognize
from shapewright.workbench.tasks.executor import open_executor
from shapewright.workbench.tasks.fitting import fit_images

distributed = pytest.importorskip("distributed")
_LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


@contextmanager
def dask(folder, *arguments):
    command = [sys.executable, "-m", "dask", *arguments, *_LOOPBACK]
    with (
        (folder / "log").open("ab") as log,
        subprocess.Popen(command, cwd=folder, stdout=log, stderr=log) as process,
    ):
        try:
            yield process
        finally:
            process.kill()


@contextmanager
def running_cluster(folder):
    """The workers run in a folder of their own, so the tests' relative paths mean nothing there."""
    with ExitStack() as stack:
        file = folder / "scheduler.json"
        where = "--scheduler-file", str(file)
        scheduler = stack.enter_context(dask(folder, "scheduler", "--port", "0", *where))
        worker = "worker", "--nthreads", "1", "--no-nanny", "--local-directory", str(folder)
        deadline = time.monotonic() + 120
        while not (file.exists() and file.read_text().endswith("}")):
            assert time.monotonic() < deadline, (folder / "log").read_text()
            time.sleep(0.1)
        address = json.loads(file.read_text())["address"]
        workers = [stack.enter_context(dask(folder, *worker, address)) for _ in range(2)]
        with distributed.Client(address, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)
        yield SimpleNamespace(address=address, scheduler=scheduler, workers=workers)


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with running_cluster(tmp_path_factory.mktemp("cluster")) as running:
        yield running


def test_a_scheduler_that_does_not_answer_is_named(monkeypatch):
    monkeypatch.setattr("shapewright.workbench.tasks.executor_dask.CONNECT_SECONDS", 0.3)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        for address in (f"127.0.0.1:{silent.getsockname()[1]}", " "):
            with (
                pytest.raises(ShapewrightError, match="No Dask scheduler answers"),
                open_executor(address, print),
            ):
                pass


@pytest.mark.stress
def test_fit_writes_the_same_file_on_a_cluster(cluster, photos, tmp_path, capsys):
    starter_model().save(model := tmp_path / "model.npz")
    (photos / "cut.jpg").write_bytes(next(photos.glob("*.jpg")).read_bytes()[:2000])
    said = []
    for name, address in (("local.csv", None), ("cluster.csv", cluster.address)):
        fit(model, [photos, photos / "gone.jpg"], tmp_path / name, scheduler=address)
        said.append(capsys.readouterr().err)
    assert (tmp_path / "cluster.csv").read_bytes() == (tmp_path / "local.csv").read_bytes()
    for message in ("cut.jpg: The file is damaged", "gone.jpg: The file cannot be opened"):
        assert all(message in each for each in said)


@pytest.mark.stress
@pytest.mark.parametrize(
    ("command", "settings"),
    [(compare_color, {"variants": "rgb,i1i2i3", "illuminants": "none"}), (recognize, {})],
)
def test_a_grid_gives_the_same_figures_on_a_cluster(cluster, faces, capsys, command, settings):
    printed = []
    with distributed.Client(cluster.address, set_as_default=False) as client:
        before = client.run(lambda dask_worker: dask_worker.state.executed_count)
        for address in (None, cluster.address):
            command(faces, as_json=True, scheduler=address, **settings)
            printed.append(json.loads(capsys.readouterr().out))
        after = client.run(lambda dask_worker: dask_worker.state.executed_count)
    assert printed[0] == printed[1]
    # The scheduler may give all of a few cells to one worker.
    assert sum(after.values()) - sum(before.values()) >= 3


@pytest.mark.stress
def test_killing_a_worker_loses_nothing_and_a_lost_scheduler_is_named(faces, tmp_path, monkeypatch):
    monkeypatch.chdir(faces)
    names = {Path(path.name): path.name for path in sorted(faces.glob("*.jpg"))}
    local = fit_images(starter_model(), names)
    with running_cluster(tmp_path) as own, open_executor(own.address, print) as executor:

        def kill_a_worker(done, step):
            own.workers[0].kill()

        remote = fit_images(starter_model(), names, kill_a_worker, executor)
        assert own.workers[0].wait(10) != os.EX_OK
        assert [sample.name for sample in remote] == [sample.name for sample in local]
        assert len(remote) >= len(names)
        np.testing.assert_array_equal([s.points for s in remote], [s.points for s in local])
        with pytest.raises(ShapewrightError, match="stopped answering"):
            fit_images(starter_model(), names, lambda *_: own.scheduler.kill(), executor)
