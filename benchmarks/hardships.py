"""Harder versions of a test photo. Each takes and returns an image, its true points and a box."""

import io
from collections.abc import Callable

import cv2
import numpy as np
import PIL.Image
from numpy.random import Generator

from shapewright.engine.records import Array, Box, Image, Points
from shapewright.engine.shape.procrustes import bounding_box

Case = tuple[Image, Points, Box]
Hardship = Callable[[Image, Points, Box, Generator], Case]


def as_taken(image: Image, points: Points, box: Box, rng: Generator) -> Case:
    return image, points, box


def shifted_box(image: Image, points: Points, box: Box, rng: Generator) -> Case:
    angle = rng.uniform(0, 2 * np.pi)
    x, y = 0.15 * box[2] * np.cos(angle), 0.15 * box[3] * np.sin(angle)
    return image, points, (box[0] + x, box[1] + y, box[2], box[3])


def scaled_box(image: Image, points: Points, box: Box, rng: Generator) -> Case:
    scale = rng.uniform(0.75, 1.35)
    return image, points, _stretched(box, scale, scale)


def oblong_box(image: Image, points: Points, box: Box, rng: Generator) -> Case:
    return image, points, _stretched(box, *rng.permutation([0.8, 1.2]))


def tight_box(image: Image, points: Points, box: Box, rng: Generator) -> Case:
    return image, points, bounding_box(points)


def rotated(image: Image, points: Points, box: Box, rng: Generator) -> Case:
    turn = cv2.getRotationMatrix2D(
        (box[0] + box[2] / 2, box[1] + box[3] / 2), rng.uniform(-30, 30), 1
    )
    return _warped(image, turn, image.shape[1::-1]), points @ turn[:, :2].T + turn[:, 2], box


def color_cast(image: Image, points: Points, box: Box, rng: Generator) -> Case:
    return (image * rng.permutation([1.4, 0.9, 0.45])).clip(0, 255).astype(np.uint8), points, box


def heavy_jpeg(image: Image, points: Points, box: Box, rng: Generator) -> Case:
    file = io.BytesIO()
    PIL.Image.fromarray(image).save(file, "JPEG", quality=10)
    return np.array(PIL.Image.open(file)), points, box


def dim(image: Image, points: Points, box: Box, rng: Generator) -> Case:
    return (
        (image * 0.15 + rng.normal(0, 1.5, image.shape)).clip(0, 255).astype(np.uint8),
        points,
        box,
    )


def covered(image: Image, points: Points, box: Box, rng: Generator) -> Case:
    """A flat rectangle over a fifth of the landmarks' bounding box."""
    left, top, width, height = bounding_box(points)
    across = rng.uniform(0.3, 0.66)
    down = 0.2 / across
    x, y = (
        int(left + rng.uniform(0, 1 - across) * width),
        int(top + rng.uniform(0, 1 - down) * height),
    )
    image = image.copy()
    image[y : y + int(down * height), x : x + int(across * width)] = rng.integers(0, 256, 3)
    return image, points, box


def tiny(image: Image, points: Points, box: Box, rng: Generator) -> Case:
    """The face 50 pixels wide."""
    return resized(image, points, box, 50 / bounding_box(points)[2], cv2.INTER_AREA)


def resized(image: Image, points: Points, box: Box, scale: float, interpolation: int) -> Case:
    scaled: Array = cv2.resize(image, None, fx=scale, fy=scale, interpolation=interpolation)
    left, top, width, height = np.multiply(box, scale)
    return scaled, (points + 0.5) * scale - 0.5, (left, top, width, height)


def off_center(image: Image, points: Points, box: Box, rng: Generator) -> Case:
    """The object across a quarter of a larger, plain image, anywhere in it."""
    width = round(4 * bounding_box(points)[2])
    size = width, max(width * 3 // 4, image.shape[0])
    shift = rng.integers(0, np.subtract(size, image.shape[1::-1]) + 1)
    level = np.median(image, axis=(0, 1)).tolist()
    move = np.c_[np.eye(2), shift]
    return cv2.warpAffine(image, move, size, borderValue=level), points + shift, (0, 0, *size)


def _stretched(box: Box, across: float, down: float) -> Box:
    left, top, width, height = box
    return (
        left + width * (1 - across) / 2,
        top + height * (1 - down) / 2,
        width * across,
        height * down,
    )


def _warped(image: Image, matrix: Array, size: tuple[int, ...]) -> Image:
    return np.asarray(cv2.warpAffine(image, matrix, size, borderMode=cv2.BORDER_REPLICATE))
