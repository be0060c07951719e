"""Import batches. Images and revisions carry their batch's id, so that it can be undone."""

import time
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import chain
from typing import Any

from sqlalchemy import insert, select, update

from shapewright.db.images import ImageFilter, list_images, remove_images, update_images
from shapewright.db.objects import ObjectRecord, image_history, objects_in
from shapewright.db.project import Project
from shapewright.db.revisions import Edit, Revision, State, append_revision
from shapewright.db.tables import imports, objects, revisions


@dataclass(frozen=True)
class ImportRecord:
    id: int
    created_at: float
    source: str
    summary: Mapping[str, Any]
    undone_at: float | None


def add_import(project: Project, source: str, summary: Mapping[str, Any]) -> int:
    row = insert(imports).values(source=source, summary=summary).returning(imports.c.id)
    with project.write() as connection:
        return connection.execute(row).scalar_one()


def list_imports(project: Project) -> list[ImportRecord]:
    """The newest first."""
    with project.read() as connection:
        rows = connection.execute(select(imports).order_by(imports.c.id.desc()))
        return [ImportRecord(**row._mapping) for row in rows]


def undo_import(project: Project, import_id: int) -> None:
    """Take back what the batch brought. Objects that were edited since stay, with their images."""
    touched = select(objects.c.image_id).join(revisions).where(revisions.c.import_id == import_id)
    with project.write() as connection:
        batch = connection.execute(select(imports).where(imports.c.id == import_id)).one()
        brought = [image.id for image in list_images(project, ImageFilter(import_id=import_id))]
        found = objects_in(project, [*brought, *connection.scalars(touched.distinct())])
        for record in chain.from_iterable(found.values()):
            if record.head.import_id == import_id:
                _step_back(project, record)
        worked_on = {
            record.image_id
            for record in chain.from_iterable(found.values())
            if record.head.created_at > batch.created_at
            and record.head.import_id != import_id
            and record.head.source != "model"
        }
        remove_images(project, [image_id for image_id in brought if image_id not in worked_on])
        _clear_details(project, batch.summary.get("details", {}))
        connection.execute(
            update(imports).where(imports.c.id == import_id).values(undone_at=time.time())
        )


def _clear_details(project: Project, filled: Mapping[str, Mapping[str, Any]]) -> None:
    """Empty the fields that the batch filled in on earlier images, unless they changed since."""
    changes = {
        image.id: {k: None for k, v in filled[str(image.id)].items() if getattr(image, k) == v}
        for image in list_images(project, ImageFilter(ids=[int(key) for key in filled]))
    }
    update_images(project, changes)


def _step_back(project: Project, record: ObjectRecord) -> None:
    head = record.head
    history = (r for r in image_history(project, record.image_id) if r.object_id == record.id)
    earlier = [r for r in history if r.import_id != head.import_id]
    for revision, state in _states_to_restore(head, earlier):
        edit = Edit(
            record.image_id,
            revision.landmarks,
            "restore",
            state,
            object_key=record.key,
            parent_key=head.key,
            action="Undid an import",
            import_id=revision.import_id if earlier else None,
        )
        head = append_revision(project, edit)


def _states_to_restore(head: Revision, earlier: list[Revision]) -> list[tuple[Revision, State]]:
    """The label from before the import, and then any draft that lay over it."""
    if not earlier:
        return [(head, "removed")]
    before = earlier[0]
    if before.state != "draft":
        return [(before, before.state)]
    label = next((revision for revision in earlier if revision.state != "draft"), before)
    if label.state == "accepted":
        return [(label, "accepted"), (before, "draft")]
    return [(before, "withdrawn")]
