"""A labelled shape as a stand-in for a model: laid on a new image, and taken along by drags."""

import numpy as np

from shapewright.engine.fitting.pins import carry, check_pins
from shapewright.engine.flipping import UNFLIPPED, flipped, flips_of
from shapewright.engine.records import Box, Image, Points, Sample
from shapewright.engine.shape.frame import is_reflected
from shapewright.engine.shape.procrustes import align, centroid_size

POINTS_THAT_FIX_A_POSE = 2
# Both in units of the points' root-mean-square distance from their center.
_FAR_DRAG = 0.3
_BAD_MISFIT = 0.1


def pins_of(points: Points) -> dict[int, tuple[float, float]]:
    """The points that are not NaN, by index."""
    return {index: (x, y) for index, (x, y) in enumerate(points.tolist()) if np.isfinite(x + y)}


def carry_shape(shape: Points, placed: Points) -> Points:
    """Take a shape along with the few points that were `placed`; the others are NaN there."""
    known, carried = np.isfinite(shape).all(1), shape.copy()
    if pins := pins_of(placed[known]):
        carried[known] = carry(shape[known], check_pins(pins, int(known.sum())))
    return carried


def laid_on(example: Sample, image: Image) -> Points:
    size = np.array(image.shape[1::-1])
    own_size = np.array(example.image_size or size)
    return (example.points + 0.5 - own_size / 2) * (size / own_size).min() + size / 2 - 0.5


def boxed(points: Points, box: Box) -> Points:
    low, high = np.nanmin(points, axis=0), np.nanmax(points, axis=0)
    return (points - low) / np.maximum(high - low, 1e-9) * box[2:] + box[:2]


def filled(points: Points, example: Points) -> Points:
    """`points` with the missing ones where `example` has them, relative to the rest."""
    missing = np.isnan(points)
    if not missing.any() or len(pins_of(points + example)) < POINTS_THAT_FIX_A_POSE:
        return points
    alike = example * (-1, 1) if is_reflected(points, example) else example
    return np.where(missing, align(alike, points), points)


def reoriented(shape: Points, placed: Points, example: Sample, image: Image) -> Points:
    """`shape`, or the example in its place if the drags show that the object lies another way.

    They do if `shape` could follow them only by leaving the image or by bending out of form.
    """
    flips, upright = flips_of(example.scheme), laid_on(example, image)
    dragged = np.isfinite(placed + shape + upright).all(1)
    if not flips or not dragged.any():
        return shape
    radius = centroid_size(shape) / np.sqrt(len(pins_of(shape)))

    def drag(start: Points) -> float:
        return float(np.linalg.norm((placed - start)[dragged], axis=1).max())

    def misfit(start: Points) -> float:
        carried = carry_shape(start, placed)
        outside = carried - np.clip(carried, 0, image.shape[1::-1])
        bent = drag(align(start, placed)) if dragged.sum() > POINTS_THAT_FIX_A_POSE else 0
        return float(np.nanmean(np.linalg.norm(outside, axis=1)) + bent)

    if drag(shape) <= _FAR_DRAG * radius or misfit(shape) < _BAD_MISFIT * radius:
        return shape
    starts = [flipped(upright, image, signs) for signs in (UNFLIPPED, *flips)]
    best = min(starts, key=lambda start: misfit(start) + _BAD_MISFIT * drag(start))
    return carry_shape(best, placed) if 2 * misfit(best) < misfit(shape) else shape
