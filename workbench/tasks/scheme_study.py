"""What the labels say about their scheme: the mean shape, mirror pairs, and if it is a face."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from shapewright.db.activity import latest_accepted
from shapewright.db.labels import Label, labels_at
from shapewright.db.project import Project
from shapewright.db.schemes import StoredScheme
from shapewright.engine.carrying import POINTS_THAT_FIX_A_POSE
from shapewright.engine.flipping import facing_alike
from shapewright.engine.inference import infer_scheme
from shapewright.engine.records import Points, Scheme
from shapewright.engine.schemes import mean_shape
from shapewright.workbench.tasks.scheme import Plan, last_mirror

_LABELS_LOOKED_AT = 200


@dataclass(frozen=True, eq=False)
class Study:
    """What the latest labels say about the scheme."""

    labels: Sequence[Label]
    mean_shape: Points | None
    inferred: Scheme
    """The scheme, with whether these are faces and the mirror pairs as the labels have them."""


def study_scheme(project: Project, stored: StoredScheme) -> Study:
    return _study(project, stored, tuple(latest_accepted(project, _LABELS_LOOKED_AT)))


def as_inferred(stored: StoredScheme, study: Study) -> StoredScheme:
    """The scheme as training sees it: what was left open is worked out from the labels."""
    scheme = stored.scheme
    if scheme.is_face is not None:
        return stored
    mirror = scheme.mirror or study.inferred.mirror
    return replace(stored, scheme=replace(scheme, is_face=study.inferred.is_face, mirror=mirror))


def proposed_pairs(project: Project, stored: StoredScheme, study: Study) -> dict[int, int]:
    """The pairs that a person settled, and for the other points those of the mean shape."""
    proposed = Plan.of(replace(stored, scheme=study.inferred)).mirror
    settled = Plan.of(stored).mirror or last_mirror(project)
    return {i: j for i, j in (proposed or {}).items() if not {i, j} & set(settled)} | dict(settled)


@lru_cache(maxsize=2)
def _study(project: Project, stored: StoredScheme, revisions: tuple[int, ...]) -> Study:
    labels = [
        label
        for label in labels_at(project, revisions).values()
        if np.isfinite(label.sample.points[:, 0]).sum() > POINTS_THAT_FIX_A_POSE
    ]
    if not labels:
        return Study([], None, stored.scheme)
    shapes = np.array([label.sample.points for label in labels])
    mean = mean_shape(facing_alike(shapes, stored.scheme))
    open_scheme = replace(stored.scheme, is_face=None, mirror=None)
    inferred = infer_scheme([replace(label.sample, scheme=open_scheme) for label in labels])
    return Study(labels, mean, inferred)
