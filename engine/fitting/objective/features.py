"""Haar-like contrasts around a point, in the object's own frame."""

from dataclasses import dataclass

import cv2
import numpy as np

from shapewright.engine.fitting.detection import to_gray
from shapewright.engine.records import Array, Image, Points, Scheme
from shapewright.engine.segmentation import region_around
from shapewright.engine.shape.procrustes import to_complex, to_points

_GRID_SIDE = 5
_GRID_STEP = 3.0
_GRID = (np.arange(_GRID_SIDE) - _GRID_SIDE // 2) * _GRID_STEP
_GRID = (_GRID[:, None] + 1j * _GRID).ravel()
# Bright boxes less dark ones, across an edge in each of four directions.
_STYLES = np.array(
    [
        [[-1, 0, 1], [-1, 0, 1], [-1, 0, 1]],
        [[-1, -1, -1], [0, 0, 0], [1, 1, 1]],
        [[-1, -1, 0], [-1, 0, 1], [0, 1, 1]],
        [[0, 1, 1], [-1, 0, 1], [-1, -1, 0]],
    ],
    np.float32,
)
FEATURES = len(_GRID) * 2 * len(_STYLES)
_MARGIN_PIXELS = 20
_CONTRAST_WINDOW = (11, 11)
# Contrast below this share of the whole object's counts as noise.
_FAINT = 0.3
_POOLING_PIXELS = 1.2


@dataclass(frozen=True, eq=False)
class Contrasts:
    """Every style's response, either way round, at each pixel of a resampled object."""

    maps: Array
    """`(height, width, 8)`, uint8."""
    size: int
    """The object's size in the maps' pixels."""
    corner: complex

    def describe(self, places: Array, normals: Array) -> Array:
        """`(..., FEATURES)` at complex `places` in the object's frame, on grids along normals."""
        centers = (places * self.size - self.corner).astype(np.complex64)
        where = centers[..., None] + (normals[..., None] * _GRID).astype(np.complex64)
        where = where.view(np.float32).reshape(len(places), -1, 2)
        values = cv2.remap(self.maps, where, None, cv2.INTER_LINEAR)
        return values.reshape(*places.shape, FEATURES)


def contrasts(image: Image, a: complex, b: complex, shape: Array, size: int) -> Contrasts:
    """Around a complex `shape`, given in the frame that `z -> a * z + b` takes to the image."""
    points = to_points(shape) * size
    low = np.floor(points.min(axis=0).clip(-3 * size, 3 * size)) - _MARGIN_PIXELS
    high = points.max(axis=0).clip(-3 * size, 3 * size) + _MARGIN_PIXELS
    corner, extent = complex(*low), (high - low).astype(int)
    gray = _resampled(image, a / size, b + a * corner / size, extent)
    responses = cv2.merge([cv2.filter2D(gray, -1, style) for style in _STYLES])
    rectified = np.maximum(np.concatenate([responses, -responses], axis=2), 0)
    pooled = cv2.GaussianBlur(rectified, (5, 5), _POOLING_PIXELS)
    contrast = cv2.blur(pooled @ np.ones(pooled.shape[2], np.float32), _CONTRAST_WINDOW)
    contrast += _FAINT * contrast.mean() + 1e-2
    maps = cv2.convertScaleAbs(np.sqrt(pooled / contrast[..., None]), alpha=200)
    return Contrasts(maps, size, corner)


def _resampled(image: Image, a: complex, b: complex, extent: Array) -> Array:
    """Gray pixel z is the image at `a * z + b`, without aliasing."""
    corners = to_points(a * to_complex(extent * np.array([[0, 0], [0, 1], [1, 0], [1, 1]])) + b)
    region, corner = region_around(image, corners, 0)
    # Of a large photo, only every few pixels are read.
    stride = max(int(abs(a) / 4), 1)
    scale = min(stride / abs(a), 1)
    region = region[::stride, ::stride]
    if min(region.shape[:2]) * scale < 2:
        return np.zeros(extent[::-1], np.float32)
    gray = to_gray(region).astype(np.float32)
    small = cv2.resize(gray, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    a, b = a * scale / stride, (b - complex(*corner)) * scale / stride + (scale - 1) * (0.5 + 0.5j)
    matrix = np.array([[a.real, -a.imag, b.real], [a.imag, a.real, b.imag]])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(
        small, matrix, extent.tolist(), flags=flags, borderMode=cv2.BORDER_REPLICATE
    )


def contour_normals(shape: Points, scheme: Scheme) -> Points:
    """Unit normals from each point's neighbors. A point on no contour gets the x axis."""
    z = to_complex(shape)
    normals = np.zeros(len(z), complex)
    for contour in scheme.contours:
        if len(contour) > 1:
            closed = contour[0] == contour[-1]
            before = [contour[-2] if closed else contour[0], *contour[:-1]]
            after = [*contour[1:], contour[1] if closed else contour[-1]]
            normals[list(contour)] = 1j * (z[after] - z[before])
    return to_points(np.exp(1j * np.angle(normals)))
