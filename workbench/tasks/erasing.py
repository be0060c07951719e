"""Deleting for good: the rows, their files, and whatever interrupted work left of them."""

import shutil
import time
from collections.abc import Sequence
from dataclasses import fields
from pathlib import Path, PurePosixPath

import numpy as np

from shapewright.db.erasing import delete_rows, files_in_use, runs_that_read, scrub
from shapewright.db.images import ImageRecord
from shapewright.db.jobs import interrupt_silent_jobs, list_jobs
from shapewright.db.models import list_models, removed_models
from shapewright.db.project import Project
from shapewright.db.runs import get_run, replace_result
from shapewright.engine.errors import ShapewrightError
from shapewright.workbench.tasks.erasing_plan import Erasure, Request, plan_erasure
from shapewright.workbench.tasks.held_out import HeldOut, held_out_of
from shapewright.workbench.tasks.jobs import SILENT_SECONDS
from shapewright.workbench.tasks.thumbnails import delete_thumbnails

_WRITTEN_BY_JOBS = ("models/", "results/", "tracks/")
# An import or an upload writes its files before their rows, and may be doing so right now.
_ABANDONED_SECONDS = 24 * 3600


def erase(project: Project, request: Request) -> Erasure:
    """Delete what `plan_erasure` lists, and return that list."""
    interrupt_silent_jobs(project, SILENT_SECONDS)
    with project.write():
        if list_jobs(project, active=True):
            raise ShapewrightError(
                "Nothing was deleted: a training or an experiment is running, and would store "
                "results from what it has read. Wait for it, or cancel it on its page."
            )
        erasure, before = plan_erasure(project, request), files_in_use(project)
        image_ids = [image.id for image in erasure.images]
        delete_rows(
            project, image_ids, [m.id for m in erasure.models], [r.id for r in erasure.runs]
        )
        superseded = _strike_from_trainings(project, erasure.images)
        # Files go before the commit. A crash then leaves rows to delete again, never unseen photos.
        delete_thumbnails(project, erasure.images)
        _sweep(project, before, spared=superseded)
        for path in erasure.old_databases:
            path.unlink()
    for file in superseded:
        (project.folder / file).unlink(missing_ok=True)
    scrub(project)
    return erasure


def _strike_from_trainings(project: Project, images: Sequence[ImageRecord]) -> set[str]:
    """Take the images out of the results of the models that stay. Returns the files replaced."""
    ids, names = [image.id for image in images], {image.name for image in images}
    records = {r.run_id: r for r in (*list_models(project), *removed_models(project))}
    replaced = set()
    for run in (get_run(project, run_id) for run_id in runs_that_read(project, ids)):
        held_out = held_out_of(project, records[run.id]) if run.id in records else None
        rest = held_out and _without(held_out, ids)
        file = project.keep_file("results", rest.to_bytes(), ".npz") if rest else None
        problems = [p for p in run.result.get("problems", ()) if p["source"] not in names]
        replace_result(project, run.id, {**run.result, "problems": problems}, file)
        if run.path:
            replaced.add(run.path.relative_to(project.folder).as_posix())
    return (replaced - files_in_use(project)) & set(project.kept_files())


def _without(held_out: HeldOut, image_ids: Sequence[int]) -> HeldOut | None:
    kept, counts = ~np.isin(held_out.image_ids, image_ids), np.diff(held_out.bounds)
    joined = {
        "stages": held_out.stages[np.repeat(kept, counts)],
        "bounds": np.cumsum([0, *counts[kept]]),
    }
    by_row = (field.name for field in fields(HeldOut) if field.name not in joined)
    rows = {name: getattr(held_out, name)[kept] for name in by_row}
    return HeldOut(**rows, **joined) if kept.any() else None


def _sweep(project: Project, used_before: set[str], spared: set[str]) -> None:
    """Delete our own files that no row refers to. No job is running."""
    used = files_in_use(project) | spared
    tracks = {PurePosixPath(file).parent for file in used if file.startswith("tracks/")}
    for file in project.kept_files():
        if file in used or PurePosixPath(file).parent in tracks:
            continue
        path = project.folder / file
        if file in used_before or file.startswith(_WRITTEN_BY_JOBS) or _is_abandoned(path):
            path.unlink()
    for path in filter(_is_abandoned, project.folder.glob(f"*/*/.{'[0-9a-f]' * 32}.partial")):
        path.unlink()
    # An import that was killed may have left its links to the images.
    for folder in project.folder.glob(".linked-*"):
        shutil.rmtree(folder, ignore_errors=True)


def _is_abandoned(path: Path) -> bool:
    return path.stat().st_mtime < time.time() - _ABANDONED_SECONDS
