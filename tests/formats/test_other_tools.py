"""Our files in other tools' hands, and theirs in ours."""

import csv

import numpy as np
import pytest
import yaml

from shapewright.engine.errors import ShapewrightError
from shapewright.engine.formats import read_dataset
from shapewright.engine.records import Scheme
from tests.formats.making import POINTS, assert_points, export, sample_in


@pytest.mark.parametrize("count", [13, 101])
def test_dlib_trains_from_our_xml_with_the_points_in_order(tmp_path, count):
    dlib = pytest.importorskip("dlib")
    points = np.c_[np.arange(count) * 0.9 + 4, 10 + np.arange(count) % 7 * 6]
    points[0, 0] = 10.5
    scheme, box = Scheme.numbered(count), (0, 0, 100, 60)
    names = ["测试/é & a.jpg", "b.tif"]
    samples = [sample_in(tmp_path / "in", name, points, scheme, box=box) for name in names]
    file, lost = export(samples, tmp_path / "out", "dlib")
    assert "rounded to whole pixels" in lost
    options = dlib.shape_predictor_training_options()
    options.cascade_depth = options.num_trees_per_cascade_level = options.oversampling_amount = 1
    dlib.train_shape_predictor(str(file), str(tmp_path / "model.dat"), options)
    predictor = dlib.shape_predictor(str(tmp_path / "model.dat"))
    shape = predictor(np.zeros((60, 100), np.uint8), dlib.rectangle(0, 0, 99, 59))
    assert_points([(part.x, part.y) for part in shape.parts()], points, "dlib")


def test_pycocotools_loads_and_scores_our_coco(tmp_path):
    coco = pytest.importorskip("pycocotools.coco")
    points = np.vstack([POINTS[:2], [np.nan, np.nan]])
    sample = sample_in(tmp_path / "in", "测试/é & a.jpg", points, hidden=(1,))
    loaded = coco.COCO(str(export([sample], tmp_path / "out", "coco")[0]))
    (annotation,) = loaded.loadAnns(loaded.getAnnIds(catIds=1))
    assert annotation["keypoints"] == [10.5, 20.25, 2, 70, 12, 1, 0, 0, 0]
    assert loaded.cats[1]["skeleton"] == [[1, 2], [2, 3]]
    assert (tmp_path / "out/images" / loaded.imgs[annotation["image_id"]]["file_name"]).is_file()
    assert len(loaded.loadRes([{**annotation, "score": 1}]).anns) == 1


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("format", ["pts", "ljson", "asf"])
def test_menpo_reads_our_files_to_the_same_coordinates(tmp_path, format):
    menpo = pytest.importorskip("menpo.io")
    file, _ = export([sample_in(tmp_path / "in")], tmp_path / "out", format)
    image = menpo.import_image(tmp_path / "out" / "a.jpg")
    (landmarks,) = menpo.import_landmark_file(file, asset=image).values()
    assert_points(landmarks.points[:, ::-1], POINTS)


@pytest.mark.parametrize(
    ("format", "file"),
    [("coco", "annotations/person_keypoints_default.json"), ("cvat", "annotations.xml")],
)
def test_a_folder_with_images_is_laid_out_as_datumaro_demands(tmp_path, format, file):
    samples = [sample_in(tmp_path / "in", name) for name in ("a.jpg", "s/a.jpg")]
    for out in (tmp_path / "once", tmp_path / "again"):
        export(samples, out, format)
        files = {path.relative_to(out).as_posix() for path in out.rglob("*.*")}
        assert files == {file, "images/a.jpg", "images/s/a.jpg"}
        samples = read_dataset(out)


def test_sleap_finds_the_labels_and_names_of_our_yolo(tmp_path):
    export([sample_in(tmp_path / "in", split="train")], tmp_path / "out", "yolo")
    settings = yaml.safe_load((tmp_path / "out/data.yaml").read_text())
    assert (tmp_path / "out" / settings["train"].replace("/images", "/labels") / "a.txt").is_file()
    assert settings["node_names"] == ["nose", "left ear", "tail"]


NAN = float("nan")
# Records, points, and the first point in our terms, where SOURCES.tsv has them in the file's.
EXPECTED = {
    "ljson/lenna_v3.ljson": (1, 68, (200.534483, 268.62069)),
    "ljson/lenna_v2.ljson": (1, 68, (200.534483, 268.62069)),
    "ljson/landmarker_nulls.json": (1, 26, (NAN, NAN)),
    "dlib_xml/dlib_training_landmarks.xml": (18, 68, (201, 107)),
    "dlib_xml/webmorph_images.xml": (10, 139, (281, 312)),
    "coco/mmpose_coco.json": (14, 17, (367, 81)),
    "coco/mmpose_300w.json": (2, 68, (268, 398.882)),
    "coco/datumaro_val.json": (2, 3, (1, 2)),
    "cvat_xml/datumaro_images.xml": (2, 4, (NAN, NAN)),
    "cvat_xml/datumaro_video.xml": (3, 4, (48.8, 111.77)),
    "dlc_csv/sleap_multi_v2.csv": (6, 3, (0, 1)),
}
WITH_A_SECOND_SCHEME = ("lenna_v3.ljson", "datumaro_images.xml", "datumaro_video.xml")


def expected_of(row):
    if row["file"] in EXPECTED:
        return EXPECTED[row["file"]]
    values = np.array(row["first_point"].replace(",", " ").split(), float)
    first = values[2:4] if row["file"].startswith("asf") else values[:2]
    return int(row["records"]), int(row["points_per_record"]), first - row["file"].endswith(".pts")


def test_every_real_file_reads_as_its_source_says(shared):
    with (shared / "formats/SOURCES.tsv").open() as table:
        rows = list(csv.DictReader(table, delimiter="\t"))
    rows = [row for row in rows if not row["file"].endswith((".wfm", ".yaml"))]
    assert len(rows) > 30
    for row in rows:
        path = shared / "formats" / row["file"]
        if "3-D" in row["quirk"]:
            with pytest.raises(ShapewrightError, match=f"{path.name} holds 3D"):
                read_dataset(path)
            continue
        data = read_dataset(path)
        if row["points_per_record"] == "0":
            assert not data and row["records"] in data.problems[0].cause
            continue
        records, points, first = expected_of(row)
        assert (len(data), data[0].scheme.n_points) == (records, points), path
        assert len(data.problems) == (path.name in WITH_A_SECOND_SCHEME), path
        assert_points(data[0].points[0], first)


def test_real_tps_files_keep_their_scales_and_curves(shared):
    bees = read_dataset(shared / "formats/tps/bee_wings.TPS")
    assert sum(sample.scale is not None for sample in bees) == 325
    trilobite = read_dataset(shared / "formats/tps/trilobite_curves_first10.tps")[0]
    assert [len(curve) for curve in trilobite.curves] == [12, 20, 20, 20]


@pytest.mark.parametrize(
    ("folder", "labelled", "unlabelled", "scheme"),
    [
        ("imm", 240, 0, {"IMM-58"}),
        ("muct", 1535, 0, {"MUCT-76"}),
        ("flywings", 58, 0, {"12 points"}),
        ("london", 102, 0, {"189 points"}),
        ("orl", 0, 400, set()),
    ],
)
def test_real_folders(shared, folder, labelled, unlabelled, scheme):
    data = read_dataset(shared / "data" / folder)
    assert (len(data), len(data.unlabelled), data.problems) == (labelled, unlabelled, ())
    assert {sample.scheme.name for sample in data} == scheme
