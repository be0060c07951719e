"""Between our pixels and the coordinates of files that count from elsewhere.

No format fixes the half pixel, so each follows its best-known reader: menpo and Ultralytics
multiply fractions by the width and height, and ml-morph takes the height minus y.
"""

from dataclasses import replace

import numpy as np

from shapewright.engine.records import Array, Sample

PIXELS = "pixels"
FRACTIONS = "fractions"
Y_UP = "y up"
CENTERED = "centered"

# Enough to keep any measurement, and few enough to drop the noise of the arithmetic.
_DECIMALS = 10


def to_frame(sample: Sample, frame: str) -> Sample:
    """The sample in another frame, or as it is if that takes an image size that it lacks."""
    if sample.frame == frame or sample.image_size is None:
        return sample
    scale, shift = _to_pixels(sample.frame, *sample.image_size)
    new_scale, new_shift = _to_pixels(frame, *sample.image_size)

    def move(points: Array) -> Array:
        return np.round((points * scale + shift - new_shift) / new_scale, _DECIMALS)

    box = sample.box
    if box is not None:
        corners = move(np.array([box[:2], np.add(box[:2], box[2:])]))
        box = tuple(np.round([*corners.min(0), *np.ptp(corners, axis=0)], _DECIMALS).tolist())
    curves = tuple(move(curve) for curve in sample.curves)
    return replace(sample, points=move(sample.points), box=box, curves=curves, frame=frame)


def _to_pixels(frame: str, width: int, height: int) -> Array:
    scales_and_shifts = {
        PIXELS: [(1, 1), (0, 0)],
        FRACTIONS: [(width, height), (0, 0)],
        Y_UP: [(1, -1), (0, height)],
        CENTERED: [(1, -1), (width / 2, height / 2)],
    }
    return np.array(scales_and_shifts[frame], dtype=float)
