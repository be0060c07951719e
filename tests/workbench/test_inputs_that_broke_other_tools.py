"""The cases that need a whole project. Those of a single format are in tests/formats."""

import io
import re
import zipfile
from contextlib import closing

import numpy as np
import PIL.Image
import pytest

from shapewright.db.images import count_by
from shapewright.db.labels import accepted_labels
from shapewright.db.landmarks import Origin
from shapewright.db.project import open_project
from shapewright.engine.fitting.training_set import prepare
from shapewright.engine.formats import FORMATS, read_dataset, write_dataset
from shapewright.engine.images import decode_image
from shapewright.engine.records import no_progress
from shapewright.workbench.tasks import projects
from shapewright.workbench.tasks.exporting import prepare_download, select_landmarks
from shapewright.workbench.tasks.importing import import_source
from tests.formats.making import (
    DOT,
    POINTS,
    assert_points,
    brightest,
    pts_text,
    sample_in,
    save_text,
    save_turned,
)
from tests.workbench.test_editor_routes import call, edit_of


def save(project, image_id, point, x, y):
    """Open an image in the editor, put one point somewhere, and accept."""
    _, sheet = call(project, f"images/{image_id}")
    points = sheet["shapes"][0]["points"]
    for each in points.values():
        each["origin"] = max(each["origin"], Origin.CONFIRMED)
    points[str(point)] |= {"x": x, "y": y, "origin": Origin.PERSON}
    _, receipt = call(project, "edits", {"edits": [edit_of(sheet, f"edit {image_id}")]})
    assert not receipt["refused"] and not receipt["conflicts"]


def labels(project):
    return {label.image_id: label.sample.points for label in accepted_labels(project)}


@pytest.fixture
def five(project, photos):
    """Three labelled faces, and two for which the editor suggests points."""
    for number, path in enumerate(sorted(photos.rglob("*.jpg"))):
        if number >= 3:
            path.with_suffix(".pts").unlink(missing_ok=True)
        if number >= 5:
            path.unlink()
    import_source(project, photos)
    call(project, "settings", {"automatic": False})
    return project


def test_the_editor_the_trainer_and_every_export_agree_on_a_turned_dot(project, tmp_path):
    for orientation in range(1, 9):
        save_text(tmp_path / "dots" / f"{orientation}.pts", pts_text([(25, 9), (4, 3), (12, 16)]))
        save_turned(tmp_path / "dots" / f"{orientation}.jpg", orientation)
    import_source(project, tmp_path / "dots")
    call(project, "settings", {"automatic": False})
    for image_id in range(1, 9):
        shown = decode_image(call(project, f"images/{image_id}/pixels")[1], "preview")
        assert (shown.shape, brightest(shown)) == ((20, 40, 3), DOT)
        save(project, image_id, 1, *brightest(shown))

    selection = select_landmarks(project)
    crops = prepare(selection.samples, 128, False, no_progress).crops
    assert_points([brightest(crop.image) for crop in crops], [crop.points[0] for crop in crops])
    assert_points([crop.to_photo(crop.points)[0] for crop in crops], [DOT] * 8)

    for format in FORMATS:
        download = prepare_download(selection, "dots", format, True, no_progress)
        zipfile.ZipFile(io.BytesIO(download.data)).extractall(tmp_path / format)
        exported = read_dataset(tmp_path / format)
        assert_points([sample.points[0] for sample in exported], [DOT] * 8)
        for sample in exported:
            with PIL.Image.open(sample.path) as as_stored:
                assert brightest(np.asarray(as_stored)) == DOT


def test_label_one_image_reopen_and_label_another(five, monkeypatch):
    save(five, 4, 9, 100.5, 200.25)
    five.close()
    monkeypatch.setattr(projects, "_opened", {})
    with closing(projects.open_project(five.folder)) as reopened:
        save(reopened, 5, 9, 90.5, 210.25)
    with closing(open_project(five.folder)) as reopened:
        found = labels(reopened)
    assert (found[4][8].tolist(), found[5][8].tolist()) == ([100.5, 200.25], [90.5, 210.25])


def test_correcting_one_of_two_predictions_changes_no_persons_point(five):
    before, (predicted,) = labels(five), call(five, "images/5")[1]["shapes"]
    save(five, 4, 9, 100.5, 200.25)
    after = labels(five)
    assert count_by(five, "status") == {"labelled": 4, "unlabelled": 1}
    assert len(before) == 3 and all(np.array_equal(before[i], after[i]) for i in before)
    assert after[4][8].tolist() == [100.5, 200.25] and np.isfinite(after[4]).all()
    assert call(five, "images/5")[1]["shapes"][0]["points"].keys() == predicted["points"].keys()


@pytest.mark.parametrize("format", ["tps", "dlib", "coco", "cvat", "dlc", "csv"])
@pytest.mark.parametrize("foreign", ["/Users/ann/study/", "C:\\Users\\ann\\study\\", "..\\study\\"])
@pytest.mark.parametrize("folder", ["labels", "images"])
def test_another_machines_paths_find_their_images_by_name(
    project, tmp_path, format, foreign, folder
):
    file = tmp_path / "labels" / f"all{FORMATS[format].suffix}"
    write_dataset([sample_in(tmp_path / folder, "wing.jpg")], file, format)
    written = foreign.replace("\\", "\\\\") if format == "coco" else foreign
    file.write_text(re.sub(r"[\w./]*wing\.jpg", lambda _: f"{written}wing.jpg", file.read_text()))
    assert written in file.read_text()
    import_source(project, file)
    assert_points(labels(project)[1], POINTS, format)
