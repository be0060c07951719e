import io
import re
import zipfile

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.io.arff import loadarff

from shapewright.engine import ShapewrightError
from shapewright.engine.formats.arff import write_arff
from shapewright.engine.formats.obj import write_obj
from shapewright.engine.formats.wfm import parse_wfm
from shapewright.engine.images import decode_image

PYRAMID = """\
# A small wireframe
# VERTEX LIST:
5
-1 -1 0
1 -1 0
1 1 0
-1 1 0
0 0 0.5

# FACE LIST:
4
0 1 4
1 2 4
2 3 4
3 0 4

# ANIMATION UNITS LIST:
1

# Drop
# MNS
2
0 0 -0.25 0
1 0 -0.25 0

# SHAPE UNITS LIST:
1

# Nose
1
4 0 0 0.1

# END OF FILE
"""


@pytest.mark.parametrize(
    "saved",
    [
        PYRAMID.encode(),
        PYRAMID.replace("\n", "\r\n").replace(" ", "\t").encode("utf-8-sig"),
        PYRAMID.replace(".", ",").replace("LIST:", "list").encode(),
        PYRAMID.replace("small", "Linköping").encode("latin-1"),
        PYRAMID.encode("utf-16"),
        PYRAMID.replace("\n", ";;\n").encode(),
    ],
)
def test_a_wireframe_reads_the_same_however_it_is_saved(saved):
    file = parse_wfm(saved, "a.wfm")
    assert file.vertices[4].tolist() == [0, 0, 0.5]
    assert file.triangles.tolist() == [[0, 1, 4], [1, 2, 4], [2, 3, 4], [3, 0, 4]]
    ((action, moves),), ((shape, _),) = file.animation_units, file.shape_units
    assert (action, shape) == ("Drop", "Nose")
    assert moves[:, 1].tolist() == [-0.25, -0.25, 0, 0, 0]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("\n1 1 0\n", "\n1 one 0\n", "line 6, has “one”"),
        ("\n1 1 0\n", "\n1 1\n", "line 6, should hold a vertex's"),
        ("\n1 1 0\n", "\n1 nan 0\n", "line 6, should hold a vertex's"),
        ("2 3 4", "2 3 5", "line 14, names vertex 5"),
        ("LIST:\n5", "LIST:\n6", "line 8, is the last of its list"),
        ("LIST:\n4", "LIST:\n3", "line 15, is one more"),
        ("MNS\n2", "MNS\n1", "line 24, is one more"),
        ("4 0 0 0.1", "-1 0 0 0.1", "line 31, names vertex -1"),
        ("# FACE LIST:", "", "has no line “# FACE LIST:”"),
    ],
)
def test_a_malformed_wireframe_names_its_line(old, new, message):
    with pytest.raises(ShapewrightError, match=f"a.wfm,? {re.escape(message)}"):
        parse_wfm(PYRAMID.replace(old, new).encode(), "a.wfm")


@given(st.integers(0, len(PYRAMID)), st.integers(0, 12), st.text("0123456789 -.#\ne", max_size=4))
def test_any_damage_gives_a_message_or_a_sound_wireframe(start, length, junk):
    try:
        file = parse_wfm((PYRAMID[:start] + junk + PYRAMID[start + length :]).encode(), "a.wfm")
    except ShapewrightError as error:
        assert str(error).startswith("a.wfm")
    else:
        assert np.isfinite(file.vertices[file.triangles]).all()


def test_candide_has_the_counts_that_it_declares(shared):
    file = parse_wfm((shared / "data/wireframes/candide3.wfm").read_bytes(), "candide3.wfm")
    counts = map(len, (file.vertices, file.triangles, file.shape_units, file.animation_units))
    assert list(counts) == [113, 184, 14, 65]


@pytest.mark.parametrize(
    ("name", "actions", "notes"),
    [("hunger720_candide3", 14, 0), ("damian_candide3", 70, 0), ("damian_candide3_first", 68, 3)],
)
def test_copies_of_candide_that_were_edited_by_hand_read(shared, name, actions, notes):
    file = parse_wfm((shared / f"formats/wfm/{name}.wfm").read_bytes(), name)
    assert (len(file.vertices), file.vertices[0].tolist()) == (113, [0, 1.061, -0.371])
    assert (len(file.animation_units), len(file.notes)) == (actions, notes)


def test_units_are_read_to_the_next_heading_whatever_their_count_says():
    more = "// Lift\n2 0 1 0\n3 0 1 0\n# Push\n1\n4 0 0 1\n# SHAPE UNITS"
    file = parse_wfm(PYRAMID.replace("# SHAPE UNITS", more).encode(), "a.wfm")
    assert [name for name, _ in file.animation_units] == ["Drop", "Push"]
    assert file.notes == [
        "a.wfm, line 27: “Lift” has no count, and is left out.",
        "a.wfm, line 18: 1 units are declared, but 2 follow.",
    ]


def test_scipy_reads_our_arff():
    values = np.array([[0.5, -2e-7], [3, 4]], np.float32)
    text = write_arff("3d pixels", ["a", "b"], values, ["Ann Lee", "Bo"]).decode()
    rows, meta = loadarff(io.StringIO(text))
    assert meta.names() == ["a", "b", "person"]
    assert rows["person"].tolist() == [b"Ann Lee", b"Bo"]
    assert rows["b"] == pytest.approx(values[:, 1])


def test_a_name_cannot_leave_its_arff_cell():
    text = write_arff("r", ["a"], np.zeros((1, 1)), ["O'Neil,\n@data %"]).decode()
    assert text.splitlines()[-1] == r"0,'O\'Neil,\n@data \%'"


def test_an_obj_stands_upright_and_faces_the_viewer():
    vertices = np.array([[0, 0, -5], [0, 10, 0], [10, 0, 0], [9, 9, 9]], float)
    texture = np.arange(12, dtype=np.uint8).reshape(2, 2, 3)
    mesh = vertices, np.array([[0, 1, 2], [1, 3, 2]]), vertices[:, :2] / 10
    data = write_obj(*mesh, np.array([True, False]), texture, np.array([255, 0, 0]))
    archive = zipfile.ZipFile(io.BytesIO(data))
    lines = archive.read("head.obj").decode().splitlines()
    corners = np.array([line.split()[1:] for line in lines if line.startswith("v ")], float)
    assert corners[:2].tolist() == [[0, 0, 5], [0, -10, 0]]
    assert np.cross(corners[1] - corners[0], corners[2] - corners[0])[2] > 0
    assert lines[lines.index("usemtl photo") + 2] == "f 1/1 2/2 3/3"
    assert "vt 0.00000 1.00000" in lines
    assert (decode_image(archive.read("head.png"), "head.png") == texture).all()
