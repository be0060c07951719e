"""Several people at once, awkward names on every page, and the token, in Chromium."""

import os
import shutil
import sys
from contextlib import ExitStack, closing
from dataclasses import asdict, replace

import numpy as np
import pytest
from playwright.sync_api import expect

from shapewright.db.images import count_images, list_images, update_images
from shapewright.db.jobs import ACTIVE, get_job, list_jobs
from shapewright.db.objects import image_history, objects_in
from shapewright.db.project import open_project
from shapewright.db.schemes import current_scheme, save_scheme
from shapewright.db.settings import set_setting
from shapewright.engine.comparison import Plan
from shapewright.engine.images import read_image
from shapewright.engine.records import no_progress
from shapewright.engine.video import video_writer
from shapewright.sample_data import write_faces
from shapewright.workbench.tasks import track_runs
from shapewright.workbench.tasks.annotation_training import AUTOMATIC_SETTING
from shapewright.workbench.tasks.comparison import compare_project
from shapewright.workbench.tasks.importing import import_source
from shapewright.workbench.tasks.jobs import cancel_job
from shapewright.workbench.tasks.recognition import recognize_project
from shapewright.workbench.tasks.training import start_training, train_project
from shapewright.workbench.views.navigation import PAGES
from tests.browser.editor_driver import EditorPage
from tests.browser.editor_projects import FIRST_UNLABELLED, copy_of
from tests.browser.test_editor_safety import BURST
from tests.stress.processes import Workbench, wait_until

pytestmark = [pytest.mark.browser, pytest.mark.stress]
NAME = """=1+1 <img src=planted><b>B0LD **B0LD** [B0LD](planted) `B0LD` "'; --"""
# Wherever the name is read as markup, an element begins with the word that it marks.
MARKUP = """() => {
  const all = (root) => [...root.querySelectorAll("*")].flatMap(
    (element) => [element, ...(element.shadowRoot ? all(element.shadowRoot) : [])]);
  const marked = all(document).filter((element) =>
    element.textContent.startsWith("B0LD") || element.matches("[src=planted], [href=planted]"));
  const plots = [...document.querySelectorAll(".js-plotly-plot")].filter(
    (plot) => JSON.stringify([plot.data, plot.layout]).includes("<b>B0LD"));
  return [...marked, ...plots].map((element) => element.outerHTML.slice(0, 300));
}"""


def test_four_browsers_annotate_while_a_model_trains(serve, browser, tmp_path, tmp_path_factory):
    with ExitStack() as stack:
        project = stack.enter_context(closing(copy_of(tmp_path_factory, tmp_path / "project")))
        server, editors = serve(project.folder), {}
        for image_id in range(FIRST_UNLABELLED, FIRST_UNLABELLED + 4):
            page = stack.enter_context(browser.new_context()).new_page()
            editors[image_id] = EditorPage(page).open(server, f"image={image_id}")
        job = start_training(project, preset="accurate")
        stack.callback(cancel_job, project, job.id)
        wait_until(lambda: get_job(project, job.id).state == "running")
        for editor in editors.values():
            editor.root.evaluate(f"(root) => {{ window.burst = ({BURST})(root) }}")
        for image_id, editor in editors.items():
            targets = editor.page.evaluate("window.burst")
            editor.saved()
            (record,) = objects_in(project, [image_id])[image_id]
            np.testing.assert_allclose(record.head.landmarks.labels[:30], targets, atol=0.01)
            assert sum(r.action.startswith("Moved") for r in image_history(project, image_id)) == 30
        assert get_job(project, job.id).state in (*ACTIVE, "done")
        assert "locked" not in server.log.read_text()


@pytest.fixture
def awkward(tmp_path):
    """A project in which whatever has a name has an awkward one, with a result of each kind."""
    samples = write_faces(tmp_path / "faces", people=4, per_person=3, size=(200, 200))
    (source := tmp_path / NAME).mkdir()
    for number, sample in enumerate(samples):
        for suffix in (".jpg", ".pts"):
            shutil.copy(sample.path.with_suffix(suffix), source / f"{NAME} {number:02}{suffix}")
    with video_writer(video := tmp_path / "video.mp4", 10) as write:
        write(read_image(samples[0].path), 0)
    with closing(open_project(tmp_path / f"{NAME} project")) as project:
        import_source(project, source)
        set_setting(project, AUTOMATIC_SETTING, False)
        labels = [{"person": f"{NAME} {s.person}", "session": NAME + s.session} for s in samples]
        update_images(project, dict(zip((i.id for i in list_images(project)), labels, strict=True)))
        scheme = current_scheme(project).scheme
        names = tuple(f"{NAME} {name}" for name in scheme.point_names)
        save_scheme(project, replace(scheme, name=NAME, point_names=names))
        model_id = train_project(project, no_progress, "template", name=NAME)["model_id"]
        compare_project(project, no_progress, **asdict(Plan(("rgb", "i1i2i3"), illuminants=())))
        recognize_project(project, no_progress, ["2d"], name=NAME)
        kept = track_runs.keep_video(project, video.read_bytes(), video.name)
        track_runs.track_in_project(project, no_progress, kept, NAME, model_id)
        yield project


def settle(page):
    app = page.get_by_test_id("stApp")
    # A click takes a moment to start the rerun. Looking too early could only miss a fault.
    page.wait_for_timeout(300)
    expect(app).to_have_attribute("data-test-script-state", "notRunning")
    expect(page.get_by_test_id("stSkeleton")).to_have_count(0)


def test_names_stay_text_and_no_page_calls_another_host(serve, page, awkward):
    server, requested, faults = serve(awkward.folder), [], {}
    page.context.on("request", lambda request: requested.append(request.url))
    page.on("websocket", lambda socket: requested.append(socket.url.replace("ws", "http", 1)))
    page.on("console", lambda note: "Security Policy" in note.text and requested.append(note.text))

    def look(place):
        settle(page)
        errors = page.get_by_test_id("stAlertContentError").all_inner_texts()
        faults[place] = page.evaluate(MARKUP) + errors
        if folder := os.environ.get("SCREENSHOTS"):
            page.screenshot(path=f"{folder}/{place}.png")

    for name in PAGES:
        page.goto(server.url if name == "data" else f"{server.url}/{name}")
        expect(page).to_have_title(f"{name.capitalize()} · {NAME} project · Shapewright")
        if name == "annotate":
            expect(EditorPage(page).ready().root).to_contain_text(NAME)
        look(name)
        tabs = page.get_by_role("tablist").first.get_by_role("tab")
        for title in tabs.all_inner_texts()[1:]:
            tabs.filter(has_text=title).first.click()
            look(f"{name} {title}")
    assert {place: found for place, found in faults.items() if found} == {}
    assert any(".woff2" in url for url in requested)
    assert [u for u in requested if not u.startswith((f"{server.url}/", "data:", "blob:"))] == []
    assert not any(url.endswith("/planted") for url in requested)
    assert not list_jobs(awkward, active=True)


@pytest.mark.skipif(sys.platform != "linux", reason="the server's helper needs a POSIX system")
def test_with_the_token_edit_back_up_and_restore(page, tmp_path, tmp_path_factory, monkeypatch):
    monkeypatch.setenv("SHAPEWRIGHT_HOME", str(tmp_path / "home"))
    copy_of(tmp_path_factory, tmp_path / "project").close()
    server = Workbench(tmp_path / "project", "--host", "127.0.0.1", "--port", "0")
    try:
        page.goto(server.url.partition("?")[0])
        expect(page.get_by_text("needs its token")).to_be_visible()
        page.goto(server.url)
        page.get_by_role("button", name="Edit").first.click()
        editor = EditorPage(page).ready()
        assert "token" not in page.url
        chin = editor.drag_point(8, (3, 5))
        editor.saved()
        image_id = editor.image_id

        page.goto(server.url)
        page.get_by_role("button", name="Backup").click()
        page.get_by_role("button", name="Back up now").click()
        with page.expect_download() as download:
            page.get_by_role("button", name="Download it").click()
        download.value.save_as(tmp_path / "Second home.zip")
        page.get_by_role("tab", name="Restore", exact=True).click()
        page.locator("input[type=file]").set_input_files(tmp_path / "Second home.zip")
        expect(page.get_by_test_id("stFileUploader")).to_contain_text("MB")
        page.get_by_role("button", name="Restore", exact=True).click()
        expect(page.get_by_text("Second home · 14 images")).to_be_visible()
    finally:
        assert "Traceback" not in server.kill()
    with closing(open_project(tmp_path / "home" / "projects" / "Second home")) as restored:
        (record,) = objects_in(restored, [image_id])[image_id]
        np.testing.assert_allclose(record.head.landmarks.labels[8], chin, atol=0.75)
        assert count_images(restored) == 14
