"""An object's outline, mask and cut-out, from the landmarks of any fit."""

from collections.abc import Iterable

import cv2
import numpy as np

from shapewright.engine.records import Array, Image, Points, Scheme

# A closed contour is the outline if no landmark lies further outside it, in object sizes.
_OUTSIDE = 0.03
_SOFT_EDGE_SAMPLES = 4
_SOFT_EDGE_PIXELS = 4_000_000


def outline(points: Points, scheme: Scheme | None = None) -> Points:
    """The scheme's closed contour around all the other points, or else their convex hull."""
    present = points[np.isfinite(points).all(axis=1)]
    if len(present) < 3:
        return present
    slack = _OUTSIDE * np.ptp(present, axis=0).max()
    for contour in sorted(scheme.contours if scheme else (), key=len, reverse=True):
        ring = points[list(contour[:-1])]
        if len(ring) > 2 and contour[0] == contour[-1] and np.isfinite(ring).all():
            polygon = ring.astype(np.float32)
            if all(cv2.pointPolygonTest(polygon, xy, True) >= -slack for xy in present.tolist()):
                return ring
    return present[
        cv2.convexHull(present.astype(np.float32), returnPoints=False).ravel().astype(int)
    ]


def mask_of(outlines: Iterable[Points], size: tuple[int, ...]) -> Array:
    """For an image of this width and height, True where a pixel's center is in any outline."""
    mask = np.zeros(size[::-1], bool)
    for polygon in outlines:
        if len(polygon) > 2:
            rows, columns = _window(polygon, size)
            part = mask[rows, columns]
            part |= _inside(polygon - (columns.start, rows.start), part.shape)
    return mask


def cut_out(image: Image, polygon: Points) -> Image | None:
    """What the outline encloses, as RGBA with a soft edge. None if that is not even one pixel."""
    if len(polygon) < 3:
        return None
    rows, columns = _window(polygon, image.shape[1::-1])
    pixels = image[rows, columns]
    height, width = pixels.shape[:2]
    fine = _SOFT_EDGE_SAMPLES if width * height < _SOFT_EDGE_PIXELS else 1
    polygon = (polygon - (columns.start, rows.start) + 0.5) * fine - 0.5
    inside = _inside(polygon, (height * fine, width * fine)).view(np.uint8)
    if not inside.any():
        return None
    alpha = cv2.resize(inside * 255, (width, height), interpolation=cv2.INTER_AREA)
    # Transparent pixels are blanked, or the surroundings would travel along unseen.
    return np.dstack([pixels * (alpha > 0)[..., None], alpha])


def region_around(image: Image, points: Points, margin: float) -> tuple[Image, Array]:
    """What the image has of the points' box, grown by a share of its size, and its corner."""
    low, high = points.min(axis=0), points.max(axis=0)
    room = margin * (high - low).max()
    corner, end = np.clip([low - room, high + room + 1], 0, image.shape[1::-1]).astype(int)
    return image[corner[1] : end[1], corner[0] : end[0]], corner


def _window(polygon: Points, size: tuple[int, ...]) -> tuple[slice, slice]:
    left, top = np.clip(np.floor(polygon.min(axis=0) + 0.5), 0, size).astype(int)
    right, bottom = np.clip(np.ceil(polygon.max(axis=0) + 0.5), 0, size).astype(int)
    return slice(top, bottom), slice(left, right)


def _inside(polygon: Points, shape: tuple[int, ...]) -> Array:
    """The even-odd rule at pixel centers. OpenCV's fill adds the border, overstating areas."""
    height, width = shape
    flips = np.zeros((height, width + 1), bool)
    for (x0, y0), (x1, y1) in zip(polygon, np.roll(polygon, 1, axis=0), strict=True):
        rows = np.arange(*np.clip(np.ceil(sorted((y0, y1))), 0, height).astype(int))
        crossings = x0 + (rows - y0) * (x1 - x0) / (y1 - y0 or 1)
        flips[rows, np.clip(np.ceil(crossings), 0, width).astype(int)] ^= True
    return np.logical_xor.accumulate(flips[:, :width], axis=1)
