"""The Normalize and Recognize pages in Chromium."""

import zipfile
from contextlib import closing

import pytest
from playwright.sync_api import expect

from shapewright.db.project import open_project
from shapewright.engine import read_image
from shapewright.engine.recognition.recognizer import load_recognizer
from shapewright.sample_data import write_faces
from shapewright.workbench.tasks.importing import import_source
from tests.formats.test_wfm import PYRAMID

pytestmark = pytest.mark.browser


@pytest.fixture(scope="module")
def people(tmp_path_factory):
    """A folder of five people, and apart from it a new photo of the first and one of a stranger."""
    folder, apart = tmp_path_factory.mktemp("people"), tmp_path_factory.mktemp("apart")
    samples = write_faces(folder, people=6, per_person=4, size=(240, 240))
    for sample in [samples[0], *samples[-4:]]:
        sample.path.rename(apart / sample.name)
        sample.path.with_suffix(".pts").unlink()
    return folder, apart / samples[0].name, apart / samples[-1].name


@pytest.fixture
def url(serve, people, tmp_path):
    with closing(open_project(tmp_path / "project")) as project:
        import_source(project, people[0])
    return serve(project.folder).url


def download(page, name):
    with page.expect_download() as started:
        page.get_by_role("button", name=name).click()
    return started.value.path()


def test_normalize_a_photo_download_its_head_and_change_the_wireframe(url, page):
    page.goto(f"{url}/normalize")
    for name in ("Crop", "2D warp", "3D head"):
        expect(page.get_by_alt_text(f"{name} texture")).to_be_visible()
    expect(page.get_by_test_id("stMetric").filter(has_text="Yaw")).to_contain_text("°")
    with zipfile.ZipFile(download(page, "Download the head")) as archive:
        assert archive.namelist() == ["head.obj", "head.mtl", "head.png"]

    page.get_by_text("Wireframe and correspondences").click()
    upload = page.get_by_test_id("stExpander").locator("input[type=file]")
    for text, shown in (
        (PYRAMID.replace("2 3 4", "2 3 9"), "line 14, names vertex 9"),
        (PYRAMID, "mine.wfm, fitted"),
    ):
        upload.set_input_files({"name": "mine.wfm", "mimeType": "", "buffer": text.encode()})
        expect(page.get_by_text(shown)).to_be_visible()


def test_run_an_experiment_identify_new_photos_and_export(url, page, people):
    _, known, stranger = people
    page.goto(f"{url}/recognize")
    page.get_by_role("button", name="Run the experiment").click()
    expect(page.get_by_text("19 of 19 photos of 5 people tested")).to_be_visible()
    page.get_by_role("tab", name="Eigenfaces").click()
    expect(page.get_by_alt_text("Mean face")).to_be_visible()

    page.get_by_role("tab", name="Identify").click()
    page.get_by_role("button", name="Build the recognizer").click()
    for photo, answer in ((known, "rendered-01"), (stranger, "Unknown")):
        page.locator("input[type=file]").set_input_files(photo)
        expect(page.get_by_role("heading", name=answer)).to_be_visible()

    page.get_by_role("tab", name="Export").click()
    recognizer = load_recognizer(download(page, "Download the recognizer"))
    assert recognizer.identify(read_image(known)).person == "rendered-01"
    page.get_by_role("button", name="Prepare the features").click()
    assert "@attribute eigenface_1 numeric" in download(page, "features.arff").read_text()
