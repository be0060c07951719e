"""Accepted landmarks, as the samples that the engine takes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from sqlalchemy import ColumnElement, Row, func, select

from shapewright.db.images import ALL_IMAGES, ImageFilter
from shapewright.db.landmarks import Landmarks
from shapewright.db.project import Project
from shapewright.db.queries import among
from shapewright.db.schemes import StoredScheme, current_scheme
from shapewright.db.tables import images, objects, revisions
from shapewright.engine.records import Sample

_REMOVED = select(images.c.id).where(images.c.removed_at.is_not(None))


@dataclass(frozen=True, eq=False)
class Label:
    """A sample in the project's current scheme, and where in the store it came from."""

    image_id: int
    object_id: int
    revision_id: int
    sample: Sample


def accepted_labels(project: Project, where: ImageFilter = ALL_IMAGES) -> list[Label]:
    """Every accepted object that has a point of the scheme, in the order of image names."""
    labels = _read(project, revisions.c.id == objects.c.accepted_id, *where.conditions())
    return [label for label in labels if np.isfinite(label.sample.points).any()]


def labels_at(project: Project, revision_ids: Sequence[int]) -> dict[int, Label]:
    """The labels as a run read them, by revision id."""
    labels = _read(project, among(revisions.c.id, revision_ids))
    return {label.revision_id: label for label in labels}


def count_labels(project: Project, where: ImageFilter = ALL_IMAGES) -> int:
    accepted = select(func.count()).where(objects.c.accepted_id.is_not(None))
    with project.read() as connection:
        if where == ALL_IMAGES:
            # Few images are removed, so subtracting theirs spares a look at every other image.
            removed = accepted.where(objects.c.image_id.in_(_REMOVED))
            every, gone = (connection.execute(each).scalar_one() for each in (accepted, removed))
            return every - gone
        query = accepted.select_from(objects.join(images)).where(*where.conditions())
        return connection.execute(query).scalar_one()


def spread_of_labels(project: Project, limit: int) -> tuple[int, ...]:
    """The revision ids of all accepted labels, or of `limit` of them from all over the project."""
    removed = select(objects.c.id).where(objects.c.image_id.in_(_REMOVED))
    query = select(objects.c.accepted_id)
    query = query.where(objects.c.accepted_id.is_not(None), objects.c.id.not_in(removed))
    # Multiplying by a large prime shuffles the ids, the same way each time.
    shuffled = query.order_by(objects.c.id * 2654435761 % 2**32).limit(limit)
    with project.read() as connection:
        return tuple(sorted(connection.scalars(shuffled)))


def has_landmarks(project: Project) -> bool:
    """Whether any image, even a removed one, has landmarks that depend on the scheme."""
    query = select(images.c.id).where(images.c.status != "unlabelled").limit(1)
    with project.read() as connection:
        return connection.scalar(query) is not None


def _read(project: Project, *conditions: ColumnElement[bool]) -> list[Label]:
    query = (
        select(images, *revisions.c["object_id", "points", "details"], revisions.c.id.label("rev"))
        .select_from(images.join(objects).join(revisions, revisions.c.object_id == objects.c.id))
        .where(*conditions)
        .order_by(images.c.sort_key, images.c.id, objects.c.id)
    )
    with project.read() as connection:
        if (stored := current_scheme(project)) is None:
            return []
        return [
            Label(row.id, row.object_id, row.rev, _sample(project, row, stored))
            for row in connection.execute(query)
        ]


def _sample(project: Project, row: Row[Any], stored: StoredScheme) -> Sample:
    landmarks = Landmarks.from_columns(row.points, row.details).arranged(stored.point_ids)
    return Sample(
        path=project.folder / row.file,
        points=landmarks.labels,
        scheme=stored.scheme,
        name=row.name,
        box=landmarks.box,
        hidden=tuple(np.flatnonzero(landmarks.hidden).tolist()),
        scale=row.scale,
        curves=landmarks.curves,
        specimen=landmarks.specimen,
        image_size=(row.width, row.height),
        person=row.person,
        session=row.session,
        split=row.split,
    )
