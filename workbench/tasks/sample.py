"""The sample project, in which every page has something to show."""

from contextlib import closing, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from shapewright.db.jobs import list_jobs
from shapewright.db.project import Project, open_project
from shapewright.engine.records import Progress, part_of
from shapewright.sample_data import write_faces
from shapewright.workbench.tasks import jobs, projects
from shapewright.workbench.tasks.failures import EXPECTED_FAILURES
from shapewright.workbench.tasks.import_plan import plan_import
from shapewright.workbench.tasks.import_scan import scan_source
from shapewright.workbench.tasks.importing import apply_import
from shapewright.workbench.tasks.track_runs import CLIP_NAME
from shapewright.workbench.tasks.training import train_project

_PEOPLE = 10
_PHOTOS_EACH = 4
_PEOPLE_LEFT_UNLABELLED = 2
_EXAMPLES: dict[str, dict[str, Any]] = {
    "compare-color": {},
    "recognize": {},
    "track": {"source": None, "name": CLIP_NAME, "model_id": None},
}
"""The arguments of the jobs that wait for their page's first visit, to keep the start short."""


def start_example(project: Project, kind: str) -> None:
    """In the sample project, start this kind of job if there has never been one."""
    is_sample = project.folder == projects.home() / "projects" / projects.SAMPLE_NAME
    if is_sample and not list_jobs(project, kind, limit=1):
        # A project that cannot be written is still there to look at.
        with suppress(*EXPECTED_FAILURES):
            jobs.start_job(project, kind, **_EXAMPLES[kind])


def fill_sample_project(folder: Path, progress: Progress) -> None:
    with TemporaryDirectory() as photos, closing(open_project(folder)) as project:
        progress(0.02, "Rendering the faces")
        samples = write_faces(photos, _PEOPLE, _PHOTOS_EACH)
        for sample in samples[-_PEOPLE_LEFT_UNLABELLED * _PHOTOS_EACH :]:
            Path(photos, sample.name).with_suffix(".pts").unlink()
        scan = scan_source(
            project, Path(photos), part_of(progress, 0.15, 0.2), title="Rendered faces"
        )
        apply_import(project, plan_import(project, scan))
        train_project(project, part_of(progress, 0.2, 1), name="Sample model")
