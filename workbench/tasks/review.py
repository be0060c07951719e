"""Probable errors among a project's labels, from fits that were made without them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

from shapewright.db.activity import last_revision_id
from shapewright.db.labels import Label, accepted_labels, count_labels
from shapewright.db.landmarks import rearrange
from shapewright.db.models import get_model, list_models
from shapewright.db.project import Project
from shapewright.db.schemes import StoredScheme, current_scheme
from shapewright.db.settings import get_setting, set_setting
from shapewright.engine.records import Points
from shapewright.engine.review import Suspect, find_label_errors
from shapewright.workbench.tasks.held_out import held_out_of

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


def review_labels(project: Project) -> Review | None:
    """The labels as they are now, so a corrected one drops out. None until a model can judge."""
    stored = current_scheme(project)
    ids = set(stored.point_ids) if stored else None
    model = next((m for m in list_models(project) if ids and ids <= set(m.point_ids)), None)
    if stored is None or model is None:
        return None
    review = _review(project, stored, model.id, last_revision_id(project), count_labels(project))
    if review is None:
        return None
    cleared = set(get_setting(project, _CLEARED_SETTING, []))
    findings = [found for found in review.findings if found.label.revision_id not in cleared]
    return replace(review, findings=findings, cleared=len(review.findings) - len(findings))


def clear(project: Project, label: Label) -> None:
    """A person found this label right. It is left out until it changes."""
    with project.write():
        cleared = get_setting(project, _CLEARED_SETTING, [])
        set_setting(project, _CLEARED_SETTING, [*cleared, label.revision_id])


def forget_cleared(project: Project) -> None:
    set_setting(project, _CLEARED_SETTING, [])


@lru_cache(maxsize=2)
def _review(
    project: Project, stored: StoredScheme, model_id: int, *_labels_version: int
) -> Review | None:
    model = get_model(project, model_id)
    held_out = model and held_out_of(project, model)
    if not model or not held_out:
        return None
    labels = accepted_labels(project)
    rows = {object_id: row for row, object_id in enumerate(held_out.object_ids.tolist())}
    ids = model.point_ids, stored.point_ids
    fits = {}
    for index, label in enumerate(labels):
        if label.object_id in rows:
            fit = held_out.fit(rows[label.object_id])
            points, radii = rearrange(fit.points, *ids), rearrange(fit.uncertainty, *ids)
            fits[index] = replace(fit, points=points, uncertainty=radii, stages=points[None])
    suspects = find_label_errors([label.sample for label in labels], fits) if fits else []
    findings = [Finding(labels[s.index], s, fits[s.index].points) for s in suspects]
    return Review(findings, len(labels) - len(fits))
