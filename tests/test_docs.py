"""The manual's Python examples run, and its links lead somewhere."""

import re
import shutil
from contextlib import chdir
from pathlib import Path

import pytest
from typer.testing import CliRunner

from shapewright.engine import read_image, write_dataset
from shapewright.engine.fitting.starter import starter_model
from shapewright.engine.video import video_writer
from shapewright.sample_data import write_faces
from shapewright.workbench.cli import app
from tests.engine.leaves import write_leaves

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
# The examples for exported files run beside the tests of those exports.
EXAMPLES = {
    page.name: examples
    for page in PAGES
    if page.name != "export.md"
    and (examples := re.findall(r"^```python\n(.*?)^```", page.read_text("utf-8"), re.M | re.S))
}


@pytest.fixture(scope="module")
def desk(tmp_path_factory):
    """A folder with the files that the examples name."""
    folder = tmp_path_factory.mktemp("desk")
    faces = write_faces(folder / "photos", people=3, per_person=2)
    for name in ("new.jpg", "photo.jpg"):
        shutil.copy(faces[0].path, folder / name)
    (folder / "wings").mkdir()
    write_dataset(write_leaves(folder / "wings", 4), folder / "wings" / "wings.tps", "tps")
    starter_model().save(folder / "model.npz")
    with video_writer(folder / "interview.mp4", 25) as write:
        for frame in range(3):
            write(read_image(faces[0].path), frame / 25)
    recognize = ["recognize", str(folder / "photos"), "--export", str(folder / "recognizer.npz")]
    assert CliRunner().invoke(app, [*recognize, "--normalization", "2d"]).exit_code == 0
    return folder


@pytest.mark.parametrize("page", EXAMPLES)
def test_the_examples_run(page, desk, tmp_path):
    with chdir(shutil.copytree(desk, tmp_path / "desk")):
        for example in EXAMPLES[page]:
            exec(compile(example, page, "exec"), {})


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_a_file_and_a_heading(page):
    for target, anchor in re.findall(
        r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")
    ):
        file = page.parent / target if target else page
        assert file.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", file.read_text("utf-8"), re.M)
            slugs = [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings]
            assert anchor in slugs, f"{target}#{anchor}"
