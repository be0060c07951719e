"""The starter model, the small helps of the editor, and the review of labels."""

from dataclasses import replace
from importlib.resources import files

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from shapewright.engine import Fit, Scheme, load_model, read_dataset, read_image
from shapewright.engine.assist import rank_by_usefulness, space_evenly
from shapewright.engine.carrying import carry_shape
from shapewright.engine.evaluation import evaluate
from shapewright.engine.fitting.starter import adapt_starter, starter_model
from shapewright.engine.review import find_label_errors
from shapewright.engine.schemes import IBUG_68
from shapewright.engine.shape.procrustes import to_complex, to_points


def test_the_starter_is_small_and_fits_faces_that_it_never_saw(new_faces):
    assert len((files("shapewright.sample_data") / "starter.npz").read_bytes()) < 3e6
    assert evaluate(starter_model(), new_faces).mean_error < 1.5


def test_one_label_maps_the_starter_onto_another_scheme(new_faces, tmp_path):
    def own(face):
        p = face.points
        points = np.array([p[36:42].mean(0), p[42:48].mean(0), p[30], (p[48] + p[4]) / 2, p[8]])
        return replace(face, points=points, scheme=Scheme.numbered(5))

    first, *others = map(own, new_faces)
    adapt_starter([first]).save(tmp_path / "adapted.npz")
    assert evaluate(load_model(tmp_path / "adapted.npz"), others).mean_error < 1.5


@pytest.mark.parametrize("name", ["imm", "muct"])
def test_the_starter_suggests_built_in_schemes_on_real_photos(shared, name):
    faces = read_dataset(shared / "data" / name)[:180:13]
    model = adapt_starter([], faces[0].scheme)
    assert np.median(evaluate(model, faces).sample_errors) < 6


@given(st.integers(0, 2**32 - 1), st.integers(1, 6))
def test_a_carried_shape_meets_its_pins_and_follows_a_shift(seed, count):
    rng = np.random.default_rng(seed)
    shape, shift = rng.normal(0, 50, (10, 2)), rng.normal(0, 30, 2)
    placed = np.where(np.arange(10)[:, None] < count, rng.normal(0, 50, (10, 2)), np.nan)
    assert np.array_equal(carry_shape(shape, placed)[:count], placed[:count])
    shifted = carry_shape(shape, np.where(np.isnan(placed), np.nan, shape + shift))
    assert shifted == pytest.approx(shape + shift)


def test_two_distant_pins_turn_and_scale_the_shape(new_faces):
    shape = new_faces[0].points
    target = to_points(to_complex(shape) * 1.3 * np.exp(0.5j))
    placed = np.where(np.isin(np.arange(68), (0, 16))[:, None], target, np.nan)
    assert carry_shape(shape, placed) == pytest.approx(target, abs=0.5)


def test_semilandmarks_are_evenly_spaced():
    square = np.array([[0.0, 0], [1, 0], [4, 0], [4, 4], [0, 4]])
    assert space_evenly(square, 4).tolist() == [[0, 0], [4, 0], [4, 4], [0, 4]]
    assert space_evenly(square, 8, closed=True)[[1, 7]].tolist() == [[2, 0], [0, 2]]


def test_the_queue_prefers_the_uncertain_and_the_unlike(new_faces):
    usual, other = new_faces[0].points, new_faces[1].points

    def fit(points, radius):
        return Fit(points, np.full(68, radius), True, 1.0, points[None])

    fits = [fit(usual, 3.0), fit(other, 2.0), fit(other, 3.0), fit(new_faces[2].points, 1.5)]
    assert rank_by_usefulness(fits, [usual])[:2] == [2, 3]
    assert sorted(rank_by_usefulness(fits, [])) == [0, 1, 2, 3]


def test_review_ranks_each_kind_of_mistake_first_and_names_it(face_training, known_faces):
    labels = [face.points.copy() for face in known_faces]
    eyes = np.linalg.norm(labels[9][36] - labels[9][45])
    labels[3][[39, 42]] = labels[3][[42, 39]]
    labels[6] = labels[6][list(IBUG_68.mirror)]
    labels[9][51] += (0, -0.15 * eyes)
    labels[12] = labels[25] + (8, 0)
    samples = [replace(f, points=points) for f, points in zip(known_faces, labels, strict=True)]
    suspects = find_label_errors(samples, face_training.held_out)
    found = {each.index: (each.kind, set(each.points)) for each in suspects[:4]}
    assert found == {
        3: ("swapped", {39, 42}),
        6: ("flipped", set()),
        9: ("stray", {51}),
        12: ("wrong image", set()),
    }
    assert suspects[3].score > 1 > suspects[8].score
    assert "upper lip center" in next(each.reason for each in suspects if each.index == 9)


def test_a_refit_with_the_starter_keeps_its_pin(new_faces):
    face = new_faces[0]
    fit = starter_model().fit(read_image(face.path), start=face.points, pinned={8: (160.5, 250)})
    assert fit.points[8].tolist() == [160.5, 250]
