"""Projects and models that a release stored must open whole in every later one.

Each folder in `fixtures/` was written by the release that introduced its format, with
`expected.json` recording what that release read from it. They are never regenerated.
"""

import json
import shutil
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

from shapewright.db.images import list_images
from shapewright.db.labels import accepted_labels
from shapewright.db.models import current_model
from shapewright.db.objects import image_history
from shapewright.db.project import open_project
from shapewright.engine import load_model, read_image

FORMATS = sorted(Path(__file__).with_name("fixtures").glob("format-*"))
MODELS = [model for folder in FORMATS for model in sorted(folder.glob("models/*.npz"))]


def expected(folder):
    return json.loads((folder / "expected.json").read_text())


@pytest.mark.parametrize("path", MODELS, ids=lambda path: f"{path.parents[1].name}-{path.stem}")
def test_a_stored_model_fits_as_it_did(path):
    folder = path.parents[1]
    recorded, model = expected(folder)["models"][path.stem], load_model(path)
    fit = model.fit(read_image(folder / "leaf.png"), recorded["box"])
    assert model.summary.method == path.stem
    assert model.summary.held_out_error == recorded["held_out_error"]
    assert fit.ok
    assert fit.points == pytest.approx(np.array(recorded["points"]), abs=0.3)
    assert fit.uncertainty == pytest.approx(np.array(recorded["uncertainty"]), rel=0.1)


@pytest.mark.parametrize("folder", FORMATS, ids=lambda folder: folder.name)
def test_a_stored_project_opens_whole(folder, tmp_path):
    recorded = expected(folder)["project"]
    with closing(open_project(shutil.copytree(folder / "project", tmp_path / "copy"))) as project:
        images, labels = list_images(project), accepted_labels(project)
        assert {i.name: len(image_history(project, i.id)) for i in images} == recorded["revisions"]
        assert [label.sample.name for label in labels] == list(recorded["labels"])
        for label, points in zip(labels, recorded["labels"].values(), strict=True):
            assert np.array_equal(label.sample.points, np.array(points, float), equal_nan=True)
        assert load_model(current_model(project).path).fit(read_image(labels[0].sample.path)).ok
