"""The training images, mirrored and varied, so that a few of them teach a regressor enough."""

from dataclasses import dataclass

import cv2
import numpy as np

from shapewright.engine.color import to_image
from shapewright.engine.fitting.appearance.texture import TextureModel, surroundings
from shapewright.engine.fitting.clutter import clutter, cover_surroundings, smooth_noise
from shapewright.engine.fitting.training_set import TrainingSet
from shapewright.engine.records import Array, Image
from shapewright.engine.shape.frame import mirrored, size_of
from shapewright.engine.shape.procrustes import bounding_box, to_complex, to_points

_CHANCE_OF_BACKGROUND = 0.4
_CHANCE_OF_OCCLUDER = 0.15
_CHANCE_OF_SHADING = 0.6
_CHANCE_OF_CUT = 0.1
_SHADING = 0.35


@dataclass(frozen=True, eq=False)
class Picture:
    image: Image
    truth: Array
    """`(n,)` complex."""
    fold: int

    def textures(self, model: TextureModel, shapes: Array) -> tuple[Array, Array]:
        """The textures under `(m, n)` shapes that lie near each other, and their visible pixels."""
        view = model.view(surroundings(self.image, shapes[0], model, model), shapes[0])
        return model.textures(view, shapes)


def plain_picture(data: TrainingSet, index: int, flipped: bool = False) -> Picture:
    crop = data.crops[index]
    image, points = crop.image, crop.points
    if flipped and data.scheme.mirror:
        points = mirrored(points, data.scheme.mirror) + np.array([image.shape[1] - 1, 0])
        image = np.asarray(cv2.flip(image, 1))
    return Picture(image, to_complex(points), int(data.folds[index]))


def varied_picture(data: TrainingSet, plain: Picture, rng: np.random.Generator) -> Picture:
    """With another background, an occluder, shading or a tighter frame.

    The light keeps its color: following that is the color transfer's job.
    """
    points = to_points(plain.truth)
    size = size_of(points, data.placement.reference)
    picture: Array = plain.image.astype(np.float32)
    covered = np.zeros(picture.shape[:2], np.float32)
    if rng.random() < _CHANCE_OF_BACKGROUND:
        cover_surroundings(covered, points, size, rng)
    if rng.random() < _CHANCE_OF_OCCLUDER:
        center, axes = rng.choice(points), size * rng.uniform(0.15, 0.5, 2)
        cv2.ellipse(covered, (center.tolist(), axes.tolist(), rng.uniform(0, 180)), 1, -1)
    if covered.any():
        picture += (clutter(rng, picture.shape) - picture) * cv2.blur(covered, (3, 3))[..., None]
    if rng.random() < _CHANCE_OF_SHADING:
        light = smooth_noise(rng, covered.shape, int(rng.integers(3, 10)))
        picture *= np.exp(light * rng.uniform(0, _SHADING))[..., None]
    image, corner = to_image(picture), 0j
    if rng.random() < _CHANCE_OF_CUT:
        image, corner = _cut(image, points, rng)
    return Picture(image, plain.truth - corner, plain.fold)


def _cut(image: Image, points: Array, rng: np.random.Generator) -> tuple[Image, complex]:
    """The image with up to a third of the object beyond one of its edges, and its new corner."""
    left, top, width, height = bounding_box(points)
    edges = np.array([0, 0, image.shape[1], image.shape[0]])
    side, share = rng.integers(4), rng.uniform(0, 1 / 3)
    share = share if side < 2 else 1 - share
    edges[side] = max(0, top + share * height if side % 2 else left + share * width)
    part = image[edges[1] : edges[3], edges[0] : edges[2]]
    return (part, complex(*edges[:2])) if part.size else (image, 0j)
