"""Landmarks drawn into small pictures, for galleries."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise

import cv2
import numpy as np
from PIL import ImageColor

from shapewright.engine.records import Array, Box, Image, Points, Scheme
from shapewright.engine.shape.procrustes import bounding_box
from shapewright.workbench.figures import style

TILE_SIZE = (320, 240)
_BACKDROP = (38, 43, 50)
_SUBPIXEL_BITS = 4


@dataclass(frozen=True, eq=False)
class Layer:
    """One shape to draw, in the pixels of the full image."""

    points: Points
    scheme: Scheme
    color: str = style.LABEL
    name: str = ""
    dots: bool = True
    """False leaves the points out of a plot that has contours to show instead."""


def tile(
    image: Image,
    layers: Iterable[Layer] = (),
    *,
    full_size: tuple[int, int] | None = None,
    region: Box | None = None,
    size: tuple[int, int] = TILE_SIZE,
) -> Image:
    """`region` of the image, or all of it, centered in a picture of `size` under its layers.

    `image` may be a reduced copy of an image of `full_size`.
    """
    width, height = full_size or image.shape[1::-1]
    left, top, region_width, region_height = region or (-0.5, -0.5, width, height)
    whole = min(size[0] / width, size[1] / height)
    scale = max(min(size[0] / region_width, size[1] / region_height), whole)
    # The view slides no further than the image's edges.
    middle = (np.array([width, height]) - 1) / 2
    slack = np.maximum(middle + 0.5 - np.array(size) / (2 * scale), 0)
    center = np.clip(
        [left + region_width / 2, top + region_height / 2], middle - slack, middle + slack
    )
    shift = (np.array(size) - 1) / 2 - scale * center
    if scale * width < image.shape[1]:
        reduced = (max(round(scale * width), 1), max(round(scale * height), 1))
        image = np.asarray(cv2.resize(image, reduced, interpolation=cv2.INTER_AREA), np.uint8)
    zoom = scale * np.array([width, height]) / image.shape[1::-1]
    matrix = np.column_stack([np.diag(zoom), shift + (zoom - scale) / 2])
    picture = np.asarray(cv2.warpAffine(image, matrix, size, borderValue=_BACKDROP), np.uint8)
    for layer in layers:
        _draw(picture, layer.points * scale + shift, layer)
    return picture


def diagram(shape: Points, scheme: Scheme) -> Image:
    """A shape alone, filling a tile."""
    centered = shape - (shape.min(axis=0) + shape.max(axis=0)) / 2
    points = np.divide(TILE_SIZE, 2) + 0.8 * centered * min(TILE_SIZE / np.ptp(shape, axis=0))
    return tile(np.full((*TILE_SIZE[::-1], 3), _BACKDROP, np.uint8), [Layer(points, scheme)])


def around(*shapes: Points, margin: float = 0.15, least: float = 4.0) -> Box:
    """The region that shows these shapes with some of their surroundings."""
    left, top, width, height = bounding_box(np.concatenate(shapes))
    room = max(margin * max(width, height), least)
    return left - room, top - room, width + 2 * room, height + 2 * room


def contour_segments(points: Points, scheme: Scheme) -> Array:
    """`(k, 2, 2)`: the ends of each piece of contour between two present points."""
    pairs = [pair for chain in scheme.contours for pair in pairwise(chain)]
    segments = points[np.array(pairs, int).reshape(-1, 2)]
    return segments[np.isfinite(segments).all((1, 2))]


def _draw(picture: Image, points: Points, layer: Layer) -> None:
    color = ImageColor.getrgb(layer.color)
    lines = list(_fixed_point(contour_segments(points, layer.scheme)))
    cv2.polylines(picture, lines, False, color, 1, cv2.LINE_AA, _SUBPIXEL_BITS)
    radius = 1.3 * max(picture.shape[1] / TILE_SIZE[0], 1) if len(points) > 30 else 3.0
    dots = _fixed_point(points[np.isfinite(points).all(1)]).tolist()
    # A dark rim keeps the dots visible on bright backgrounds.
    for shade, reach in (((0, 0, 0), radius + 0.5), (color, radius)):
        for dot in dots:
            size = int(_fixed_point(np.array(reach)))
            cv2.circle(picture, dot, size, shade, -1, cv2.LINE_AA, _SUBPIXEL_BITS)


def _fixed_point(values: Array) -> Array:
    return np.rint(np.clip(values, -1e5, 1e5) * 2**_SUBPIXEL_BITS).astype(np.int32)
