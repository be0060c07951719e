"""Fitting one object with each fitter in each light, always from the same start."""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from shapewright.engine.comparison.plan import Plan, in_light
from shapewright.engine.errors import ShapewrightError
from shapewright.engine.fitting.appearance.fitter import TextureFitter
from shapewright.engine.fitting.detection import detect_faces
from shapewright.engine.fitting.placement import Placement
from shapewright.engine.inference import box_around
from shapewright.engine.parallel import ImageFile
from shapewright.engine.records import (
    Array,
    Image,
    Points,
    Problem,
    Sample,
    Scheme,
)
from shapewright.engine.shape.frame import flip, is_reflected, size_of
from shapewright.engine.shape.procrustes import bounding_box, centroid_size

_DETECTION_SIDE = 480
# A fit reads no finer than this many pixels across the object, nor further out than its size.
_ENOUGH_PIXELS = 80


def fit_object(
    trained: list[Sequence[TextureFitter]],
    plan: Plan,
    scheme: Scheme,
    placement: Placement,
    cell: tuple[Sample, ImageFile | None, int],
) -> tuple[Points, Array] | Problem:
    """The start, and the `(f, l, n, 2)` fits from it."""
    sample, file, version = cell
    fitters = [each[version] for each in trained]
    name = sample.name or str(sample.path)
    if file is None:
        return Problem(name, "Its image is missing.")
    if len(sample.points) != scheme.n_points:
        return Problem(name, f"It has {len(sample.points)} points, unlike the training images.")
    if np.isfinite(sample.points).all(axis=1).sum() < 2 or centroid_size(sample.points) <= 1:
        return Problem(name, "It has under two distinct points.")
    try:
        photo = file.read()
    except ShapewrightError as error:
        return Problem(name, str(error))
    width = photo.shape[1]
    reflected = placement.either_hand and is_reflected(sample.points, placement.reference)
    if reflected:
        photo = np.ascontiguousarray(photo[:, ::-1])
        sample = replace(sample, points=flip(sample.points, width), box=None)
    start = _start(photo, sample, scheme, placement)
    fits = _fits(photo, start, fitters, plan)
    if reflected:
        start, fits = flip(start, width), flip(fits, width)
    return start, fits.astype(np.float32)


def _fits(photo: Image, start: Points, fitters: list[TextureFitter], plan: Plan) -> Array:
    size = size_of(start, fitters[0].shapes.reference)
    part, corner, step = _part_around(photo, start, size)
    inside = (start - corner + 0.5) / step - 0.5
    lit = [in_light(part, light) for light in plan.lights]
    fitted = np.array([[each.refine(x, inside).stages[-1] for x in lit] for each in fitters])
    return (fitted + 0.5) * step - 0.5 + corner


def _start(photo: Image, sample: Sample, scheme: Scheme, placement: Placement) -> Points:
    """The mean shape in the detector's box, or else in the sample's or its landmarks' own."""
    faces = detect_faces(photo, _DETECTION_SIDE) if scheme.is_face else []
    if found := box_around(sample.points, faces):
        return placement.in_detection(found)
    box = sample.box or bounding_box(sample.points)
    starts = [placement.in_box(box, turn) for turn in placement.turns]
    return min(starts, key=lambda start: np.nansum((start - sample.points) ** 2))


def _part_around(photo: Image, shape: Points, size: float) -> tuple[Image, Array, Array]:
    """What a fit can see of the photo, reduced so that relighting it is quick.

    Also that part's corner, and the size of its pixels.
    """
    last = np.array(photo.shape[1::-1]) - 1
    corner = np.clip(shape.min(axis=0) - size, 0, last).astype(int)
    end = np.clip(shape.max(axis=0) + size, 0, last).astype(int) + 1
    reduced = np.ceil((end - corner) / max(size / _ENOUGH_PIXELS, 1)).astype(int)
    part = photo[corner[1] : end[1], corner[0] : end[0]]
    small = cv2.resize(part, reduced.tolist(), interpolation=cv2.INTER_AREA)
    return np.asarray(small), corner, (end - corner) / reduced
