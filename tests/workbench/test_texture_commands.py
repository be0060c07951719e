import json

import cv2
import numpy as np

from shapewright.db.models import current_model
from shapewright.engine import load_model, read_dataset
from shapewright.engine.comparison.plan import VARIANTS
from shapewright.workbench.views.train_settings import describe
from tests.workbench import test_commands

run = test_commands.run


def test_compare_color_prints_json_and_writes_tables(run, faces, tmp_path):
    names = sorted(path.name for path in faces.glob("*.jpg"))[:15]
    rows = [f"{name},{'test' if name in names[-3:] else 'train'}" for name in names]
    (tmp_path / "split.csv").write_text("\n".join(["image,split", *rows]))
    options = ["--variants", "I1I2I3,", "--illuminants", "none", "--labels", "split.csv"]
    result = run("compare-color", faces, *options, "--json", "--latex", "t.tex")
    report = json.loads(result.out)
    assert (report["count"], report["tested_on"]) == (3, "test split")
    (row,) = report["rows"]
    assert row["error"] < row["error_before"]
    assert row["ratio"] is None
    assert f"{row['pt_pt']:.2f}" in (tmp_path / "t.tex").read_text()
    assert "t.tex exists" in run("compare-color", faces, "--latex", "t.tex").status


def test_compare_color_lists_every_variant(run):
    shown = run("compare-color", "--help").out
    assert all(name in shown for name in VARIANTS)


def test_train_passes_the_methods_options_on(run, faces, tmp_path):
    second = read_dataset(faces)[1].name
    options = ["--color-transfer", "None", "--warp", "spline", "--template-image", second]
    assert not run("train", faces, "-o", "m.npz", "--method", "template", *options).status
    summary = load_model(tmp_path / "m.npz").summary
    assert summary.options == {"color_transfer": None, "warp": "spline", "template_sample": 1}
    assert describe(vars(summary)) == "template, default, no transfer, spline, one image's texture"


def test_train_names_an_option_that_does_not_apply(run, faces):
    assert "cascade has no option 'gray'" in run("train", faces, "-o", "m.npz", "--gray").status
    wrong = run("train", faces, "-o", "m.npz", "--method", "aam", "--template-image", "me.jpg")
    assert "me.jpg cannot be the template" in wrong.status


def test_fit_writes_masks_that_cover_the_face(run, trained, faces, tmp_path):
    face = read_dataset(faces)[0]
    assert not run("fit", current_model(trained).path, face.path, "-o", "a.csv", "--masks").status
    mask = cv2.imread(str(tmp_path / "a-masks" / f"{face.path.stem}-mask.png"), 0)
    x, y = np.rint(face.points[27:]).astype(int).T
    assert mask[y, x].all()
    assert not mask[0].any()
