import os
import sys
from dataclasses import replace

import pytest

from shapewright.engine import ShapewrightError, load_model, read_image
from shapewright.engine.fitting.starter import starter_model
from shapewright.engine.formats import FORMATS
from shapewright.engine.images import encode_image
from shapewright.workbench.commands.fit import fit
from shapewright.workbench.tasks import fitting

PHOTOS = 4


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    starter_model().save(path := tmp_path_factory.mktemp("model") / "model.npz")
    return path


@pytest.fixture
def folder(faces, tmp_path):
    (folder := tmp_path / "new").mkdir()
    for number, photo in enumerate(sorted(faces.glob("*.jpg"))[:PHOTOS]):
        (folder / f"{number}.bmp").write_bytes(encode_image(read_image(photo), ".bmp"))
    return folder


@pytest.fixture
def decoded(monkeypatch):
    """The names of the images that get decoded. Ctrl+C comes at any in `decoded.stop_at`."""

    class Names(list):
        stop_at = ()

    names, decode = Names(), fitting.decode_image

    def watched(data, path):
        if (name := os.path.split(path)[1]) in names.stop_at:
            raise KeyboardInterrupt
        names.append(name)
        return decode(data, path)

    monkeypatch.setattr(fitting, "decode_image", watched)
    return names


def interrupt(decoded, *arguments):
    decoded.stop_at = ["2.bmp"]
    with pytest.raises(KeyboardInterrupt):
        fit(*arguments)
    decoded.stop_at = ()
    decoded.clear()


def contents(folder):
    return {p.relative_to(folder): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


@pytest.mark.parametrize("out", ["fits.csv", "fits"])
def test_an_interrupted_batch_resumes_and_leaves_no_litter(model, folder, decoded, tmp_path, out):
    fit(model, [folder], tmp_path / "whole" / out)
    interrupt(decoded, model, [folder], tmp_path / "resumed" / out)
    (journal,) = (tmp_path / "resumed").rglob(".*")
    with journal.open("ab") as file:
        file.write(b"\n" + journal.read_bytes()[1:300])
    fit(model, [folder], tmp_path / "resumed" / out)
    assert sorted(decoded) == ["2.bmp", "3.bmp"]
    assert contents(tmp_path / "resumed") == contents(tmp_path / "whole")
    assert not list(tmp_path.rglob(".*"))


def test_a_changed_image_is_fitted_again_though_its_size_and_date_stay(
    model, folder, decoded, tmp_path
):
    interrupt(decoded, model, [folder], tmp_path / "fits")
    changed, before = folder / "0.bmp", (folder / "0.bmp").stat()
    changed.write_bytes((folder / "3.bmp").read_bytes())
    os.utime(changed, ns=(before.st_atime_ns, before.st_mtime_ns))
    fit(model, [folder], tmp_path / "fits")
    assert sorted(decoded) == ["0.bmp", "2.bmp", "3.bmp"]
    assert (tmp_path / "fits/0.pts").read_bytes() == (tmp_path / "fits/3.pts").read_bytes()


def test_another_model_under_the_same_name_starts_afresh(model, folder, decoded, tmp_path):
    first = load_model(model)
    first.save(own := tmp_path / "model.npz")
    interrupt(decoded, own, [folder], tmp_path / "fits.csv")
    replace(first, summary=replace(first.summary, seed=99)).save(own)
    fit(own, [folder], tmp_path / "fits.csv")
    assert len(decoded) == PHOTOS


@pytest.mark.parametrize("format", FORMATS)
def test_a_taken_output_is_refused_before_any_fit(model, folder, decoded, tmp_path, format):
    (out := tmp_path / "out").mkdir()
    (out / "notes.md").write_text("in nobody's way")
    fit(model, [folder / "0.bmp"], out, format)
    before = contents(out)
    decoded.clear()
    with pytest.raises(ShapewrightError, match="--overwrite"):
        fit(model, [folder], out, format)
    assert not decoded
    assert contents(out) == before


def test_a_batch_that_fits_nothing_leaves_nothing(model, tmp_path):
    (tmp_path / "empty.jpg").touch()
    with pytest.raises(ShapewrightError, match="No image could be fitted"):
        fit(model, [tmp_path / "empty.jpg", tmp_path / "gone.jpg"], tmp_path / "a" / "b")
    assert not (tmp_path / "a").exists()


def test_a_scheduler_without_dask_names_the_extra(model, folder, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(ShapewrightError, match=r"pip install .*\[cluster\]"):
        fit(model, [folder], tmp_path / "out", scheduler="unused")
