"""What suggests landmarks in the editor: the project's model, the starter, or the last shape."""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from threading import Lock
from typing import Literal

import numpy as np

from shapewright.db.activity import latest_accepted
from shapewright.db.labels import labels_at
from shapewright.db.landmarks import rearrange
from shapewright.db.models import current_model
from shapewright.db.project import Project
from shapewright.db.schemes import StoredScheme, current_scheme
from shapewright.engine.carrying import (
    POINTS_THAT_FIX_A_POSE,
    boxed,
    carry_shape,
    filled,
    laid_on,
    pins_of,
    reoriented,
)
from shapewright.engine.errors import ShapewrightError
from shapewright.engine.fitting.model import Model
from shapewright.engine.fitting.starter import adapt_starter
from shapewright.engine.flipping import fit_either_hand, fit_flipped
from shapewright.engine.inference import infer_scheme
from shapewright.engine.records import Array, Box, Fit, Image, Pins, Points, Sample
from shapewright.workbench.tasks.training import open_model
from shapewright.workbench.tasks.wording import counted

_RECENT_LABELS = 5
_adapting = Lock()  # Several requests follow each accepted image, and one adaptation serves all.


def refit(model: Model, image: Image, points: Points, pins: Pins) -> Fit:
    """What a drag does: fit around all the person's `pins`, from the `points` before the drag."""
    return fit_either_hand(model, image, points, pins)


@dataclass(frozen=True, eq=False)
class Suggestion:
    """In the order of the project's scheme; NaN where there is nothing to suggest."""

    points: Points
    radii: Array
    ok: bool = True


@dataclass(frozen=True, eq=False)
class Assistant:
    kind: Literal["none", "last shape", "starter", "model"]
    label: str
    stamp: str
    """Changes whenever the suggestions would."""
    point_ids: tuple[int, ...] = ()
    example: Sample | None = None
    """The last accepted object. It supplies the points that the model does not know."""
    model: Model | None = None
    model_point_ids: tuple[int, ...] = ()


def assistant_of(project: Project) -> Assistant:
    with project.read():
        stored, record = current_scheme(project), current_model(project)
        recent = tuple(latest_accepted(project, _RECENT_LABELS))
    if stored is None:
        return Assistant("none", "No scheme yet", "")
    if record and len(set(record.point_ids) & set(stored.point_ids)) >= POINTS_THAT_FIX_A_POSE:
        # Labelling goes on without a model whose file is lost; the next training replaces it.
        with suppress(ShapewrightError):
            return Assistant(
                "model",
                f"Suggestions from {record.name}, "
                f"trained on {counted(record.summary['n_samples'], 'label')}",
                f"model {record.id}, scheme {stored.id}",
                stored.point_ids,
                _fullest(_samples(project, stored, recent)),
                open_model(record),
                record.point_ids,
            )
    with _adapting:
        return _untrained_assistant(project, stored, recent)


def suggest_all(assistant: Assistant, image: Image) -> list[Suggestion]:
    """One for each object found, from left to right, or else a single guess that is not `ok`."""
    if (model := assistant.model) is not None:
        fits = model.fit_all(image) or fit_flipped(model, image) or [model.fit(image)]
        fits.sort(key=lambda fit: fit.points[:, 0].mean())
        return [_from_fit(assistant, fit) for fit in fits]
    if assistant.example is not None:
        return [_without_radii(laid_on(assistant.example, image))]
    return []


def suggest_around(
    assistant: Assistant,
    image: Image,
    placed: Points,
    start: Points | None = None,
    box: Box | None = None,
) -> Suggestion:
    """Fit one object around the points that a person `placed`; the others are NaN there."""
    if start is not None:
        start = np.where(np.isnan(start), placed, start)
        if assistant.example is not None and assistant.kind != "starter":
            start = reoriented(start, placed, assistant.example, image)
    if assistant.model is None:
        return _without_radii(_carried(assistant, image, placed, start, box))
    ids, model_ids = assistant.point_ids, assistant.model_point_ids
    pins = pins_of(rearrange(placed, ids, model_ids))
    if start is None:
        return _from_fit(assistant, assistant.model.fit(image, box, pins))
    known = rearrange(start, ids, model_ids)
    if len(pins_of(known)) < POINTS_THAT_FIX_A_POSE:
        return _without_radii(placed)
    return _from_fit(assistant, refit(assistant.model, image, known, pins))


@lru_cache(maxsize=4)
def _untrained_assistant(
    project: Project, stored: StoredScheme, recent: tuple[int, ...]
) -> Assistant:
    samples = _samples(project, stored, recent)
    stamp = f"labels {recent}, scheme {stored.id}"
    ids, example = stored.point_ids, _fullest(samples)
    # The starter refuses what it cannot be mapped onto, and the last shape then serves.
    with suppress(ShapewrightError):
        scheme = infer_scheme(samples) if samples else stored.scheme
        if scheme.is_face:
            model = adapt_starter([replace(sample, scheme=scheme) for sample in samples], scheme)
            label = "Suggestions from the starter model for faces"
            return Assistant("starter", label, stamp, ids, example, model, ids)
    if example is None:
        return Assistant("none", "Suggestions begin after the first image", stamp, ids)
    label = "Suggestions from the last shape, until a model is trained"
    return Assistant("last shape", label, stamp, ids, example)


@lru_cache(maxsize=4)
def _samples(project: Project, stored: StoredScheme, recent: tuple[int, ...]) -> list[Sample]:
    labels = labels_at(project, recent)
    samples = [labels[revision].sample for revision in recent]
    return [s for s in samples if s.scheme == stored.scheme and np.isfinite(s.points).any()]


def _fullest(samples: list[Sample]) -> Sample | None:
    return max(samples, key=lambda sample: np.isfinite(sample.points).sum(), default=None)


def _from_fit(assistant: Assistant, fit: Fit) -> Suggestion:
    model_ids, ids = assistant.model_point_ids, assistant.point_ids
    points = rearrange(fit.points, model_ids, ids)
    if assistant.example is not None:
        points = filled(points, assistant.example.points)
    return Suggestion(points, rearrange(fit.uncertainty, model_ids, ids), fit.ok)


def _carried(
    assistant: Assistant, image: Image, placed: Points, start: Points | None, box: Box | None
) -> Points:
    """The last shape, taken along by the person's points."""
    example = assistant.example
    if start is None:
        if example is None:
            raise ShapewrightError("Suggestions begin after the first image. Place its points.")
        start = laid_on(example, image) if box is None else boxed(example.points, box)
    elif example is not None:
        start = filled(start, example.points)
    return carry_shape(start, placed)


def _without_radii(points: Points) -> Suggestion:
    return Suggestion(points, np.full(len(points), np.nan))
