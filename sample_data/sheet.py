"""A texture that is painted in millimeters, with soft strokes and fills."""

from dataclasses import dataclass, replace
from functools import cache
from typing import Self

import cv2
import numpy as np
from numpy.typing import ArrayLike
from scipy.interpolate import CubicSpline

from shapewright.engine.records import Array
from shapewright.sample_data import raster

_SAMPLES_A_SPAN = 4


@dataclass(frozen=True, eq=False)
class Sheet:
    pixels: Array
    """`(height, width, 3)` float32 sRGB, changed in place."""
    corner: Array
    """The place of the top-left pixel."""
    density: float
    """Pixels a millimeter."""
    stencil: Array | None = None
    """How much paint each pixel takes."""

    def to_pixels(self, points: Array) -> Array:
        return (points - self.corner) * self.density

    def fill(self, outline: Array, color: ArrayLike, opacity: float = 1, blur: float = 0) -> None:
        self._paint(*self._cover(_closed(outline), 0, blur, filled=True), color, opacity, False)

    def stroke(
        self, lines: Array, width: ArrayLike, color: ArrayLike, opacity: float = 1, blur: float = 0
    ) -> None:
        """Paint one `(n, 2)` line or `(k, n, 2)` of them, with one width or one at each point."""
        self._paint(*self._cover(lines, width, blur), color, opacity, False)

    def shade(
        self, lines: Array, width: ArrayLike, tint: ArrayLike, opacity: float = 1, blur: float = 0
    ) -> None:
        """Like `stroke`, but multiply what is there by the tint."""
        self._paint(*self._cover(lines, width, blur), tint, opacity, True)

    def inside(self, outline: Array, blur: float = 0) -> Self:
        """The same sheet, taking paint only within the outline."""
        patch, cover = self._cover(_closed(outline), 0, blur, filled=True)
        stencil = np.zeros(self.pixels.shape[:2], np.float32)
        stencil[patch] = cover
        return replace(self, stencil=stencil)

    def _cover(
        self, lines: Array, width: ArrayLike, blur: float, filled: bool = False
    ) -> tuple[tuple[slice, slice], Array]:
        points = self.to_pixels(lines).reshape(-1, lines.shape[-2], 2)
        radius = np.asarray(width) * self.density / 2
        softness = max(blur * self.density, 0.7)
        margin = int(radius.max() + softness + 2)
        x, y, across, down = cv2.boundingRect(points.reshape(-1, 2).astype(np.float32))
        rows, columns = self.pixels.shape[:2]
        left, right = (min(max(edge, 0), columns) for edge in (x - margin, x + across + margin))
        top, bottom = (min(max(edge, 0), rows) for edge in (y - margin, y + down + margin))
        packed = np.empty((*points.shape[:2], 3))
        packed[..., :2], packed[..., 2] = points - (left, top), radius
        cover = raster.coverage(packed, filled, softness, bottom - top, right - left)
        return (slice(top, bottom), slice(left, right)), cover

    def _paint(
        self, patch: tuple[slice, slice], cover: Array, color: ArrayLike, opacity: float, tint: bool
    ) -> None:
        cover *= opacity if self.stencil is None else opacity * self.stencil[patch]
        rgb = np.full(3, color, np.float32)
        raster.blend(self.pixels, patch[1].start, patch[0].start, cover, rgb, tint)


def curve(points: ArrayLike) -> Array:
    """A smooth line that passes through every one of the `(n, d)` points."""
    knots = np.asarray(points)
    return _spline_weights(len(knots)) @ knots


def spot(point: ArrayLike) -> Array:
    """A line of no length, which a stroke turns into a disc."""
    return np.array([point, point])


def taper(line: Array, width: float) -> Array:
    """Widths along a line that swell from nothing at its ends."""
    return width * _swell(line.shape[-2])


def clouds(rng: np.random.Generator, cells: tuple[int, ...], size: tuple[int, int]) -> Array:
    """Smooth noise of this width and height, from a grid of normal values."""
    grid = rng.standard_normal(cells, np.float32)
    return cv2.resize(grid, size, interpolation=cv2.INTER_CUBIC)


def muted_hue(rng: np.random.Generator, strength: float) -> Array:
    """An offset from gray: mostly between warm and cool, as everyday colors are."""
    return rng.normal(0, strength, 2) @ np.array([[0.9, 0.1, -0.8], [0.3, -0.25, 0.1]])


def _closed(outline: Array) -> Array:
    return np.concatenate([outline, outline[:1]])


@cache
def _swell(count: int) -> Array:
    return np.sin(np.linspace(0.1, np.pi - 0.1, count))


@cache
def _spline_weights(count: int) -> Array:
    spline = CubicSpline(np.arange(count), np.eye(count), bc_type="natural")
    return spline(np.linspace(0, count - 1, _SAMPLES_A_SPAN * (count - 1) + 1))
