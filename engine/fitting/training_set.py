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
from shapewright.engine.records import Array, Box, Image, Points, Problem, Progress, Sample, Scheme
from shapewright.engine.shape.frame import flip, reflected_minority, size_of, unit_reference
from shapewright.engine.shape.model import ShapeModel, build_shape_model
from shapewright.engine.shape.procrustes import bounding_box, centroid_size

MIN_IMAGES = 3
_FOLDS = 4
_MARGIN = 0.55
_BOXES_DETECTED = 24
# More crops than this shrink to keep their memory level, down to this share of their size.
_CROPS_AT_FULL_SIZE = 4000
_SMALLEST_CROP = 0.7
_DETECTION_SIDE = 240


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
    found_in: Box | None = None
    """In the photo: the detector's box for a face, or the whole image for another object."""
    flipped_width: int = 0
    """The photo's width if it was flipped to make this object face as most do; otherwise 0."""

    def to_photo(self, points: Array) -> Points:
        points = (points + 0.5) / self.scale - 0.5 + self.corner
        return flip(points, self.flipped_width) if self.flipped_width else points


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
    set_aside: dict[int, Problem]
    """By position: why a sample cannot be learned from."""

    @property
    def n_folds(self) -> int:
        return int(self.folds.max()) + 1


def prepare(samples: Sequence[Sample], size: int, color: bool, progress: Progress) -> TrainingSet:
    """Crop the usable samples so that each object is at most `size` pixels large."""
    _require_one_scheme(samples)
    causes = {i: cause for i, sample in enumerate(samples) if (cause := _unusable(sample))}
    positions = _enough(samples, causes)
    scheme = infer_scheme([samples[position] for position in positions])
    reflected = {positions[i] for i in reflected_minority([samples[i].points for i in positions])}
    if scheme.mirror or scheme.is_face:
        # A symmetric object looks the same in a mirror, so these labels have their sides mixed up.
        causes |= dict.fromkeys(reflected, "its left and right points are exchanged")
        positions = _enough(samples, causes)
    shapes = np.array([samples[i].points * (-1 if i in reflected else 1, 1) for i in positions])
    _require_every_point(shapes, scheme)
    shape_model = build_shape_model(shapes)
    size = round(size * np.clip(np.sqrt(_CROPS_AT_FULL_SIZE / len(positions)), _SMALLEST_CROP, 1))
    cropper = _Cropper(shape_model, unit_reference(shape_model.mean, scheme.mirror), size)
    detected = set(positions[:: max(1, len(positions) // _BOXES_DETECTED)])

    def crop_photo(some: list[int]) -> Sequence[Crop | str]:
        try:
            photo = read_image(str(samples[some[0]].path))
        except ShapewrightError as error:
            return [str(error)] * len(some)
        photo = photo if color else to_gray(photo)
        faces = None
        if scheme.is_face:
            faces = detect_faces(photo, _DETECTION_SIDE) if detected.intersection(some) else []
        return [cropper.crop(photo, samples[i].points, i in reflected, faces) for i in some]

    results: list[Crop | str] = []
    photos = [list(same) for _, same in groupby(positions, lambda i: samples[i].path)]
    for found in in_threads(crop_photo, photos):
        results += found
        progress(len(results) / len(positions), "Reading the images")
    causes |= {i: cause for i, cause in zip(positions, results, strict=True) if type(cause) is str}
    crops, positions = (
        [crop for crop in results if isinstance(crop, Crop)],
        _enough(samples, causes),
    )
    return TrainingSet(
        scheme,
        shape_model,
        _placement(cropper.reference, crops, bool(scheme.is_face)),
        crops,
        positions,
        *_folds([samples[position] for position in positions]),
        {i: Problem(samples[i].name or str(samples[i].path), cause) for i, cause in causes.items()},
    )


def _require_one_scheme(samples: Sequence[Sample]) -> None:
    counts = {len(sample.points) for sample in samples}
    if len(counts) > 1:
        raise ShapewrightError(
            f"The samples have different numbers of points ({min(counts)} to {max(counts)}). "
            "Train one model for each landmark scheme."
        )


def _unusable(sample: Sample) -> str | None:
    if sample.path is None:
        return "its image is missing"
    if np.isfinite(sample.points).all(axis=1).sum() < 2 or centroid_size(sample.points) < 1:
        return "it has under two distinct points"
    return None


def _enough(samples: Sequence[Sample], causes: dict[int, str]) -> list[int]:
    positions = [position for position in range(len(samples)) if position not in causes]
    if (count := len({samples[position].path for position in positions})) < MIN_IMAGES:
        why = [f" Not counted: {samples[i].name}, as {causes[i].rstrip('.')}." for i in causes]
        raise ShapewrightError(
            f"Training needs at least {MIN_IMAGES} labelled images, and has {count}. "
            f"Label {MIN_IMAGES - count} more.{''.join(why[:3])}"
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


@dataclass(frozen=True, eq=False)
class _Cropper:
    shape_model: ShapeModel
    reference: Points
    size: int

    def crop(
        self, photo: Image, labels: Points, reflected: bool, faces: list[Box] | None
    ) -> Crop | str:
        """The crop, or why there is none. `faces` is None for other objects."""
        rows, columns = photo.shape[:2]
        if reflected:
            photo, labels = photo[:, ::-1], flip(labels, columns)
        points = self.shape_model.complete(np.asarray(labels, np.float64))
        left, top, width, height = bounding_box(points)
        own_size = size_of(points, self.reference)
        scale, margin = min(1.0, self.size / own_size), _MARGIN * own_size
        if not (0 <= left + width / 2 < columns and 0 <= top + height / 2 < rows):
            return "its points lie outside the image"
        x, y = max(0, int(left - margin)), max(0, int(top - margin))
        region = photo[y : int(top + height + margin) + 1, x : int(left + width + margin) + 1]
        if min(region.shape[:2]) * scale < 2:
            return "its points are on another scale than the image"
        image: Array = cv2.resize(region, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        found_in = (0.0, 0.0, columns, rows) if faces is None else box_around(points, faces)
        inside, present = (points - (x, y) + 0.5) * scale - 0.5, np.isfinite(labels.sum(axis=1))
        return Crop(image, inside, present, scale, (x, y), found_in, columns * reflected)


def _placement(reference: Points, crops: list[Crop], is_face: bool) -> Placement:
    shapes = np.array([replace(crop, flipped_width=0).to_photo(crop.points) for crop in crops])
    placement = learn_placement(reference, shapes, [crop.found_in for crop in crops], is_face)
    return replace(placement, either_hand=any(crop.flipped_width for crop in crops))


def _folds(samples: Sequence[Sample]) -> tuple[Array, bool]:
    """Split by person where at least three are known, otherwise by image."""
    by_person = len({sample.person for sample in samples} - {None}) >= MIN_IMAGES
    in_photo = {sample.path: sample.person for sample in samples if by_person and sample.person}
    groups: dict[object, int] = {}
    numbers = [groups.setdefault(in_photo.get(s.path, s.path), len(groups)) for s in samples]
    return np.array(numbers) % _FOLDS, by_person
