"""Tracking through a video into a table of landmarks and an overlay video, both streamed."""

import csv
from collections import Counter, deque
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from shapewright.engine.errors import ShapewrightError
from shapewright.engine.fitting.model import Model
from shapewright.engine.fitting.tracking import Step, follow
from shapewright.engine.fitting.tracking_smoothing import smooth
from shapewright.engine.formats.tables import table_cell
from shapewright.engine.records import Box, Image, Progress, no_progress
from shapewright.engine.video import Frame, Video, video_writer
from shapewright.workbench.figures.track import overlay_frame, overlay_size
from shapewright.workbench.tasks.wording import counted


def track_video(
    model: Model,
    video: Video,
    table: Path,
    overlay: Path | None = None,
    *,
    box: Box | None = None,
    smoothing: bool = True,
    progress: Progress = no_progress,
) -> Counter[str]:
    """Write a row for each frame, and count the frames of each status. Files appear only whole."""
    counts: Counter[str] = Counter()
    coordinates = [f"{name}_{axis}" for name in model.scheme.point_names for axis in "xy"]
    header = ["frame", "image" if video.files else "time", "status", "score", *coordinates]
    # Excel needs the byte-order mark to read other letters, and some programs trip over it.
    plain = all(word.isascii() for word in (*header, *(file.name for file in video.files)))
    encoding = "ascii" if plain else "utf-8-sig"
    with ExitStack() as stack:
        aside = stack.enter_context(_written_aside(table))
        file = stack.enter_context(aside.open("w", newline="", encoding=encoding, errors="replace"))
        rows = csv.writer(file)
        rows.writerow(map(table_cell, header))
        write, size = None, None
        if overlay is not None:
            aside = stack.enter_context(_written_aside(overlay))
            write = stack.enter_context(video_writer(aside, video.rate))
        for frame, step in _steps(model, video, box, smoothing):
            rows.writerow(map(table_cell, _row(frame, step)))
            if write is not None:
                size = size or overlay_size(frame.image)
                write(overlay_frame(frame.image, step, model.scheme, size), frame.time)
            counts[step.status] += 1
            done = frame.index + 1
            progress(min(done / max(video.length, done + 1), 1), f"Frame {done:,}")
        if counts["lost"] == counts.total():
            raise ShapewrightError(
                f"The model found no {'face' if model.scheme.is_face else 'object'} in "
                f"{video.name}. Label a few of its frames, train, and track it again."
            )
    return counts


def count_fitted(counts: Counter[str]) -> int:
    return counts["detected"] + counts["tracked"]


def describe(counts: Counter[str]) -> str:
    fitted = count_fitted(counts)
    return (
        f"{counted(counts.total(), 'frame')}: {fitted:,} fitted, {counts['carried']:,} carried "
        f"along without a good fit, {counts['lost']:,} lost"
    )


def _steps(
    model: Model, video: Video, box: Box | None, smoothing: bool
) -> Iterator[tuple[Frame, Step]]:
    # Not `itertools.tee`, which frees its items only dozens at a time.
    waiting: deque[Frame] = deque()

    def images() -> Iterator[Image]:
        for frame in video.frames():
            waiting.append(frame)
            yield frame.image

    steps = follow(model, images(), video.rate, box)
    for step in smooth(steps) if smoothing else steps:
        yield waiting.popleft(), step


def _row(frame: Frame, step: Step) -> list[object]:
    where = frame.name or round(frame.time, 5)
    points = step.points.round(3).ravel().tolist()
    return [frame.index, where, step.status, round(step.score, 4), *points]


@contextmanager
def _written_aside(path: Path) -> Iterator[Path]:
    path.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".", dir=path.parent) as folder:
        yield Path(folder, path.name)
        Path(folder, path.name).replace(path)
