"""The photos of an experiment, each reduced to its face."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from shapewright.engine.errors import ShapewrightError
from shapewright.engine.fitting.model import Model
from shapewright.engine.images import read_image
from shapewright.engine.parallel import in_threads
from shapewright.engine.recognition.normalization import Face, cut_face
from shapewright.engine.records import Image, Points, Progress, Sample, no_progress
from shapewright.engine.shape.wireframe_fit import MIN_POINTS


@dataclass(frozen=True, eq=False)
class Photo:
    name: str
    person: str
    session: str | None = None
    split: str | None = None
    digest: str = ""
    """The same for identical pixels, whatever their files; empty if they cannot be read."""
    face: Face | None = None
    points: Points | None = None
    """In the whole photo."""
    failure: str = ""
    """Why there is no face."""


def is_landmarked(sample: Sample) -> bool:
    """Whether enough different points are placed to normalize by."""
    placed = sample.points[np.isfinite(sample.points).all(axis=1)]
    enough = len(placed) >= min(max(MIN_POINTS, len(sample.points) // 3), len(sample.points))
    return len(placed) > 1 and enough and bool(np.ptp(placed, axis=0).min() >= 1)


def read_photos(
    samples: Sequence[Sample], model: Model | None = None, progress: Progress = no_progress
) -> list[Photo]:
    """A photo for each sample. `model` fits those that have no landmarks."""
    photos = []
    for photo in in_threads(lambda sample: _read(sample, model), samples):
        photos.append(photo)
        progress(len(photos) / len(samples), f"Reading photo {len(photos):,} of {len(samples):,}")
    return photos


def _read(sample: Sample, model: Model | None) -> Photo:
    labels, digest = (sample.name, sample.person or "", sample.session, sample.split), ""
    try:
        if sample.path is None:
            raise ShapewrightError("Its image is missing. Put it beside the landmarks.")
        image = read_image(sample.path)
        digest = hashlib.sha1(image.data, usedforsecurity=False).hexdigest()
        points = _landmarks(sample, image, model)
    except ShapewrightError as error:
        return Photo(*labels, digest, failure=str(error).replace(str(sample.path), "The file", 1))
    return Photo(*labels, digest, cut_face(image, points), points)


def _landmarks(sample: Sample, image: Image, model: Model | None) -> Points:
    if is_landmarked(sample):
        return sample.points
    if model is None:
        raise ShapewrightError("It has no landmarks. Label it, or choose a model to fit it.")
    fit = model.fit(image, sample.box)
    if not fit.ok:
        raise ShapewrightError("The fit failed. Label this photo, or train on more like it.")
    return fit.points
