"""Runs: a training or an experiment, with all that it takes to repeat it."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sqlalchemy import Row, insert, select, update

from shapewright.db.project import Project
from shapewright.db.tables import run_inputs, runs


@dataclass(frozen=True)
class Run:
    id: int
    created_at: float
    kind: str
    name: str
    settings: Mapping[str, Any]
    seed: int
    result: Mapping[str, Any]
    path: Path | None
    """The part of the result that is too large for JSON."""


def add_run(
    project: Project,
    kind: str,
    *,
    settings: Mapping[str, Any],
    seed: int,
    inputs: Sequence[tuple[int, int | None]],
    result: Mapping[str, Any],
    file: str | None = None,
    name: str = "",
) -> Run:
    """`inputs` are the (image id, revision id) pairs read; `file` is from `project.keep_file`."""
    values = {"settings": settings, "seed": seed, "result": result, "file": file, "name": name}
    with project.write() as connection:
        row = connection.execute(insert(runs).values(kind=kind, **values).returning(runs)).one()
        read = [
            {"run_id": row.id, "position": position, "image_id": image, "revision_id": revision}
            for position, (image, revision) in enumerate(inputs)
        ]
        if read:
            connection.execute(insert(run_inputs), read)
    return _run(project, row)


def get_run(project: Project, run_id: int) -> Run:
    with project.read() as connection:
        return _run(project, connection.execute(select(runs).where(runs.c.id == run_id)).one())


def list_runs(project: Project, kind: str | None = None, *, removed: bool = False) -> list[Run]:
    """The newest first."""
    query = select(runs).where(runs.c.removed_at.is_not(None) == removed)
    if kind is not None:
        query = query.where(runs.c.kind == kind)
    with project.read() as connection:
        return [_run(project, row) for row in connection.execute(query.order_by(runs.c.id.desc()))]


def replace_result(
    project: Project, run_id: int, result: Mapping[str, Any], file: str | None
) -> None:
    with project.write() as connection:
        connection.execute(update(runs).where(runs.c.id == run_id).values(result=result, file=file))


def remove_run(project: Project, run_id: int) -> None:
    """Take a run off the list. `restore_run` brings it back."""
    _set_removed(project, run_id, time.time())


def restore_run(project: Project, run_id: int) -> None:
    _set_removed(project, run_id, None)


def _set_removed(project: Project, run_id: int, when: float | None) -> None:
    with project.write() as connection:
        connection.execute(update(runs).where(runs.c.id == run_id).values(removed_at=when))


def inputs_of(project: Project, run_id: int) -> list[tuple[int, int | None]]:
    """The (image id, revision id) pairs that the run read, in its order."""
    query = select(run_inputs).where(run_inputs.c.run_id == run_id).order_by(run_inputs.c.position)
    with project.read() as connection:
        return [(row.image_id, row.revision_id) for row in connection.execute(query)]


def _run(project: Project, row: Row[Any]) -> Run:
    path = project.folder / row.file if row.file else None
    return Run(row.id, row.created_at, row.kind, row.name, row.settings, row.seed, row.result, path)
