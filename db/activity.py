"""What the revisions say about the work: its effort, and what was done last."""

from dataclasses import dataclass

from sqlalchemy import func, select

from shapewright.db.project import Project
from shapewright.db.tables import images, objects, revisions


@dataclass(frozen=True)
class Effort:
    image_id: int
    drags: int
    seconds: float


def effort_since(project: Project, since: float) -> list[Effort]:
    """The work on each image that was accepted in the editor after `since`, in that order."""
    accepted_at = func.min(revisions.c.id).filter(revisions.c.state == "accepted")
    query = (
        select(images.c.id, func.sum(revisions.c.drags), func.sum(revisions.c.seconds))
        .select_from(revisions.join(objects).join(images))
        .where(revisions.c.source == "editor", revisions.c.created_at >= since)
        .where(images.c.status == "labelled")
        .group_by(images.c.id)
        .having(accepted_at.is_not(None))
        .order_by(accepted_at)
    )
    with project.read() as connection:
        return [Effort(*row) for row in connection.execute(query)]


def latest_accepted(project: Project, limit: int) -> list[int]:
    """The ids of the revisions that became labels last, the newest first."""
    present = select(images.c.id).where(
        images.c.id == objects.c.image_id, images.c.removed_at.is_(None)
    )
    query = select(objects.c.accepted_id).where(
        objects.c.accepted_id.is_not(None), present.exists()
    )
    with project.read() as connection:
        return list(connection.scalars(query.order_by(objects.c.accepted_id.desc()).limit(limit)))


def last_revision_id(project: Project) -> int:
    """It changes whenever any landmark does, so it can key a cache."""
    with project.read() as connection:
        return connection.scalar(select(func.max(revisions.c.id))) or 0
