"""SIGKILL, 100 times. The victims are forks of a process that has done the slow imports."""

import hashlib
import http.client
import multiprocessing
import os
import random
import socket
import time
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from threading import Timer

import numpy as np
import pytest

from shapewright.db.images import count_images, list_images
from shapewright.db.jobs import add_job, get_job
from shapewright.db.labels import count_labels
from shapewright.db.models import list_models
from shapewright.db.project import open_project
from shapewright.engine import load_model
from shapewright.engine.images import encode_image
from shapewright.workbench import server
from shapewright.workbench.tasks import jobs, projects, training
from shapewright.workbench.tasks.held_out import held_out_of
from shapewright.workbench.tasks.importing import import_source
from shapewright.workbench.tasks.worker import run_job
from tests.stress.processes import Annotator, stored_keys, wait_until

pytestmark = pytest.mark.stress
KILLS = {"edits": 45, "imports": 35, "training": 20}
IMAGES_AN_IMPORT = 12
SLOW_IMPORTS = [
    "shapewright.engine.fitting.appearance.trainer",
    "shapewright.workbench.editor.handlers",
    "streamlit.web.server.starlette.starlette_app",
    "uvicorn.protocols.http.auto",
    "uvicorn.protocols.websockets.auto",
]


@contextmanager
def victim(work, *arguments):
    forks = multiprocessing.get_context("forkserver")
    forks.set_forkserver_preload([__name__, *SLOW_IMPORTS])
    ours, theirs = forks.Pipe()
    process = forks.Process(target=work, args=(theirs, *arguments))
    process.start()
    theirs.close()
    try:
        yield process, ours.recv()
    finally:
        process.kill()
        process.join()


def serving(pipe, home, folder):
    os.environ["SHAPEWRIGHT_HOME"] = str(home)
    projects.open_project(folder)
    listener = socket.create_server(("127.0.0.1", 0))
    server.listen = lambda *_, **__: listener
    server._warm_up = lambda: None
    pipe.send(listener.getsockname()[1])
    server.serve(0, open_browser=False)


def importing(pipe, folder, source):
    project = open_project(folder)
    pipe.send("ready")
    import_source(project, source)


def working(pipe, folder, job_id, learned):
    """Given what was `learned`, the job goes straight to saving, which chance would seldom hit."""
    project = open_project(folder)
    if learned:
        model = load_model(learned[0])
        model = replace(model, summary=replace(model.summary, held_out_error=float(job_id)))
        training.train_with_test = lambda *_, **__: training.Outcome(model, learned[1])
    pipe.send("ready")
    run_job(project, job_id)


@contextmanager
def reopened(folder):
    """The project as the next start finds it: sound, and with every listed file whole."""
    with closing(open_project(folder)) as project:
        with project.read() as connection:
            assert connection.exec_driver_sql("PRAGMA integrity_check").scalar() == "ok"
            assert not connection.exec_driver_sql("PRAGMA foreign_key_check").all()
        for record in (*list_images(project), *list_models(project)):
            assert hashlib.sha256(record.path.read_bytes()).hexdigest() == record.path.stem
        yield project


def test_every_acknowledged_edit_outlives_the_server(project, home):
    project.close()
    rng, annotator = random.Random(0), None
    for _ in range(KILLS["edits"]):
        with victim(serving, home, project.folder) as (process, port):
            annotator = annotator or Annotator(project, port)
            annotator.port = port
            # This also delivers the edit that the last kill left unanswered, stored or not.
            assert annotator.drag() is None
            Timer(rng.uniform(0, 0.15), process.kill).start()
            with suppress(OSError, http.client.HTTPException):
                while True:
                    assert annotator.drag() is None
        with reopened(project.folder) as found:
            assert set(annotator.acknowledged) <= stored_keys(found)
    assert len(annotator.acknowledged) >= KILLS["edits"]


def write_batch(folder, seed):
    folder.mkdir()
    rng = np.random.default_rng(seed)
    for number in range(IMAGES_AN_IMPORT):
        path = folder / f"{seed}-{number}.png"
        path.write_bytes(encode_image(rng.integers(0, 256, (64, 64, 3), np.uint8), ".png"))
        points = "\n".join(f"{x} {y}" for x, y in rng.uniform(5, 60, (68, 2)))
        path.with_suffix(".pts").write_text(f"version: 1\nn_points: 68\n{{\n{points}\n}}\n")
    return folder


def test_an_import_is_all_or_nothing_and_can_be_repeated(project, tmp_path):
    project.close()
    rng, cut_short, seconds = random.Random(0), 0, None
    for turn in range(1 + KILLS["imports"]):
        source, before = write_batch(tmp_path / str(turn), turn), 4 + turn * IMAGES_AN_IMPORT
        with victim(importing, project.folder, source) as (process, _):
            began = time.monotonic()
            # The first import runs to its end, and shows how long one takes here.
            process.join(seconds and rng.uniform(0, seconds) * (turn > 1))
            seconds = seconds or time.monotonic() - began
        with reopened(project.folder) as found:
            assert count_images(found) == count_labels(found)
            assert count_images(found) in (before, before + IMAGES_AN_IMPORT)
            cut_short += count_images(found) == before
            import_source(found, source)
            assert count_labels(found) == before + IMAGES_AN_IMPORT
    assert cut_short


def test_a_killed_training_lists_no_half_model_and_can_be_run_again(project, monkeypatch):
    def kill_after(seconds, learned=None):
        job = add_job(project, "train", {"method": "template"})
        with victim(working, project.folder, job.id, learned) as (process, _):
            began = time.monotonic()
            process.join(seconds)
            took = time.monotonic() - began
        with reopened(project.folder) as found, monkeypatch.context() as patch:
            patch.setattr(jobs, "SILENT_SECONDS", 0)
            for record in list_models(found):
                assert load_model(record.path).scheme.n_points == 68
                assert len(held_out_of(found, record).image_ids) == 4
            return jobs.latest_job(found, "train"), took

    rng, (dead, _) = random.Random(0), kill_after(0)
    assert dead.state == "interrupted" and not list_models(project)
    again = jobs.rerun_job(project, dead)
    wait_until(lambda: get_job(project, again.id).finished_at)
    (record,) = list_models(project)
    learned = record.path, {row: held_out_of(project, record).fit(row) for row in range(4)}
    saved, saving = kill_after(None, learned)
    assert saved.state == "done" and len(list_models(project)) == 2
    for turn in range(1, KILLS["training"]):
        moment = (rng.uniform(0, saving), learned) if turn % 3 else (rng.uniform(0, 2),)
        assert kill_after(*moment)[0].state in ("done", "interrupted")
