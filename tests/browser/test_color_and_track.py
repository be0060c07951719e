"""The Color and Track pages in Chromium."""

import re

import pandas as pd
import pytest
from playwright.sync_api import expect

from shapewright.db.images import list_images
from shapewright.engine.video import video_writer
from shapewright.sample_data.clip import render_clip
from tests.browser.editor_projects import copy_of

pytestmark = pytest.mark.browser


def picture(page, name):
    return page.get_by_role("img", name=name, exact=True)


def test_color_spaces_transfer_and_illuminants(serve, page, tmp_path_factory, tmp_path):
    project = copy_of(tmp_path_factory, tmp_path / "project")
    project.close()
    page.goto(f"{serve(project.folder).url}/color")
    expect(picture(page, "I3")).to_be_visible()
    page.get_by_role("tab", name="Pixels in 3D").click()
    expect(page.locator(".js-plotly-plot")).to_have_count(2)
    page.get_by_role("tab", name="Correlation").click()
    expect(page.get_by_role("row").filter(has_text="KLT")).to_contain_text("0.00 ± 0.00")

    page.get_by_role("tab", name="Transfer").click()
    influence, recolored = picture(page, "Influence map"), picture(page, "Recolored template")
    before = influence.get_attribute("src")
    page.get_by_role("slider").press("ArrowLeft")
    expect(influence).not_to_have_attribute("src", before)
    before = recolored.get_attribute("src")
    page.get_by_role("radio", name="Box").click()
    expect(page.get_by_text("Draw on the photo")).to_be_visible()
    canvas = page.locator("canvas.upper-canvas")
    canvas.drag_to(canvas, source_position={"x": 10, "y": 60}, target_position={"x": 60, "y": 120})
    expect(recolored).to_be_visible()
    expect(recolored).not_to_have_attribute("src", before)

    page.get_by_role("tab", name="Illuminants").click()
    expect(page.get_by_role("img", name=re.compile("balanced for"))).to_have_count(32)


def test_upload_track_scrub_play_download_and_queue(serve, page, tmp_path_factory, tmp_path):
    project = copy_of(tmp_path_factory, tmp_path / "project")
    with video_writer(tmp_path / "turn.mp4", 10) as write:
        for index, (image, *_) in enumerate(render_clip(30)):
            write(image, index / 10)
    (tmp_path / "broken.mp4").write_bytes(b"not a video")
    page.goto(f"{serve(project.folder).url}/track")
    for name, outcome in (("broken.mp4", "is not a video"), ("turn.mp4", "Frame 0 · detected")):
        page.locator("input[type=file]").set_input_files(tmp_path / name)
        expect(page.get_by_test_id("stFileUploader")).to_contain_text(name)
        expect(page.get_by_text("is not a video")).to_be_hidden()
        page.get_by_role("button", name="Track", exact=True).click()
        expect(page.get_by_text(outcome)).to_be_visible()
    page.get_by_role("slider").press("ArrowRight")
    expect(picture(page, "Frame 1")).to_be_visible()
    with page.expect_download() as download:
        page.get_by_role("button", name="Landmarks as CSV").click()
    assert pd.read_csv(download.value.path()).shape == (30, 4 + 2 * 68)

    page.get_by_role("tab", name="Play").click()
    page.locator("video").evaluate("video => { video.muted = true; return video.play(); }")
    page.wait_for_function("document.querySelector('video').currentTime > 0.2")

    page.get_by_role("tab", name="Poorly fitted").click()
    page.get_by_role("button", name="to the annotation queue").click()
    page.get_by_role("button", name="Go to Annotate").click()
    expect(page).to_have_url(re.compile(r"/annotate\?.*image=\d+"))
    names = {image.id: image.name for image in list_images(project)}
    project.close()
    assert names[int(re.search(r"image=(\d+)", page.url)[1])].startswith("turn-0000")
