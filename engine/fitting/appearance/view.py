"""The neighborhood of an object, turned upright and reduced to a level's resolution."""

from dataclasses import dataclass

import cv2
import numpy as np

from shapewright.engine.color import color_space
from shapewright.engine.records import Array, Image

COLORS = 3
EDGE_BANDS = 6
_OVERSAMPLING = 2
# Gradients are measured against their neighbors', and against this share of the view's average.
_EDGE_FLOOR = 0.5
_EDGE_NOISE = 0.5
# Edge bands vary about as much as colors do, so that neither outweighs the other.
_EDGE_LEVELS = 60.0
_GRAY = color_space("gray")


@dataclass(frozen=True, eq=False)
class Halvings:
    """Part of a photo, then that at half the size, and so on."""

    images: list[Image]
    corner: complex
    stride: int
    photo_size: tuple[int, int]


@dataclass(frozen=True, eq=False)
class View:
    pixels: Array
    """`(side, side, bands)` float32: RGB, then the edge bands if there are any."""
    step: complex
    origin: complex
    """Pixel `z` of the view is at `origin + step * z` in the photo."""
    photo_size: tuple[int, int]

    def read(self, positions: Array) -> tuple[Array, Array]:
        """The bands at `(m, p)` complex positions in the photo, and which lie within it."""
        width, height = self.photo_size
        x, y = positions.real, positions.imag
        visible = (x >= -0.5) & (x <= width - 0.5) & (y >= -0.5) & (y <= height - 0.5)
        where = ((positions - self.origin) * (1 / self.step)).astype(np.complex64, copy=False)
        values = cv2.remap(
            self.pixels,
            where.view(np.float32).reshape(*positions.shape, 2),
            None,
            cv2.INTER_LINEAR,
            borderMode=cv2.BORDER_REPLICATE,
        )
        return values, visible


def halvings_around(
    image: Image, center: complex, radius: float, finest: float, coarsest: float
) -> Halvings:
    """Enough for views within `radius`, whose pixels are `finest` to `coarsest` of the photo's.

    Where even the finest steps over many pixels, only every few are read, so a fit costs the same
    on a photo of any size.
    """
    height, width = image.shape[:2]
    left = int(np.clip(center.real - radius, 0, width - 1))
    top = int(np.clip(center.imag - radius, 0, height - 1))
    right = int(np.clip(center.real + radius, left + 1, width))
    bottom = int(np.clip(center.imag + radius, top + 1, height))
    stride = max(1, int(finest / _OVERSAMPLING / 3))
    region: Array = image[top:bottom:stride, left:right:stride]
    images = [region if region.ndim == 3 else np.dstack([region] * COLORS)]
    while stride * 2 ** len(images) < coarsest and min(images[-1].shape[:2]) > 1:
        rows, columns = images[-1].shape[0] // 2, images[-1].shape[1] // 2
        even = images[-1][: 2 * rows, : 2 * columns]
        images.append(np.asarray(cv2.resize(even, (columns, rows), interpolation=cv2.INTER_AREA)))
    return Halvings(images, complex(left, top), stride, (width, height))


def view_of(
    source: Halvings, center: complex, step: complex, side: int, gray: bool, edges: bool
) -> View:
    """`side` pixels across, each a complex `step` in the photo."""
    origin = center - step * (side - 1) / 2 * (1 + 1j)
    fine_step = step / _OVERSAMPLING
    fine_origin = origin - (step - fine_step) / 2 * (1 + 1j)
    halved = int(np.clip(np.log2(abs(fine_step) / source.stride) + 0.3, 0, len(source.images) - 1))
    a = fine_step / (source.stride * 2**halved)
    b = ((fine_origin - source.corner) / source.stride + 0.5 + 0.5j) / 2**halved - (0.5 + 0.5j)
    fine = cv2.warpAffine(
        source.images[halved],
        np.array([[a.real, -a.imag, b.real], [a.imag, a.real, b.imag]]),
        (side * _OVERSAMPLING,) * 2,
        flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
        borderMode=cv2.BORDER_REPLICATE,
    ).astype(np.float32)
    bands = cv2.resize(fine, (side, side), interpolation=cv2.INTER_AREA)
    bands = in_gray(bands) if gray else bands
    if edges:
        bands = np.dstack([bands, *_edge_bands(_GRAY.from_rgb(fine)[..., 0], side)])
    return View(bands, step, origin, source.photo_size)


def in_gray(colors: Array) -> Array:
    """RGB with eq. 22's gray in all three channels."""
    return _GRAY.to_rgb(_GRAY.from_rgb(colors))


def _edge_bands(gray: Array, side: int) -> list[Array]:
    """How strongly the picture brightens in each direction, whatever its contrast."""

    def reduced(band: Array) -> Array:
        return cv2.resize(band, (side, side), interpolation=cv2.INTER_AREA)

    x, y = cv2.Sobel(gray, -1, 1, 0, ksize=1), cv2.Sobel(gray, -1, 0, 1, ksize=1)
    # cv2.magnitude rounds by where its arrays lie in memory, so fits would not repeat exactly.
    strength = np.sqrt(x * x + y * y)
    typical = reduced(strength)
    typical = cv2.blur(typical, (5, 5)) + _EDGE_FLOOR * typical.mean() + _EDGE_NOISE
    angles = np.arange(EDGE_BANDS) * 2 * np.pi / EDGE_BANDS
    along = (cv2.addWeighted(x, np.sin(angle), y, np.cos(angle), 0) for angle in angles)
    # A gradient counts for the directions within 60° of its own.
    bands = (reduced(np.maximum(2 * each - strength, 0)) for each in along)
    return [_EDGE_LEVELS * np.sqrt(band / typical) for band in bands]
