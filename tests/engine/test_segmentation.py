import cv2
import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial import Delaunay

from shapewright.engine.records import Scheme
from shapewright.engine.segmentation import cut_out, mask_of, outline

L_SHAPE = np.array([[0, 0], [10, 0], [10, 4], [4, 4], [4, 10], [0, 10], [2, 2]]) + 4.5


@given(st.integers(0, 10**6))
def test_the_mask_is_scipys_hull_even_past_the_frame(seed):
    points = np.random.default_rng(seed).uniform(-15, 55, (9, 2))
    centers = np.mgrid[:30, :40][::-1].transpose(1, 2, 0)
    expected = Delaunay(points).find_simplex(centers) >= 0
    absent = np.vstack([points, [np.nan, np.nan]])
    assert np.array_equal(mask_of([outline(absent)], (40, 30)), expected)


def test_a_closed_contour_around_everything_keeps_its_hollows():
    around = Scheme.numbered(7, ((0, 1, 2, 3, 4, 5, 0),))
    inner = Scheme.numbered(7, ((0, 1, 6, 0),))
    assert mask_of([outline(L_SHAPE, around)], (20, 20)).sum() == 64
    assert cv2.contourArea(outline(L_SHAPE, inner).astype(np.float32)) == 82


def test_a_cut_out_keeps_the_object_and_nothing_around_it():
    image = np.random.default_rng(0).integers(1, 256, (20, 20, 3), np.uint8)
    piece = cut_out(image, L_SHAPE[:6])
    assert piece.shape == (10, 10, 4)
    assert piece[..., 3].sum() == 64 * 255
    assert np.array_equal(piece[:4, :, :3], image[5:9, 5:15])
    assert not piece[4:, 4:].any()


def test_shapes_that_enclose_no_pixel_give_no_cut_out():
    image = np.zeros((20, 20, 3), np.uint8)
    for points in (L_SHAPE + 100, L_SHAPE - 100, L_SHAPE[:2], L_SHAPE * (1, 0), L_SHAPE * np.nan):
        assert cut_out(image, outline(points)) is None
        assert not mask_of([outline(points)], (20, 20)).any()
