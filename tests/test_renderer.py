from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from shapewright.engine.formats import read_dataset
from shapewright.engine.formats.labels import read_labels
from shapewright.engine.images import read_image
from shapewright.engine.schemes import IBUG_68
from shapewright.engine.shape.head import Pose, build_head
from shapewright.sample_data import (
    Expression,
    Framing,
    Light,
    Portrait,
    random_identity,
    random_portrait,
    render,
    write_faces,
)


def plain_portrait(**changes):
    """A shaved, pale person with green lips, whose features are easy to find by color."""
    person = random_identity(np.random.default_rng(0))
    person = replace(
        person,
        skin=(0.85, 0.65, 0.55),
        lips=(0.1, 0.8, 0.1),
        iris=(0.1, 0.1, 0.9),
        hair=replace(person.hair, length=0),
        beard=0,
        glasses=None,
    )
    return Portrait(person, light=Light(0, 0, ambient=0.7), framing=Framing(0.9), **changes)


def inside(points, shape):
    contour = points.astype(np.float32)
    rows, columns = range(shape[0]), range(shape[1])
    return np.array(
        [[cv2.pointPolygonTest(contour, (x, y), False) > 0 for x in columns] for y in rows]
    )


@pytest.mark.parametrize("pose", [Pose(), Pose(25, -10, 15), Pose(-20, 12, -8)])
def test_landmarks_outline_the_painted_lips(pose):
    expression = Expression({"smile": 0.5, "jaw drop": 0.4})
    image, points, _ = render(plain_portrait(pose=pose, expression=expression), (400, 400))
    green = image[..., 1] > image[..., 0] * 1.45
    lips = inside(points[48:60], green.shape) & ~inside(points[60:68], green.shape)
    assert (green & lips).sum() / (green | lips).sum() > 0.75
    np.testing.assert_allclose(np.argwhere(green).mean(0), np.argwhere(lips).mean(0), atol=0.7)


def test_irises_lie_between_the_lids_and_follow_the_gaze():
    def irises(expression):
        image, points, _ = render(plain_portrait(expression=expression), (400, 400))
        return np.argwhere(image[..., 2] > image[..., 0] + 60.0)[:, ::-1], points

    ahead, points = irises(Expression())
    eyes = points[36:48].astype(np.float32).reshape(2, 6, 2)
    for pixel in ahead.tolist():
        assert max(cv2.pointPolygonTest(eye, pixel, True) for eye in eyes) > -1.5
    assert irises(Expression(gaze=(20, 0)))[0][:, 0].min() > ahead[:, 0].min() + 4
    assert len(irises(Expression({"blink": 1}))[0]) < 0.05 * len(ahead)


@pytest.mark.parametrize("opening", [-2.3, 2.3])
def test_a_blink_just_closes_narrow_and_wide_eyes(opening):
    portrait = plain_portrait(expression=Expression({"blink": 1}))
    shape = tuple(opening * (name == "eye opening") for name in build_head().shape_names)
    _, points, _ = render(replace(portrait, identity=replace(portrait.identity, shape=shape)))
    assert 0 <= points[47, 1] - points[43, 1] < 0.6


def test_picture_and_points_put_pixel_centers_at_whole_numbers():
    portrait = plain_portrait()
    symmetric = replace(portrait.identity, shape=(0.0,) * len(portrait.identity.shape))
    _, points, mask = render(replace(portrait, identity=symmetric), (200, 240))
    assert points[:, 0].mean() == pytest.approx(99.5)
    assert np.argwhere(mask)[:, 1].mean() == pytest.approx(99.5, abs=0.05)


@pytest.mark.parametrize("yaw", [-30, 30])
def test_the_far_jaw_is_on_the_edge_of_the_mask(yaw):
    _, points, mask = render(plain_portrait(pose=Pose(yaw)), (400, 400))
    (outline,), _ = cv2.findContours(np.uint8(mask), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    far = points[12:16] if yaw > 0 else points[1:5]
    assert max(abs(cv2.pointPolygonTest(outline, point, True)) for point in far.tolist()) < 2


def test_the_lamp_brightens_its_own_side():
    def right_over_left(azimuth):
        image, _, mask = render(replace(plain_portrait(), light=Light(azimuth)), (128, 128))
        lit = image.mean(axis=2) * mask
        return lit[:, 64:].sum() / lit[:, :64].sum()

    assert right_over_left(-60) < 0.85
    assert right_over_left(60) > 1.15


@settings(max_examples=25)
@given(st.integers(0, 2**32), st.floats(0, 1), st.integers(24, 160), st.integers(24, 160))
def test_any_portrait_renders_whole_and_repeatably(seed, wildness, width, height):
    portrait = random_portrait(np.random.default_rng(seed), wildness)
    image, points, mask = render(portrait, (width, height))
    assert (image.shape, image.dtype) == ((height, width, 3), np.uint8)
    assert ((points > 0) & (points < [width - 1, height - 1])).all()
    x, y = points[[27, 30, 33, 51, 57]].round().astype(int).T
    assert mask[y, x].all()
    assert not mask[0].all()
    assert (render(portrait, (width, height)).image == image).all()


def test_viola_jones_finds_the_faces():
    detector = cv2.CascadeClassifier(cv2.data.haarcascades + "haarcascade_frontalface_alt2.xml")
    rng, found = np.random.default_rng(0), []
    for _ in range(60):
        image, points, _ = render(random_portrait(rng, 0.5), (128, 128))
        boxes = detector.detectMultiScale(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), minSize=(40, 40))
        x, y = points[30]
        found.append(any(0 < x - left < w and 0 < y - top < h for left, top, w, h in boxes))
    assert np.mean(found) >= 0.95


def test_written_faces_read_back_with_their_labels(tmp_path):
    written = write_faces(tmp_path / "faces", people=2, per_person=2, size=(120, 150))
    read = read_dataset(tmp_path / "faces")
    assert not read.problems
    assert [sample.name for sample in read] == [sample.name for sample in written]
    for ours, theirs in zip(written, read, strict=True):
        np.testing.assert_allclose(theirs.points, ours.points, atol=0.01)
        assert theirs.scheme == IBUG_68
        assert read_image(ours.path).shape == (150, 120, 3)
    labels = read_labels(tmp_path / "faces/labels.csv")["rendered-02-1.jpg"]
    assert (labels.person, labels.session) == ("rendered-02", "1")


def test_a_larger_set_starts_with_the_smaller_one(tmp_path):
    few = write_faces(tmp_path / "few", people=2, per_person=1, size=(64, 64))
    more = write_faces(tmp_path / "more", people=3, per_person=2, size=(64, 64))
    other = write_faces(tmp_path / "other", people=2, per_person=1, seed=1, size=(64, 64))
    assert few[1].path.read_bytes() == more[2].path.read_bytes() != other[1].path.read_bytes()
