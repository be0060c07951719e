"""Background jobs. Each is a process of its own, and reports through its row in the store."""

import subprocess
import sys
import time
from contextlib import suppress
from threading import Thread
from typing import Any

from shapewright.db.jobs import (
    ACTIVE,
    Job,
    add_job,
    get_job,
    interrupt_silent_jobs,
    list_jobs,
    update_job,
)
from shapewright.db.project import Project
from shapewright.engine.errors import ShapewrightError

TASKS = {
    "train": "shapewright.workbench.tasks.training:train_project",
    "track": "shapewright.workbench.tasks.track_runs:track_in_project",
    "compare-color": "shapewright.workbench.tasks.comparison:compare_project",
    "recognize": "shapewright.workbench.tasks.recognition:recognize_project",
    "recognizer": "shapewright.workbench.tasks.recognition_export:build_recognizer",
}
"""The function behind each kind of job: `task(project, progress, **arguments)`, returning JSON."""

SILENT_SECONDS = 30.0
"""A job whose heartbeat has stopped for this long counts as interrupted."""
_PROGRESS_BEFORE_ESTIMATING = 0.05


def start_job(project: Project, kind: str, **arguments: Any) -> Job:
    """Start a job and return at once. If one of its kind is under way, that one is returned."""
    with project.write():
        if running := running_job(project, kind):
            return running
        job = add_job(project, kind, arguments)
    # -P keeps modules in the user's working directory from shadowing the ones that we import.
    command = [sys.executable, "-P", "-m", f"{__package__}.worker", project.folder, str(job.id)]
    # In its own process group, the job goes on when Ctrl+C stops the server.
    process = subprocess.Popen(
        command,  # type: ignore[arg-type]
        stdin=subprocess.DEVNULL,
        process_group=None if sys.platform == "win32" else 0,
        creationflags=getattr(subprocess, "BELOW_NORMAL_PRIORITY_CLASS", 0),
    )
    Thread(target=_notice_death, args=(project, job.id, process), daemon=True).start()
    return job


def latest_job(project: Project, kind: str) -> Job | None:
    interrupt_silent_jobs(project, SILENT_SECONDS)
    return next(iter(list_jobs(project, kind, limit=1)), None)


def running_job(project: Project, kind: str) -> Job | None:
    job = latest_job(project, kind)
    return job if job and job.state in ACTIVE and not job.cancel_requested else None


def cancel_job(project: Project, job_id: int) -> None:
    update_job(project, job_id, cancel_requested=True)


def rerun_job(project: Project, job: Job) -> Job:
    return start_job(project, job.kind, **job.arguments)


def seconds_left(job: Job) -> float | None:
    """An estimate from the pace so far; None while it is too early to tell."""
    if job.started_at is None or job.progress < _PROGRESS_BEFORE_ESTIMATING:
        return None
    return (job.heartbeat_at - job.started_at) * (1 - job.progress) / job.progress


def _notice_death(project: Project, job_id: int, process: subprocess.Popen[bytes]) -> None:
    process.wait()
    # If the store cannot be written, the missing heartbeat tells the same a little later.
    with suppress(ShapewrightError), project.write():
        if get_job(project, job_id).state in ACTIVE:
            update_job(project, job_id, state="interrupted", finished_at=time.time())
