"""Train, fit, track and serve with an installed Shapewright, beside a user's own modules.

An install gets the newest libraries, not the locked ones that the tests run on.
"""

import json
import os
import shutil
import socket
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
from playwright.sync_api import sync_playwright

from shapewright import engine
from shapewright.sample_data import write_faces

COMMAND = str(Path(sys.executable).with_name("shapewright"))


def shapewright(*arguments: str) -> str:
    return subprocess.run(
        [COMMAND, *arguments], check=True, stdout=subprocess.PIPE, text=True
    ).stdout


def train_and_fit() -> None:
    write_faces("photos", people=6, per_person=2)
    new = write_faces("new", people=3, per_person=1, seed=1)
    shapewright("import", "photos", "--project", "project")
    shapewright("train", "project", "-o", "model.npz")
    shapewright("fit", "model.npz", "new", "-o", "fitted")
    print(json.loads(shapewright("evaluate", "model.npz", "new", "--json"))["mean_error"])
    for fitted, truth in zip(engine.read_dataset("fitted", images=Path("new")), new, strict=True):
        assert np.linalg.norm(fitted.points - truth.points, axis=1).mean() < 4


def track_and_export() -> None:
    Path("frames").mkdir()
    for index in range(3):
        shutil.copy(min(Path("new").glob("*.jpg")), f"frames/{index}.jpg")
    shapewright("track", "model.npz", "frames", "-o", "frames.csv", "--overlay", "clip.mp4")
    shapewright("track", "model.npz", "clip.mp4", "-o", "clip.csv")
    assert len(Path("clip.csv").read_text().splitlines()) == 4
    shapewright("export-model", "model.npz", "-o", "model.onnx")


def serve(chromium: str) -> None:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    server = subprocess.Popen(
        [COMMAND, "--project", "project", "--port", str(port), "--no-browser"]
    )
    try:
        wait_for(port)
        with sync_playwright() as playwright:
            flags = ["--disable-background-networking", "--disable-component-update"]
            page = playwright.chromium.launch(executable_path=chromium, args=flags).new_page()
            page.goto(f"http://127.0.0.1:{port}/annotate")
            page.get_by_text("rendered-01-1.jpg").first.wait_for(timeout=90_000)
    finally:
        server.terminate()
        server.wait()


def wait_for(port: int) -> None:
    for _ in range(240):
        with socket.socket() as client:
            if client.connect_ex(("127.0.0.1", port)) == 0:
                return
        time.sleep(0.25)
    raise TimeoutError("the server did not start")


if __name__ == "__main__":
    assert Path(engine.__file__).is_relative_to(sys.prefix), engine.__file__
    for name in ("db", "engine", "workbench", "sample_data"):
        Path(f"{name}.py").write_text("raise SystemExit('a module of the user was imported')\n")
    os.environ |= {"PYTHONPATH": str(Path.cwd()), "SHAPEWRIGHT_HOME": str(Path("home").resolve())}
    train_and_fit()
    track_and_export()
    serve(sys.argv[1])
    print(f"The install in {sys.prefix} trains, fits and serves.")
