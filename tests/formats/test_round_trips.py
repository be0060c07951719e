import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import PIL.Image
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from shapewright.engine.errors import ShapewrightError
from shapewright.engine.formats import FORMATS, read_dataset, write_dataset
from shapewright.engine.images import read_image
from shapewright.engine.records import Sample, Scheme
from tests.formats.making import (
    DOT,
    POINTS,
    SCHEME,
    assert_points,
    brightest,
    export,
    round_trip,
    sample_in,
    save_image,
    save_text,
    save_turned,
)

every_format = pytest.mark.parametrize("format", FORMATS)
NAMES = ["nose", "Nose", "é 测", "=1+1", "<b>&'\"", "a,b;c", "x", "tip_x", "-", "10", "no", "#1"]
present = st.tuples(st.floats(0, 100), st.floats(0, 60))
point = st.one_of(present, present, st.just((np.nan, np.nan)))


@st.composite
def labelled(draw):
    names = draw(st.lists(st.sampled_from(NAMES), min_size=2, max_size=6, unique=True))
    scheme = Scheme(f"{len(names)} points", tuple(names), (tuple(range(len(names))),))
    samples = []
    for image in sorted(draw(st.lists(st.sampled_from("abc"), min_size=1, max_size=4))):
        points = np.array([draw(present), *(draw(point) for _ in names[1:])])
        hidden = tuple(i for i in range(1, len(names)) if points[i, 0] > 50)
        scale = draw(st.none() | st.floats(1e-6, 1e3))
        samples.append(Sample(None, points, scheme, f"{image}.png", hidden=hidden, scale=scale))
    return samples


@every_format
@settings(max_examples=15)
@given(samples=labelled())
def test_write_then_read_is_exact(format, samples):
    with tempfile.TemporaryDirectory() as folder:
        samples = [replace(s, path=save_image(Path(folder, "in", s.name))) for s in samples]
        data = round_trip(samples, Path(folder, "out"), format)
    assert [s.path.name for s in data] == [s.name for s in samples]
    holds = FORMATS[format].holds
    for read, written in zip(data, samples, strict=True):
        assert_points(read.points, written.points, format)
        assert read.hidden == (written.hidden if "hidden" in holds else ())
        assert read.scale == (written.scale if "scale" in holds else None)
        assert (read.scheme.point_names == written.scheme.point_names) == ("names" in holds)
        assert (read.scheme.contours == written.scheme.contours) == ("contours" in holds)


@every_format
def test_each_detail_is_either_kept_or_listed(tmp_path, format):
    details = {
        "box": ((8, 10, 64, 42), "Boxes"),
        "hidden": ((1,), "hidden points"),
        "scale": (0.01, "Scales"),
        "specimen": ("M 12", "Specimen IDs"),
        "person": ("=Ann", "Person labels"),
        "session": ("007", "Session labels"),
        "split": ("test", "Split labels"),
    }
    fields = {field: value for field, (value, _) in details.items()}
    scheme = replace(SCHEME, mirror=(1, 0, 2))
    sample = sample_in(tmp_path / "in", scheme=scheme, curves=(POINTS[:2],), **fields)
    _, lost = export([sample], tmp_path / "out", format)
    (read,) = read_dataset(tmp_path / "out")
    for field, (value, words) in details.items():
        own = getattr(read, field)
        own = tuple(np.round(own, 4)) if field == "box" and own else own
        assert (own == value) != (words in lost), field
    assert (len(read.curves) == 1) != ("Curves" in lost)
    for field, words in (("point_names", "names"), ("contours", "Contours"), ("mirror", "Mirror")):
        assert (getattr(read.scheme, field) == getattr(scheme, field)) != (words in lost), field


@every_format
@pytest.mark.parametrize("orientation", range(1, 9))
def test_exports_agree_on_the_dot_whether_or_not_exif_is_obeyed(tmp_path, format, orientation):
    path = save_turned(tmp_path / "dot.jpg", orientation)
    sample = Sample(path, np.array([DOT], float), Scheme.numbered(1), "dot.jpg")
    (read,) = round_trip([sample], tmp_path / "out", format)
    assert_points(read.points, [DOT])
    assert brightest(read_image(read.path)) == DOT
    with PIL.Image.open(read.path) as as_stored:
        assert brightest(np.asarray(as_stored)) == DOT


def test_an_export_without_images_warns_of_turned_ones(tmp_path):
    sample = Sample(save_turned(tmp_path / "dot.jpg", 6), POINTS, Scheme.numbered(3), "dot.jpg")
    assert "EXIF" in str(write_dataset([sample], tmp_path / "out", "pts"))


@every_format
@pytest.mark.parametrize("name", ["测试/é & a.jpg", "=a, 'b'; c.v2.jpg", "#1.jpg", "-1.png"])
def test_awkward_file_names(tmp_path, format, name):
    (read,) = round_trip([sample_in(tmp_path / "in", name)], tmp_path / "out", format)
    assert read.name.removeprefix("images/") == name
    assert_points(read.points, POINTS, format)


@every_format
def test_images_that_share_a_stem_or_a_name_keep_their_own_points(tmp_path, format):
    names = ["a.jpg", "a.png", "A.jpg", "s/a.jpg", "a.jpg"]
    samples = [
        Sample(save_image(tmp_path / f"{i}{name[-4:]}", (100 + i, 60)), POINTS + i, SCHEME, name)
        for i, name in enumerate(names)
    ]
    data = sorted(round_trip(samples, tmp_path / "out", format), key=lambda s: s.image_size)
    assert_points([s.points for s in data], [s.points for s in samples], format)


@every_format
@pytest.mark.parametrize("name", ["../../up.jpg", "/abs/a.jpg", "C:\\x\\a.jpg", ".hid/.a.jpg"])
def test_nothing_lands_outside_the_export(tmp_path, format, name):
    sample = replace(sample_in(tmp_path), name=name)
    out = tmp_path / "deep" / "er" / "out"
    assert len(round_trip([sample], out, format)) == 1
    assert {p for p in tmp_path.rglob("*.*") if out not in p.parents} == {sample.path}


def test_an_export_follows_no_link_out_and_replaces_no_photo(tmp_path):
    sample = sample_in(tmp_path / "in", "s/a.jpg")
    (tmp_path / "linked").mkdir()
    (tmp_path / "linked" / "s").symlink_to(tmp_path / "in" / "s")
    with pytest.raises(ShapewrightError, match="links out"):
        write_dataset([sample], tmp_path / "linked", "pts")
    other = save_text(tmp_path / "out" / "s" / "a.jpg", "another photo")
    with pytest.raises(ShapewrightError, match="would replace"):
        write_dataset([sample], tmp_path / "out", "pts", with_images=True)
    assert other.read_text() == "another photo"


def test_yolo_lists_points_outside_the_image(tmp_path):
    sample = sample_in(tmp_path / "in", points=[(10, 10), (-20, 10), (50, 90)])
    file, lost = export([sample], tmp_path / "out", "yolo")
    values = np.array(file.read_text().split(), float)
    assert "outside the image" in lost
    assert values[7::3].tolist() == [2, 0, 0]
    assert ((values[1:5] >= 0) & (values[1:5] <= 1)).all()


def test_a_real_point_at_minus_one_is_not_taken_for_absent(tmp_path):
    sample = sample_in(tmp_path / "in", points=[(-1, -1), (-1, 61), (5, 5)])
    for format in ("tem", "tps"):
        assert_points(round_trip([sample], tmp_path / format, format)[0].points, sample.points)


def test_formats_in_fractions_need_the_image_size(tmp_path):
    sized = Sample(None, POINTS, SCHEME, "a.jpg", image_size=(100, 60))
    unsized = Sample(None, POINTS, SCHEME, "b.jpg")
    with pytest.raises(ShapewrightError, match=r"b\.jpg cannot be written.*size"):
        write_dataset([unsized], tmp_path, "yolo")
    assert "b.jpg: left out" in "".join(map(str, write_dataset([sized, unsized], tmp_path, "asf")))
    write_dataset(read_dataset(tmp_path / "a.asf"), tmp_path / "yolo", "yolo")
    assert_points(read_dataset(tmp_path / "yolo")[0].points, POINTS / (100, 60))
