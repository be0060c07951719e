"""Following one object through a stream of frames, with any model."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from shapewright.engine.fitting.detection import detect_faces
from shapewright.engine.fitting.model import Model
from shapewright.engine.fitting.tracking_motion import Motion, measure_motion
from shapewright.engine.records import Array, Box, Fit, Image, Points
from shapewright.engine.segmentation import region_around
from shapewright.engine.shape.frame import is_reflected
from shapewright.engine.shape.procrustes import align

Status = Literal["detected", "tracked", "carried", "lost"]

_CARRY_SECONDS = 3.0
# While the fit fails: how often to look around the last place, and how often to search in full.
_NEARBY_SECONDS = 0.16
_SEARCH_SECONDS = 1.0
# The longer side that the detector sees, in pixels.
_NEARBY_SIDE = 96
_QUICK_SIDE = 240
# A failed fit with this score is still well above chance.
_PLAUSIBLE = 0.2
_SETTLING_FITS = 6


@dataclass(frozen=True, eq=False)
class Step:
    """The object in one frame."""

    status: Status
    """`detected` afresh; `tracked` from the frame before; `carried` along while the fit fails, so
    that only its place is known; or `lost`."""
    points: Points
    """NaN when lost."""
    uncertainty: Array
    """NaN where the fit failed."""
    score: float
    """The fit's, from 0 to 1. Below one half it failed."""
    motion: Motion | None = None
    """From the frame before, where the object could be followed."""

    @property
    def ok(self) -> bool:
        return self.status in ("detected", "tracked")


def follow(
    model: Model, frames: Iterable[Image], rate: float = 25.0, box: Box | None = None
) -> Iterator[Step]:
    """A step for each frame, at `rate` frames a second. `box` picks the object in the first one."""
    lost = _failed("lost", np.full((model.scheme.n_points, 2), np.nan), 0.0)
    step: Step | None = None
    before, last_seen, carried_for, lost_for = None, None, 0, 0
    for frame in frames:
        if before is None and box is not None:
            step = _from_box(model, frame, box)
        elif before is not None and step is not None:
            step = _next(model, before, frame, step.points, carried_for, rate)
        carried_for = carried_for + 1 if step and not step.ok else 0
        step = step or _search(model, frame, last_seen, lost_for, rate)
        if step and step.status == "detected":
            step = _settled(model, frame, step)
        lost_for = 0 if step else lost_for + 1
        last_seen = step.points if step else last_seen
        before = frame
        yield step or lost


def _settled(model: Model, frame: Image, step: Step) -> Step:
    """Where tracking would take a fresh fit anyway, so that it does not creep there on show."""
    for _ in range(_SETTLING_FITS):
        if (fit := _fit_at(model, frame, step.points)).ok:
            step = _fitted(step.status, fit)
    return step


def _from_box(model: Model, frame: Image, box: Box) -> Step:
    """The user says that the object is here, so it is followed even if the fit fails."""
    if (fit := model.fit(frame, box)).ok:
        return _fitted("detected", fit)
    return _failed("carried", model.placement.in_box(box), fit.score)


def _next(
    model: Model, before: Image, frame: Image, last: Points, carried_for: int, rate: float
) -> Step | None:
    motion = measure_motion(before, frame, last)
    expected = motion.apply(last) if motion else last
    fit = _fit_at(model, frame, expected)
    if fit.ok:
        return _fitted("tracked", fit, motion)
    if motion is None or _is_due(carried_for + 1, _NEARBY_SECONDS, rate):
        for found in _nearby(model, frame, expected):
            if found.ok:
                return _fitted("detected", found)
    center = expected.mean(axis=0)
    in_view = (center >= 0).all() and (center < frame.shape[1::-1]).all()
    if carried_for >= _CARRY_SECONDS * rate or not in_view:
        return None
    if fit.score >= _PLAUSIBLE:
        return _failed("carried", fit.points, fit.score)
    return _failed("carried", expected, fit.score) if motion else None


def _nearby(model: Model, frame: Image, expected: Points) -> Iterator[Fit]:
    if not model.scheme.is_face:
        for shift in 0.3 * np.ptp(expected, axis=0) * [(1, 0), (-1, 0), (0, 1), (0, -1)]:
            yield _fit_at(model, frame, expected + shift)
        return
    region, corner = region_around(frame, expected, 0.7)
    for face in detect_faces(region, _NEARBY_SIDE) if region.size else ():
        yield model.fit(frame, start=model.placement.in_detection(face) + corner)


def _search(
    model: Model, frame: Image, last_seen: Points | None, lost_for: int, rate: float
) -> Step | None:
    """The model's full search is slow where there is nothing, so most frames get a quick look."""
    faces = []
    if last_seen is not None and (fit := _fit_at(model, frame, last_seen)).ok:
        return _fitted("detected", fit)
    for face in detect_faces(frame, _QUICK_SIDE) if model.scheme.is_face else ():
        faces.append(fit := model.fit(frame, start=model.placement.in_detection(face)))
        if fit.ok:
            return _fitted("detected", fit)
    if _is_due(lost_for, _SEARCH_SECONDS, rate) and (fit := model.fit(frame)).ok:
        return _fitted("detected", fit)
    doubtful = (fit for fit in faces if fit.score >= _PLAUSIBLE)
    return next((_failed("carried", fit.points, fit.score) for fit in doubtful), None)


def _fit_at(model: Model, frame: Image, points: Points) -> Fit:
    """Only the pose is handed on, so that mistakes in the shape cannot pile up."""
    mean = model.placement.reference
    if model.placement.either_hand and is_reflected(points, mean):
        mean = mean * (-1, 1)
    return model.fit(frame, start=align(mean, points))


def _is_due(count: int, seconds: float, rate: float) -> bool:
    return count % max(round(seconds * rate), 1) == 0


def _fitted(status: Status, fit: Fit, motion: Motion | None = None) -> Step:
    return Step(status, fit.points, fit.uncertainty, fit.score, motion)


def _failed(status: Status, points: Points, score: float) -> Step:
    return Step(status, points, np.full(len(points), np.nan), score)
