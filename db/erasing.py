"""Deleting rows for good, and finding what depends on them."""

from collections.abc import Sequence
from contextlib import closing

from sqlalchemy import delete, select, update

from shapewright.db.models import ensure_current
from shapewright.db.project import DATABASE, Project, connect
from shapewright.db.queries import among
from shapewright.db.settings import get_setting
from shapewright.db.tables import images, imports, models, run_inputs, runs

_SECONDS_FOR_READERS = 10


def runs_that_read(project: Project, image_ids: Sequence[int]) -> set[int]:
    query = select(run_inputs.c.run_id).where(among(run_inputs.c.image_id, image_ids))
    with project.read() as connection:
        return set(connection.scalars(query.distinct()))


def files_in_use(project: Project) -> set[str]:
    """The relative paths that rows refer to, removed rows included."""
    sources = runs.c.settings["source"].as_string()
    queries = (
        *(select(table.c.file) for table in (images, models, runs)),
        select(sources).where(runs.c.kind == "track", sources.like("videos/%")),
    )
    with project.read() as connection:
        files = {file for query in queries for file in connection.scalars(query)}
        return {*files, get_setting(project, "wireframe", {}).get("file")} - {None}


def delete_rows(
    project: Project, image_ids: Sequence[int], model_ids: Sequence[int], run_ids: Sequence[int]
) -> None:
    """An image takes its objects and their revisions with it, and a model its training run."""
    with project.write() as connection:
        gone = delete(models).where(among(models.c.id, model_ids)).returning(models.c.run_id)
        trainings = filter(None, connection.scalars(gone).all())
        connection.execute(delete(runs).where(among(runs.c.id, [*run_ids, *trainings])))
        connection.execute(delete(images).where(among(images.c.id, image_ids)))
        _forget_imported_details(project, {str(image_id) for image_id in image_ids})
        ensure_current(project)


def scrub(project: Project) -> None:
    """Rewrite the database and empty its log, where deleted rows would stay readable."""
    with closing(connect(project.folder / DATABASE)) as database:
        database.execute("VACUUM")
        database.execute(f"PRAGMA busy_timeout = {1000 * _SECONDS_FOR_READERS}")
        database.execute("PRAGMA wal_checkpoint(TRUNCATE)")


def _forget_imported_details(project: Project, image_ids: set[str]) -> None:
    """An import notes the people that it filled in, so that it can be undone."""
    with project.write() as connection:
        for batch in connection.execute(select(imports)).all():
            if image_ids & (details := batch.summary.get("details", {})).keys():
                kept = {key: value for key, value in details.items() if key not in image_ids}
                row = update(imports).where(imports.c.id == batch.id)
                connection.execute(row.values(summary=batch.summary | {"details": kept}))
