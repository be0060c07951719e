import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.interpolate import LinearNDInterpolator, RBFInterpolator

from shapewright.engine import ShapewrightError
from shapewright.engine.shape.warp import WARPS, build_warp, spline_matrix

seeds = given(st.integers(0, 2**32 - 1))
quick = settings(max_examples=15, derandomize=True, deadline=None)


def shapes(seed, count=14):
    rng = np.random.default_rng(seed)
    shape = rng.uniform(0, 100, (count, 2))
    return shape, shape + rng.normal(0, 4, shape.shape)


def pixels(warp):
    return np.argwhere(warp.mask)[:, ::-1].astype(float)


@quick
@seeds
def test_the_spline_is_scipys(seed):
    shape, moved = shapes(seed)
    places = np.random.default_rng(0).uniform(-20, 120, (50, 2))
    expected = RBFInterpolator(shape, moved, kernel="thin_plate_spline")(places)
    np.testing.assert_allclose(spline_matrix(shape, places) @ moved, expected, atol=1e-6)
    warp = build_warp(shape, 24, "spline")
    expected = RBFInterpolator(warp.reference, moved, kernel="thin_plate_spline")(pixels(warp))
    np.testing.assert_allclose(warp.positions(moved), expected, atol=1e-3)


@quick
@seeds
def test_the_piecewise_affine_warp_is_scipys(seed):
    shape, moved = shapes(seed)
    warp = build_warp(shape, 24)
    expected = LinearNDInterpolator(warp.reference, moved)(pixels(warp))
    np.testing.assert_allclose(warp.positions(moved), expected, atol=1e-3)


@pytest.mark.parametrize("kind", WARPS)
@pytest.mark.parametrize("margin", [0, 0.15])
def test_an_affine_change_is_exact_even_with_duplicate_points(kind, margin):
    shape, _ = shapes(1)
    warp = build_warp(np.vstack([shape, shape[:3], shape[5] + 1e-7]), 32, kind, margin)
    linear = np.array([[2.0, 0.4], [-0.3, 1.5]])
    moved = warp.reference @ linear + 7
    np.testing.assert_allclose(warp.positions(moved), pixels(warp) @ linear + 7, atol=1e-3)
    assert warp.bending_energy(moved) == pytest.approx(0, abs=1e-6)
    assert warp.folded_triangles(moved) == 0
    assert warp.folded_triangles(moved * (-1, 1)) == len(warp.triangles)


def test_bending_energy_is_the_integral_of_the_second_derivatives():
    shape, moved = shapes(2, count=6)
    source, target = ((s - s.mean(0)) / np.sqrt(s.var(0).sum()) for s in (shape, moved))
    axis = np.sinh(np.linspace(-5, 5, 700)) / 2
    grid = np.stack(np.meshgrid(axis, axis, indexing="ij"), -1)
    mapped = RBFInterpolator(source, target)(grid.reshape(-1, 2)).reshape(grid.shape)
    slopes = np.gradient(mapped, axis, axis, axis=(0, 1))
    density = sum(bend**2 for s in slopes for bend in np.gradient(s, axis, axis, axis=(0, 1)))
    integral = np.trapezoid(np.trapezoid(density.sum(-1), axis), axis)
    assert build_warp(shape, 16).bending_energy(moved) == pytest.approx(integral, rel=0.02)


@pytest.mark.parametrize("zoom", [0.6, 1, 7.3])
def test_a_texture_reads_the_image_where_the_warp_says(zoom):
    warp = build_warp(shapes(3)[0], 24)
    points = warp.reference * zoom + 30
    ramps = np.dstack([*np.mgrid[:256, :256][::-1], np.indices((256, 256)).sum(0) % 2 * 200])
    texture = warp.texture(ramps.astype(np.uint8), points)
    np.testing.assert_allclose(texture[:, :2], warp.positions(points), atol=0.7)
    if zoom > 2:
        np.testing.assert_allclose(texture[:, 2], 100, atol=5)


def test_a_texture_beyond_the_image_repeats_its_edge():
    warp = build_warp(shapes(3)[0], 24)
    assert (warp.texture(np.full((9, 9), 50, np.uint8), warp.reference * 5 - 900) == 50).all()


def test_landmarks_on_one_line_need_a_margin():
    line = np.c_[np.arange(4.0), np.arange(4.0)]
    assert build_warp(line, 24, margin=0.2).mask.any()
    with pytest.raises(ShapewrightError, match="one line"):
        build_warp(line, 24)
