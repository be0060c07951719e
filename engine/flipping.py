"""Objects that lie otherwise than the labelled ones did: flipped, or turned half round."""

from dataclasses import replace

import numpy as np

from shapewright.engine.fitting.model import Model
from shapewright.engine.records import Fit, Image, Pins, Points, Scheme
from shapewright.engine.shape.frame import is_reflected, reflected_minority

Signs = tuple[int, int]
"""Of x and y. Each such flip is its own inverse."""
UNFLIPPED: Signs = (1, 1)
_MIRROR: Signs = (-1, 1)


def flips_of(scheme: Scheme) -> list[Signs]:
    """The other ways in which an object may lie. A mirror would swap a symmetric one's sides."""
    if scheme.is_face:
        return []
    return [(-1, -1)] if scheme.mirror else [(-1, -1), _MIRROR, (1, -1)]


def flipped(points: Points, image: Image, signs: Signs) -> Points:
    """Where points are once the image is flipped."""
    return np.where(np.less(signs, 0), np.array(image.shape[1::-1]) - 1 - points, points)


def facing_alike(shapes: Points, scheme: Scheme) -> Points:
    """`(m, n, 2)` shapes with the rarer hand mirrored, so that they can be averaged."""
    alike = shapes.copy()
    if _MIRROR in flips_of(scheme):
        alike[reflected_minority(list(shapes))] *= _MIRROR
    return alike


def fit_flipped(model: Model, image: Image) -> list[Fit]:
    """The fits under the first flip of the image that gives any, in the image's own pixels.

    The half turn comes first, since it is right for a symmetric object that has no pairs yet.
    """
    # The other methods search an image too slowly to do it three more times while a person waits.
    for signs in flips_of(model.scheme) if model.summary.method == "cascade" else ():
        if fits := model.fit_all(_flipped_image(image, signs)):
            return [_flipped_fit(fit, image, signs) for fit in fits]
    return []


def fit_either_hand(model: Model, image: Image, start: Points, pins: Pins) -> Fit:
    """Fit from `start`, on the mirrored image if the model has seen only the other hand."""
    unknown = _MIRROR in flips_of(model.scheme) and not model.placement.either_hand
    if not (unknown and is_reflected(start, model.placement.reference)):
        return model.fit(image, pinned=pins, start=start)
    mirrored = {i: flipped(np.array(pin), image, _MIRROR).tolist() for i, pin in pins.items()}
    fit = model.fit(_flipped_image(image, _MIRROR), None, mirrored, flipped(start, image, _MIRROR))
    fit = _flipped_fit(fit, image, _MIRROR)
    for index, pin in pins.items():
        fit.points[index] = pin  # Flipping twice rounds.
    return fit


def _flipped_image(image: Image, signs: Signs) -> Image:
    return np.ascontiguousarray(image[:: signs[1], :: signs[0]])


def _flipped_fit(fit: Fit, image: Image, signs: Signs) -> Fit:
    points, stages = flipped(fit.points, image, signs), flipped(fit.stages, image, signs)
    return replace(fit, points=points, stages=stages, box=None)
