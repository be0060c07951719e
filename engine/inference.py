"""Working out from labelled samples what their scheme does not say."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from shapewright.engine.errors import ShapewrightError
from shapewright.engine.fitting.detection import detect_faces
from shapewright.engine.images import read_image
from shapewright.engine.parallel import in_threads
from shapewright.engine.records import Box, Points, Sample, Scheme
from shapewright.engine.schemes import mean_shape
from shapewright.engine.shape.procrustes import bounding_box
from shapewright.engine.shape.symmetry import propose_mirror

_IMAGES_CHECKED = 12
_DETECTION_SIDE = 480


def infer_scheme(samples: Sequence[Sample]) -> Scheme:
    """The samples' scheme, with `is_face` and `mirror` filled in if nobody has decided them."""
    scheme = samples[0].scheme
    if scheme.is_face is not None:
        return scheme
    usable = [sample for sample in samples if np.isfinite(sample.points).all(1).sum() > 1]
    if not usable:
        return scheme
    pictured = [sample for sample in usable if sample.path]
    checked = pictured[:: max(1, len(pictured) // _IMAGES_CHECKED)][:_IMAGES_CHECKED]
    agreeing = sum(in_threads(_shows_face, checked))
    return replace(
        scheme,
        is_face=2 * agreeing >= len(checked) if checked else None,
        mirror=scheme.mirror or propose_mirror(mean_shape([sample.points for sample in usable])),
    )


def box_around(points: Points, boxes: Sequence[Box]) -> Box | None:
    """The detector's box that agrees with these landmarks in place and size, if any does."""
    left, top, width, height = bounding_box(points)
    for box in boxes:
        apart = np.hypot(
            box[0] + box[2] / 2 - left - width / 2, box[1] + box[3] / 2 - top - height / 2
        )
        if apart < 0.3 * box[2] and 0.35 < max(width, height) / box[2] < 1.8:
            return box
    return None


def _shows_face(sample: Sample) -> bool:
    assert sample.path is not None
    try:
        image = read_image(sample.path)
    except ShapewrightError:
        return False
    return box_around(sample.points, detect_faces(image, _DETECTION_SIDE)) is not None
