"""Appending revisions to an image's objects. Nothing here ever changes or deletes one.

An object has a head, the revision to edit, and may have an accepted revision, its label. A draft
moves only the head; the states `withdrawn` and `removed` are the two ways to take a label back.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal
from uuid import uuid4

from sqlalchemy import Connection, Row, bindparam, case, func, insert, select, update

from shapewright.db.landmarks import Landmarks
from shapewright.db.project import Project
from shapewright.db.tables import images, objects, revisions
from shapewright.engine.errors import ShapewrightError

Source = Literal["editor", "import", "model", "restore"]
State = Literal["draft", "accepted", "withdrawn", "removed"]


def new_key() -> str:
    return uuid4().hex


@dataclass(frozen=True, eq=False)
class Edit:
    """A revision to append."""

    image_id: int
    landmarks: Landmarks
    source: Source
    state: State
    object_key: str = field(default_factory=new_key)
    """A key that no object has makes a new one."""
    parent_key: str | None = None
    """The revision that the author started from."""
    key: str = field(default_factory=new_key)
    """An edit that arrives twice is stored once."""
    action: str = ""
    drags: int = 0
    seconds: float = 0.0
    import_id: int | None = None
    model_id: int | None = None


@dataclass(frozen=True, eq=False)
class Revision:
    id: int
    key: str
    created_at: float
    object_id: int
    parent_id: int | None
    rival_id: int | None
    """The head that this replaced unseen, as when two tabs edit one object."""
    source: Source
    state: State
    action: str
    import_id: int | None
    landmarks: Landmarks

    @classmethod
    def from_row(cls, row: Row[Any]) -> "Revision":
        landmarks = Landmarks.from_columns(row.points, row.details)
        names = (name for name in cls.__dataclass_fields__ if name != "landmarks")
        return cls(**{name: getattr(row, name) for name in names}, landmarks=landmarks)


def append_revision(project: Project, edit: Edit) -> Revision:
    """Make `edit` its object's head. A model's edit never replaces a person's."""
    with project.write() as connection:
        if stored := find_revision(project, edit.key):
            return stored
        object_id, head = _find_or_add_object(connection, edit)
        if head and edit.source == "model" and head.source != "model":
            return head
        parent = find_revision(project, edit.parent_key) if edit.parent_key else None
        row = _revision_row(edit, object_id, head)
        row["parent_id"] = parent.id if parent else None
        row["rival_id"] = head.id if head and head.id != row["parent_id"] else None
        revision = Revision.from_row(
            connection.execute(insert(revisions).returning(revisions), row).one()
        )
        pointers: dict[str, int | None] = {"head_id": revision.id}
        if edit.state != "draft":
            pointers["accepted_id"] = revision.id if edit.state == "accepted" else None
        connection.execute(update(objects).where(objects.c.id == object_id), pointers)
        _refresh_status(connection, [edit.image_id])
        return revision


def add_objects(project: Project, edits: Sequence[Edit]) -> None:
    """`append_revision` in bulk, for edits that each make a new object."""
    if not edits:
        return
    with project.write() as connection:
        before = connection.scalar(select(func.max(objects.c.id))) or 0
        added = objects.c.id > before
        connection.execute(
            insert(objects), [{"key": e.object_key, "image_id": e.image_id} for e in edits]
        )
        ids = connection.scalars(select(objects.c.id).where(added).order_by(objects.c.id)).all()
        connection.execute(
            insert(revisions), [_revision_row(e, id) for e, id in zip(edits, ids, strict=True)]
        )
        own = select(revisions.c.id).where(revisions.c.object_id == objects.c.id)
        accepted = own.where(revisions.c.state == "accepted")
        connection.execute(
            update(objects)
            .where(added)
            .values(head_id=own.scalar_subquery(), accepted_id=accepted.scalar_subquery())
        )
        _refresh_status(connection, {edit.image_id for edit in edits})


def find_revision(project: Project, key: str) -> Revision | None:
    with project.read() as connection:
        row = connection.execute(select(revisions).where(revisions.c.key == key)).first()
    return None if row is None else Revision.from_row(row)


def _find_or_add_object(connection: Connection, edit: Edit) -> tuple[int, Revision | None]:
    found = connection.execute(
        select(revisions, objects.c.image_id)
        .join(objects, objects.c.head_id == revisions.c.id)
        .where(objects.c.key == edit.object_key)
    ).first()
    if found is None:
        row = {"key": edit.object_key, "image_id": edit.image_id}
        return connection.execute(insert(objects).returning(objects.c.id), row).scalar_one(), None
    if found.image_id != edit.image_id:
        raise ShapewrightError(f"Object {edit.object_key} belongs to another image.")
    return found.object_id, Revision.from_row(found)


def _revision_row(edit: Edit, object_id: int, head: Revision | None = None) -> dict[str, Any]:
    # Points that left the scheme ride along, so that bringing them back loses nothing.
    landmarks = edit.landmarks.over(head.landmarks) if head else edit.landmarks
    copied = ("key", "source", "state", "action", "drags", "seconds", "import_id", "model_id")
    return {
        "object_id": object_id,
        **{name: getattr(edit, name) for name in copied},
        **landmarks.to_columns(),
    }


def _refresh_status(connection: Connection, image_ids: Iterable[int]) -> None:
    present = (
        select(objects.c.id)
        .join(revisions, revisions.c.id == objects.c.head_id)
        .where(objects.c.image_id == images.c.id)
    )
    status = case(
        (present.where(objects.c.accepted_id.is_not(None)).exists(), "labelled"),
        (present.where(revisions.c.state != "removed").exists(), "draft"),
        else_="unlabelled",
    )
    connection.execute(
        update(images).where(images.c.id == bindparam("image")).values(status=status),
        [{"image": image_id} for image_id in image_ids],
    )
