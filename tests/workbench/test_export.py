"""`export-model`, the model's half of the Export page, the Shapes page, and `.pts` origins."""

import io
import json
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from shapewright.db.images import update_images
from shapewright.db.labels import accepted_labels
from shapewright.db.models import current_model
from shapewright.db.project import open_project
from shapewright.engine import load_model, read_dataset
from shapewright.engine.formats.onnx_export import cascade
from shapewright.engine.formats.onnx_export.check import TOLERANCE, compare
from shapewright.workbench.figures.morphometrics import score_plot
from shapewright.workbench.tasks.export_model import some_photos
from shapewright.workbench.tasks.importing import import_source
from shapewright.workbench.tasks.morphometrics import study_of
from tests.formats.making import POINTS, assert_points, pts_text, save_image, save_text
from tests.workbench.test_commands import run  # noqa: F401 (a fixture)
from tests.workbench.test_pages import click, type_into, words


@pytest.fixture
def export_model(run, trained):  # noqa: F811
    return lambda *rest: run("export-model", current_model(trained).path, "-o", *rest)


def table(data):
    return pd.read_csv(io.BytesIO(data))


def test_export_model_writes_what_the_suffix_names(export_model, trained, tmp_path):
    model = load_model(current_model(trained).path)
    assert "Checked in onnxruntime on 6 images" in export_model("new/m.ONNX").out
    found = compare((tmp_path / "new/m.ONNX").read_bytes(), model, some_photos(trained, model))
    assert len(found.points) == 6 and found.points.max() < TOLERANCE
    assert export_model("m.json").status == export_model("m.json").status == 0
    assert json.loads((tmp_path / "m.json").read_text())["mean"] == model.shape_model.mean.tolist()


def test_export_model_writes_nothing_that_is_wrong(export_model, tmp_path, monkeypatch):
    landmarks = save_text(tmp_path / "coco.json", '{"images": []}')
    assert "--overwrite" in export_model("coco.json").status
    assert landmarks.read_text() == '{"images": []}'
    assert "ends in .onnx" in export_model("m.npz").status
    monkeypatch.setattr(cascade, "FLAT_GRADIENT", 0.4)
    assert "differs from the model" in export_model("m.onnx").status
    assert not list(tmp_path.glob("m.*"))


def test_the_page_checks_the_graph_on_the_projects_photos_too(open_page, trained):
    page = open_page("export", trained)
    page.segmented_control[0].set_value("ONNX").run()
    assert "Checked in onnxruntime on 12 images" in words(page)
    manual = (Path(__file__).parents[2] / "docs" / "export.md").read_text()
    assert page.code[0].value.replace("model-1", "model") in manual
    page.segmented_control[0].set_value("Shape model").run()
    assert "Plain JSON" in words(page) and not page.exception


@pytest.fixture
def from_zero(tmp_path):
    save_image(tmp_path / "zero" / "a.jpg")
    return save_text(tmp_path / "zero" / "a.pts", pts_text(POINTS - 1)).parent


def test_commands_read_pts_files_that_count_from_zero(run, from_zero, tmp_path):  # noqa: F811
    run("convert", from_zero, "out.csv", "--format", "csv", "--pts-origin", 0)
    assert_points(read_dataset(tmp_path / "out.csv")[0].points, POINTS)
    run("import", from_zero, "--project", "p", "--pts-origin", 0)
    with closing(open_project(tmp_path / "p")) as project:
        assert_points(accepted_labels(project)[0].sample.points, POINTS)


def test_the_data_page_reads_again_when_the_origin_changes(open_page, project, from_zero, tmp_path):
    import_source(project, (from_zero / "a.jpg").rename(tmp_path / "a.jpg"))
    page = open_page("data", project, **{"data tab": "Add images"})
    page.segmented_control[0].set_value("Path on this computer").run()
    type_into(page, "A folder", str(from_zero))
    click(page, "Preview")
    next(radio for radio in page.radio if ".pts" in radio.label).set_value(0).run()
    for path in (tmp_path / "mistyped", from_zero):
        type_into(page, "A folder", str(path))
        click(page, "Preview")
    click(page, "Import")
    assert_points(accepted_labels(project)[0].sample.points, POINTS)


def test_sizes_in_pixels_and_in_units_never_share_a_column(labelled):
    bar = {"ends": [[0, 0], [9, 0]], "length": 1, "unit": "mm"}
    update_images(labelled, {1: {"scale": 0.5, "scale_bar": bar}, 2: {"scale": 0.25}})
    study = study_of(labelled)
    sizes = table(study.sizes_csv())
    points = np.array([label.sample.points for label in accepted_labels(labelled)])
    pixels = np.sqrt(68 * points.var(axis=1).sum(axis=1))
    np.testing.assert_allclose(sizes.centroid_size_pixels, pixels)
    np.testing.assert_allclose(sizes.centroid_size, pixels * [0.5, 0.25, *[np.nan] * 13])
    assert sizes.unit.fillna("").tolist()[:3] == ["mm", "", ""]
    assert "no physical size: 13 objects" in study.notes()[0]
    assert "mm, not stated" in study.notes()[1]


def test_the_tables_rebuild_each_other(labelled):
    assert study_of(labelled) is study_of(labelled)
    update_images(labelled, {1: {"person": "=1+1"}})
    study = study_of(labelled)
    coordinates, scores = table(study.coordinates_csv()), table(study.scores_csv())
    mean, *components = table(study.components_csv()).iloc[:, 3:].to_numpy()
    rebuilt = mean + scores.filter(regex="^PC").to_numpy() @ components
    np.testing.assert_allclose(rebuilt, coordinates.filter(regex="_[xy]$"), atol=1e-9)
    assert scores.image.tolist() == [label.sample.name for label in accepted_labels(labelled)]
    assert scores.person[0] == "'=1+1"


def test_the_score_plot_shows_every_object_once_under_its_label(labelled):
    shapes = study_of(labelled).shapes
    traces = score_plot(shapes, 0, 2, ["<b>", None, "b"] * 5).data
    assert [trace.name for trace in traces] == ["no label", "&lt;b&gt;", "b"]
    np.testing.assert_array_equal([traces[2].x, traces[2].y], shapes.scores[2::3, [0, 2]].T)


def test_the_shapes_page(open_page, project, faces):
    assert "at least 3 labelled objects" in words(open_page("shapes", project))
    import_source(project, faces)
    page = open_page("shapes", project)
    assert "15 objects of 68 points." in words(page)
    assert (len(page.get("plotly_chart")), len(page.get("download_button"))) == (5, 4)
    page.selectbox[1].set_value(0).run()
    assert len(page.get("plotly_chart")) == 3 and not page.exception
