"""Time the editor beside a plain streamlit-drawable-canvas page, in one Chromium.

    python -m benchmarks.editor [--repeats 15] [--images 10000]

Both pages use the same model on the same 640x480 rendered faces. The page itself takes each time,
from the mouse's release or the key's press to the first frame after the result has arrived.
"""

import argparse
import json
import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import closing, contextmanager
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from playwright.sync_api import expect, sync_playwright

from shapewright.db.images import NewImage, add_images, count_images
from shapewright.db.models import current_model
from shapewright.db.project import open_project
from shapewright.db.settings import set_setting
from shapewright.engine.records import no_progress
from shapewright.sample_data import write_faces
from shapewright.workbench.tasks.annotation_training import AUTOMATIC_SETTING
from shapewright.workbench.tasks.importing import import_source
from shapewright.workbench.tasks.training import train_project
from tests.browser.conftest import _QUIET_CHROMIUM, Server
from tests.browser.editor_driver import EditorPage

SIZE = (640, 480)
LABELLED = 12
JAW = 17
SECONDS_BETWEEN_STEPS = 1.0
"""About the least that a person takes to look and act."""
STOPWATCH = """([type, probe]) => {
  const read = new Function(`return ${probe}`);
  const before = read();
  const wait = (began) => {
    const now = read();
    if (now === null || now === before) return setTimeout(wait, 1, began);
    requestAnimationFrame(() => setTimeout(() => (window.lap = performance.now() - began)));
  };
  window.lap = null;
  addEventListener(type, ({ timeStamp }) => wait(timeStamp), { capture: true, once: true });
}"""
OUR_SHAPE = "parts.assist.busy ? null : parts.editor.shape.radii"
OUR_IMAGE = "parts.editor.sheet.image.id"
PLAIN_STEP = "document.querySelector('[data-testid=stText]').textContent"


def timed(page, event, probe, act):
    """Milliseconds from the event that `act` causes until `probe` has a new value on screen."""
    time.sleep(SECONDS_BETWEEN_STEPS)
    page.evaluate(STOPWATCH, [event, probe])
    act()
    return page.wait_for_function("window.lap").json_value()


def time_ours(browser, folder, repeats):
    server = Server(folder, folder.parent / "home", free_port()).start()
    try:
        page = browser.new_page(viewport={"width": 1366, "height": 768})
        editor = EditorPage(page).open(server)
        editor.root.evaluate("(root) => void (window.parts = root.parts)")
        drags, images = [], []
        for turn in range(repeats + 1):
            start = editor.points[turn % JAW]
            editor.drag(start, start + 6, release=False)
            drags.append(timed(page, "pointerup", OUR_SHAPE, page.mouse.up))
            images.append(timed(page, "keydown", OUR_IMAGE, lambda: page.keyboard.press("Enter")))
        page.close()
        return median(drags[1:]), median(images[1:])
    finally:
        server.kill()


def time_plain(browser, model, photos, repeats):
    with plain_server(model, photos) as url:
        page = browser.new_page(viewport={"width": 1366, "height": 768})
        page.goto(url)
        canvas, state = page.locator("canvas.upper-canvas"), page.get_by_test_id("stText")
        expect(state).to_be_visible(timeout=120_000)
        drags, images = [], []
        for turn in range(repeats + 1):
            time.sleep(SECONDS_BETWEEN_STEPS)
            canvas.hover()
            if (toggle := page.get_by_label("Edit")).get_attribute("aria-pressed") != "true":
                toggle.click()
            corner = canvas.bounding_box()
            x, y = json.loads(state.text_content().split(" ", 1)[1])[turn % JAW]
            page.mouse.move(corner["x"] + x, corner["y"] + y)
            page.mouse.down()
            page.mouse.move(corner["x"] + x + 6, corner["y"] + y + 6, steps=2)
            drags.append(timed(page, "pointerup", PLAIN_STEP, page.mouse.up))
            images.append(timed(page, "keydown", PLAIN_STEP, lambda: page.keyboard.press("d")))
        page.close()
        return median(drags[1:]), median(images[1:])


@contextmanager
def plain_server(model, photos):
    port = free_port()
    options = {"server.port": port, "server.address": "127.0.0.1", "server.headless": "true"}
    options |= {"browser.gatherUsageStats": "false", "server.fileWatcherType": "none"}
    script = Path(__file__).with_name("editor_plain.py")
    command = [sys.executable, "-m", "streamlit", "run", script]
    command += [f"--{name}={value}" for name, value in options.items()]
    unbuffered = os.environ | {"PYTHONUNBUFFERED": "1"}
    with subprocess.Popen(
        [*command, "--", model, photos], stdout=subprocess.PIPE, text=True, env=unbuffered
    ) as process:
        try:
            next(line for line in process.stdout if "URL" in line)
            yield f"http://127.0.0.1:{port}"
        finally:
            process.kill()


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


def make_project(folder, photos, repeats):
    """Returns the model's file. `photos` is left with the faces that have no labels."""
    labelled = folder.parent / "labelled"
    samples = write_faces(labelled, people=(LABELLED + repeats) // 4 + 2, per_person=4, size=SIZE)
    photos.mkdir()
    for sample in samples[LABELLED:]:
        sample.path.with_suffix(".pts").unlink()
        shutil.move(sample.path, photos)
    with closing(open_project(folder)) as project:
        import_source(project, labelled)
        import_source(project, photos)
        train_project(project, no_progress)
        # The plain page trains nothing either, and both are to keep the same model.
        set_setting(project, AUTOMATIC_SETTING, False)
        return shutil.copy(current_model(project).path, folder.parent / "model.npz")


def fill_up(folder, photos, count):
    """Add links to the same few photos, under digests of their own, until there are `count`."""
    sources = sorted(photos.glob("*.jpg"))
    with closing(open_project(folder)) as project:
        numbers = range(count - count_images(project))
        new = [NewImage(f"images/{n:064x}.jpg", f"more/{n}.jpg", *SIZE) for n in numbers]
        for number, image in enumerate(new):
            os.link(sources[number % len(sources)], folder / image.file)
        add_images(project, new)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--repeats", type=int, default=15)
    parser.add_argument("--images", type=int, default=10_000)
    options = parser.parse_args()
    with TemporaryDirectory() as scratch, sync_playwright() as playwright:
        small, large, photos = (Path(scratch) / name for name in ("small", "large", "photos"))
        model = make_project(small, photos, options.repeats)
        fill_up(shutil.copytree(small, large), photos, options.images)
        expect.set_options(timeout=120_000)
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=_QUIET_CHROMIUM
        )
        plain = time_plain(browser, model, photos, options.repeats)
        rows = {"Plain streamlit-drawable-canvas": plain}
        rows["Shapewright"] = time_ours(browser, small, options.repeats)
        rows[f"Shapewright, {options.images:,} images"] = time_ours(browser, large, options.repeats)
    print(f"| Median of {options.repeats} | Release to refitted shape | Key to next image |")
    print("|---|---|---|")
    for name, times in rows.items():
        cells = (f"{ms:.0f} ms ({ms / base:.2f})" for ms, base in zip(times, plain, strict=True))
        print(f"| {name} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
