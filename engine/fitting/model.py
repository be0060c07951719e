"""A trained model: one method's fitter, with the starting and pinning that all methods share."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from shapewright.engine.errors import ShapewrightError
from shapewright.engine.fitting.calibration import Calibration
from shapewright.engine.fitting.fitter import Fitter
from shapewright.engine.fitting.locating import Attempt, Locator
from shapewright.engine.fitting.pins import Pinned, carry, check_pins, condition
from shapewright.engine.fitting.placement import Placement
from shapewright.engine.formats.model_file import write_model_file
from shapewright.engine.records import Array, Box, Fit, Image, Pins, Points, Problem, Scheme
from shapewright.engine.shape.frame import is_reflected
from shapewright.engine.shape.model import ShapeModel
from shapewright.engine.shape.procrustes import align

# A pin this many radii off suggests that the whole fit went astray.
_ASTRAY = 2.5


@dataclass(frozen=True)
class Summary:
    """How a model was trained, and how well it did on samples that it had not seen."""

    method: str
    preset: str
    seed: int
    n_samples: int
    held_out_error: float | None
    """Mean point distance in percent of the scheme's reference length."""
    held_out_by: str
    """`person` where people are known, otherwise `image`."""
    options: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Model:
    scheme: Scheme
    shape_model: ShapeModel
    summary: Summary
    placement: Placement
    calibration: Calibration
    fitter: Fitter

    def __post_init__(self) -> None:
        n, placement, modes = self.scheme.n_points, self.placement, self.shape_model.modes
        shapes = (self.shape_model.mean, placement.reference, placement.found, placement.hinted)
        if not (
            all(shape.shape == (n, 2) for shape in shapes)
            and modes.shape == (len(self.shape_model.variances), n, 2)
            and self.calibration.radius.shape == (n,)
            and self.calibration.covariance.shape == (2 * n, 2 * n)
        ):
            raise ValueError("the parts of a model differ in their number of points")

    def fit(
        self,
        image: Image,
        box: Box | None = None,
        pinned: Pins | None = None,
        start: Points | None = None,
    ) -> Fit:
        """Fit one object: from the shape `start`, else from `box`, else wherever it is found.

        Pinned points come back exactly as given, and the others fit around them.
        """
        locator = self._locator(image)
        pins = check_pins(pinned, self.scheme.n_points) if pinned else None
        if start is not None:
            attempt = locator.from_shape(self._checked_start(start), near=pins is not None)
        elif box is not None:
            attempt = locator.from_box(_checked_box(box))
        elif pins:
            attempts = locator.all() or [locator.one()]
            attempt = min(attempts, key=lambda attempt: pins.distances(attempt.points).sum())
        else:
            attempt = locator.one()
        return self._around_pins(locator, attempt, pins) if pins else self._finish(attempt)

    def fit_all(self, image: Image) -> list[Fit]:
        """One successful fit for each object found."""
        return [self._finish(attempt) for attempt in self._locator(image).all()]

    def save(self, path: str | Path) -> None:
        write_model_file(Path(path), self)

    def _locator(self, image: Image) -> Locator:
        is_face = bool(self.scheme.is_face)
        return Locator(
            _checked_image(image), self.fitter, self.placement, self.calibration, is_face
        )

    def _radii(self, attempt: Attempt) -> Array:
        return attempt.trace.spread * self.calibration.radius

    def _finish(self, attempt: Attempt) -> Fit:
        score = self.calibration.score(attempt.trace)
        score = score if attempt.ok else min(score, 0.49)
        stages = attempt.trace.stages
        return Fit(stages[-1].copy(), self._radii(attempt), attempt.ok, score, stages, attempt.box)

    def _around_pins(self, locator: Locator, attempt: Attempt, pins: Pinned) -> Fit:
        def around(attempt: Attempt) -> tuple[Points, Array]:
            covariance, reference = self.calibration.covariance, self.placement.reference
            hand = self._hand(attempt.points)
            handed = replace(pins, points=pins.points * hand)
            shape, radii = attempt.points * hand, self._radii(attempt)
            shape, radii = condition(shape, radii, handed, covariance, reference)
            return shape * hand, radii

        def merit(attempt: Attempt) -> tuple[bool, float]:
            return attempt.ok, -pins.distances(attempt.points).sum()

        missed = pins.distances(attempt.points) / self._radii(attempt)[pins.indices]
        if not attempt.ok or missed.max() > _ASTRAY:
            restarts = [
                locator.from_shape(around(attempt)[0], near=True),
                locator.from_shape(carry(attempt.points, pins)),
                locator.from_shape(
                    carry(
                        align(
                            self.placement.reference * self._hand(attempt.points), attempt.points
                        ),
                        pins,
                    )
                ),
            ]
            attempt = replace(max([attempt, *restarts], key=merit), box=attempt.box)
        points, radii = around(attempt)
        if not attempt.ok:
            points = carry(attempt.points, pins)
        fit = self._finish(attempt)
        return replace(fit, points=points, uncertainty=radii, stages=np.r_[fit.stages, [points]])

    def _checked_start(self, start: Points) -> Points:
        points = np.array(start, dtype=np.float64)
        if points.shape != (self.scheme.n_points, 2):
            raise ShapewrightError(
                f"The start shape is {points.shape}; this model needs ({self.scheme.n_points}, 2)."
            )
        placed = points[np.isfinite(points).all(axis=1)]
        if len(placed) < 2 or not np.ptp(placed, axis=0).any():
            raise ShapewrightError("The start shape needs two different points that are placed.")
        points[np.isinf(points)] = np.nan
        hand = self._hand(points)
        return self.shape_model.complete(points * hand) * hand

    def _hand(self, shape: Points) -> tuple[int, int]:
        """The factors that make a shape face as the model's own does."""
        other = self.placement.either_hand and is_reflected(shape, self.placement.reference)
        return (-1, 1) if other else (1, 1)


@dataclass(frozen=True)
class Training:
    """A model, and fits to its training samples that were made without them."""

    model: Model
    held_out: Mapping[int, Fit]
    """By position in the training samples."""
    problems: tuple[Problem, ...] = ()
    """The samples that were not learned from, and why."""


def _checked_image(image: Image) -> Image:
    shape, dtype = getattr(image, "shape", ()), getattr(image, "dtype", type(image).__name__)
    if dtype != np.uint8 or len(shape) < 2 or shape[2:] not in ((), (3,)) or 0 in shape:
        raise ShapewrightError(
            f"An image must be a uint8 array of height × width × 3, not {dtype} {shape}. "
            "Load it with read_image."
        )
    return image


def _checked_box(box: Box) -> Box:
    if len(box) != 4 or not all(map(math.isfinite, box)) or min(box[2], box[3]) <= 0:
        raise ShapewrightError(
            f"The box is {box}. Give (left, top, width, height), with a positive width and height."
        )
    return float(box[0]), float(box[1]), float(box[2]), float(box[3])
