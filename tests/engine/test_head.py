import re
from collections import Counter

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import least_squares

from shapewright.engine.schemes import IBUG_68
from shapewright.engine.shape.head import Camera, Pose, build_head

HEAD = build_head()
MARKS = HEAD.mean[HEAD.landmarks]
FLIP = np.array([-1, 1, 1])


def poses(yaw, pitch, roll):
    return st.builds(Pose, *(st.floats(-limit, limit) for limit in (yaw, pitch, roll)))


@pytest.mark.parametrize("spacing", [2.4, 8.0, 14.0])
def test_the_mesh_is_closed_and_faces_outward(spacing):
    head = build_head(spacing)
    edges = Counter(map(tuple, head.triangles[:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2).tolist()))
    assert all(count == 1 and edges[b, a] == 1 for (a, b), count in edges.items())
    assert len(head.mean) - len(edges) // 2 + len(head.triangles) == 2
    liters = np.linalg.det(head.mean[head.triangles]).sum() / 6e6
    assert 3 < liters < 4.5
    np.testing.assert_allclose(head.mean[head.landmarks], MARKS)
    np.testing.assert_allclose(
        head.action_units[:, head.landmarks], HEAD.action_units[:, HEAD.landmarks]
    )


def test_the_head_and_its_units_are_symmetric_unless_named_otherwise():
    np.testing.assert_allclose(HEAD.mean[HEAD.mirror] * FLIP, HEAD.mean)
    assert (HEAD.mirror[HEAD.landmarks] == HEAD.landmarks[list(IBUG_68.mirror)]).all()
    units = [*HEAD.shape_units, *HEAD.action_units]
    for name, unit in zip(HEAD.shape_names + HEAD.action_names, units, strict=True):
        sign = -1 if name.startswith(("uneven", "one-sided")) else 1
        np.testing.assert_allclose(sign * unit[HEAD.mirror] * FLIP, unit, atol=1e-9, err_msg=name)
        assert np.abs(unit).max() > 0.5, name


@pytest.mark.parametrize(
    ("first", "second", "low", "high"),
    [(36, 45, 84, 94), (39, 42, 30, 38), (48, 54, 48, 56), (0, 16, 132, 148), (27, 8, 110, 125)],
)
def test_the_mean_has_adult_measures_in_millimeters(first, second, low, high):
    assert low < np.linalg.norm(MARKS[first] - MARKS[second]) < high


def test_angles_have_the_documented_signs():
    def moved(index, **angles):
        return Camera(Pose(**angles)).project(MARKS[index]) - MARKS[index, :2]

    assert moved(30, yaw=20)[0] > 5
    assert moved(30, pitch=20)[1] < -5
    assert moved(45, roll=20)[1] > 5


@given(poses(80, 80, 170))
def test_a_pose_survives_its_rotation_matrix(pose):
    back = Pose.from_rotation(pose.rotation)
    np.testing.assert_allclose(
        [back.yaw, back.pitch, back.roll], [pose.yaw, pose.pitch, pose.roll], atol=1e-6
    )


def test_jaw_points_rest_on_the_jaw_line_in_a_frontal_view():
    assert (HEAD.landmarks_at(HEAD.mean, Pose()) == HEAD.landmarks).all()


@given(poses(0, 12, 30), st.floats(15, 40), st.sampled_from([-1, 1]))
def test_far_jaw_points_lie_on_the_outline_and_near_ones_stay(pose, yaw, side):
    camera = Camera(Pose(side * yaw, pose.pitch, pose.roll), 4, (700, 700))
    silhouette = np.zeros((1400, 1400), np.uint8)
    for corners in camera.project(HEAD.mean)[HEAD.triangles].round().astype(np.int32):
        cv2.fillConvexPoly(silhouette, corners, 1)
    (outline,), _ = cv2.findContours(silhouette, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    jaw, fixed = HEAD.points(HEAD.mean, camera)[:17][::side], camera.project(MARKS[:17])[::side]
    millimeters = [cv2.pointPolygonTest(outline, point.tolist(), True) / 4 for point in jaw[10:]]
    assert np.abs(millimeters).max() < 2.5
    np.testing.assert_allclose(jaw[:5], fixed[:5])


def test_actions_open_the_mouth_and_close_the_eyes():
    def marks(actions):
        return HEAD.vertices(action=HEAD.action(actions))[HEAD.landmarks]

    opened, shut, smile = marks({"jaw drop": 1}), marks({"blink": 1}), marks({"smile": 1})
    assert opened[66, 1] - opened[62, 1] > 18
    np.testing.assert_allclose(opened[62], MARKS[62], atol=0.1)
    assert 0 <= shut[47, 1] - shut[43, 1] < 0.6
    assert smile[54, 0] > MARKS[54, 0] + 4
    assert smile[54, 1] < smile[62, 1] - 4


def fitting_error(points):
    """The mean distance in millimeters that is left after fitting the head to 68 points."""
    units = np.concatenate([HEAD.shape_units, 0.4 * HEAD.action_units])
    points = (points - points.mean(0)) / points.std(0).mean() * MARKS[:, :2].std(0).mean()
    found, marks = np.zeros(6 + len(units)), HEAD.landmarks

    def residuals(values):
        camera = Camera(Pose(*values[:3]), np.exp(values[3]), values[4:6])
        fitted = camera.project(HEAD.mean[marks] + np.tensordot(values[6:], units[:, marks], 1))
        return np.concatenate([(fitted - points).ravel() / camera.scale, 1.5 * values[6:]])

    for _ in range(3):
        found = least_squares(residuals, found, method="lm", ftol=1e-3).x
        marks = HEAD.landmarks_at(HEAD.mean + np.tensordot(found[6:], units, 1), Pose(*found[:3]))
    return np.linalg.norm(residuals(found)[:136].reshape(68, 2), axis=1).mean()


def test_the_units_span_peoples_labels_of_real_photos(shared):
    text = (shared / "formats/dlib_xml/dlib_training_landmarks.xml").read_text()
    faces = np.array(re.findall(r"x='(-?\d+)' y='(-?\d+)'", text), float).reshape(-1, 68, 2)
    assert np.mean([fitting_error(face) for face in faces[::3]]) < 2.3
