"""The sample project, in which every page has something to show."""

from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from shapewright.db.project import open_project
from shapewright.engine.records import Progress, part_of
from shapewright.sample_data import write_faces
from shapewright.workbench.tasks.import_plan import plan_import
from shapewright.workbench.tasks.import_scan import scan_source
from shapewright.workbench.tasks.importing import apply_import
from shapewright.workbench.tasks.training import train_project

_PEOPLE = 10
_PHOTOS_EACH = 4
_PEOPLE_LEFT_UNLABELLED = 2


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
