"""Each format's own rules, on files written by hand."""

import json

import numpy as np
import pytest

from shapewright.engine.errors import ShapewrightError
from shapewright.engine.formats import read_dataset, write_dataset
from tests.formats.making import DOT, assert_points, save_image, save_text, save_turned

ABSENT = (np.nan, np.nan)


@pytest.fixture
def read(tmp_path):
    def read(name, text, *images, **options):
        for image in images:
            save_image(tmp_path / image)
        return read_dataset(save_text(tmp_path / name, text), **options)

    return read


def test_pts_counts_from_one_unless_told(read, tmp_path):
    text = "version: 1\nn_points: 1\n{\n1 1\n}\n"
    data = read("a.pts", text, "a.jpg")
    assert_points(data[0].points, [(0, 0)])
    write_dataset(data, tmp_path / "out", "pts")
    assert (tmp_path / "out" / "a.pts").read_text() == text
    assert_points(read("a.pts", text, pts_origin=0)[0].points, [(1, 1)])


def test_tps_counts_from_the_bottom(read):
    text = "LM=1\n10 10\nCURVES=1\nPOINTS=2\n1 2\n3. 4.\nIMAGE=a.jpg\n"
    (sample,) = read("w.tps", text, "a.jpg")
    assert_points(sample.points, [(10, 50)])
    assert_points(sample.curves, [[(1, 58), (3, 56)]])


def test_aligned_tps_without_images_keeps_every_value(read, tmp_path):
    text = "LM=3\n-0.5310460885835604 -1\n-1 0.25\n1e-07 -2.5\nID=a b\n"
    data = read("w.tps", text)
    assert data[0].path is None
    assert data[0].points.tolist() == [[-0.5310460885835604, -1], [-1, 0.25], [1e-7, -2.5]]
    assert write_dataset(data, tmp_path / "out.tps", "tps") == []
    assert (tmp_path / "out.tps").read_text() == text
    assert "kept as y up" in str(write_dataset(data, tmp_path / "out.csv", "csv"))


def test_tps_absent_points_and_scales(read):
    first, second = read(
        "w.tps", "LM=3\n-1 -1\n4 6\n-1 -1\nSCALE=0.5\nlm=3\n1 2\nNA NA\n5 6\nSCALE="
    )
    assert_points(first.points, [ABSENT, (4, 6), ABSENT])
    assert_points(second.points, [(1, 2), ABSENT, (5, 6)])
    assert (first.scale, second.scale) == (0.5, None)


@pytest.mark.parametrize("odd", ["LM=1\n1 2\n", "LM=2\n1 2\n", "LM=2\n1 2\n3 x\n"])
def test_one_bad_tps_record_is_named_and_set_aside(read, odd):
    data = read("w.tps", f"{odd}ID=odd\n" + "LM=2\n1 2\n3 4\n" * 2)
    assert len(data) == 2
    assert [problem.source for problem in data.problems] == ["w.tps, record 1 (odd)"]


def test_a_tps_record_number_is_not_an_image_name(read):
    data = read("w.tps", "LM=1\n1 2\nID=0\nLM=1\n3 4\nID=1\n", "1.jpg", "2.jpg")
    assert [sample.path for sample in data] == [None, None]


def dlib_text(parts, file="a.jpg"):
    rows = "".join(f"<part name='{name}' x='{x}' y='3'/>" for name, x in parts)
    box = f"<box top='1' left='2' width='30' height='40'>{rows}</box>"
    return f"<dataset><images><image file='{file}'>{box}</image></images></dataset>"


@pytest.mark.parametrize("count", [13, 101])
def test_dlib_parts_keep_their_numeric_order(read, count):
    (sample,) = read("d.xml", dlib_text(sorted((str(i), i) for i in range(count))))
    assert sample.points[:, 0].tolist() == list(range(count))
    assert sample.box == (2, 1, 30, 40)


def test_dlib_as_imglab_writes_it(read):
    assert read("d.xml", dlib_text([(0, 1)], "a & b.jpg"), "a & b.jpg")[0].path.name == "a & b.jpg"
    assert "same name" in read("d.xml", dlib_text([(0, 1), (0, 2)])).problems[0].cause


def coco_text(names, keypoints, size=(100, 60)):
    return json.dumps(
        {
            "images": [{"id": 1, "file_name": "a.jpg", "width": size[0], "height": size[1]}],
            "categories": [{"id": 1, "keypoints": names}],
            "annotations": [{"image_id": 1, "category_id": 1, "keypoints": keypoints}],
        }
    )


def test_points_placed_out_of_order_keep_their_names_through_coco(read, tmp_path):
    rows = "a.jpg,nose,1,2\na.jpg,ear,3,4\na.jpg,tail,5,6\nb.jpg,tail,7,8\nb.jpg,nose,9,10\n"
    write_dataset(read("p.csv", "image,point,x,y\n" + rows), tmp_path / "c.json", "coco")
    second = read_dataset(tmp_path / "c.json")[1]
    assert second.scheme.point_names == ("nose", "ear", "tail")
    assert_points(second.points, [(9, 10), ABSENT, (7, 8)])


@pytest.mark.parametrize(
    ("orientation", "stored"), [(5, (5, 30)), (6, (5, 9)), (7, (14, 9)), (8, (14, 30))]
)
def test_labels_made_on_the_stored_pixels_are_turned_upright(read, tmp_path, orientation, stored):
    save_turned(tmp_path / "a.jpg", orientation)
    assert_points(read("c.json", coco_text(["dot"], [*stored, 2], (20, 40)))[0].points, [DOT])


def test_labels_for_another_size_of_the_image_are_set_aside(read):
    data = read("c.json", coco_text(["dot"], [1, 2, 2], (200, 120)), "a.jpg")
    assert not data and "200×120" in data.problems[0].cause


def test_ljson_version_1_has_y_first_and_local_edges(read):
    groups = [
        {"label": label, "landmarks": [{"point": p} for p in points], "connectivity": [[0, 1]]}
        for label, points in (("eye", [[1, 2], [3, 4]]), ("lip", [[5, 6], [None, None]]))
    ]
    (sample,) = read("a.json", json.dumps({"version": 1, "groups": groups}))
    assert_points(sample.points, [(2, 1), (4, 3), (6, 5), ABSENT])
    assert sample.scheme.contours == ((0, 1), (2, 3))
    assert sample.scheme.point_names == ("eye 1", "eye 2", "lip 1", "lip 2")


def test_cvat_single_points_are_one_object_by_their_labels(read):
    ear, nose = '<points label="ear" points="1,2"/>', '<points label="nose" points="3,4"/>'
    images = f'<image name="a.jpg">{ear}{nose}</image><image name="b.jpg">{nose}</image>'
    data = read("c.xml", f"<annotations>{images}</annotations>")
    assert_points([s.points for s in data], [[(1, 2), (3, 4)], [ABSENT, (3, 4)]])


def test_yolo_takes_its_layout_from_the_yaml(read, tmp_path):
    row = "0 .5 .5 1 1 0.1 0.5 1 0.2 0.5 1\n"
    assert len(read("labels/val/a.txt", row, "images/val/a.jpg")[0].points) == 2
    (sample,) = read("data.yaml", "kpt_shape: [3, 2]\nflip_idx: [1, 0, 2]\n")
    assert_points(sample.points, [(10, 30), (100, 12), (50, 60)])
    assert (sample.scheme.mirror, sample.split) == ((1, 0, 2), "test")
    refused = read("data.yaml", "kpt_shape: [3, 2]\nflip_idx: [1, 2, 0]\n")
    assert "1 mirrors to 2, but 2 mirrors to 3" in refused.problems[0].cause


def test_dlc_predictions_with_likelihoods(read):
    text = "scorer,s,s,s\nbodyparts,paw,paw,paw\ncoords,x,y,likelihood\na.png,0,0,0.9\n"
    assert_points(read("p.csv", text)[0].points, [(0, 0)])


@pytest.mark.parametrize(("values", "expected"), [("11,50", (11, 50)), ("-39,-20", (11, 50))])
def test_muct_has_absent_zeros_and_two_origins(read, values, expected):
    (sample,) = read("m.csv", f"name,tag,x00,y00,x01,y01\ni0,0000,{values},0,0\n", "i0.jpg")
    assert_points(sample.points, [expected, ABSENT])


@pytest.mark.parametrize(
    "text",
    [
        "image,x1,y1,x2,y2\na.jpg,0,0,3,4",
        "File name,X2,X1,Y2,Y1\na.jpg,3,0,4,0",
        '"","nose.x","nose.y","ear.x","ear.y"\n"a.jpg",0,0,3,4',
        "path,noseX,noseY,Ear X (px),ear Y (px),bbox_x,bbox_y,bbox_w\na.jpg,0,0,3,4,9,9,9",
        "image,landmark,x,y\na.jpg,10,3,4\na.jpg,2,0,0",
        "id,image,x,y\n1,a.jpg,0,0\n2,,3,4",
        " ,Area,X,Y\n1,0,0,0\n2,0,3,4",
    ],
)
def test_csv_layouts(read, text):
    (sample,) = read("a.csv", text, "a.jpg")
    assert sample.path.name == "a.jpg"
    assert_points(sample.points, [(0, 0), (3, 4)])


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.tps", "LM3=1\n1 2 3\n", "3D"),
        ("a.pts", "{\n1 2 3\n}", "3D"),
        ("a.csv", "id,x1,y1,z1\na,1,2,3", "3D"),
        ("a.csv", "id,x1,y1,x2\na,1,2,3", "one x and one y column for “2”"),
        ("a.csv", "a.jpg,1,2,3,4", "Title them"),
        ("a.pts", "n_points: 2\n{\n1 2\n}", "declares 2 points but lists 1"),
        ("a.pts", "n_points: 1\n{\n1 2", "cut short"),
        ("a.tem", "3\n1 2\n3 4\n0\n", "declares 3 points but lists 2"),
        ("a.ljson", '{"version": 4}', "version 4"),
        ("a.docx", "PK", "not in a landmark format"),
    ],
)
def test_a_bad_file_is_refused_with_its_name_and_the_cause(read, name, text, cause):
    with pytest.raises(ShapewrightError, match=f"{name}.*{cause}"):
        read(name, text)
