import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from shapewright.engine.errors import ShapewrightError
from shapewright.engine.formats import read_dataset
from shapewright.engine.records import Scheme
from shapewright.engine.schemes import (
    BUILT_IN_SCHEMES,
    IBUG_68,
    IMM_58,
    MUCT_76,
    mean_shape,
    recognize_scheme,
)
from shapewright.engine.shape.symmetry import propose_mirror


def turned(points, angle):
    return points @ np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])


def shapes_in(path):
    return np.array([sample.points for sample in read_dataset(path)])


@pytest.mark.parametrize("scheme", BUILT_IN_SCHEMES, ids=lambda scheme: scheme.name)
def test_error_is_normalized_by_the_outer_eye_corners(scheme):
    corners = {scheme.point_names[index] for index in scheme.reference_pair}
    assert corners == {"left eye outer corner", "right eye outer corner"}
    assert len(set(scheme.point_names)) == int(scheme.name[-2:])


@pytest.mark.parametrize(
    ("scheme", "source"),
    [
        (IMM_58, "data/imm"),
        (MUCT_76, "data/muct"),
        (IBUG_68, "formats/dlib_xml/dlib_training_landmarks.xml"),
    ],
)
def test_built_in_schemes_agree_with_real_faces(shared, scheme, source):
    shapes = shapes_in(shared / source)
    assert all(recognize_scheme([shape]) is scheme for shape in shapes[::7])
    mean = mean_shape(shapes)
    partners = linear_sum_assignment(cdist(mean * (-1, 1), mean, "sqeuclidean"))[1]
    assert tuple(partners) == scheme.mirror
    rights = [index for index, name in enumerate(scheme.point_names) if "right" in name]
    assert (mean[rights, 0] < mean[np.array(scheme.mirror)[rights], 0]).all()


@given(st.sampled_from([58, 68, 76]), st.floats(0, 6.3), st.floats(0.1, 1), st.floats(0.1, 1))
def test_an_outline_is_not_a_face(count, start, breadth, share):
    angles = start + np.linspace(0, 2 * np.pi * share, count, endpoint=False)
    assert recognize_scheme([np.c_[np.cos(angles), breadth * np.sin(angles)]]) is None


@given(st.integers(0, 999), st.floats(0, 6.3))
def test_pairs_are_found_about_any_axis(seed, angle):
    random = np.random.default_rng(seed)
    side = np.c_[random.uniform(0.3, 1, 6), np.linspace(-1, 1, 6) ** 3 + np.arange(6) / 4]
    shape = np.vstack([side, side * (-1, 1), [(0, 3)]]) + random.normal(0, 0.003, (13, 2))
    assert propose_mirror(turned(shape, angle) * 90 + 400) == (*range(6, 12), *range(6), 12)


@pytest.mark.parametrize(
    "shape",
    [
        [(0, 0), (4, 0), (4, 2), (0, 2)],
        [(0, 0), (1, 0), (3, 0), (7, 0)],
        [(0, 0), (2, 0), (1, 3)],
        [(0, 0), (30, 1), (60, 0.5), (100, 0), (62, -2), (25, -1)],
        [(0, 0), (1, 1), (np.nan, np.nan), (2, 0), (1, 5)],
        [(1, 1)] * 5,
    ],
    ids=["two axes", "a line", "a triangle", "merely thin", "absent", "one spot"],
)
def test_doubtful_shapes_get_no_mirror(shape):
    assert propose_mirror(np.array(shape, float)) is None


def test_london_is_symmetric_and_wings_are_not(shared):
    london = shapes_in(shared / "data/london")
    mirror = propose_mirror(mean_shape(london))
    assert mirror[:3] == (1, 0, 10)
    # The inner edges of the two lips coincide in these photos, yet each mirrors onto itself.
    assert mirror[94:104] == (*range(98, 93, -1), *range(103, 98, -1))
    assert {propose_mirror(mean_shape(london[i::10])) for i in range(10)} <= {mirror, None}
    assert read_dataset(shared / "data/flywings")[0].scheme.mirror is None


def test_a_mirror_map_that_is_not_its_own_inverse_is_refused():
    with pytest.raises(ShapewrightError, match="a mirrors to b, but b mirrors to c"):
        Scheme("s", ("a", "b", "c"), mirror=(1, 2, 0))
