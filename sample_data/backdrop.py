"""Backgrounds: a studio wall, or a room or street out of focus."""

import cv2
import numpy as np
from numpy.random import Generator

from shapewright.engine.records import Array
from shapewright.sample_data.sheet import clouds, muted_hue

_SIDE = 96


def backdrop(size: tuple[int, int], rng: Generator) -> Array:
    """A float32 sRGB picture of this width and height."""
    wall = rng.uniform(0.42, 0.88) + muted_hue(rng, 0.06)
    picture: Array = np.full((_SIDE, _SIDE, 3), wall, np.float32)
    if rng.random() < 0.65:
        for _ in range(rng.integers(4, 16)):
            color = (0.5 * wall + rng.uniform(-0.1, 0.5) + muted_hue(rng, 0.08)).tolist()
            x, y, right, bottom = rng.integers(-20, _SIDE + 20, 4).tolist()
            if rng.random() < 0.65:
                cv2.rectangle(picture, (x, y), (right, bottom), color, cv2.FILLED)
            else:
                cv2.circle(picture, (x, y), int(rng.integers(3, 18)), color, cv2.FILLED)
        picture = cv2.GaussianBlur(picture, (0, 0), rng.uniform(0.9, 5))
    picture *= 1 + 0.06 * clouds(rng, (3, 3), (_SIDE, _SIDE))[..., None]
    return cv2.resize(picture, size, interpolation=cv2.INTER_LINEAR)
