"""Background jobs: the row through which a job's process and the app see each other."""

import time
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from sqlalchemy import insert, select, update

from shapewright.db.project import Project
from shapewright.db.tables import jobs

JobState = Literal["queued", "running", "done", "failed", "cancelled", "interrupted"]
ACTIVE = ("queued", "running")


@dataclass(frozen=True)
class Job:
    id: int
    created_at: float
    kind: str
    arguments: Mapping[str, Any]
    state: JobState
    progress: float
    step: str
    pid: int | None
    started_at: float | None
    heartbeat_at: float
    finished_at: float | None
    cancel_requested: bool
    error: str | None
    result: Any


def add_job(project: Project, kind: str, arguments: Mapping[str, Any]) -> Job:
    row = insert(jobs).values(kind=kind, arguments=arguments).returning(jobs)
    with project.write() as connection:
        return Job(**connection.execute(row).one()._mapping)


def get_job(project: Project, job_id: int) -> Job:
    with project.read() as connection:
        return Job(**connection.execute(select(jobs).where(jobs.c.id == job_id)).one()._mapping)


def list_jobs(
    project: Project, kind: str | None = None, *, active: bool = False, limit: int = 50
) -> list[Job]:
    """The newest first."""
    query = select(jobs).order_by(jobs.c.id.desc()).limit(limit)
    if kind is not None:
        query = query.where(jobs.c.kind == kind)
    if active:
        query = query.where(jobs.c.state.in_(ACTIVE))
    with project.read() as connection:
        return [Job(**row._mapping) for row in connection.execute(query)]


def update_job(project: Project, job_id: int, **values: Any) -> Job:
    """Set any of the job's fields, and return it as it now is."""
    row = update(jobs).where(jobs.c.id == job_id).values(values).returning(jobs)
    with project.write() as connection:
        return Job(**connection.execute(row).one()._mapping)


def interrupt_silent_jobs(project: Project, seconds: float) -> None:
    """Mark the jobs whose heartbeat stopped more than `seconds` ago."""
    for job in list_jobs(project, active=True):
        if job.heartbeat_at < time.time() - seconds:
            unchanged = jobs.c.id == job.id, jobs.c.heartbeat_at == job.heartbeat_at
            row = update(jobs).where(*unchanged, jobs.c.state.in_(ACTIVE))
            with project.write() as connection:
                connection.execute(row.values(state="interrupted", finished_at=time.time()))
