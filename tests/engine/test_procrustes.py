import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.linalg import orthogonal_procrustes
from sklearn.decomposition import PCA

from shapewright.engine.shape.frame import flip, is_reflected, mirrored, unit_reference
from shapewright.engine.shape.model import build_shape_model
from shapewright.engine.shape.procrustes import (
    align,
    centroid_size,
    generalized_procrustes,
    to_complex,
    to_points,
)

seeds = st.integers(0, 2**32 - 1)


def posed(shapes, rng):
    size = (*shapes.shape[:-2], 1)
    a = np.exp(rng.normal(3, 1, size) + 1j * rng.uniform(-3, 3, size))
    return to_points(a * to_complex(shapes) + rng.normal(0, 200, size))


def population(rng, count=40, n=12):
    modes = rng.normal(size=(3, n, 2)) * np.array([0.08, 0.04, 0.02])[:, None, None]
    return rng.normal(size=(n, 2)) + np.tensordot(rng.normal(size=(count, 3)), modes, 1)


@given(seeds)
def test_alignment_agrees_with_scipy(seed):
    rng = np.random.default_rng(seed)
    source = rng.normal(size=(9, 2))
    target = posed(source + rng.normal(0, 0.1, (9, 2)), rng)
    centered = source - source.mean(0)
    rotation, scale = orthogonal_procrustes(centered, target - target.mean(0))
    expected = centered @ rotation * scale / (centered**2).sum() + target.mean(0)
    assert align(source, target) == pytest.approx(expected, abs=1e-6)


@given(seeds)
def test_alignment_skips_absent_points_and_never_reflects(seed):
    rng = np.random.default_rng(seed)
    source = rng.normal(size=(20, 2))
    target = posed(source, rng)
    partial = np.where(np.arange(20)[:, None] < 5, np.nan, target)
    assert align(source, partial) == pytest.approx(target, abs=1e-6)
    assert is_reflected(align(source * (-1, 1), target), source)
    assert not is_reflected(target, source)


@given(seeds)
def test_the_mean_does_not_depend_on_pose(seed):
    rng = np.random.default_rng(seed)
    shapes = population(rng)
    mean, other = generalized_procrustes(shapes)[0], generalized_procrustes(posed(shapes, rng))[0]
    assert centroid_size(mean) == pytest.approx(1)
    assert align(other, mean) == pytest.approx(mean, abs=1e-7)


def test_modes_agree_with_scikit_learn():
    rng = np.random.default_rng(0)
    shapes = posed(population(rng), rng)
    model = build_shape_model(shapes)
    pca = PCA(0.98, svd_solver="full").fit(generalized_procrustes(shapes)[1].reshape(40, -1))
    assert model.variances == pytest.approx(pca.explained_variance_)
    agreement = np.abs(model.modes.reshape(len(model.modes), -1) @ pca.components_.T)
    assert agreement == pytest.approx(np.eye(len(agreement)), abs=1e-6)


def test_a_point_absent_in_a_third_of_the_shapes_is_learned_from_the_others():
    rng = np.random.default_rng(1)
    whole = posed(population(rng, 90), rng)
    partial = whole.copy()
    partial[:30, 4] = np.nan
    model, ideal = build_shape_model(partial), build_shape_model(whole)
    assert align(model.mean, ideal.mean) == pytest.approx(ideal.mean, abs=2e-3)
    filled = model.complete(partial[0])
    assert np.array_equal(np.delete(filled, 4, 0), np.delete(whole[0], 4, 0))
    assert np.linalg.norm(filled[4] - whole[0, 4]) < 0.01 * centroid_size(whole[0])


def test_identical_shapes_make_a_model_without_modes():
    shape = np.array([[0.0, 0], [4, 0], [0, 3]])
    model = build_shape_model(np.array([shape, 2 * shape, shape + 5]))
    assert len(model.modes) == 0
    assert model.nearest(3 * shape) == pytest.approx(3 * shape)


def test_the_reference_is_symmetric_and_of_size_one():
    lopsided = np.array([[-2.1, -1], [2, -1.1], [-2, 1], [1.9, 1]])
    reference = unit_reference(lopsided, (1, 0, 3, 2))
    assert align(mirrored(reference, (1, 0, 3, 2)), reference) == pytest.approx(reference, abs=1e-3)
    assert np.ptp(reference, axis=0).prod() == pytest.approx(1, abs=0.05)


def test_flipping_follows_the_pixels():
    image = np.zeros((4, 10))
    image[1, 2] = 1
    assert flip(np.array([2.0, 1.0]), 10).tolist() == np.argwhere(image[:, ::-1])[0, ::-1].tolist()
