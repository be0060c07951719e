from dataclasses import replace

import cv2
import numpy as np
import pytest
from sklearn.datasets import load_sample_images

from shapewright.engine import ShapewrightError, read_image, train
from shapewright.engine.evaluation import evaluate, point_errors
from shapewright.engine.fitting import locating
from shapewright.engine.fitting.detection import Detection, to_gray
from shapewright.engine.shape.procrustes import bounding_box
from tests.engine.leaves import draw_leaf, write_leaves


def miss(fit, truth):
    return np.linalg.norm(fit.points - truth, axis=1).mean()


@pytest.fixture
def face(new_faces):
    return read_image(new_faces[0].path), new_faces[0].points


def test_new_faces_are_found_and_fitted_within_their_stated_radius(face_model, new_faces):
    result = evaluate(face_model, new_faces)
    assert all(fit.ok for fit in result.fits)
    assert result.mean_error < 2
    inside = [
        np.linalg.norm(fit.points - face.points, axis=1) <= fit.uncertainty
        for fit, face in zip(result.fits, new_faces, strict=True)
    ]
    assert 0.85 <= np.mean(inside) <= 0.98


@pytest.mark.parametrize(
    "change", [(0, 0, 1, 1), (0.15, -0.1, 1, 1), (-0.3, -0.3, 1.6, 1.6), (-0.2, 0, 1.4, 0.9)]
)
def test_a_box_is_only_a_hint(face_model, face, change):
    image, truth = face
    left, top, width, height = bounding_box(truth)
    box = np.array(change) * (width, height, width, height) + (left, top, 0, 0)
    fit = face_model.fit(image, box)
    assert miss(fit, face_model.fit(image).points) < 0.7
    assert np.array_equal(fit.stages[-1], fit.points)


@pytest.mark.parametrize(("degrees", "scale"), [(28, 1), (-28, 1), (0, 0.4), (0, 9)])
def test_tilted_small_and_huge_faces_are_found(face_model, face, degrees, scale):
    image, truth = face
    matrix = cv2.getRotationMatrix2D((160, 160), degrees, 1) * scale
    side = round(320 * scale)
    fit = face_model.fit(cv2.warpAffine(image, matrix, (side, side)))
    assert fit.ok
    assert miss(fit, truth @ matrix[:, :2].T + matrix[:, 2]) < 2.5 * scale


def test_a_dim_gray_or_strided_image_fits_like_the_plain_one(face_model, face):
    image, truth = face
    box = bounding_box(truth)
    plain = face_model.fit(image, box).points
    for variant in (image // 8, image[..., 1], np.asfortranarray(image)):
        fit = face_model.fit(variant, box)
        assert fit.ok
        assert miss(fit, plain) < 1


@pytest.mark.parametrize(
    "view", [np.s_[::3, 1::3], np.s_[:, ::-1], np.s_[..., ::-1], np.s_[:1, :1]]
)
def test_any_view_of_a_photo_turns_gray_like_its_copy(face, view):
    image = face[0][view]
    assert np.array_equal(to_gray(image), cv2.cvtColor(image.copy(), cv2.COLOR_RGB2GRAY))


@pytest.mark.parametrize(("width", "hinted"), [(80, False), (36, True)])
def test_a_face_that_the_detector_misses_or_doubts_is_found(
    face_model, face, monkeypatch, width, hinted
):
    scale = width / bounding_box(face[1])[2]
    small = cv2.resize(face[0], None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    scene = np.hstack(load_sample_images().images[: 1 + hinted])
    scene[90 : 90 + small.shape[0], 310 : 310 + small.shape[1]] = small
    truth = (face[1] + 0.5) * scale - 0.5 + (310, 90)
    boxes = [face_model.placement.box_of(truth), (20, 20, 50, 50)] if hinted else []
    rounds = [[Detection(box, sure=False) for box in boxes]]
    monkeypatch.setattr(locating, "detection_rounds", lambda image: rounds)
    (fit,) = face_model.fit_all(scene)
    assert point_errors(fit.points, truth, face_model.scheme).mean() < 8


def test_a_group_photo_gives_every_face_once(face_model, new_faces):
    faces = new_faces[:6]
    group = np.vstack([np.hstack([read_image(f.path) for f in faces[i : i + 3]]) for i in (0, 3)])
    truths = [face.points + 320 * np.array([i % 3, i // 3]) for i, face in enumerate(faces)]
    fits = face_model.fit_all(group)
    assert len(fits) == 6
    assert all(min(miss(fit, truth) for fit in fits) < 3 for truth in truths)
    assert miss(face_model.fit(group, pinned={30: truths[4][30]}), truths[4]) < 3


@pytest.mark.parametrize(
    "image",
    [
        *load_sample_images().images,
        np.zeros((200, 300, 3), np.uint8),
        np.full((1, 1, 3), 255, np.uint8),
        np.full((2, 900, 3), 90, np.uint8),
        np.random.default_rng(0).integers(0, 256, (240, 240, 3), np.uint8),
    ],
    ids=["building", "flower", "black", "pixel", "strip", "noise"],
)
def test_an_image_without_the_object_fails_and_says_so(face_model, leaf_model, image):
    for model in (face_model, leaf_model):
        for box in (None, (20, 20, 150, 150), (5000, -5000, 100, 100)):
            fit = model.fit(image, box)
            assert not fit.ok
            assert fit.score < 0.5
            assert np.isfinite(fit.points).all()
        assert model.fit_all(image) == []


def test_pins_hold_exactly_and_draw_their_neighbors_along(face_model, face):
    image, _ = face
    free = face_model.fit(image)
    chin = free.points[8] + (0, 12)
    fit = face_model.fit(image, free.box, pinned={8: tuple(chin)})
    moved = fit.points - free.points
    assert np.array_equal(fit.points[8], chin)
    assert fit.uncertainty[8] == 0
    assert 2.4 < moved[7, 1] < 12
    assert np.abs(moved[45]).max() < 1


def test_one_pin_rescues_a_fit_that_went_astray(face_model, face):
    image, truth = face
    wide = np.pad(image, ((0, 0), (400, 0), (0, 0)), "edge")
    fit = face_model.fit(wide, start=truth, pinned={30: truth[30] + (400, 0)})
    assert fit.ok
    assert miss(fit, truth + np.array([400, 0])) < 3


def test_other_objects_are_found_anywhere_and_all_of_them(leaf_model):
    assert leaf_model.scheme.is_face is False
    assert leaf_model.scheme.mirror is None
    rng = np.random.default_rng(5)
    image, truth = draw_leaf(rng)
    assert miss(leaf_model.fit(image), truth) < 1.5
    image, first = draw_leaf(rng, (640, 480), center=(520, 90))
    assert miss(leaf_model.fit(image), first) < 1.5
    image, second = draw_leaf(rng, center=(150, 350), radius=110, onto=image)
    fits = sorted(leaf_model.fit_all(image), key=lambda fit: -fit.points[0, 0])
    assert [miss(fit, t) < 2 for fit, t in zip(fits, (first, second), strict=True)] == [True, True]


def test_objects_are_found_in_every_turn_and_hand_that_training_showed(tmp_path):
    def variation(number):
        return {"size": (240, 240), "turn": number * np.pi / 2, "hand": -1 if number > 7 else 1}

    model = train(write_leaves(tmp_path, 12, variation))
    assert model.summary.held_out_error < 1.5
    for number in range(5, 12):
        image, truth = draw_leaf(np.random.default_rng(100 + number), **variation(number))
        fit = model.fit(image)
        assert miss(fit, truth) < 2
        assert miss(model.fit(image, start=fit.points, pinned={0: truth[0]}), truth) < 2


def test_error_is_in_percent_of_the_reference_length(new_faces, leaves):
    face, leaf = new_faces[0], leaves[0]
    eyes = np.linalg.norm(face.points[36] - face.points[45])
    shifted = face.points + np.array([3, 4])
    assert point_errors(shifted, face.points, face.scheme) == pytest.approx(500 / eyes)
    diagonal = np.linalg.norm(np.ptp(leaf.points, axis=0))
    assert point_errors(leaf.points + 1, leaf.points, leaf.scheme) == pytest.approx(
        100 * np.sqrt(2) / diagonal
    )


def test_evaluation_names_what_it_skips(face_model, new_faces, tmp_path):
    lost = replace(new_faces[0], path=tmp_path / "lost.jpg", name="lost.jpg")
    result = evaluate(face_model, [lost, new_faces[1]])
    assert [problem.source for problem in result.problems] == ["lost.jpg"]
    assert result.samples == (new_faces[1],)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"image": np.zeros((9, 9, 3))}, "uint8"),
        ({"image": "photo.jpg"}, "read_image"),
        ({"box": (0, 0, 0, 10)}, "positive width"),
        ({"box": (0, np.nan, 10, 10)}, "positive width"),
        ({"pinned": {68: (1, 1)}}, "0 to 67"),
        ({"pinned": {3: (np.nan, 1)}}, "finite"),
        ({"start": np.zeros((5, 2))}, r"\(68, 2\)"),
        ({"start": np.zeros((68, 2))}, "two different points"),
    ],
)
def test_bad_arguments_are_named(face_model, face, arguments, message):
    with pytest.raises(ShapewrightError, match=message):
        face_model.fit(**{"image": face[0], **arguments})
