"""The project's trained models. The current one suggests landmarks in the editor."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sqlalchemy import ColumnElement, insert, select, update

from shapewright.db.project import Project
from shapewright.db.tables import models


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


def list_models(project: Project) -> list[ModelRecord]:
    """The newest first."""
    return _read(project)


def get_model(project: Project, model_id: int) -> ModelRecord | None:
    return next(iter(_read(project, models.c.id == model_id)), None)


def current_model(project: Project) -> ModelRecord | None:
    return next(iter(_read(project, models.c.current)), None)


def make_current(project: Project, model_id: int) -> None:
    with project.write() as connection:
        connection.execute(update(models).values(current=models.c.id == model_id))


def _read(project: Project, *conditions: ColumnElement[bool]) -> list[ModelRecord]:
    query = select(models).where(models.c.removed_at.is_(None), *conditions)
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
