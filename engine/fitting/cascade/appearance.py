"""New looks for a training image: backgrounds, occluders, light, grain, blur and noise."""

import cv2
import numpy as np

from shapewright.engine.fitting.clutter import clutter, cover_surroundings, smooth_noise
from shapewright.engine.records import Array, Image, Points

_CHANCE_OF_BACKGROUND = 0.6
_CHANCE_OF_OCCLUDER = 0.45
_CHANCE_OF_SHADOWS = 0.4
_CHANCE_OF_GRAIN = 0.5
_CHANCE_OF_BLUR = 0.3
_CHANCE_OF_NOISE = 0.5
_CHANCE_OF_DIMNESS = 0.15
_LIGHT = 0.6


def vary_appearance(gray: Image, points: Points, size: float, rng: np.random.Generator) -> Image:
    """The same object at the same place, as another photo might have shown it."""
    picture: Array = gray.astype(np.float32)
    covered = np.zeros(gray.shape, np.float32)
    if rng.random() < _CHANCE_OF_BACKGROUND:
        cover_surroundings(covered, points, size, rng)
    if rng.random() < _CHANCE_OF_OCCLUDER:
        center, axes = rng.choice(points), size * rng.uniform(0.15, 0.7, 2)
        outline = (center.tolist(), axes.tolist(), rng.uniform(0, 180))
        if rng.random() < 0.5:
            cv2.ellipse(covered, outline, 1, -1)
        else:
            upright = (*outline[:2], rng.normal(0, 20))
            cv2.fillConvexPoly(covered, cv2.boxPoints(upright).astype(np.int32), 1)
    if covered.any():
        cover = clutter(rng, gray.shape) if rng.random() < 0.7 else rng.uniform(0, 255)
        picture += (cover - picture) * cv2.blur(covered, (3, 3))
    picture = _relight(picture, rng)
    if rng.random() < _CHANCE_OF_BLUR:
        picture = cv2.GaussianBlur(picture, (0, 0), size * rng.uniform(0.003, 0.018))
    exposure = rng.uniform(0.08, 0.4) if rng.random() < _CHANCE_OF_DIMNESS else 1.0
    picture *= exposure
    if rng.random() < _CHANCE_OF_NOISE:
        picture += (rng.random(gray.shape, np.float32) - 0.5) * rng.uniform(0, 18 * exposure**0.5)
    return picture.clip(0, 255).astype(np.uint8)


def _relight(picture: Array, rng: np.random.Generator) -> Array:
    gamma = float(np.exp(rng.normal(0, 0.3)))
    light = smooth_noise(rng, picture.shape, int(rng.integers(3, 14))) * rng.uniform(0, _LIGHT)
    if rng.random() < _CHANCE_OF_GRAIN:
        light += smooth_noise(rng, picture.shape, int(rng.integers(15, 80))) * rng.uniform(0, 0.17)
    if rng.random() < _CHANCE_OF_SHADOWS:
        edges = smooth_noise(rng, picture.shape, int(rng.integers(3, 10))) * rng.uniform(1, 10)
        light += edges.clip(-1, 1) * rng.uniform(0, 0.4)
    light += rng.normal(-0.1, 0.2)
    return 255 * np.exp(np.log(np.maximum(picture, 0.5) / 255) * gamma + light)
