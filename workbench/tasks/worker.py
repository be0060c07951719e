"""A job's process: `python -m shapewright.workbench.tasks.worker PROJECT JOB_ID`."""

import os
import sys
import time
import traceback
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from pkgutil import resolve_name
from threading import Thread
from typing import Any

from shapewright.db.folder import is_project
from shapewright.db.jobs import Job, update_job
from shapewright.db.project import Project
from shapewright.engine.compiling import NOTICE, is_compiling
from shapewright.workbench.tasks.failures import EXPECTED_FAILURES, explain
from shapewright.workbench.tasks.jobs import TASKS
from shapewright.workbench.tasks.projects import open_existing

_NICENESS = 10
_HEARTBEAT_SECONDS = 0.5
_SECONDS_TO_WIND_DOWN = 2.0
_TRIES_TO_END = 240


class Cancelled(Exception):
    """Raised through the progress callback, to unwind the task."""


@dataclass
class _Report:
    """The task's progress callback. It only takes notes: the heartbeat writes them."""

    done: float = 0.0
    step: str = "Starting"
    cancelled: bool = False

    def __call__(self, done: float, step: str) -> None:
        if self.cancelled:
            raise Cancelled
        self.done, self.step = float(done), step


def run_job(project: Project, job_id: int) -> None:
    job = update_job(project, job_id, pid=os.getpid(), started_at=time.time())
    report = _Report()
    outcome: Future[dict[str, Any]] = Future()
    Thread(target=lambda: outcome.set_result(_work(project, job, report)), daemon=True).start()
    ending = None
    while ending is None:
        step = NOTICE if is_compiling() else report.step
        beat = {"heartbeat_at": time.time(), "progress": report.done, "step": step}
        # Setting the state each time revives a job that fell silent while the machine slept.
        # A full disk does not stop it either: there may be room again by the time it has to save.
        with suppress(*EXPECTED_FAILURES):
            report.cancelled = update_job(project, job_id, state="running", **beat).cancel_requested
        try:
            ending = outcome.result(
                _SECONDS_TO_WIND_DOWN if report.cancelled else _HEARTBEAT_SECONDS
            )
        except TimeoutError:
            ending = {"state": "cancelled"} if report.cancelled else None
    _record_ending(project, job_id, ending)


def _record_ending(project: Project, job_id: int, ending: dict[str, Any]) -> None:
    """Wait a while for a full disk to get room, so that the page can say why the job failed."""
    for _ in range(_TRIES_TO_END):
        with suppress(*EXPECTED_FAILURES):
            update_job(project, job_id, finished_at=time.time(), **ending)
            return
        if not is_project(project.folder):
            break
        time.sleep(_HEARTBEAT_SECONDS)
    update_job(project, job_id, finished_at=time.time(), **ending)


def _work(project: Project, job: Job, report: _Report) -> dict[str, Any]:
    try:
        result = resolve_name(TASKS[job.kind])(project, report, **job.arguments)
    except Cancelled:
        return {"state": "cancelled"}
    except EXPECTED_FAILURES as error:
        return {"state": "failed", "error": explain(error)}
    except Exception as error:
        traceback.print_exc()
        return {"state": "failed", "error": f"Shapewright ran into a fault of its own: {error!r}"}
    return {"state": "done", "progress": 1.0, "result": result}


if __name__ == "__main__":
    if hasattr(os, "nice"):
        os.nice(_NICENESS)
    try:
        run_job(open_existing(Path(sys.argv[1])), int(sys.argv[2]))
    except EXPECTED_FAILURES as failure:
        print(f"A background job stopped. {explain(failure)}", file=sys.stderr, flush=True)
    # A cancelled task may still be computing. All that tasks write is atomic, so just leave.
    os._exit(0)
