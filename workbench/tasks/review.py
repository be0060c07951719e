"""Probable errors among a project's labels, from fits that were made without them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from shapewright.db.activity import last_revision_id
from shapewright.db.images import ImageFilter
from shapewright.db.labels import Label, accepted_labels, count_labels
from shapewright.db.landmarks import rearrange
from shapewright.db.models import get_model, list_models
from shapewright.db.objects import objects_in
from shapewright.db.project import Project
from shapewright.db.revisions import Edit, append_revision
from shapewright.db.schemes import StoredScheme, current_scheme
from shapewright.db.settings import get_setting, set_setting
from shapewright.engine.errors import ShapewrightError
from shapewright.engine.records import Array, Points
from shapewright.engine.review import Suspect, find_label_errors
from shapewright.workbench.tasks.held_out import HeldOut, held_out_of
from shapewright.workbench.tasks.shapes import FIRST_LABELS, MANY_LABELS

_CLEARED_SETTING = "cleared in review"


@dataclass(frozen=True, eq=False)
class Finding:
    label: Label
    suspect: Suspect
    predicted: Points

    @property
    def probable(self) -> bool:
        return self.suspect.score > 1


@dataclass(frozen=True, eq=False)
class Review:
    findings: Sequence[Finding]
    """The most suspect first."""
    unchecked: int
    """Labels that the model has no held-out fit for, as a rule because they are newer."""
    cleared: int = 0


def review_labels(project: Project, everything: bool = False) -> Review | None:
    """The labels as they are now, so a corrected one drops out. None until a model can judge.

    Of very many labels only the worst fitted are reviewed, unless `everything` is asked for.
    """
    stored = current_scheme(project)
    ids = set(stored.point_ids) if stored else None
    model = next((m for m in list_models(project) if ids and ids <= set(m.point_ids)), None)
    if stored is None or model is None:
        return None
    count = count_labels(project)
    partly = count > MANY_LABELS and not everything
    review = _review(project, stored, model.id, partly, count, last_revision_id(project))
    if review is None:
        return None
    cleared = set(get_setting(project, _CLEARED_SETTING, []))
    findings = [found for found in review.findings if found.label.revision_id not in cleared]
    return replace(review, findings=findings, cleared=len(review.findings) - len(findings))


def slip_in(project: Project, object_id: int) -> Finding | None:
    """The review's finding on this object, if its label is probably wrong."""
    review = review_labels(project)
    findings = review.findings if review else ()
    return next((f for f in findings if f.label.object_id == object_id and f.probable), None)


def put_in_order(project: Project, finding: Finding) -> None:
    """Renumber a label's points as the finding proposes. Its history keeps the old numbering."""
    label, order = finding.label, list(finding.suspect.order or ())
    with project.write():
        stored, records = current_scheme(project), objects_in(project, [label.image_id])
        record = next((r for r in records[label.image_id] if r.head.id == label.revision_id), None)
        if record is None or stored is None or stored.scheme != label.sample.scheme:
            raise ShapewrightError(f"{label.sample.name} was edited meanwhile. Look at it again.")
        marks = record.head.landmarks.arranged(stored.point_ids)
        marks = replace(
            marks,
            points=marks.points[order],
            origins=marks.origins[order],
            hidden=marks.hidden[order],
        )
        edit = Edit(label.image_id, marks, "editor", "accepted", record.key, record.head.key)
        append_revision(project, replace(edit, action="Put points in order"))


def clear(project: Project, label: Label) -> None:
    """A person found this label right. It is left out until it changes."""
    with project.write():
        cleared = get_setting(project, _CLEARED_SETTING, [])
        set_setting(project, _CLEARED_SETTING, [*cleared, label.revision_id])


def forget_cleared(project: Project) -> None:
    set_setting(project, _CLEARED_SETTING, [])


@lru_cache(maxsize=2)
def _review(
    project: Project, stored: StoredScheme, model_id: int, partly: bool, count: int, _version: int
) -> Review | None:
    model = get_model(project, model_id)
    held_out = model and held_out_of(project, model)
    if not model or not held_out:
        return None
    chosen = _worst_and_ordinary(held_out) if partly else np.arange(len(held_out.ok))
    where = ImageFilter(ids=held_out.image_ids[chosen].tolist() if partly else None)
    labels = accepted_labels(project, where)
    rows = dict(zip(held_out.object_ids[chosen].tolist(), chosen.tolist(), strict=True))
    ids = model.point_ids, stored.point_ids
    fits = {}
    for index, label in enumerate(labels):
        if label.object_id in rows:
            fit = held_out.fit(rows[label.object_id])
            points, radii = rearrange(fit.points, *ids), rearrange(fit.uncertainty, *ids)
            fits[index] = replace(fit, points=points, uncertainty=radii, stages=points[None])
    suspects = find_label_errors([label.sample for label in labels], fits) if fits else []
    findings = [Finding(labels[s.index], s, fits[s.index].points) for s in suspects]
    return Review(findings, max(count - len(held_out.ok), 0) if partly else count - len(fits))


def _worst_and_ordinary(held_out: HeldOut) -> Array:
    """Rows with the largest misses, and more from all over, which show what a usual miss is."""
    worst = np.argsort(-np.fmax.reduce(held_out.errors, axis=1))[: FIRST_LABELS // 3]
    ordinary = np.linspace(0, len(held_out.ok) - 1, FIRST_LABELS - len(worst), dtype=int)
    return np.union1d(worst, ordinary)
