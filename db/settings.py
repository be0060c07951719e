"""A project's settings: JSON values by name."""

from typing import Any

from sqlalchemy import select
from sqlalchemy.dialects.sqlite import insert

from shapewright.db.project import Project
from shapewright.db.tables import settings


def get_setting(project: Project, name: str, default: Any = None) -> Any:
    with project.read() as connection:
        value = connection.scalar(select(settings.c.value).where(settings.c.name == name))
    return default if value is None else value


def set_setting(project: Project, name: str, value: Any) -> None:
    row = insert(settings).values(name=name, value=value)
    with project.write() as connection:
        connection.execute(row.on_conflict_do_update(["name"], set_={"value": row.excluded.value}))
