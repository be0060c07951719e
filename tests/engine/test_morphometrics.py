"""Against Procrustes fitting by SciPy's rotations, scikit-learn's PCA and SciPy's spline."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.interpolate import RBFInterpolator
from scipy.linalg import orthogonal_procrustes
from sklearn.decomposition import PCA

from shapewright.engine import Sample, Scheme, ShapewrightError, read_dataset
from shapewright.engine.morphometrics import analyze, deformation_grid

BASE = np.array([(-10, 0), (-5, -5), (4, -6), (10, -1), (1, 4), (-3, -1), (4.5, -2)])


def posed(shape, rng):
    cos, sin = np.cos(turn := rng.uniform(-3, 3)), np.sin(turn)
    return shape @ [[cos, sin], [-sin, cos]] * rng.uniform(1, 30) + rng.uniform(0, 900, 2)


def shapes_of(seed, count=20, noise=0.05):
    rng = np.random.default_rng(seed)
    changes = np.tensordot(rng.normal(size=(count, 2)), rng.normal(0, 0.4, (2, *BASE.shape)), 1)
    return np.array([posed(BASE + c + rng.normal(0, noise, BASE.shape), rng) for c in changes])


def samples_of(shapes, **scheme):
    scheme = replace(Scheme.numbered(shapes.shape[1]), **scheme)
    return [Sample(None, shape, scheme, f"{number}.jpg") for number, shape in enumerate(shapes)]


def assert_matches_the_oracle(shapes):
    centered = shapes - shapes.mean(axis=1, keepdims=True)
    sizes = np.linalg.norm(centered, axis=(1, 2))
    unit = centered / sizes[:, None, None]
    mean = unit[0]
    for _ in range(30):
        unit = np.array([shape @ orthogonal_procrustes(shape, mean)[0] for shape in unit])
        mean = unit.mean(axis=0) / np.linalg.norm(unit.mean(axis=0))
    pole = mean.ravel()
    tangent = unit.reshape(len(unit), -1) @ (np.eye(pole.size) - np.outer(pole, pole)) + pole
    pca = PCA(svd_solver="full")
    scores = pca.fit_transform(tangent)

    found = analyze(samples_of(shapes))
    k = min(len(shapes) - 1, pole.size - 4)
    turned = tangent.reshape(shapes.shape) @ orthogonal_procrustes(mean, found.mean)[0]
    np.testing.assert_allclose(found.sizes, sizes)
    np.testing.assert_allclose(found.coordinates, turned, atol=1e-9)
    np.testing.assert_allclose(found.variances, pca.explained_variance_[:k], atol=1e-12)
    signs = np.sign(np.sum(found.scores * scores[:, :k], axis=0))
    np.testing.assert_allclose(found.scores, scores[:, :k] * signs, atol=1e-8)
    rebuilt = found.mean + np.tensordot(found.scores, found.components, 1)
    np.testing.assert_allclose(rebuilt, found.coordinates, atol=1e-9)


@given(seed=st.integers(0, 999), count=st.integers(3, 30))
def test_coordinates_sizes_and_scores_match_the_oracle(seed, count):
    assert_matches_the_oracle(shapes_of(seed, count))


def test_real_wings_match_the_oracle(shared):
    assert_matches_the_oracle(np.array([s.points for s in read_dataset(shared / "data/flywings")]))


@pytest.mark.parametrize("mirrored", [[0], [0, 3, 4, 9], list(range(10, 20))])
def test_mirror_images_are_turned_over_and_marked(mirrored):
    shapes = shapes_of(1)
    plain = analyze(samples_of(shapes.copy()))
    shapes[mirrored] *= (-1, 1)
    found = analyze(samples_of(shapes))
    assert np.flatnonzero(found.reflected).tolist() == mirrored
    np.testing.assert_allclose(found.scores, plain.scores, atol=1e-9)


def test_a_face_with_its_sides_swapped_is_left_out():
    shapes = shapes_of(1)
    shapes[2] *= (-1, 1)
    found = analyze(samples_of(shapes, is_face=True))
    assert [str(p) for p in found.problems] == [
        "2.jpg: left out: its left and right points are swapped."
    ]
    assert len(found.samples) == 19 and not found.reflected.any()


def test_an_absent_point_is_estimated_and_does_not_shrink_the_object():
    shapes = shapes_of(2, 40, noise=0.02)
    whole = analyze(samples_of(shapes.copy()))
    shapes[::4, 0] = np.nan
    shapes[4] *= (-1, 1)
    found = analyze(samples_of(shapes))
    assert found.estimated.sum(axis=0).tolist() == [10, 0, 0, 0, 0, 0, 0]
    np.testing.assert_allclose(found.sizes, whole.sizes, rtol=0.01)
    assert abs(np.corrcoef(found.scores[:, 0], whole.scores[:, 0])[0, 1]) > 0.99
    strict = analyze(samples_of(shapes), estimate_absent=False)
    assert (len(strict.samples), len(strict.problems), strict.estimated.any()) == (30, 10, False)


def test_what_cannot_be_compared_is_named():
    shapes = shapes_of(3)
    shapes[0, 2:], shapes[1], shapes[:, 6] = np.nan, 5, np.nan
    found = analyze(samples_of(shapes))
    assert [problem.source for problem in found.problems] == ["0.jpg", "1.jpg", "Point 7"]
    np.testing.assert_allclose(found.scores, analyze(samples_of(shapes[2:, :6])).scores)


@pytest.mark.parametrize(
    ("shapes", "message"),
    [
        (shapes_of(0, 2), "at least 3 objects"),
        (shapes_of(0)[:, :2], "at least 3 points"),
        (np.array([BASE, BASE * 2, BASE + 5]), "same shape"),
    ],
)
def test_too_little_to_compare_is_refused(shapes, message):
    with pytest.raises(ShapewrightError, match=message):
        analyze(samples_of(shapes))


def test_the_grid_is_square_on_the_mean_and_bends_with_the_spline():
    shape = BASE + np.random.default_rng(0).normal(0, 0.5, BASE.shape)
    lines = deformation_grid(BASE, BASE)
    assert all(np.ptp(line, axis=0).min() < 1e-9 for line in lines)
    straight = np.vstack(lines)
    assert (straight.min(0) < BASE.min(0)).all() and (straight.max(0) > BASE.max(0)).all()
    expected = RBFInterpolator(BASE, shape, kernel="thin_plate_spline")(straight)
    np.testing.assert_allclose(np.vstack(deformation_grid(BASE, shape)), expected, atol=1e-8)
