"""From a texture to a vector: its pixels, or local descriptors."""

from functools import cache

import cv2
import numpy as np

from shapewright.engine.color.spaces import ColorSpace
from shapewright.engine.compiling import kernel
from shapewright.engine.records import Array, Image

FEATURES = {"descriptors": "Local descriptors", "pixels": "Pixels"}
PIXELS_SIDE = 64
"""Pixel features are taken from the texture reduced to this side."""
_CELL, _DIRECTIONS = 4, 8
# Detail between these blurs is kept: finer is noise, and coarser is mostly shading.
_FINE, _COARSE = 0.6, 1.8
_CONTRAST_REACH = 4.0
_BLACK_LEVEL = 8.0
_LEAST_CONTRAST = 0.005
_FLAT = 1e-6


def normalize_lighting(values: Array) -> Array:
    """g = (g − β) / α for `(p, channels)` values, with α = √(|g|²/n − β²).

    The paper prints α = |g|²/n − β, which is negative for values in [0, 1] and inverts the face.
    """
    centered = values - values.mean(axis=0)
    alpha = np.sqrt(np.mean(centered**2))
    return centered / alpha if alpha > _FLAT * (1 + np.abs(values).max()) else 0 * centered


def reduced_mask(mask: Array, side: int = PIXELS_SIDE) -> Array:
    share = cv2.resize(mask.astype(np.float32), (side, side), interpolation=cv2.INTER_AREA)
    return share >= min(0.5, share.max())


def pixel_features(texture: Image, mask: Array, space: ColorSpace) -> Array:
    small = cv2.resize(texture, (PIXELS_SIDE, PIXELS_SIDE), interpolation=cv2.INTER_AREA)
    values = space.from_rgb(small[reduced_mask(mask)])
    return normalize_lighting(values).ravel().astype(np.float32)


def local_descriptors(texture: Image, mask: Array, space: ColorSpace) -> Array:
    """Square-rooted histograms of the direction of fine detail, in a grid over each channel."""
    brightness = cv2.cvtColor(texture, cv2.COLOR_RGB2GRAY).astype(np.float32) + _BLACK_LEVEL
    light = space.level * _blur(brightness, _COARSE)
    cells = reduced_mask(mask, len(mask) // _CELL)
    parts = []
    for channel in np.moveaxis(space.from_rgb(texture).astype(np.float32), -1, 0):
        fine = _blur(np.ascontiguousarray(channel), _FINE)
        detail = (fine - _blur(fine, _COARSE)) / light
        slopes = (cv2.Sobel(detail, -1, *axis, ksize=1) for axis in ((1, 0), (0, 1)))
        strength, angle = cv2.cartToPolar(*slopes)
        strength *= mask / (_blur(strength, _CONTRAST_REACH) + _LEAST_CONTRAST)
        histograms = _pool(strength, angle)[cells]
        parts.append(np.sqrt(histograms / (histograms.sum(axis=1, keepdims=True) + 0.1)))
    return np.concatenate(parts, axis=None)


def _blur(values: Array, sigma: float) -> Array:
    return cv2.sepFilter2D(values, -1, _gaussian(sigma), _gaussian(sigma))


@cache
def _gaussian(sigma: float) -> Array:
    return cv2.getGaussianKernel(2 * int(np.ceil(2.5 * sigma)) + 1, sigma, cv2.CV_32F)


@kernel
def _pool(strength: Array, angle: Array) -> Array:
    """Share each pixel between its two nearest directions and four nearest cells."""
    side = len(strength)
    sums = np.zeros((side // _CELL + 3, side // _CELL + 3, _DIRECTIONS), np.float32)
    for y in range(side):
        down = (y + 0.5) / _CELL + 0.5
        row, low = int(down), down - int(down)
        for x in range(side):
            across, turn = (x + 0.5) / _CELL + 0.5, angle[y, x] * (_DIRECTIONS / (2 * np.pi))
            column, right, later = int(across), across - int(across), turn - int(turn)
            for step in range(2):
                direction = (int(turn) + step) % _DIRECTIONS
                share = strength[y, x] * (later if step else 1 - later) / _CELL**2
                sums[row, column, direction] += share * (1 - low) * (1 - right)
                sums[row, column + 1, direction] += share * (1 - low) * right
                sums[row + 1, column, direction] += share * low * (1 - right)
                sums[row + 1, column + 1, direction] += share * low * right
    return sums[1:-2, 1:-2]
