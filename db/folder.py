"""Telling a project's folder from others, without the wait for SQLAlchemy's import."""

from pathlib import Path

DATABASE = "project.sqlite"


def is_project(folder: str | Path) -> bool:
    return (Path(folder) / DATABASE).is_file()
