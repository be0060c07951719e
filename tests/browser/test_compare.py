"""The Compare page, and a texture model in Train and Inspect, in Chromium."""

import re
from contextlib import closing

import pytest
from playwright.sync_api import expect

from shapewright.db.project import open_project
from shapewright.sample_data import write_faces
from shapewright.workbench.tasks.importing import import_source

pytestmark = pytest.mark.browser
RANGES = "plot => [plot._fullLayout.xaxis.range, plot._fullLayout.xaxis2.range]"


@pytest.fixture
def url(serve, tmp_path):
    write_faces(tmp_path / "faces", people=8, per_person=1)
    with closing(open_project(tmp_path / "project")) as project:
        import_source(project, tmp_path / "faces")
    return serve(tmp_path / "project").url


def test_run_a_comparison_download_it_and_zoom_all_panels(url, page):
    page.emulate_media(color_scheme="dark")
    page.goto(f"{url}/compare")
    page.get_by_role("button", name="Settings").click()
    for unwanted in ("None, on gray", "lαβ", "Incandescent A", "Fluorescent F11"):
        page.get_by_text(unwanted, exact=True).click()
    page.keyboard.press("Escape")
    page.get_by_role("button", name="Run the comparison").click()
    expect(page.get_by_role("row").filter(has_text="I1I2I3")).to_contain_text("7.91 ± 4.46")
    with page.expect_download() as download:
        page.get_by_role("button", name="LaTeX").click()
    assert r"14.78 $\pm$ 11.48" in download.value.path().read_text()
    expect(page.get_by_text("has the lowest error")).to_be_visible()
    page.get_by_role("button", name="Save figure").first.click()
    with page.expect_download() as download:
        page.get_by_role("dialog").locator(".modebar-btn").click()
    drawing = download.value.path().read_text()
    assert download.value.suggested_filename == "mean-error-mismatched.svg"
    assert re.search(r"<text[^>]*fill: rgb\(0, 0, 0\)[^>]*>I1I2I3", drawing)
    page.keyboard.press("Escape")

    page.get_by_role("tab", name="One photo").click()
    expect(page.get_by_text("Template: I1I2I3")).to_be_visible()
    plot = page.locator(".js-plotly-plot").filter(has_text="I1I2I3 · error")
    before, _ = plot.evaluate(RANGES)
    plot.hover()
    plot.locator('[data-title="Zoom in"]').click()
    first, second = plot.evaluate(RANGES)
    assert first == second
    assert first[1] - first[0] < 0.8 * (before[1] - before[0])


def test_train_an_appearance_model_and_step_through_its_fit(url, page):
    page.goto(f"{url}/train")
    page.get_by_role("button", name="Settings").click()
    page.get_by_role("combobox", name="Method").click()
    page.get_by_role("option", name="aam").click()
    page.get_by_text("Local transfer").click()
    expect(page.get_by_text("Reach, in deviations")).to_be_visible()
    page.keyboard.press("Escape")
    page.get_by_role("button", name="Train a model").click()
    expect(page.get_by_text("aam, default, local")).to_be_visible()

    page.goto(f"{url}/inspect")
    expect(page.get_by_text(re.compile(r"stopped after \d+ iterations, because"))).to_be_visible()
    expect(page.get_by_text("Level 4 of 4")).to_be_visible()
    page.get_by_role("slider", name="Iteration").press("Home")
    expect(page.get_by_text("Level 1 of 4")).to_be_visible()
    page.get_by_text("Spline grid").click()
    expect(page.get_by_text("Bending energy")).to_be_visible()
    page.get_by_text("Cut-out").click()
    expect(page.get_by_role("button", name="Download mask")).to_be_visible()
    page.get_by_role("tab", name="Texture model").click()
    expect(page.get_by_text("Mode 2, +2σ")).to_be_visible()
