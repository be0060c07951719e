import shutil
import subprocess
import sys
import zipfile

import pytest

from shapewright.engine.errors import ShapewrightError
from shapewright.engine.formats import FORMATS, read_dataset, write_dataset
from tests.formats.making import POINTS, assert_points, pts_text, sample_in, save_image, save_text


def tps_text(*images):
    return "".join(f"LM=1\n{i} 10\nIMAGE={image}\n" for i, image in enumerate(images))


def found(data):
    return [(sample.name, sample.points[0, 0]) for sample in data]


def test_bad_records_are_named_and_the_rest_import_in_natural_order(tmp_path):
    for name in ("s10/1", "s2/10", "s2/9", "short", "broken", "corrupt"):
        save_image(tmp_path / f"{name}.jpg")
        save_text(tmp_path / f"{name}.pts", pts_text(POINTS[:2] if name == "short" else POINTS))
    save_text(tmp_path / "broken.pts", "nonsense")
    save_text(tmp_path / "corrupt.jpg", "nonsense")
    save_text(tmp_path / "lost.pts", pts_text(POINTS))
    data = read_dataset(tmp_path)
    assert [sample.name for sample in data] == ["s2/9.jpg", "s2/10.jpg", "s10/1.jpg"]
    sources = sorted(problem.source for problem in data.problems)
    assert sources == ["broken.pts", "corrupt.pts", "lost.pts", "short.pts"]
    assert [path.stem for path in data.unlabelled] == ["broken", "corrupt", "short"]


def test_unrelated_files_are_ignored_and_a_labels_table_is_applied(tmp_path):
    write_dataset([sample_in(tmp_path)], tmp_path, "pts")
    for name, text in {
        "README.txt": "Columns:\nimage,point,x,y\na.jpg,1,2,3\n",
        "notes.txt": "1 2 3",
        "meta.json": '{"images": 3}',
        "voc.xml": "<annotation/>",
        "weights.csv": "image,grams\na.jpg,3",
        "boxes.csv": "image,x,y,w,h\na.jpg,1,2,30,40",
        "._a.pts": "junk",
        "__MACOSX/a.jpg": "junk",
        "labels.csv": "Image;Person;Split\nA.JPG;007;Test",
    }.items():
        save_text(tmp_path / name, text)
    data = read_dataset(tmp_path)
    assert [(s.name, s.person, s.split) for s in data] == [("a.jpg", "007", "test")]
    assert not data.problems and not data.unlabelled


def test_the_same_labels_in_every_format_count_once(tmp_path):
    first = sample_in(tmp_path, scale=0.5)
    samples = [first, sample_in(tmp_path, points=POINTS[::-1])]
    for format in FORMATS:
        (tmp_path / format).mkdir()
        write_dataset(samples, tmp_path / format, format)
    data = read_dataset(tmp_path)
    assert_points([sample.points for sample in data], [POINTS, POINTS[::-1]])
    assert (data[0].scale, data[0].scheme.point_names) == (0.5, first.scheme.point_names)
    assert not data.problems


def test_a_second_opinion_on_an_object_is_reported(tmp_path):
    write_dataset([sample_in(tmp_path)], tmp_path, "pts")
    write_dataset([sample_in(tmp_path, points=POINTS + 3)], tmp_path / "z.tps", "tps")
    data = read_dataset(tmp_path)
    assert len(data) == 1 and "same object as a.pts" in data.problems[0].cause


def test_two_studies_without_images_both_keep_their_specimen_one(tmp_path):
    save_text(tmp_path / "a.tps", "LM=2\n0 0\n1 1\nID=1")
    save_text(tmp_path / "b.tps", "LM=2\n0 0\n1 1.02\nID=1")
    assert len(read_dataset(tmp_path)) == 2


@pytest.mark.parametrize("prefix", ["", "C:\\Users\\x\\study\\", "/home/x/", "./"])
def test_one_file_name_in_two_folders(tmp_path, prefix):
    for name in ("s1/1.jpg", "s2/1.jpg", "s3/2.jpg", "s4/2.jpg"):
        save_image(tmp_path / "photos" / name)
    written = [prefix + name for name in ("s2\\1.JPG", "s1/1.jpg", "2.jpg", "s9/1.jpg")]
    data = read_dataset(save_text(tmp_path / "w.tps", tps_text(*written)))
    assert found(data) == [("photos/s2/1.jpg", 0), ("photos/s1/1.jpg", 1)]
    assert "could be for s3/2.jpg or s4/2.jpg" in data.problems[0].cause
    assert len(data.problems) == 2


@pytest.mark.parametrize("other", ["s1/1.pts", "s2/2.jpg"])
def test_labels_whose_image_is_missing_do_not_take_its_namesake(tmp_path, other):
    save_image(tmp_path / "s1/1.jpg")
    save_text(tmp_path / "s2/1.pts", pts_text(POINTS + 1))
    if other.endswith("pts"):
        save_text(tmp_path / other, pts_text(POINTS))
    else:
        save_image(tmp_path / other)
    data = read_dataset(tmp_path)
    assert found(data) == ([("s1/1.jpg", 10.5)] if other.endswith("pts") else [])
    assert [problem.source for problem in data.problems] == ["s2/1.pts"]


def test_parallel_trees_of_labels_and_images(tmp_path):
    for shift, part in enumerate(("train", "val")):
        save_image(tmp_path / part / "images/1.jpg")
        save_text(tmp_path / part / "points/1.pts", pts_text(POINTS + shift))
    assert found(read_dataset(tmp_path)) == [
        ("train/images/1.jpg", 10.5),
        ("val/images/1.jpg", 11.5),
    ]


@pytest.mark.parametrize(
    ("file", "image", "is_found"),
    [
        ("w.tps", "a.jpg", True),
        ("w.tps", "any/where/a.png", True),
        ("mine/w.tps", "images/a.jpg", True),
        ("mine/w.tps", "wings/a.jpg", True),
        ("annotations/w.tps", "any/a.jpg", True),
        ("mine/w.tps", "another study/a.jpg", False),
    ],
)
def test_images_are_found_near_an_annotation_file(tmp_path, file, image, is_found):
    path = save_image(tmp_path / image)
    (sample,) = read_dataset(save_text(tmp_path / file, tps_text("D:\\old\\wings\\a.jpg")))
    assert sample.path == (path if is_found else None)


def test_images_from_another_folder_and_an_image_as_the_source(tmp_path):
    sample = sample_in(tmp_path / "x", "s/a.jpg")
    write_dataset([sample], tmp_path / "y", "asf")
    assert found(read_dataset(tmp_path / "y", images=tmp_path / "x")) == [("s/a.jpg", 10.5)]
    assert read_dataset(sample.path).unlabelled == (sample.path,)
    write_dataset([sample], tmp_path / "x", "pts")
    assert found(read_dataset(sample.path)) == [("a.jpg", 10.5)]


def test_procrustes_coordinates_beside_the_photos_are_not_labels(tmp_path):
    write_dataset([sample_in(tmp_path)], tmp_path, "pts")
    save_text(tmp_path / "aligned.csv", "image,x1,y1,x2,y2,x3,y3\na.jpg,-.5,-.2,.5,-.2,0,.4")
    data = read_dataset(tmp_path)
    assert len(data) == 1 and "aligned" in data.problems[0].cause


def test_an_empty_or_missing_source_is_refused(tmp_path):
    with pytest.raises(ShapewrightError, match="no images or landmarks"):
        read_dataset(tmp_path)
    with pytest.raises(ShapewrightError, match="does not exist"):
        read_dataset(tmp_path / "nothing")


def test_a_zip_reads_like_its_folder(tmp_path):
    write_dataset([sample_in(tmp_path, "测试/a.jpg")], tmp_path / "out", "tps", with_images=True)
    (sample,) = read_dataset(shutil.make_archive(tmp_path / "all", "zip", tmp_path / "out"))
    assert sample.name == "测试/a.jpg" and sample.path.is_file()
    assert_points(sample.points, POINTS)


def test_labels_in_a_zip_reach_no_image_outside_it(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("w.tps", tps_text(save_image(tmp_path / "private.jpg")))
    assert read_dataset(tmp_path / "a.zip")[0].path is None


def test_importing_formats_loads_no_heavy_library():
    code = "import sys, shapewright.engine.formats; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout
    assert "numpy" in loaded.split()
    # The engine's public names bring in OpenCV and numba, and numba SciPy's empty top level.
    assert not {"scipy.optimize", "scipy.spatial", "pandas", "yaml"} & set(loaded.split())
