"""Made-up pictures of nothing in particular, for backgrounds, occluders and decoys."""

import cv2
import numpy as np

from shapewright.engine.records import Array, Points


def smooth_noise(rng: np.random.Generator, shape: tuple[int, ...], knots: int) -> Array:
    """A float32 field of deviation near 1, with about `knots` bumps across."""
    coarse = rng.standard_normal((knots, knots, *shape[2:]), dtype=np.float32)
    return cv2.resize(coarse, (shape[1], shape[0]), interpolation=cv2.INTER_CUBIC)


def clutter(rng: np.random.Generator, shape: tuple[int, ...]) -> Array:
    """Shading, flat shapes, strokes and grain, as float32 gray or color levels near 0 to 255."""
    extent = np.array([shape[1], shape[0]])
    picture = smooth_noise(rng, shape, int(rng.integers(3, 12))) * rng.uniform(0, 40)
    picture += rng.uniform(20, 235)
    for _ in range(rng.integers(0, 16)):
        corners = ((rng.random(2) + rng.normal(0, 0.2, (3, 2))) * extent).astype(np.int32)
        level = rng.uniform(0, 255, 3).tolist()
        if rng.random() < 0.6:
            cv2.fillConvexPoly(picture, corners, level)
        else:
            cv2.polylines(picture, [corners], False, level, int(rng.integers(1, 6)))
    if rng.random() < 0.5:
        picture += smooth_noise(rng, shape, int(rng.integers(12, 90))) * rng.uniform(0, 30)
    return cv2.blur(picture, (2, 2))


def cover_surroundings(mask: Array, points: Points, size: float, rng: np.random.Generator) -> None:
    """Set the mask to 1, except on the object of this size and on a margin of random width."""
    mask += 1
    hull = cv2.convexHull(points.astype(np.int32))
    cv2.fillConvexPoly(mask, hull, 0)
    cv2.polylines(mask, [hull], True, 0, int(size * rng.uniform(0.02, 0.2)) + 1)
