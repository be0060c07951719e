"""Where an image stands among the others, and which images still wait for labels."""

from collections.abc import Collection
from dataclasses import dataclass

from sqlalchemy import ColumnElement, func, select, tuple_

from shapewright.db.project import Project
from shapewright.db.queries import among
from shapewright.db.tables import images

_PRESENT = images.c.removed_at.is_(None)
_WAITING = _PRESENT, images.c.status.in_(["unlabelled", "draft"]), ~images.c.skipped
_ORDER = images.c.sort_key, images.c.id


@dataclass(frozen=True)
class Place:
    """In the order of names, counted from 1."""

    position: int
    total: int
    previous: int | None
    next: int | None


def place_of(project: Project, image_id: int) -> Place:
    own = _order_of(project, image_id)
    ids, count = select(images.c.id).where(_PRESENT), select(func.count()).where(_PRESENT)
    earlier, later = tuple_(*_ORDER) < own, tuple_(*_ORDER) > own
    with project.read() as connection:
        return Place(
            connection.execute(count.where(earlier)).scalar_one() + 1,
            connection.execute(count).scalar_one(),
            connection.scalar(ids.where(earlier).order_by(*(c.desc() for c in _ORDER)).limit(1)),
            connection.scalar(ids.where(later).order_by(*_ORDER).limit(1)),
        )


def waiting_ids(project: Project, among_ids: Collection[int] | None = None) -> list[int]:
    """The images that are neither labelled nor skipped."""
    query = select(images.c.id).where(*_WAITING).order_by(images.c.id)
    if among_ids is not None:
        query = query.where(among(images.c.id, among_ids))
    with project.read() as connection:
        return list(connection.scalars(query))


def most_urgent(project: Project, besides: Collection[int]) -> int | None:
    """The image with the highest priority above 0, even if it is labelled."""
    urgent = _PRESENT, images.c.priority > 0, ~images.c.skipped, ~among(images.c.id, besides)
    query = select(images.c.id).where(*urgent).order_by(images.c.priority.desc()).limit(1)
    with project.read() as connection:
        return connection.scalar(query)


def next_waiting(project: Project, after: int | None, besides: Collection[int]) -> int | None:
    """The first waiting image after `after` in the order of names, going round at the end."""
    query = select(images.c.id).where(*_WAITING, ~among(images.c.id, besides))
    query = query.order_by(*_ORDER).limit(1)
    with project.read() as connection:
        later = after and connection.scalar(
            query.where(tuple_(*_ORDER) > _order_of(project, after))
        )
        return later or connection.scalar(query)


def _order_of(project: Project, image_id: int) -> ColumnElement:
    with project.read() as connection:
        sort_key = connection.scalar(select(images.c.sort_key).where(images.c.id == image_id))
    return tuple_(sort_key or "", image_id)
