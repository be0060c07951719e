"""Labelled samples made ready for any method: checked, cropped, completed and split into folds."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby

import cv2
import numpy as np

from shapewright.engine.errors import ShapewrightError
from shapewright.engine.fitting.detection import detect_faces, to_gray
from shapewright.engine.fitting.placement import Placement, learn_placement
from shapewright.engine.images import read_image
from shapewright.engine.inference import box_around, infer_scheme
from shapewright.engine.parallel import in_threads
from shapewright.engine.records import Array, Box, Image, Points, Progress, Sample, Scheme
from shapewright.engine.shape.frame import size_of, unit_reference
from shapewright.engine.shape.model import ShapeModel, build_shape_model
from shapewright.engine.shape.procrustes import bounding_box, centroid_size

MIN_IMAGES = 3
_FOLDS = 4
_MARGIN = 0.55
_BOXES_DETECTED = 24
_DETECTION_SIDE = 320


@dataclass(frozen=True, eq=False)
class Crop:
    """One object with its surroundings, reduced so that any number of photos fit in memory."""

    image: Image
    points: Points
    """In the crop's pixels, with absent points filled in from the shape model."""
    present: Array
    scale: float
    """Crop pixels for each pixel of the photo."""
    corner: tuple[int, int]
    found_in: Box | None
    """In the photo: the detector's box for a face, or the whole image for another object."""

    def to_photo(self, points: Array) -> Points:
        return (points + 0.5) / self.scale - 0.5 + self.corner


@dataclass(frozen=True, eq=False)
class TrainingSet:
    scheme: Scheme
    shape_model: ShapeModel
    placement: Placement
    crops: list[Crop]
    positions: list[int]
    """Each crop's position among the samples given."""
    folds: Array
    """Each crop's fold. No person, and no image, is in two."""
    by_person: bool

    @property
    def n_folds(self) -> int:
        return int(self.folds.max()) + 1


def prepare(samples: Sequence[Sample], size: int, color: bool, progress: Progress) -> TrainingSet:
    """Crop the usable samples so that each object is at most `size` pixels large."""
    positions = _usable(samples)
    chosen = [samples[position] for position in positions]
    scheme = infer_scheme(chosen)
    shapes = np.array([sample.points for sample in chosen], dtype=np.float64)
    _require_every_point(shapes, scheme)
    shape_model = build_shape_model(shapes)
    reference = unit_reference(shape_model.mean, scheme.mirror)
    whole = np.array([shape_model.complete(shape) for shape in shapes])
    detect_every = max(1, len(chosen) // _BOXES_DETECTED)

    def crop_photo(indices: list[int]) -> list[Crop]:
        photo = read_image(str(chosen[indices[0]].path))
        photo = photo if color else to_gray(photo)
        wanted = scheme.is_face and any(index % detect_every == 0 for index in indices)
        faces = detect_faces(photo, _DETECTION_SIDE) if wanted else []
        everything = (0.0, 0.0, float(photo.shape[1]), float(photo.shape[0]))
        return [
            replace(
                _crop(photo, whole[i], size_of(whole[i], reference), size, chosen[i]),
                found_in=box_around(whole[i], faces) if scheme.is_face else everything,
            )
            for i in indices
        ]

    crops: list[Crop] = []
    photos = [list(same) for _, same in groupby(range(len(chosen)), lambda i: chosen[i].path)]
    for found in in_threads(crop_photo, photos):
        crops += found
        progress(len(crops) / len(chosen), "Reading the images")
    boxes = [crop.found_in for crop in crops]
    placement = learn_placement(reference, whole, boxes, bool(scheme.is_face))
    return TrainingSet(scheme, shape_model, placement, crops, positions, *_folds(chosen))


def _usable(samples: Sequence[Sample]) -> list[int]:
    counts = {len(sample.points) for sample in samples}
    if len(counts) > 1:
        raise ShapewrightError(
            f"The samples have different numbers of points ({min(counts)} to {max(counts)}). "
            "Train one model for each landmark scheme."
        )
    positions = [
        position
        for position, sample in enumerate(samples)
        if sample.path
        and np.isfinite(sample.points).all(axis=1).sum() > 1
        and centroid_size(sample.points) > 1
    ]
    if (count := len({samples[position].path for position in positions})) < MIN_IMAGES:
        unusable = len(samples) - len(positions)
        raise ShapewrightError(
            f"Training needs at least {MIN_IMAGES} labelled images, and there "
            f"{'is' if count == 1 else 'are'} {count}. Label {MIN_IMAGES - count} more."
            + (f" {unusable} samples lack their image, or have under two points." * bool(unusable))
        )
    return positions


def _require_every_point(shapes: Array, scheme: Scheme) -> None:
    never = np.flatnonzero(~np.isfinite(shapes).all(axis=2).any(axis=0))
    if len(never):
        names = ", ".join(scheme.point_names[index] for index in never[:5])
        raise ShapewrightError(
            f"These points are absent in every labelled image, so they cannot be learned: {names}. "
            "Place them in at least one image, or remove them from the scheme."
        )


def _crop(photo: Image, points: Points, own_size: float, size: int, sample: Sample) -> Crop:
    left, top, width, height = bounding_box(points)
    margin = _MARGIN * own_size
    x, y = max(0, int(left - margin)), max(0, int(top - margin))
    region = photo[y : max(0, int(top + height + margin)), x : max(0, int(left + width + margin))]
    scale = min(1.0, size / own_size)
    if min(region.shape[:2]) * scale < 2:
        raise ShapewrightError(
            f"The landmarks of {sample.name or sample.path} lie outside the image, or within a "
            "pixel or two. Check that they are in this image's pixels."
        )
    image: Array = cv2.resize(region, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    inside = (points - (x, y) + 0.5) * scale - 0.5
    return Crop(image, inside, np.isfinite(sample.points.sum(axis=1)), scale, (x, y), None)


def _folds(samples: Sequence[Sample]) -> tuple[Array, bool]:
    """Split by person where at least three are known, otherwise by image."""
    by_person = len({sample.person for sample in samples} - {None}) >= MIN_IMAGES
    in_photo = {sample.path: sample.person for sample in samples if by_person and sample.person}
    groups: dict[object, int] = {}
    numbers = [groups.setdefault(in_photo.get(s.path, s.path), len(groups)) for s in samples]
    return np.array(numbers) % _FOLDS, by_person
