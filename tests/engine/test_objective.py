from dataclasses import replace

import cv2
import numpy as np
import pytest
from sklearn.linear_model import Ridge

from shapewright.engine import Scheme, load_model, read_image, train
from shapewright.engine.evaluation import point_errors
from shapewright.engine.fitting.objective.features import FEATURES, contour_normals
from shapewright.engine.fitting.objective.trees import learn_trees
from shapewright.engine.fitting.tracking import follow
from shapewright.engine.shape.procrustes import align, bounding_box
from shapewright.sample_data import write_faces


@pytest.fixture(scope="module")
def faces(tmp_path_factory):
    return write_faces(tmp_path_factory.mktemp("faces"), people=12, per_person=1)


@pytest.fixture(scope="module")
def model(faces):
    return train(faces[:8], "objective")


@pytest.fixture(scope="module")
def unseen(faces):
    return [(read_image(sample.path), sample.points) for sample in faces[8:]]


def error(model, points, truth):
    return point_errors(points, truth, model.scheme).mean()


def test_it_finds_and_fits_unseen_people(model, unseen):
    for image, truth in unseen:
        fit = model.fit(image)
        assert fit.ok
        assert error(model, fit.points, truth) < min(4, error(model, fit.stages[0], truth) / 2)


def test_held_out_curves_are_a_v_around_the_truth(model, unseen):
    steps = np.linspace(-0.8, 0.8, 9)
    for level in range(len(model.fitter.levels)):
        curves = np.mean([model.fitter.curves(*pair, level, steps) for pair in unseen], (0, 1))
        assert (np.sign(np.diff(curves)) == [-1] * 4 + [1] * 4).all()


def test_the_fit_follows_a_turned_and_enlarged_photo(model, unseen):
    image, truth = unseen[0]
    start = align(model.placement.reference, truth) + 4
    matrix = cv2.getRotationMatrix2D((160, 160), 50, 7) + np.array([[0, 0, 900], [0, 0, 900]])
    large = cv2.warpAffine(image, matrix, (2200, 2200))
    plain = model.fit(image, start=start).points
    plain, start = (points @ matrix[:, :2].T + matrix[:, 2] for points in (plain, start))
    assert error(model, model.fit(large, start=start).points, plain) < 0.7


@pytest.mark.filterwarnings("error")
def test_flat_photos_fail_and_cut_off_faces_fit(model, unseen):
    image, truth = unseen[0]
    for flat in (image * 0, image * 0 + 255, image[:1, :1]):
        fit = model.fit(flat, bounding_box(truth))
        assert not fit.ok
        assert np.isfinite([*fit.points.ravel(), *fit.uncertainty]).all()
    edge = int(np.percentile(truth[:, 0], 88))
    fit = model.fit(image[:, :edge], bounding_box(truth))
    assert point_errors(fit.points, truth, model.scheme)[truth[:, 0] < edge - 5].mean() < 5


def test_it_saves_pins_and_tracks_like_any_model(model, unseen, tmp_path):
    image, truth = unseen[0]
    model.save(tmp_path / "model.npz")
    loaded = load_model(tmp_path / "model.npz")
    assert np.array_equal(loaded.fit(image).points, model.fit(image).points)
    assert np.array_equal(loaded.fit(image, pinned={8: truth[8]}).points[8], truth[8])
    steps = list(follow(loaded, (np.roll(image, 9 * i, axis=1) for i in range(4))))
    assert [step.status for step in steps] == ["detected", *["tracked"] * 3]
    assert error(model, steps[-1].points, truth + np.array([27, 0])) < 4
    with pytest.raises(ValueError, match="do not fit together"):
        replace(model.fitter, covariance=np.eye(3))


def test_a_tree_is_ridge_regression_and_never_sees_its_own_fold():
    rng = np.random.default_rng(0)
    features, folds = rng.integers(0, 256, (900, FEATURES), np.uint8), np.arange(900) % 3
    signed = (features[:, 0] / 255 - features[:, 1] / 255).astype(float)
    trees = learn_trees(features, signed, folds, 3, 2)
    expected = Ridge(alpha=3).fit(features / 255, signed)
    np.testing.assert_allclose(trees[0][0][:-1, 0], expected.coef_, atol=0.005)
    spoiled = learn_trees(features, np.where(folds == 1, 0.5, signed), folds, 3, 2)
    np.testing.assert_allclose(spoiled[2][0], trees[2][0], atol=1e-4)
    assert not np.allclose(spoiled[1][0], trees[1][0], atol=0.01)


def test_a_circles_normals_are_its_radii():
    angles = np.arange(8) * np.pi / 4
    circle = np.c_[np.cos(angles), np.sin(angles)]
    normals = contour_normals(np.vstack([circle, [0, 0]]), Scheme.numbered(9, ((*range(8), 0),)))
    np.testing.assert_allclose(abs((normals[:8] * circle).sum(1)), 1)
    assert normals[8].tolist() == [1, 0]
