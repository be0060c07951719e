"""The gray pixels around an object, at several resolutions, in one buffer for the kernels."""

from dataclasses import dataclass

import cv2
import numpy as np

from shapewright.engine.fitting.detection import to_gray
from shapewright.engine.records import Array, Image

LEVELS = 5
# Every level must be at least 2 × 2 for bilinear sampling.
MIN_SIDE = 2**LEVELS
# How much is read around the start shape, in object sizes. Reading is a quarter of a fit's time.
REACH = 0.45


@dataclass(frozen=True, eq=False)
class Pyramid:
    pixels: Array
    """Each level row by row, then the next at half the width and height, rounded down."""
    width: int
    height: int


def build_pyramid(gray: Image) -> Pyramid:
    if min(gray.shape) < MIN_SIDE:
        gray = np.pad(gray, [(0, max(0, MIN_SIDE - side)) for side in gray.shape], mode="edge")
    height, width = gray.shape
    levels = [gray.ravel()]
    for _ in range(1, LEVELS):
        rows, columns = gray.shape[0] // 2, gray.shape[1] // 2
        even = gray[: 2 * rows, : 2 * columns]
        gray = np.asarray(cv2.resize(even, (columns, rows), interpolation=cv2.INTER_AREA))
        levels.append(gray.ravel())
    return Pyramid(np.concatenate(levels), width, height)


def pyramid_around(
    image: Image, extent: tuple[float, float, float, float], size: float, finest_step: float
) -> tuple[Pyramid, complex, int]:
    """The pyramid of the region near an object, the region's corner, and its pixel stride.

    `extent` is left, top, right and bottom. Where even the finest patch steps over many pixels,
    only every few are read, so a fit costs the same on a photo of any size.
    """
    stride = max(1, int(finest_step / 2))
    reach = REACH * size
    height, width = image.shape[:2]
    left = int(min(max(extent[0] - reach, 0), width - 1))
    top = int(min(max(extent[1] - reach, 0), height - 1))
    right = int(min(max(extent[2] + reach, left + 1), width))
    bottom = int(min(max(extent[3] + reach, top + 1), height))
    region = image[top:bottom:stride, left:right:stride]
    return build_pyramid(to_gray(region)), complex(left, top), stride
