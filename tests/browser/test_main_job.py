"""The whole job in Chromium, and the server around it."""

import http.client
import json
import re
import subprocess
import sys

import numpy as np
import pytest
from playwright.sync_api import expect

from shapewright.sample_data import write_faces
from tests.browser.editor_driver import EditorPage

pytestmark = pytest.mark.browser


def go_to(page, title):
    page.get_by_test_id("stTopNavLink").filter(has_text=title).click()


def test_upload_drag_train_inspect_export_and_fit(server, page, tmp_path):
    *samples, unseen = write_faces(tmp_path / "faces", people=9, per_person=1)
    requested = []
    page.on("request", lambda request: requested.append(request.url))
    page.goto(server.url)
    files = [s.path.with_suffix(suffix) for s in samples for suffix in (".jpg", ".pts")]
    page.locator("input[type=file]").set_input_files(files)
    expect(page.get_by_test_id("stMetric").filter(has_text="New labelled")).to_contain_text("8")
    page.get_by_role("button", name="Import", exact=True).click()
    expect(page.get_by_text("Added 8 images and 8 labelled objects.")).to_be_visible()

    page.get_by_role("button", name="Edit").nth(1).click()
    editor = EditorPage(page).ready()
    np.testing.assert_allclose(editor.points, samples[1].points, atol=0.01)
    dragged = samples[1].points.copy()
    dragged[8] = editor.drag_point(8, (3, 5))
    editor.saved()
    page.reload()
    np.testing.assert_allclose(editor.ready().points, dragged, atol=0.75)

    go_to(page, "Train")
    page.get_by_role("button", name="Train a model").click()
    expect(page.get_by_role("button", name="Cancel")).to_be_visible()
    page.reload()
    expect(page.get_by_text(re.compile(r"Model \d"))).to_be_visible(timeout=180_000)

    go_to(page, "Inspect")
    expect(page.get_by_test_id("stMetric").filter(has_text="Held out")).to_contain_text("%")
    expect(page.locator(".js-plotly-plot image")).to_be_visible()
    page.get_by_role("button", name="Open in the editor").click()
    expect(page).to_have_url(re.compile(r"/annotate\?.*image=\d+"))

    go_to(page, "Export")
    usage = page.locator("code", has_text="load_model").inner_text()
    with page.expect_download() as download:
        page.get_by_role("button", name="Download the model").click()
    download.value.save_as(tmp_path / download.value.suggested_filename)
    unseen.path.rename(tmp_path / "photo.jpg")
    for name in ("db", "engine"):
        (tmp_path / f"{name}.py").write_text("raise SystemExit('the wrong module')")
    (tmp_path / "use.py").write_text(f"{usage}\nprint(fit.points.tolist())")
    printed = subprocess.check_output([sys.executable, "use.py"], cwd=tmp_path, text=True)
    assert printed.startswith("True")
    errors = np.linalg.norm(json.loads(printed.splitlines()[-1]) - unseen.points, axis=1)
    assert errors.mean() < 0.1 * np.linalg.norm(unseen.points[36] - unseen.points[45])
    assert all(url.startswith((server.url, "data:", "blob:")) for url in requested)


def test_the_first_start_makes_a_sample_and_each_tab_keeps_its_project(serve, context):
    server, sample, other = serve(None), context.new_page(), context.new_page()
    sample.goto(server.url)
    expect(sample.get_by_text("Making a sample project")).to_be_visible()
    expect(sample.get_by_text("40 images · 32 labelled")).to_be_visible(timeout=180_000)
    expect(sample.get_by_text("Deploy")).to_have_count(0)

    other.goto(server.url)
    other.get_by_role("button", name="New project").click()
    other.get_by_placeholder("Fly wings").fill("Wings")
    other.get_by_role("button", name="Create").click()
    expect(other.get_by_text("Wings · no images yet")).to_be_visible()
    go_to(sample, "Inspect")
    expect(sample.get_by_text("Worst fits first")).to_be_visible()
    for tab, name in ((sample, "Inspect · Sample (rendered faces)"), (other, "Data · Wings")):
        tab.reload()
        expect(tab).to_have_title(f"{name} · Shapewright")


def test_foreign_hosts_and_origins_are_refused_on_every_route(server):
    def status(path, **headers):
        connection = http.client.HTTPConnection("127.0.0.1", server.port, timeout=60)
        if path.endswith("stream"):
            headers |= {"Connection": "Upgrade", "Upgrade": "websocket"}
            headers |= {"Sec-WebSocket-Key": "A" * 22 + "==", "Sec-WebSocket-Version": "13"}
        connection.request("GET", path, headers=headers)
        with connection.getresponse() as response:
            return response.status

    for path, usual in (("/", 200), ("/_stcore/health", 200), ("/_stcore/stream", 101)):
        assert status(path, Origin=server.url) == usual
        assert status(path, Host=f"localhost:{server.port}") == usual
        assert status(path, Host=f"localhost.invalid:{server.port}") == 403
        assert status(path, Origin="http://127.0.0.1:1") == 403
        assert status(path, Origin="null") == 403
        assert status(path, **{"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "image"}) == 403
