"""Reading the objects in images, and their history."""

from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import select

from shapewright.db.landmarks import Landmarks
from shapewright.db.project import Project
from shapewright.db.queries import among
from shapewright.db.revisions import Revision
from shapewright.db.tables import images, objects, revisions


@dataclass(frozen=True, eq=False)
class ObjectRecord:
    id: int
    key: str
    image_id: int
    head: Revision
    accepted_id: int | None
    """The revision that counts as the label: nearly always the head, or None."""


def objects_in(
    project: Project, image_ids: Sequence[int], *, removed: bool = False
) -> dict[int, list[ObjectRecord]]:
    """Each image's objects, the oldest first. With `removed`, those that were removed too."""
    query = (
        select(revisions, objects.c.key.label("object_key"), *objects.c["image_id", "accepted_id"])
        .join(objects, objects.c.head_id == revisions.c.id)
        .where(among(objects.c.image_id, image_ids))
        .order_by(objects.c.id)
    )
    found: dict[int, list[ObjectRecord]] = {image_id: [] for image_id in image_ids}
    with project.read() as connection:
        for row in connection.execute(query):
            if removed or row.state != "removed":
                head = Revision.from_row(row)
                found[row.image_id].append(
                    ObjectRecord(row.object_id, row.object_key, row.image_id, head, row.accepted_id)
                )
    return found


def image_history(project: Project, image_id: int) -> list[Revision]:
    """Every revision of every object that the image ever had, the newest first."""
    query = select(revisions).join(objects).where(objects.c.image_id == image_id)
    with project.read() as connection:
        rows = connection.execute(query.order_by(revisions.c.id.desc()))
        return [Revision.from_row(row) for row in rows]


def accepted_without(project: Project, point_ids: Sequence[int]) -> list[int]:
    """The images with a label in which one of these points is neither placed nor absent."""
    query = (
        select(images.c.id, revisions.c.points)
        .select_from(images.join(objects).join(revisions, revisions.c.id == objects.c.accepted_id))
        .where(images.c.removed_at.is_(None))
        .order_by(images.c.sort_key)
    )
    with project.read() as connection:
        lacking = (
            row.id
            for row in connection.execute(query)
            if not Landmarks.from_columns(row.points, {}).arranged(point_ids).origins.all()
        )
        return list(dict.fromkeys(lacking))
