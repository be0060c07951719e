from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from shapewright.engine import Scheme, ShapewrightError
from shapewright.engine.color.spaces import color_space
from shapewright.engine.recognition.features import local_descriptors, normalize_lighting
from shapewright.engine.recognition.normalization import (
    Cropping,
    Face,
    Frontalizing,
    Warping,
    cut_face,
)
from shapewright.engine.schemes import BUILT_IN_SCHEMES, IBUG_68
from shapewright.engine.shape.head import Camera, Pose, build_head
from shapewright.engine.shape.wireframe import anchor, built_in_wireframe, load_wireframe
from shapewright.engine.shape.wireframe_correspondence import (
    known_correspondence,
    propose_correspondence,
)
from shapewright.engine.shape.wireframe_fit import Correspondence, Rig
from shapewright.sample_data import random_portrait, render
from tests.formats.test_wfm import PYRAMID

HEAD, WIREFRAME = build_head(), built_in_wireframe()
RIG = Rig(WIREFRAME, known_correspondence(IBUG_68, WIREFRAME))
angle = st.floats(-30, 30)


def angles(pose):
    return np.array([pose.yaw, pose.pitch, pose.roll])


def seen_from(pose, vertices=HEAD.mean):
    return HEAD.points(vertices, Camera(pose, 1.5, (160, 140)))


@pytest.fixture(scope="module")
def portrait():
    return random_portrait(np.random.default_rng(5), wildness=0)


def test_the_pose_of_rendered_heads_is_recovered_within_three_degrees():
    rng = np.random.default_rng(0)
    for pose in [Pose(30, 30, -30), Pose(-30, -30, 30), *map(Pose, *rng.uniform(-30, 30, (3, 6)))]:
        _, points, _ = render(replace(random_portrait(rng, 0.7), pose=pose), (96, 96))
        assert angles(RIG.fit(points).camera.pose) == pytest.approx(angles(pose), abs=3)


@given(angle, angle, st.floats(-179, 179), st.integers(0, 1000))
def test_pose_survives_any_roll_and_absent_points(yaw, pitch, roll, seed):
    rng, pose = np.random.default_rng(seed), Pose(yaw, pitch, roll)
    points = seen_from(pose, HEAD.vertices(rng.normal(size=len(HEAD.shape_names))))
    points[rng.choice(68, 8)] = np.nan
    turn = RIG.fit(points).camera.pose.rotation @ pose.rotation.T
    assert np.degrees(np.arccos(min((np.trace(turn) - 1) / 2, 1))) < 3


def test_sliding_the_outline_explains_a_turned_head():
    points = seen_from(Pose(yaw=40))
    fixed = Rig(WIREFRAME, Correspondence(WIREFRAME.ibug, np.zeros(68, bool)))
    assert RIG.fit(points).misfit < 0.2 * fixed.fit(points).misfit


def test_an_expression_goes_into_the_action_units():
    points = seen_from(Pose(yaw=15), HEAD.vertices(action=HEAD.action({"jaw drop": 0.8})))
    weights = dict(zip(WIREFRAME.unit_names, RIG.fit(points).weights, strict=True))
    assert weights["jaw drop"] == pytest.approx(0.8, abs=0.1)


def test_too_few_points_are_refused():
    points = seen_from(Pose())
    points[4:] = np.nan
    with pytest.raises(ShapewrightError, match="needs 5 placed"):
        RIG.fit(points)
    with pytest.raises(ShapewrightError, match="Only 4 landmarks"):
        Rig(WIREFRAME, Correspondence(points, np.zeros(68, bool)))


@pytest.mark.parametrize("scheme", BUILT_IN_SCHEMES, ids=lambda scheme: scheme.name)
@pytest.mark.parametrize("file", [None, "data/wireframes/candide3.wfm"])
def test_each_built_in_scheme_has_its_places_on_both_wireframes(scheme, file, request):
    wireframe = WIREFRAME
    if file:
        wireframe = load_wireframe((request.getfixturevalue("shared") / file).read_bytes(), file)
    known = known_correspondence(scheme, wireframe)
    assert known.places[list(scheme.mirror)] * (-1, 1) == pytest.approx(known.places, abs=0.01)
    assert anchor(wireframe, known.places).inside[~known.slides].all()
    own = anchor(WIREFRAME, known_correspondence(scheme, WIREFRAME).places).of(HEAD.mean)
    fit = Rig(wireframe, known).fit(Camera(Pose(12, 0, 5)).project(own))
    assert angles(fit.camera.pose) == pytest.approx([12, 0, 5], abs=6 if file else 2)
    assert fit.misfit < 3


def test_another_scheme_gets_places_from_a_few_faces():
    chosen = [0, 4, 8, 12, 19, 30, 36, 45, 48, 54]
    shapes = [seen_from(Pose(yaw, 0, yaw / 2)) for yaw in (0, 3, 35, -40)]
    pairs = [(ibug, np.r_[ibug[chosen], [ibug[8] + (0, 90)]]) for ibug in shapes]
    assert known_correspondence(Scheme.numbered(11), WIREFRAME) is None
    proposed = propose_correspondence(pairs, WIREFRAME)
    assert proposed.places[:-1] == pytest.approx(WIREFRAME.ibug[chosen], abs=0.5)
    assert np.isnan(proposed.places[-1]).all()
    assert np.flatnonzero(proposed.slides).tolist() == [0, 1, 2, 3]


def test_any_wireframe_gives_a_texture(portrait):
    wireframe = load_wireframe(PYRAMID.encode(), "pyramid.wfm")
    frontalizing = Frontalizing(Rig(wireframe, known_correspondence(IBUG_68, wireframe)))
    image, points, _ = render(portrait, (128, 128))
    assert frontalizing.texture(cut_face(image, points))[frontalizing.mask].std() > 10


@pytest.mark.parametrize("yaw", [-35, 35])
def test_a_turned_face_looks_most_like_its_frontal_self_after_3d(portrait, yaw):
    views = (render(replace(portrait, pose=Pose(turn)), (256, 256)) for turn in (0, yaw))
    faces = [cut_face(image, points) for image, points, _ in views]

    def change(normalizer):
        textures = (normalizer.texture(face) for face in faces)
        a, b = (local_descriptors(each, normalizer.mask, color_space("gray")) for each in textures)
        return np.mean((a - b) ** 2)

    warping = Warping.learn([faces[0].points, faces[0].points + 1], "affine")
    assert change(Frontalizing(RIG)) < change(warping) < change(Cropping())


@pytest.mark.parametrize("yaw", [-45, 0, 45])
def test_only_the_far_side_is_filled_from_the_mirror(yaw):
    frontalizing = Frontalizing(RIG)
    fit = RIG.fit(seen_from(Pose(yaw, roll=20)))
    _, borrowed = frontalizing.unwrap(np.zeros((400, 400, 3), np.uint8), fit)
    left_cheek, right_cheek = borrowed[50, 16], borrowed[50, -17]
    assert (left_cheek, right_cheek) == (float(yaw < 0), float(yaw > 0))


def test_what_lies_outside_the_photo_is_filled_from_the_mirror():
    image = np.full((400, 190, 3), 200, np.uint8)
    image[:, -1] = 0
    texture = Frontalizing(RIG).texture(Face(image, seen_from(Pose())))
    assert (texture[50, 78:82] == 200).all()


@pytest.mark.parametrize("kind", ["affine", "spline"])
def test_the_2d_warp_skips_a_point_that_no_training_shape_has(kind):
    shapes = np.array([seen_from(Pose(yaw)) for yaw in (-10, 0, 10)])
    shapes[:, 30] = np.nan
    warping, points = Warping.learn(shapes, kind), seen_from(Pose(5))
    x, y = np.rint(warping.warp.reference[35]).astype(int)
    assert warping.positions(points)[y, x] == pytest.approx(points[36], abs=2.5)


@given(st.floats(0.05, 20), st.floats(-100, 100))
def test_lighting_normalization_undoes_gain_and_offset_and_keeps_contrast(gain, offset):
    values = np.random.default_rng(0).random((50, 1))
    expected = (values - values.mean()) / values.std()
    assert normalize_lighting(gain * values + offset) == pytest.approx(expected, abs=1e-6)
    assert not normalize_lighting(np.full((50, 1), offset)).any()
