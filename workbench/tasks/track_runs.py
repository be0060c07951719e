"""A project's tracked videos: making a run, and reading it back."""

from collections import Counter
from dataclasses import asdict, dataclass
from functools import lru_cache
from pathlib import Path, PurePath
from tempfile import TemporaryDirectory
from typing import Any
from uuid import uuid4

import numpy as np
import pandas as pd

from shapewright.db.models import get_model
from shapewright.db.project import Project
from shapewright.db.runs import Run, add_run
from shapewright.engine.errors import ShapewrightError
from shapewright.engine.fitting.starter import starter_model
from shapewright.engine.records import Array, Image, Problem, Progress, part_of
from shapewright.engine.video import FOLDER_RATE, frame_at, open_video, video_writer
from shapewright.workbench.tasks.track import track_video
from shapewright.workbench.tasks.training import open_model

CLIP_NAME = "rendered-clip.mp4"
_TABLE, _OVERLAY = "landmarks.csv", "overlay.mp4"
_POOR_SCORE = 0.7
# Frames closer than this show much the same, so labelling both teaches little.
_SECONDS_APART = 0.5


@dataclass(frozen=True, eq=False)
class Track:
    """A finished run. The arrays have an entry for each frame that could be read."""

    table: Path
    overlay: Path
    frames: Array
    times: Array
    statuses: Array
    scores: Array

    @property
    def counts(self) -> Counter[str]:
        return Counter(self.statuses.tolist())

    def picture(self, row: int) -> Image:
        """That frame under its landmarks."""
        return frame_at(self.overlay, self.times[row])

    def poorly_fitted(self, limit: int) -> list[int]:
        """Rows, the worst first and well apart. Of a loss, only its first frame is offered."""
        lost = self.statuses == "lost"
        open_ = (self.scores < _POOR_SCORE) & ~(lost & np.r_[False, lost[:-1]])
        chosen: list[int] = []
        while open_.any() and len(chosen) < limit:
            chosen.append(int(np.where(open_, self.scores, np.inf).argmin()))
            open_ &= np.abs(self.times - self.times[chosen[-1]]) >= _SECONDS_APART
        return chosen


def keep_video(project: Project, data: bytes, name: str) -> str:
    """Store an upload, if it is a video. Returns what `track_in_project` takes as its source."""
    suffix = PurePath(name).suffix
    file = project.keep_file("videos", data, suffix if suffix[1:].isalnum() else "")
    try:
        open_video(project.folder / file, name)
    except ShapewrightError:
        (project.folder / file).unlink()
        raise
    return file


def track_in_project(
    project: Project,
    progress: Progress,
    source: str | None,
    name: str,
    model_id: int | None,
    smoothing: bool = True,
) -> dict[str, Any]:
    """The job. No source means the rendered clip, and no model id the starter model."""
    record = None if model_id is None else get_model(project, model_id)
    if record is None and model_id is not None:
        raise ShapewrightError("That model has been removed. Choose another, and track again.")
    model = open_model(record) if record else starter_model()
    if source is None:
        source, progress = _keep_clip(project, part_of(progress, 0, 0.8)), part_of(progress, 0.8, 1)
    video, folder = open_video(project.folder / source, name), f"tracks/{uuid4().hex}"
    table, overlay = (project.folder / folder / file for file in (_TABLE, _OVERLAY))
    counts = track_video(model, video, table, overlay, smoothing=smoothing, progress=progress)
    settings = {
        "source": source,
        "model_id": model_id,
        "model": record.name if record else "Starter model",
        "smoothing": smoothing,
    }
    result = {"counts": counts, "problems": [asdict(problem) for problem in video.problems]}
    file = f"{folder}/{_TABLE}"
    run = add_run(
        project, "track", settings=settings, seed=0, inputs=(), result=result, file=file, name=name
    )
    return {"run_id": run.id}


def open_track(run: Run) -> Track:
    if run.path is None or not (run.path.is_file() and run.path.with_name(_OVERLAY).is_file()):
        raise ShapewrightError(
            f"The results for {run.name} are missing from the project's folder. Track it again."
        )
    return _load(run.path)


def problems_of(run: Run) -> list[Problem]:
    return [Problem(**fields) for fields in run.result["problems"]]


def _keep_clip(project: Project, progress: Progress) -> str:
    from shapewright.sample_data.clip import CLIP_FRAMES, CLIP_RATE, render_clip

    with TemporaryDirectory() as folder:
        path = Path(folder, CLIP_NAME)
        with video_writer(path, CLIP_RATE) as write:
            for index, (image, *_) in enumerate(render_clip()):
                progress(index / CLIP_FRAMES, "Rendering the clip")
                write(image, index / CLIP_RATE)
        return keep_video(project, path.read_bytes(), CLIP_NAME)


@lru_cache(maxsize=2)
def _load(table: Path) -> Track:
    rows = pd.read_csv(table, usecols=range(4), encoding="utf-8-sig")
    times = rows["time"] if "time" in rows else rows["frame"] / FOLDER_RATE
    columns = rows["frame"], times, rows["status"], rows["score"]
    return Track(table, table.with_name(_OVERLAY), *(column.to_numpy() for column in columns))
