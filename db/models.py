"""The project's trained models. The current one suggests landmarks in the editor."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sqlalchemy import ColumnElement, func, insert, select, update

from shapewright.db.project import Project
from shapewright.db.tables import models, runs


@dataclass(frozen=True)
class ModelRecord:
    id: int
    created_at: float
    name: str
    path: Path
    summary: Mapping[str, Any]
    automatic: bool
    current: bool
    point_ids: tuple[int, ...]
    """The scheme's points when the model was trained, in the model's order."""
    run_id: int | None


def add_model(
    project: Project,
    name: str,
    file: str,
    *,
    summary: Mapping[str, Any],
    point_ids: Sequence[int],
    automatic: bool = False,
    run_id: int | None = None,
) -> ModelRecord:
    """List a finished file from `project.keep_file("models", ...)`. It is not yet current."""
    row = insert(models).values(
        name=name,
        file=file,
        summary=summary,
        point_ids=list(point_ids),
        automatic=automatic,
        run_id=run_id,
    )
    with project.write() as connection:
        model_id = connection.execute(row.returning(models.c.id)).scalar_one()
        return _read(project, models.c.id == model_id)[0]


def next_number(project: Project) -> int:
    """One more than any model has had, removed ones included."""
    with project.read() as connection:
        return (connection.scalar(select(func.max(models.c.id))) or 0) + 1


def list_models(project: Project) -> list[ModelRecord]:
    """The newest first."""
    return _read(project)


def removed_models(project: Project) -> list[ModelRecord]:
    """Those that `restore_model` can bring back, the newest first."""
    return [record for record in _read(project, removed=True) if record.path.is_file()]


def get_model(project: Project, model_id: int) -> ModelRecord | None:
    return next(iter(_read(project, models.c.id == model_id)), None)


def current_model(project: Project) -> ModelRecord | None:
    return next(iter(_read(project, models.c.current)), None)


def make_current(project: Project, model_id: int) -> None:
    with project.write() as connection:
        connection.execute(update(models).values(current=models.c.id == model_id))


def ensure_current(project: Project) -> None:
    """If no model is the current one, the newest takes over."""
    if current_model(project) is None and (others := list_models(project)):
        make_current(project, others[0].id)


def remove_model(project: Project, model_id: int) -> None:
    """Take a model off the list. `restore_model` brings it back."""
    row = update(models).where(models.c.id == model_id)
    with project.write() as connection:
        connection.execute(row.values(removed_at=time.time(), current=False))
        ensure_current(project)


def restore_model(project: Project, model_id: int) -> None:
    with project.write() as connection:
        connection.execute(update(models).where(models.c.id == model_id).values(removed_at=None))
        if current_model(project) is None:
            make_current(project, model_id)


def prune_model(project: Project, record: ModelRecord) -> None:
    """Remove a model with its files. Its row stays, for the learning curve."""
    remove_model(project, record.id)
    files = select(models.c.file, runs.c.file).select_from(models.outerjoin(runs))
    needed = models.c.removed_at.is_(None) | ~models.c.automatic
    with project.read() as connection:
        own = set(connection.execute(files.where(models.c.id == record.id)).one())
        # The same labels and seed give the same bytes, and so the same file.
        shared = {file for row in connection.execute(files.where(needed)) for file in row}
    for file in filter(None, own - shared):
        (project.folder / file).unlink(missing_ok=True)


def learning_curve(project: Project) -> dict[int, float]:
    """The latest held-out error at each number of training objects, pruned models included."""
    query = select(models.c.summary).where(models.c.removed_at.is_(None) | models.c.automatic)
    with project.read() as connection:
        summaries = connection.scalars(query.order_by(models.c.id)).all()
    errors = {s["n_samples"]: s["held_out_error"] for s in summaries if s.get("held_out_error")}
    return dict(sorted(errors.items()))


def _read(
    project: Project, *conditions: ColumnElement[bool], removed: bool = False
) -> list[ModelRecord]:
    query = select(models).where(models.c.removed_at.is_not(None) == removed, *conditions)
    with project.read() as connection:
        return [
            ModelRecord(
                row.id,
                row.created_at,
                row.name,
                project.folder / row.file,
                row.summary,
                row.automatic,
                row.current,
                tuple(row.point_ids),
                row.run_id,
            )
            for row in connection.execute(query.order_by(models.c.id.desc()))
        ]
