import shutil
import subprocess
import sys
import weakref

import numpy as np
import pandas as pd
import pytest

from shapewright.db.images import list_images
from shapewright.db.queue import most_urgent
from shapewright.db.runs import get_run, list_runs
from shapewright.engine import ShapewrightError, read_dataset, read_image
from shapewright.engine.fitting.starter import starter_model
from shapewright.engine.images import encode_image
from shapewright.engine.records import no_progress
from shapewright.engine.video import Frame, Video, open_video, video_writer
from shapewright.sample_data.clip import render_clip
from shapewright.workbench.commands.track import track as command
from shapewright.workbench.tasks import track_runs
from shapewright.workbench.tasks.track import track_video
from shapewright.workbench.tasks.track_frames import queue_frames
from tests.workbench.test_pages import click, metrics, words


@pytest.fixture(scope="module")
def scene(tmp_path_factory):
    """A face that slides right, with frames 4 and 5 black: as a folder, a video and the truth."""
    folder, (image, points, _) = tmp_path_factory.mktemp("scene"), next(render_clip(1))
    (folder / "frames").mkdir()
    with video_writer(folder / "scene.mp4", 10) as write:
        for index in range(12):
            frame = np.roll(image, 3 * index, axis=1) * np.uint8(index not in (4, 5))
            write(frame, index / 10)
            (folder / "frames" / f"={index}.png").write_bytes(encode_image(frame, ".png"))
    starter_model().save(folder / "model.npz")
    return folder, np.array([points + np.array([3 * index, 0]) for index in range(12)])


def test_the_command_writes_a_row_a_frame_and_an_overlay(scene, tmp_path):
    folder, truth = scene
    arguments = ["track", folder / "model.npz", folder / "scene.mp4", "-o", "out/a.csv"]
    program = [sys.executable, "-m", "shapewright.workbench", *arguments, "--overlay", "a.mp4"]
    result = subprocess.run(program, cwd=tmp_path, capture_output=True, text=True)
    assert "12 frames: 10 fitted, 0 carried along without a good fit, 2 lost" in result.stdout
    table = pd.read_csv(tmp_path / "out" / "a.csv")
    np.testing.assert_allclose(table["time"], np.arange(12) / 10)
    assert table["status"][3:8].tolist() == ["tracked", "lost", "lost", "detected", "tracked"]
    errors = np.linalg.norm(
        table.to_numpy()[:, 4:].astype(float).reshape(12, -1, 2) - truth, axis=2
    )
    assert np.flatnonzero(np.isnan(errors).any(axis=1)).tolist() == [4, 5]
    assert np.nanmean(errors) < 2.5
    assert len(list(open_video(tmp_path / "a.mp4").frames())) == 12


def test_a_folders_table_reads_back_as_landmarks(scene, tmp_path):
    folder, truth = scene
    command(folder / "model.npz", folder / "frames", tmp_path / "a.csv")
    assert pd.read_csv(tmp_path / "a.csv")["image"][10] == "'=10.png"
    samples = {s.path.name: s for s in read_dataset(tmp_path / "a.csv", images=folder / "frames")}
    assert np.abs(samples["=10.png"].points - truth[10]).mean() < 2


def test_the_command_replaces_nothing_unasked(scene, tmp_path):
    model, video, out = scene[0] / "model.npz", scene[0] / "scene.mp4", tmp_path / "labels.csv"
    out.write_text("my labels")
    with pytest.raises(ShapewrightError, match="add --overwrite"):
        command(model, video, out)
    with pytest.raises(ShapewrightError, match="is the video itself"):
        command(model, video, out, overlay=video, overwrite=True)
    shutil.copy(scene[0] / "frames" / "=4.png", tmp_path)
    with pytest.raises(ShapewrightError, match="found no face"):
        command(model, tmp_path, out, overlay=tmp_path / "a.mp4", overwrite=True)
    assert out.read_text() == "my labels"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["=4.png", "labels.csv"]


def test_only_a_few_frames_are_ever_in_memory(scene, tmp_path):
    image, seen, alive = read_image(scene[0] / "frames" / "=0.png"), [], []

    class Long(Video):
        def frames(self):
            for index in range(80):
                frame = Frame(index, index / 25, image.copy())
                seen.append(weakref.ref(frame.image))
                alive.append(sum(each() is not None for each in seen))
                yield frame

    track_video(starter_model(), Long(tmp_path, "", 25, 80), tmp_path / "a.csv", tmp_path / "a.mp4")
    assert len(alive) == 80
    assert max(alive) < 10


def test_poorly_fitted_frames_are_the_worst_and_far_apart():
    statuses = np.array(["tracked"] * 20 + ["lost"] * 20)
    scores = np.r_[0.9, 0.3, 0.2, [0.9] * 7, 0.6, [0.9] * 9, [0.0] * 20]
    track = track_runs.Track(None, None, np.arange(40), np.arange(40) / 10, statuses, scores)
    assert track.poorly_fitted(12) == [20, 2, 10]


def test_an_upload_that_is_no_video_is_not_kept(project):
    with pytest.raises(ShapewrightError, match=r"^holiday\.mp4 is not a video"):
        track_runs.keep_video(project, b"not a video", "holiday.mp4")
    assert not list(project.folder.rglob("*.mp4"))


def test_the_page_scrubs_queues_and_removes(open_page, project, scene):
    assert "built-in face model" in words(open_page("track", project))
    source = track_runs.keep_video(project, (scene[0] / "scene.mp4").read_bytes(), "scene.mp4")
    done = track_runs.track_in_project(project, no_progress, source, "scene.mp4", None)
    run = get_run(project, done["run_id"])
    page = open_page("track", project)
    assert metrics(page) == {"Fitted frames": "10", "Carried": "0", "Lost": "2"}
    page.slider[0].set_value(5).run()
    assert "Frame 5 · lost" in words(page)
    for _ in range(2):
        queued = queue_frames(project, run, [7])
    (image,) = list_images(project)
    assert (image.name, image.status) == ("scene-000007.png", "unlabelled")
    assert queued == [image.id] == [most_urgent(project, [])]
    (frame,) = open_video(scene[0] / "scene.mp4").frames(only={7})
    assert np.array_equal(read_image(image.path), frame.image)
    click(page, "Remove")
    assert not list_runs(project, "track")
    click(page, "Undo")
    assert list_runs(project, "track") == [run]
