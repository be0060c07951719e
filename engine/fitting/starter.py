"""The face model that ships with the product, and its use for any face scheme."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from importlib.resources import as_file, files

import numpy as np

from shapewright.engine.errors import ShapewrightError
from shapewright.engine.fitting.adapted import learn_adaptation
from shapewright.engine.fitting.calibration import prior_covariance
from shapewright.engine.fitting.model import Model
from shapewright.engine.fitting.placement import Placement
from shapewright.engine.images import read_image
from shapewright.engine.records import Array, Points, Sample, Scheme
from shapewright.engine.schemes import IBUG_68, IMM_58, MUCT_76
from shapewright.engine.shape.frame import unit_reference
from shapewright.engine.shape.model import build_shape_model
from shapewright.engine.shape.procrustes import bounding_box
from shapewright.engine.training import load_model

_SAMPLES_USED = 8
_WIDER_FOR_OTHER_SCHEMES = 1.4
# A radius's share that is error along one axis, for a round normal error.
_VARIANCE_IN_RADIUS = 1 / (-2 * np.log(0.1))

# Where the built-in schemes' points lie, as blends of iBUG's: `a+b` is halfway between two, and a
# fraction lies along a contour. Left and right run as in each scheme.
_BLENDS = {
    MUCT_76.point_names: (
        "0 1.1 2.2 3.3 4.5 5.6 6.8 8 9.2 10.4 11.5 12.7 13.8 14.9 16 "
        "26 24.7 23.2 22 23+23+23+23+43 25+25+25+25+44 "
        "17 18.3 19.8 21 20+20+20+20+38 18+18+18+18+37 "
        "36 37.5 39 40.5 37+38+40+41 45 43.5 42 46.5 43+44+46+47 "
        "27+39 29+29+39+31 31+31+30+41+48+31 31 33 35 35+35+30+46+54+35 29+29+42+35 27+42 32 34 "
        "48 49 50 51 52 53 54 55 56 57 58 59 67 66 65 63 62 61 62+66 30 "
        "36.7 38.3 39.7 41+41+36 44.3 42.7 47+47+42 45.7"
    ),
    IMM_58.point_names: (
        "2 3 4 5 6 7 8 9 10 11 12 13 14 "
        "45 44.3 43.5 42.7 42 47+47+42 46.5 45.7 36 36.7 37.5 38.3 39 39.7 40.5 41+41+36 "
        "22 23 24 25 26 21 20 19 18 17 48 50 51 52 54 56 57 58 "
        "27+39 29+29+39+31 31+31+30+41+48+31 31 32 33 34 35 35+35+30+46+54+35 29+29+42+35 27+42"
    ),
}


@cache
def starter_model() -> Model:
    """iBUG-68 faces, learned from rendered faces and the London set."""
    with as_file(files("shapewright.sample_data") / "starter.npz") as path:
        return load_model(path)


def adapt_starter(samples: Sequence[Sample], scheme: Scheme | None = None) -> Model:
    """The starter model for the samples' face scheme, or for a built-in one with no samples."""
    starter = starter_model()
    scheme = scheme or samples[0].scheme
    pairs = [pair for sample in samples[:_SAMPLES_USED] if (pair := fitted_and_labelled(sample))]
    if pairs and np.isfinite([labels for _, labels in pairs]).any(axis=0).all():
        fitted, labelled = (np.array(each) for each in zip(*pairs, strict=True))
    elif scheme.point_names == IBUG_68.point_names:
        return starter
    elif (blended := from_ibug(starter.placement.reference, scheme)) is not None:
        fitted, labelled = starter.placement.reference[None], blended[None]
    else:
        raise ShapewrightError(
            "The starter model needs one face on which every point is placed. Label one more."
        )
    return _adapted(starter, replace(scheme, is_face=True), fitted, labelled)


def fitted_and_labelled(sample: Sample) -> tuple[Points, Points] | None:
    """The starter's points on a labelled face, and the labels; None where it does not fit."""
    if sample.path is None or np.isfinite(sample.points).all(axis=1).sum() < 2:
        return None
    image, starter = read_image(sample.path), starter_model()
    left, top, width, height = bounding_box(sample.points)
    center = np.array([left + width / 2, top + height / 2])
    fit = starter.fit(image, (left, top, max(width, 1), max(height, 1)))
    # A fit reads only the pixels near its start, which a small box may have cut short.
    fit = starter.fit(image, starter.placement.box_of(fit.points))
    # A scheme of a few inner points, or of the whole head, makes a poor box for the face.
    for other in [] if fit.score > 0.9 else starter.fit_all(image):
        inside = np.linalg.norm(other.points.mean(axis=0) - center) < np.ptp(other.points[:, 0])
        fit = other if inside and other.score > fit.score else fit
    return (fit.points, sample.points) if fit.ok else None


def from_ibug(shape: Points, scheme: Scheme) -> Points | None:
    """Roughly where a built-in scheme's points lie on an iBUG shape; None for other schemes."""
    blends = _BLENDS.get(scheme.point_names)
    if blends is None:
        return shape if scheme.point_names == IBUG_68.point_names else None

    def at(position: str) -> Array:
        whole, share = divmod(float(position), 1)
        return shape[int(whole)] + share * (
            shape[(int(whole) + 1) % len(shape)] - shape[int(whole)]
        )

    return np.array(
        [np.mean([at(each) for each in blend.split("+")], 0) for blend in blends.split()]
    )


def _adapted(starter: Model, scheme: Scheme, fitted: Array, labelled: Array) -> Model:
    fitter = learn_adaptation(starter.fitter, starter.placement.reference, fitted, labelled)
    deviations = np.eye(len(starter.shape_model.variances))
    variety = [starter.shape_model.instance(row) for row in (*deviations, *-deviations)]
    shape_model = build_shape_model(fitter.convert(np.array(variety)))
    # Each mode was stepped along alone, which understates its variance by their number.
    shape_model = replace(
        shape_model,
        variances=shape_model.variances * len(deviations),
        total_variance=shape_model.total_variance * len(deviations),
    )
    reference = unit_reference(shape_model.mean, None)
    old = starter.placement
    placement = Placement(
        reference, fitter.convert(old.found), fitter.convert(old.hinted), old.turns
    )
    calibration = replace(
        starter.calibration,
        radius=fitter.weights @ starter.calibration.radius * _WIDER_FOR_OTHER_SCHEMES,
        covariance=prior_covariance(reference, scheme) * _VARIANCE_IN_RADIUS,
    )
    summary = replace(starter.summary, held_out_error=None)
    return Model(scheme, shape_model, summary, placement, calibration, fitter)
