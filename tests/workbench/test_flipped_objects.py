"""Suggestions for an asymmetric object that lies otherwise than the labelled ones."""

from dataclasses import replace

import numpy as np
import pytest

from shapewright.engine import Sample, Scheme, read_dataset, read_image, train, write_dataset
from shapewright.engine.carrying import filled
from shapewright.engine.flipping import facing_alike
from shapewright.workbench.tasks.importing import import_source
from shapewright.workbench.tasks.shapes import shape_statistics
from shapewright.workbench.tasks.suggestions import Assistant, suggest_all, suggest_around
from tests.engine.leaves import write_leaves

WING = np.array([[20.0, 80], [90, 40], [250, 50], [290, 90], [200, 160], [100, 130], [150, 85]])
BLANK = np.zeros((200, 320, 3), np.uint8)
EXAMPLE = Sample(None, WING, Scheme.numbered(len(WING)), image_size=(320, 200))
FLIPS = [(-1, 1), (1, -1), (-1, -1)]


def flip(points, image, signs):
    middle = (np.array(image.shape[1::-1]) - 1) / 2
    return (points - middle) * signs + middle, image[:: signs[1], :: signs[0]].copy()


def drag_to(truth, indices, example=EXAMPLE):
    assistant = Assistant("last shape", "", "", tuple(range(len(WING))), example)
    shape, placed = WING, np.full_like(WING, np.nan)
    for index in indices:
        placed[index] = truth[index]
        shape = suggest_around(assistant, BLANK, placed, shape).points
    return shape


@pytest.mark.parametrize("signs", FLIPS)
def test_three_drags_flip_the_last_shape(signs):
    truth, _ = flip(WING, BLANK, signs)
    assert (np.abs(drag_to(truth, [0]) - (160, 100)) < (160, 100)).all()
    assert drag_to(truth, [0, 3, 4]) == pytest.approx(truth, abs=1)


def test_a_plain_shift_flips_nothing():
    assert drag_to(WING + np.array([0, 35]), [0]) == pytest.approx(WING + np.array([0, 35]))


def test_a_face_is_never_flipped():
    face = replace(EXAMPLE, scheme=replace(EXAMPLE.scheme, is_face=True))
    truth, _ = flip(WING, BLANK, (-1, 1))
    assert drag_to(truth, [0], face) == pytest.approx(WING + truth[0] - WING[0])


def test_both_hands_share_a_mean_and_a_new_point():
    other = WING * (-1, 1)
    assert (facing_alike(np.array([WING, other, WING]), EXAMPLE.scheme) == WING).all()
    assert filled(np.r_[other[:-1], [[np.nan] * 2]], WING) == pytest.approx(other)


def test_the_shape_model_of_both_hands_has_no_mode_for_the_hand(project, tmp_path):
    (folder := tmp_path / "leaves").mkdir()
    write_dataset(write_leaves(folder, 8, lambda number: {"hand": (-1) ** number}), folder, "pts")
    import_source(project, folder)
    aligned = shape_statistics(project).aligned
    assert len(aligned) == 8
    assert aligned.std(axis=0).max() < 0.15 * aligned[0].std()


def test_a_model_of_one_hand_suggests_and_refits_the_other(shared):
    *seen, new = read_dataset(shared / "data" / "flywings")[:5]
    ids = tuple(range(len(new.points)))
    assistant = Assistant("model", "", "", ids, seen[0], train(seen), ids)
    for signs in FLIPS:
        truth, image = flip(new.points, read_image(new.path), signs)
        (found,) = suggest_all(assistant, image)
        placed = np.full_like(truth, np.nan)
        placed[0] = truth[0] + 0.1
        refitted = suggest_around(assistant, image, placed, found.points)
        assert found.ok and refitted.ok and (refitted.points[0] == placed[0]).all()
        assert np.linalg.norm(refitted.points - truth, axis=1).mean() < 5
