"""The project's landmark scheme. Points keep their ids through every change to it."""

from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import insert, select

from shapewright.db.project import Project
from shapewright.db.tables import schemes
from shapewright.engine.errors import ShapewrightError
from shapewright.engine.records import Scheme


@dataclass(frozen=True)
class StoredScheme:
    id: int
    scheme: Scheme
    point_ids: tuple[int, ...]
    created_at: float = 0.0


def current_scheme(project: Project) -> StoredScheme | None:
    return next(iter(scheme_history(project, limit=1)), None)


def scheme_history(project: Project, limit: int | None = None) -> list[StoredScheme]:
    """Every version of the scheme, the newest first."""
    with project.read() as connection:
        rows = connection.execute(select(schemes).order_by(schemes.c.id.desc()).limit(limit))
        return [
            StoredScheme(
                row.id, Scheme.from_json(row.definition), tuple(row.point_ids), row.created_at
            )
            for row in rows
        ]


def save_scheme(
    project: Project, scheme: Scheme, point_ids: Sequence[int | None] | None = None
) -> StoredScheme:
    """Make `scheme` the project's.

    `point_ids` says which existing point each one is, with None for a new point. Without it, a
    scheme of the same length keeps the points in order, and any other starts with new points.
    """
    with project.write() as connection:
        current = current_scheme(project)
        if point_ids is None:
            same = current is not None and current.scheme.n_points == scheme.n_points
            point_ids = current.point_ids if current and same else [None] * scheme.n_points
        used = connection.scalars(select(schemes.c.point_ids))
        last = max((max(ids, default=0) for ids in used), default=0)
        fresh = iter(range(last + 1, last + 1 + scheme.n_points))
        ids = tuple(next(fresh) if known is None else known for known in point_ids)
        if len(set(ids)) != scheme.n_points or len(ids) != scheme.n_points:
            raise ShapewrightError(f"The scheme needs {scheme.n_points} different point ids.")
        if current and (current.scheme, current.point_ids) == (scheme, ids):
            return current
        connection.execute(insert(schemes).values(definition=scheme.to_json(), point_ids=ids))
        return scheme_history(project, limit=1)[0]
