import json
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

from shapewright.db.images import count_by
from shapewright.db.models import current_model
from shapewright.db.project import open_project
from shapewright.engine.fitting.model import Training
from shapewright.engine.formats import FORMATS, read_dataset
from shapewright.engine.images import encode_image, read_image
from shapewright.engine.training import load_model
from shapewright.workbench import cli
from shapewright.workbench.commands.options import FORMAT_NAMES
from shapewright.workbench.tasks import training


@dataclass
class Result:
    status: int | str
    """0, or the message that the program exits with."""
    out: str
    err: str


@pytest.fixture
def run(capsys, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)

    def command(*arguments):
        monkeypatch.setattr(sys, "argv", ["shapewright", *map(str, arguments)])
        with pytest.raises(SystemExit) as ending:
            cli.main()
        return Result(ending.value.code, *capsys.readouterr())

    return command


@pytest.fixture
def model(trained):
    return current_model(trained).path


def test_help_imports_nothing_heavy_even_beside_a_users_db_and_engine(tmp_path):
    for name in ("db", "engine"):
        (tmp_path / f"{name}.py").write_text("raise SystemExit('the wrong module')")
    command = [sys.executable, "-X", "importtime", "-m", "shapewright.workbench", "--help"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "typer" in imported
    assert not imported & {"numpy", "cv2", "numba", "sqlalchemy", "streamlit"}
    assert "evaluate" in done.stdout


def test_help_names_every_format():
    assert set(FORMAT_NAMES.replace(" or", ",").split(", ")) == set(FORMATS)


@pytest.mark.parametrize("format", FORMATS)
def test_an_export_with_images_reads_back_as_the_accepted_labels(run, labelled, faces, format):
    done = run("export", "out", "--project", labelled.folder, "--format", format, "--with-images")
    assert (done.status, done.out) == (0, "Wrote 15 accepted labels to out.\n")
    assert "3 images: left out" in done.err
    for ours, theirs in zip(read_dataset(faces), read_dataset("out"), strict=True):
        np.testing.assert_allclose(theirs.points, ours.points, atol=0.51)


def test_import_lists_what_it_skipped_and_takes_a_labels_table(run, photos, tmp_path):
    (photos / "broken.jpg").write_bytes(b"not a photo")
    (tmp_path / "split.csv").write_text("image,split\nrendered-01-1.jpg,test\n")
    done = run("import", photos, "--project", "new", "--labels", "split.csv")
    assert (done.status, done.out) == (0, "Added 18 images and 15 labelled objects.\n")
    assert "split.csv has no labels for rendered-01-2.jpg" in done.err
    assert "broken.jpg" in done.err
    assert count_by(open_project("new"), "split") == {"test": 1}
    assert run("import", photos, "--project", "new").out.startswith("Added nothing new.")


def test_convert_needs_no_project(run, faces):
    assert run("convert", faces, "all.tps", "--format", "tps").status == 0
    converted = read_dataset("all.tps", images=faces)
    np.testing.assert_allclose(
        [s.points for s in converted], [s.points for s in read_dataset(faces)]
    )


def test_train_on_a_project_leaves_out_its_test_split(run, trained, model, monkeypatch):
    seen = []

    def train(samples, *settings):
        seen.extend(sample.person for sample in samples)
        return Training(load_model(model), {})

    monkeypatch.setattr(training, "train_and_validate", train)
    done = run("train", trained.folder, "-o", "new.npz")
    assert done.status == 0
    assert set(seen) == {f"rendered-0{number}" for number in range(1, 5)}
    assert f"(3): {current_model(trained).summary['test_error']:.2f}" in done.out
    assert load_model("new.npz").scheme.n_points == 68


def test_fit_writes_every_face_and_lists_the_images_without_one(run, model, faces, tmp_path):
    samples = read_dataset(faces)[:2]
    (tmp_path / "new").mkdir()
    pair = np.hstack([read_image(sample.path) for sample in samples])
    (tmp_path / "new" / "pair.png").write_bytes(encode_image(pair, ".png"))
    (tmp_path / "new" / "wall.png").write_bytes(encode_image(np.full_like(pair, 128), ".png"))
    done = run("fit", model, "new", "-o", "fits.csv")
    assert done.status == 0
    assert "wall.png: The fit failed" in done.err
    fitted = sorted(read_dataset("fits.csv", images="new"), key=lambda s: s.points[0, 0])
    for fit, truth in zip(
        fitted, (samples[0].points, samples[1].points + np.array([320, 0])), strict=True
    ):
        assert np.linalg.norm(fit.points - truth, axis=1).mean() < 6


@pytest.mark.parametrize(
    ("second", "written"), [("y.jpg", ["x.pts", "y.pts"]), ("x.jpg", ["a/x.pts", "b/x.pts"])]
)
def test_fit_uses_folder_names_only_to_tell_images_apart(run, model, photos, second, written):
    files = [Path("a/x.jpg"), Path("b", second)]
    for file, photo in zip(files, sorted(photos.glob("*.jpg")), strict=False):
        file.parent.mkdir()
        photo.rename(file)
    assert run("fit", model, *files, "-o", "out").status == 0
    assert sorted(Path("out").rglob("*.pts")) == [Path("out", name) for name in written]


def test_fit_replaces_a_persons_files_only_when_told_to(run, model, photos):
    before = {path: path.read_bytes() for path in photos.iterdir()}
    assert "--overwrite" in run("fit", model, photos, "-o", photos).status
    assert {path: path.read_bytes() for path in photos.iterdir()} == before
    assert run("fit", model, photos, "-o", photos, "--overwrite").status == 0
    assert (photos / "rendered-01-1.pts").read_bytes() != before[photos / "rendered-01-1.pts"]


def test_model_labelled_fits_are_exported_only_on_request_and_listed(run, trained, tmp_path):
    done = run("export", "out", "--project", trained.folder, "--format", "pts", "--content", "both")
    assert done.out == "Wrote 15 accepted labels and 3 model-labelled fits to out.\n"
    listed = (tmp_path / "out" / "model-labelled.csv").read_text("utf-8-sig").split()
    assert listed == ["image", *(f"rendered-06-{number}.jpg" for number in (1, 2, 3))]


def test_evaluate_reports_each_split(run, trained, model):
    report = json.loads(run("evaluate", model, trained.folder, "--json").out)
    assert report["count"] == 15
    assert report["mean_error"] == pytest.approx(np.mean([s["error"] for s in report["samples"]]))
    expected = current_model(trained).summary["test_error"]
    assert report["splits"]["test"]["mean_error"] == pytest.approx(expected)
    assert f"{expected:.2f}" in run("evaluate", model, trained.folder).out


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("import nowhere --project p", "nowhere does not exist"),
        ("export out --project nowhere --format pts", "nowhere is not a project"),
        ("convert photos out --format jpeg", "no format “jpeg”"),
        ("convert photos photos/labels.csv --format csv", "would replace photos/labels.csv"),
        ("train photos/rendered-01-1.pts -o m.npz", "at least 3"),
        ("train photos -o photos/rendered-01-1.pts", "no place for a model"),
        ("train photos -o m.npz --method magic", "magic"),
        ("fit photos/labels.csv photos -o out", "labels.csv"),
    ],
)
def test_a_mistake_gets_one_message_and_leaves_nothing_behind(run, photos, command, message):
    before = sorted(photos.parent.rglob("*"))
    assert message in run(*command.split()).status
    assert sorted(photos.parent.rglob("*")) == before
