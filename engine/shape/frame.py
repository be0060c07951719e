"""A shape's own frame: where it is, how large, and how it is turned."""

from collections.abc import Sequence

import numpy as np

from shapewright.engine.records import Array, Points
from shapewright.engine.shape.procrustes import align, centroid_size, to_complex

# Thin objects count as this wide, so that the patches around their points stay useful.
_MIN_ASPECT = 0.3


def unit_reference(mean: Points, mirror: tuple[int, ...] | None) -> Points:
    """The mean shape, made symmetric if it has a mirror map, and scaled to size 1.

    Size is the side of a square with the area of the shape's extent along its principal axes.
    """
    if mirror is not None:
        mean = (mean + align(mirrored(mean, mirror), mean)) / 2
    mean = mean - mean.mean(axis=0)
    axes = np.linalg.svd(mean, full_matrices=False)[2]
    short, long = np.sort(np.ptp(mean @ axes.T, axis=0))
    return mean / np.sqrt(long * max(short, _MIN_ASPECT * long))


def mirrored(shapes: Array, mirror: tuple[int, ...]) -> Points:
    """The shapes flipped about x = 0, with each point relabelled as its partner."""
    return shapes[..., list(mirror), :] * (-1, 1)


def flip(points: Array, width: int) -> Points:
    """Where points are once their image, this many pixels wide, is flipped left to right."""
    return points * (-1, 1) + (width - 1, 0)


def is_reflected(shapes: Array, reference: Points) -> Array:
    """Whether each shape is far closer to the reference's mirror image than to the reference."""
    straight, crossed = (
        np.nansum((align(each, shapes) - shapes) ** 2, axis=(-2, -1))
        for each in (reference, reference * (-1, 1))
    )
    # The small term leaves alone shapes along a line, which are their own mirror image.
    return 4 * crossed + 0.01 * centroid_size(shapes) ** 2 < straight


def reflected_minority(shapes: Sequence[Points]) -> Array:
    """Which shapes are mirror images of the majority, as left wings are among right ones."""
    fullest = max(shapes, key=lambda shape: np.isfinite(shape).sum())
    other = is_reflected(np.array(shapes), fullest)
    return np.flatnonzero(other if 2 * other.sum() <= len(other) else ~other)


def pose(reference: Array, shapes: Array) -> tuple[Array, Array]:
    """`similarity` for the common case: a centered reference and whole shapes, all complex."""
    a = shapes @ reference.conj() / np.vdot(reference, reference).real
    return a[..., None], shapes.mean(axis=-1, keepdims=True)


def size_of(points: Points, reference: Points) -> float:
    """A whole shape's size in pixels."""
    return float(abs(pose(to_complex(reference), to_complex(points))[0][0]))
