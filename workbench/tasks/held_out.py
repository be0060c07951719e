"""Fits that a model made without having learned from them, stored beside it at training."""

import io
from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Self

import numpy as np

from shapewright.db.images import ImageFilter, list_images
from shapewright.db.labels import Label
from shapewright.db.models import ModelRecord
from shapewright.db.objects import objects_in
from shapewright.db.project import Project
from shapewright.db.runs import get_run
from shapewright.engine.evaluation import point_errors
from shapewright.engine.records import Array, Fit, Scheme


@dataclass(frozen=True, eq=False)
class HeldOut:
    """One row for each labelled object, with points in the order of the model's scheme."""

    image_ids: Array
    object_ids: Array
    revision_ids: Array
    in_test: Array
    """True for the test split; the other rows were held out in turn during training."""
    labels: Array
    """`(m, n, 2)`, as they were at training."""
    stages: Array
    """The `(k, n, 2)` stages of all fits, end to end. Row i has `bounds[i]` to `bounds[i + 1]`."""
    bounds: Array
    uncertainty: Array
    ok: Array
    scores: Array
    boxes: Array
    """`(m, 4)`, NaN for a fit that started from no box."""
    errors: Array
    """`(m, n)`, in percent of the reference length."""
    object_errors: Array
    start_errors: Array
    """`(m,)`: the mean error of the start shape."""

    @classmethod
    def gather(cls, labels: Sequence[Label], fits: Sequence[Fit], scheme: Scheme) -> Self:
        pairs = [(fit, label.sample.points) for fit, label in zip(fits, labels, strict=True)]
        errors = np.array([point_errors(fit.points, truth, scheme) for fit, truth in pairs])
        starts = np.array([point_errors(fit.stages[0], truth, scheme) for fit, truth in pairs])
        return cls(
            image_ids=np.array([label.image_id for label in labels], int),
            object_ids=np.array([label.object_id for label in labels], int),
            revision_ids=np.array([label.revision_id for label in labels], int),
            in_test=np.array([label.sample.split == "test" for label in labels], bool),
            labels=np.array([truth for _, truth in pairs], np.float32),
            stages=np.array([stage for fit in fits for stage in fit.stages], np.float32),
            bounds=np.cumsum([0, *(len(fit.stages) for fit in fits)]),
            uncertainty=np.array([fit.uncertainty for fit in fits], np.float32),
            ok=np.array([fit.ok for fit in fits], bool),
            scores=np.array([fit.score for fit in fits], float),
            boxes=np.array([(np.nan,) * 4 if f.box is None else f.box for f in fits], float),
            errors=errors.astype(np.float32),
            object_errors=mean_of_present(errors, axis=-1),
            start_errors=mean_of_present(starts, axis=-1),
        )

    def fit(self, row: int) -> Fit:
        stages = self.stages[self.bounds[row] : self.bounds[row + 1]].astype(float)
        left, top, width, height = self.boxes[row].tolist()
        box = None if np.isnan(left) else (left, top, width, height)
        ok, score = bool(self.ok[row]), float(self.scores[row])
        return Fit(stages[-1], self.uncertainty[row], ok, score, stages, box)

    @cached_property
    def mean_by_point(self) -> Array:
        return mean_of_present(self.errors, axis=0)

    @cached_property
    def worst_first(self) -> Array:
        return np.argsort(-self.object_errors, kind="stable")

    def to_bytes(self) -> bytes:
        data = io.BytesIO()
        np.savez(data, **{field.name: getattr(self, field.name) for field in fields(self)})
        return data.getvalue()


def held_out_of(project: Project, model: ModelRecord) -> HeldOut | None:
    """None for a model that was not trained in this project, or whose results are gone."""
    path = None if model.run_id is None else get_run(project, model.run_id).path
    return _load(path) if path is not None and path.is_file() else None


def present_rows(project: Project, held_out: HeldOut) -> Array:
    """Worst first, without the images that were removed since."""
    removed = [image.id for image in list_images(project, ImageFilter(removed=True))]
    rows = held_out.worst_first
    return rows[~np.isin(held_out.image_ids[rows], removed)]


def edited_since(project: Project, held_out: HeldOut, row: int) -> bool:
    image_id = int(held_out.image_ids[row])
    accepted = [record.accepted_id for record in objects_in(project, [image_id])[image_id]]
    return held_out.revision_ids[row] not in accepted


def mean_of_present(values: Array, axis: int | None = None) -> Array:
    """The mean without NaN; NaN, and no warning, where nothing is left."""
    present = np.isfinite(values)
    with np.errstate(invalid="ignore"):
        return values.sum(axis, where=present) / present.sum(axis)


@lru_cache(maxsize=2)
def _load(path: Path) -> HeldOut:
    with np.load(path) as arrays:
        return HeldOut(**{field.name: arrays[field.name] for field in fields(HeldOut)})
