"""A consistent copy of the database while others write to it, and checking such a copy."""

from contextlib import closing
from pathlib import Path

from sqlalchemy import select, update

from shapewright.db.erasing import files_in_use
from shapewright.db.jobs import ACTIVE
from shapewright.db.project import DATABASE, KEPT_FILE, Project, connect, open_project
from shapewright.db.tables import images, jobs, models, runs


def snapshot(project: Project, folder: Path) -> dict[str, str]:
    """Copy the database, as of one moment, into `folder`. Returns the copy's `files_needed`."""
    with closing(connect(project.folder / DATABASE)) as live:
        # Unlike a copy of the pages, this leaves out what was deleted.
        live.execute("VACUUM INTO ?", [str(folder / DATABASE)])
    with closing(connect(folder / DATABASE)) as copy:
        copy.execute("PRAGMA journal_mode = WAL")
    with closing(open_project(folder)) as copied:
        with copied.write() as connection:
            connection.execute(
                update(jobs).where(jobs.c.state.in_(ACTIVE)), {"state": "interrupted"}
            )
        return files_needed(copied)


def files_needed(project: Project) -> dict[str, str]:
    """The name of each image, listed model and result, by its file."""
    results = select(runs.c.file, "The results of run " + runs.c.id.cast(runs.c.name.type))
    pruned = select(models.c.run_id).where(
        models.c.removed_at.is_not(None), models.c.run_id.is_not(None)
    )
    queries = (
        select(images.c.file, images.c.name),
        select(models.c.file, models.c.name).where(models.c.removed_at.is_(None)),
        results.where(runs.c.file.is_not(None), runs.c.id.not_in(pruned)),
    )
    with project.read() as connection:
        return {row[0]: row[1] for query in queries for row in connection.execute(query)}


def is_sound(project: Project) -> bool:
    """Whether the database is undamaged, and refers to no file outside the project."""
    with project.read() as connection:
        verdict = connection.exec_driver_sql("PRAGMA quick_check").scalar()
        return verdict == "ok" and all(map(KEPT_FILE.fullmatch, files_in_use(project)))
