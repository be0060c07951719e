"""Sending frames of a tracked video to be annotated."""

import re
from collections.abc import Sequence
from pathlib import Path, PurePath
from tempfile import TemporaryDirectory

from shapewright.db.images import images_by_digest, update_images
from shapewright.db.project import Project
from shapewright.db.runs import Run
from shapewright.engine.images import encode_image
from shapewright.engine.records import Progress, no_progress
from shapewright.engine.video import open_video
from shapewright.workbench.tasks.import_plan import plan_import
from shapewright.workbench.tasks.import_scan import scan_source
from shapewright.workbench.tasks.importing import apply_import


def queue_frames(
    project: Project, run: Run, frames: Sequence[int], progress: Progress = no_progress
) -> list[int]:
    """Import these frames as unlabelled images at the head of the queue, and return their ids."""
    video = open_video(project.folder / run.settings["source"], run.name)
    stem = re.sub(r"[^\w -]", "_", PurePath(run.name).stem) or "video"
    with TemporaryDirectory() as folder:
        progress(0.0, "Finding the frames")
        for frame in video.frames(only=set(frames)):
            path = Path(folder, f"{stem}-{frame.index:06}.png")
            path.write_bytes(encode_image(frame.image, ".png"))
            progress(frame.index / (max(frames) + 1), "Finding the frames")
        scan = scan_source(project, Path(folder), title=f"Frames of {run.name}")
        apply_import(project, plan_import(project, scan))
    images = images_by_digest(project, [image.digest for image in scan.images]).values()
    waiting = [image for image in images if image.status != "labelled"]
    # One video is one session, so that its frames never fall on both sides of a fold.
    changes = {
        i.id: {"priority": 1.0, "skipped": False, "session": i.session or stem} for i in waiting
    }
    update_images(project, changes)
    return [image.id for image in waiting]
