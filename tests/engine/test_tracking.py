from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from shapewright.engine.color import relight
from shapewright.engine.fitting.starter import starter_model
from shapewright.engine.fitting.tracking import Step, follow
from shapewright.engine.fitting.tracking_motion import Motion, measure_motion
from shapewright.engine.fitting.tracking_smoothing import LOOK_AHEAD, smooth
from shapewright.engine.shape.procrustes import bounding_box
from shapewright.sample_data.clip import render_clip


@pytest.fixture(scope="module")
def clip():
    return list(render_clip(40))


@pytest.fixture(scope="module")
def face(clip):
    return clip[0][:2]


def moved(face, shift, degrees=0, scale=1):
    image, points = face
    matrix = cv2.getRotationMatrix2D(points.mean(0), degrees, scale)
    matrix[:, 2] += shift
    warped = cv2.warpAffine(image, matrix, image.shape[1::-1], borderMode=cv2.BORDER_REPLICATE)
    return warped, points @ matrix[:, :2].T + matrix[:, 2]


def track(frames, **options):
    return list(follow(starter_model(), frames, **options))


def apart(points, truth):
    return np.linalg.norm(points - truth, axis=-1).mean()


@given(st.floats(-20, 20), st.floats(-20, 20), st.floats(-6, 6), st.floats(0.94, 1.06))
def test_motion_is_measured_through_a_change_of_light(face, x, y, degrees, scale):
    image, points = moved(face, (x, y), degrees, scale)
    motion = measure_motion(face[0], relight(image // 2, "horizon", "daylight"), face[1])
    assert apart(motion.apply(face[1]), points) < 1


def test_a_talking_turning_head_is_never_lost(clip):
    steps = list(smooth(track(image for image, *_ in clip)))
    assert steps[0].status == "detected"
    assert all(step.ok for step in steps[:20] + steps[-2:])
    for step, (_, truth, *_) in zip(steps, clip, strict=True):
        size = np.ptp(truth, axis=0).max()
        assert apart(step.points.mean(0), truth.mean(0)) < 0.2 * size
    assert np.mean([apart(steps[i].points, clip[i][1]) for i in range(20)]) < 3


def test_a_loss_is_noticed_and_the_face_found_again_elsewhere(face):
    image, elsewhere = face[0], moved(face, (-120, 10), scale=0.7)
    steps = track([image, image, image * 0, image * 0 + 255, elsewhere[0], elsewhere[0]])
    assert [s.status for s in steps] == [
        "detected",
        "tracked",
        "lost",
        "lost",
        "detected",
        "tracked",
    ]
    assert np.isnan(steps[2].points).all()
    assert apart(steps[-1].points, elsewhere[1]) < 3


def test_what_cannot_be_fitted_is_carried_for_three_seconds_only(face):
    texture = cv2.GaussianBlur(
        np.random.default_rng(0).integers(0, 256, (120, 160, 3), np.uint8), (0, 0), 2
    )
    steps = track((np.roll(texture, 2 * i, axis=1) for i in range(9)), rate=2, box=(30, 30, 60, 60))
    assert [step.status for step in steps] == ["carried"] * 6 + ["lost"] * 3
    assert (steps[5].points - steps[0].points).mean(0) == pytest.approx((10, 0), abs=0.5)


def test_a_box_picks_the_face_to_follow(face):
    image, points = moved(face, (0, 0), scale=0.6)
    both, points = np.hstack([face[0], image]), points + np.array([image.shape[1], 0])
    assert apart(track([both] * 2)[-1].points, face[1]) < 3
    assert apart(track([both] * 2, box=bounding_box(points))[-1].points, points) < 3


@pytest.mark.filterwarnings("error")
def test_odd_frames_in_one_stream_do_no_harm(face):
    image, partly_outside = face[0], [moved(face, (25 * i, 0))[0] for i in range(14)]
    gray = image[..., :1].repeat(3, axis=2)
    steps = list(smooth(track([gray, image[::2, ::2], image[:1, :1], image, *partly_outside])))
    assert [step.ok for step in steps[:4]] == [True, True, False, True]
    assert steps[-1].status == "lost"
    assert all(np.isfinite(step.points).all() for step in steps if step.status != "lost")


def test_smoothing_halves_the_jitter_of_a_still_face(face):
    rng = np.random.default_rng(0)
    noisy = ((face[0] + rng.normal(0, 5, face[0].shape)).clip(0, 255) for _ in range(40))
    steps = track(frame.astype(np.uint8) for frame in noisy)
    raw, steady = (
        np.std([s.points for s in each], axis=0).mean() for each in (steps, smooth(steps))
    )
    assert steady < raw / 2


def test_smoothing_neither_lags_nor_blunts_a_blink():
    rng = np.random.default_rng(0)
    truth, steps = [rng.uniform(0, 100, (30, 2))], []
    motions = [
        Motion(np.exp(0.05j * rng.normal()), complex(*rng.normal(0, 9, 2))) for _ in range(30)
    ]
    for motion in motions[1:]:
        truth.append(motion.apply(truth[-1]))
    truth = np.array(truth)
    truth[15, :4] += 4
    for points, motion in zip(truth + rng.normal(0, 0.2, truth.shape), motions, strict=True):
        steps.append(Step("tracked", points, np.ones(30), 1.0, motion))
    steady = np.array([step.points for step in smooth(steps)])
    assert apart(steady, truth) < 0.13
    assert apart(steady[15, :4], truth[15, :4]) < 0.5


def test_smoothing_stops_at_a_cut_and_reads_only_a_little_ahead():
    still = Step("tracked", np.zeros((5, 2)), np.ones(5), 1.0, Motion())
    after = replace(still, points=np.ones((5, 2)))
    steps = [still] * 3 + [replace(after, motion=None)] + [after] * 20
    source = iter(steps)
    next(smooth(source))
    assert len(list(source)) == len(steps) - LOOK_AHEAD - 1
    for count in (0, 1, 4, len(steps)):
        assert [s.points[0, 0] for s in smooth(steps[:count])] == [
            s.points[0, 0] for s in steps[:count]
        ]
