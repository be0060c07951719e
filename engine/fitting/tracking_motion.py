"""How an object moved between two frames, from optical flow alone. No model takes part."""

from dataclasses import dataclass

import cv2
import numpy as np

from shapewright.engine.fitting.detection import to_gray
from shapewright.engine.records import Array, Image, Points
from shapewright.engine.segmentation import region_around
from shapewright.engine.shape.procrustes import to_complex, to_points

# Flow is measured in a copy where the object is this many pixels large, whatever the video's size.
_OBJECT_PIXELS = 48
_SURROUNDINGS = 0.5
_WINDOW = (11, 11)
_PYRAMID_LEVELS = 2
_STOP = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 10, 0.02)
_PROBES = np.array([complex(x, y) for x in np.linspace(-1, 1, 6) for y in np.linspace(-1, 1, 6)])
_FEWEST_PROBES = 8
# Below this correlation between the two views of the object, the second shows something else.
_SAME_VIEW = 0.5


@dataclass(frozen=True)
class Motion:
    """The similarity `z -> a * z + b`."""

    a: complex = 1
    b: complex = 0

    def apply(self, points: Points) -> Points:
        return to_points(self.a * to_complex(points) + self.b)


def measure_motion(before: Image, after: Image, points: Points) -> Motion | None:
    """The motion of the object at `points`. None if it vanished, or shows nothing to follow."""
    (first, corner), (second, _) = (
        region_around(f, points, _SURROUNDINGS) for f in (before, after)
    )
    scale = _OBJECT_PIXELS / max(np.ptp(points, axis=0).max(), 1)
    if before.shape != after.shape or min(first.shape[:2]) * scale < 2 * _WINDOW[0]:
        return None
    origin = complex(*corner) + (0.5 / scale - 0.5) * (1 + 1j)
    inside = (to_complex(points) - origin) * scale
    motion = _flow(_patch(first, scale), _patch(second, scale), to_points(inside))
    if motion is None:
        return None
    return Motion(motion.a, origin * (1 - motion.a) + motion.b / scale)


def _patch(region: Image, scale: float) -> Array:
    """With its brightness and contrast evened out, since flow takes both to be constant."""
    gray = to_gray(region)
    method = cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR
    small = cv2.resize(gray, None, fx=scale, fy=scale, interpolation=method).astype(np.float32)
    detail = small - cv2.blur(small, (_OBJECT_PIXELS // 3 | 1,) * 2)
    gain = 32 / max(float(cv2.meanStdDev(detail)[1].item()), 0.5)
    return (detail * gain + 128).clip(0, 255).astype(np.uint8)


def _flow(first: Array, second: Array, points: Points) -> Motion | None:
    low, high = points.min(axis=0), points.max(axis=0)
    probes = ((low + high) / 2 + to_points(_PROBES) * 0.36 * (high - low)).astype(np.float32)
    moved, found, _ = cv2.calcOpticalFlowPyrLK(
        first, second, probes, probes.copy(), None, None, _WINDOW, _PYRAMID_LEVELS, _STOP
    )
    kept = found.ravel() > 0
    if kept.sum() < _FEWEST_PROBES:
        return None
    matrix, _ = cv2.estimateAffinePartial2D(probes[kept], moved[kept], method=cv2.LMEDS)
    if matrix is None or _likeness(first, second, matrix, low, high) < _SAME_VIEW:
        return None
    return Motion(complex(*matrix[:, 0]), complex(*matrix[:, 2]))


def _likeness(first: Array, second: Array, matrix: Array, low: Array, high: Array) -> float:
    back = cv2.warpAffine(
        second,
        matrix,
        first.shape[::-1],
        flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
        borderValue=(128,),
    )
    (left, top), (right, bottom) = np.maximum([low, high + 1], 0).astype(int)
    views = [view[top:bottom, left:right].ravel() - 128.0 for view in (first, back)]
    return float(views[0] @ views[1] / (np.linalg.norm(views[0]) * np.linalg.norm(views[1]) + 1))
