"""Viola–Jones face detection, from the quick and likely to the slow and unlikely."""

import threading
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from shapewright.engine.records import Array, Box, Image

# The longer side of the image that is searched, in pixels.
_QUICK_SIDE = 240
_FULL_SIDE = 1280
_TILTED_SIDE = 280
# Smaller faces, in the image's own pixels, are too coarse to fit.
_SMALLEST_FACE = 32
_WINDOW = 20
_GROUPING = 0.2
_TILTS = np.radians([25, -25])
_threads = threading.local()


@dataclass(frozen=True)
class Detection:
    box: Box
    turn: float = 0.0
    """The face's clockwise tilt about the box's center, in radians."""
    sure: bool = True
    """Whether several windows agree on it. A single window is more often wrong than right."""


def to_gray(image: Array) -> Image:
    if image.ndim == 2:
        return image
    if image.strides[1] != 3 * image.strides[2]:
        # OpenCV would copy a view of every few pixels three bytes at a time, which is slow.
        image = cv2.merge([image[..., channel].copy() for channel in range(3)])
    return np.asarray(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY))


def detect_faces(image: Image, side: int = _FULL_SIDE) -> list[Box]:
    """Upright faces, largest first, in the image reduced to at most `side` pixels."""
    return [found.box for found in _detect(to_gray(image), side, agreeing=4) if found.sure]


def detection_rounds(image: Image) -> Iterator[list[Detection]]:
    """Large upright faces, then tilted ones, then small ones. Expect some false alarms."""
    gray = to_gray(image)
    yield _detect(gray, _QUICK_SIDE)
    yield [found for turn in _TILTS for found in _detect(gray, _TILTED_SIDE, turn)]
    side = min(_FULL_SIDE, max(gray.shape) * _WINDOW // _SMALLEST_FACE)
    if side > _QUICK_SIDE:
        yield _detect(gray, side, largest=2 * _WINDOW * max(gray.shape) / _QUICK_SIDE)


def _detect(
    gray: Image, side: int, turn: float = 0.0, agreeing: int = 2, largest: float = 0
) -> list[Detection]:
    scale = min(1.0, side / max(gray.shape))
    if min(gray.shape) * scale < _WINDOW:
        return []
    small = cv2.resize(gray, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    # OpenCV skips windows of low contrast, which in a dim photo are all of them.
    small = cv2.normalize(small, small, 0, 255, cv2.NORM_MINMAX)
    height, width = small.shape
    upright = cv2.getRotationMatrix2D((width / 2, height / 2), float(np.degrees(turn)), 1)
    if turn:
        small = cv2.warpAffine(small, upright, (width, height), borderMode=cv2.BORDER_REPLICATE)
    limit = round(largest * scale)
    windows = list(_classifier().detectMultiScale(small, 1.15, 0, maxSize=(limit, limit)))
    groups, _ = cv2.groupRectangles(windows, agreeing, _GROUPING)
    back = cv2.invertAffineTransform(upright) / scale
    found = []
    for sure, boxes in ((True, groups), (False, windows)):
        for left, top, size, _ in sorted(map(tuple, boxes), key=lambda box: (-box[2], box)):
            x, y = back @ (left + size / 2, top + size / 2, 1) - size / scale / 2
            box = float(x), float(y), size / scale, size / scale
            found.append(Detection(box, float(turn), sure))
    return found


def _classifier() -> "cv2.CascadeClassifier":
    # A classifier keeps the image that it is searching, so threads cannot share one.
    if not hasattr(_threads, "classifier"):
        file = Path(cv2.__file__).parent / "data" / "haarcascade_frontalface_alt2.xml"
        _threads.classifier = cv2.CascadeClassifier(str(file))
    return _threads.classifier
