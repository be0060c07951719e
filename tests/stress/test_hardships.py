"""A full disk, a read-only project, a second writer and a long day, in real processes."""

import resource
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

from shapewright.db.images import count_images
from shapewright.db.jobs import add_job, get_job
from shapewright.db.models import list_models
from shapewright.db.project import open_project
from shapewright.engine.images import encode_image
from shapewright.sample_data import write_faces
from tests.stress.processes import UNPRIVILEGED, Annotator, shapewright, stored_keys

pytestmark = [
    pytest.mark.stress,
    pytest.mark.skipif(sys.platform != "linux", reason="needs prlimit, setpriv and /proc"),
]
NO_LIMIT = resource.RLIM_INFINITY


def with_room_for(size):
    """No file can grow past `size`, even for root: writes fail as on a full disk."""
    return ["prlimit", f"--fsize={size}"]


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def more_faces(tmp_path):
    write_faces(tmp_path / "more", people=2, per_person=1, seed=5, size=(640, 640))
    return tmp_path / "more"


def test_edits_wait_out_a_full_disk(project, start):
    server = start(project.folder, "--port", "0")
    annotator = Annotator(project, server.port)
    assert annotator.drag() is None
    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (0, NO_LIMIT))
    for _ in range(3):
        assert "free space" in annotator.drag()
    assert len(stored_keys(project)) == 4 + 1
    assert annotator.call("images/2/pixels")[0] == 200

    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (NO_LIMIT, NO_LIMIT))
    assert annotator.drag() is None
    assert len(annotator.acknowledged) == 5 and set(annotator.acknowledged) < stored_keys(project)


def test_an_import_and_a_backup_on_a_full_disk_leave_nothing_behind(project, more_faces, tmp_path):
    project.close()
    (more_faces / "big.bmp").write_bytes(encode_image(np.zeros((300, 300, 3), np.uint8), ".bmp"))
    full = with_room_for(64_000)
    failed = shapewright("import", more_faces, "--project", project.folder, under=full)
    assert failed.returncode == 1 and "free some space" in failed.stderr
    assert count_images(project) == 4 and not list(project.folder.rglob("*.partial"))

    failed = shapewright("backup", tmp_path / "out", "--project", project.folder, under=full)
    assert failed.returncode == 1 and ("space" in failed.stderr or "room" in failed.stderr)
    assert not list((tmp_path / "out").iterdir())
    assert shapewright("import", more_faces, "--project", project.folder).returncode == 0
    assert count_images(project) == 7


def test_a_training_that_cannot_save_says_why(project):
    job = add_job(project, "train", {})
    project.close()
    worker = [sys.executable, "-m", "shapewright.workbench.tasks.worker", project.folder]
    subprocess.run([*with_room_for(600_000), *worker, str(job.id)], check=True, timeout=300)
    job = get_job(project, job.id)
    assert job.state == "failed" and "space" in job.error
    assert not list_models(project) and not list(project.folder.glob("models/*/*"))


def test_a_read_only_project_shows_exports_and_backs_up(project, start, more_faces, tmp_path):
    project.close()
    before = contents(project.folder)
    subprocess.run(["chmod", "-R", "a-w", project.folder], check=True)
    try:
        server = start(project.folder, "--port", "0", under=UNPRIVILEGED)
        annotator = Annotator(project, server.port)
        assert annotator.call("images/1/pixels")[0] == 200
        assert annotator.call("status", {"image": 1, "since": 0, "tab": "a"})[0] == 200
        assert "writable" in annotator.drag()
        options = {"under": UNPRIVILEGED}
        failed = shapewright("import", more_faces, "--project", project.folder, **options)
        assert failed.returncode == 1 and "Permission denied" in failed.stderr
        for command in (("export", tmp_path / "out", "--format", "pts"), ("backup", tmp_path)):
            assert shapewright(*command, "--project", project.folder, **options).returncode == 0
        assert contents(project.folder) == before
    finally:
        subprocess.run(["chmod", "-R", "u+w", project.folder], check=True)
    assert annotator.drag() is None
    assert len(annotator.acknowledged) == 2 and set(annotator.acknowledged) < stored_keys(project)


def test_commands_write_and_back_up_while_edits_arrive(project, start, more_faces, tmp_path):
    annotator = Annotator(project, start(project.folder, "--port", "0").port)

    def meanwhile(*command):
        with ThreadPoolExecutor(1) as pool:
            running = pool.submit(shapewright, *command, "--project", project.folder)
            while not running.done():
                assert annotator.drag() is None
        assert running.result().returncode == 0, running.result().stderr

    meanwhile("import", more_faces)
    assert annotator.call("images/6")[0] == 200
    before_the_backup = set(annotator.acknowledged)
    meanwhile("backup", tmp_path / "b.zip")
    meanwhile("delete", "--image", "rendered-04-1.jpg", "--yes")
    assert set(annotator.acknowledged) < stored_keys(project)
    assert annotator.call("images/4")[0] == 422

    assert shapewright("restore", tmp_path / "b.zip", "--project", tmp_path / "r").returncode == 0
    with closing(open_project(tmp_path / "r")) as restored:
        assert before_the_backup < stored_keys(restored) and count_images(restored) == 6


def resident_megabytes(process):
    return int(Path(f"/proc/{process.pid}/statm").read_text().split()[1]) * 4096 / 1e6


def test_an_hour_of_edits_leaves_memory_flat(project, start):
    """An edit every two seconds, a refit and a status request every ten, two images a minute."""
    server = start(project.folder, "--port", "0")
    annotator = Annotator(project, server.port)

    def work(minutes):
        for turn in range(2 * minutes):
            annotator.open(image := 1 + turn % 4)
            assert annotator.call(f"images/{image}/pixels")[0] == 200
            pins = {key: annotator.shape["points"][key] for key in ("1", "9", "31")}
            for _ in range(3):
                assert [annotator.drag() for _ in range(5)] == [None] * 5
                assert annotator.call(f"images/{image}/fit", {"points": pins})[0] == 200
                assert annotator.call("status", {"image": image, "since": 0, "tab": "a"})[0] == 200

    work(minutes=5)
    warm = resident_megabytes(server.process)
    work(minutes=60)
    assert resident_megabytes(server.process) < warm + 20
