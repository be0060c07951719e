"""Landmarks onto disk, without replacing anybody's files."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from shapewright.engine.errors import ShapewrightError
from shapewright.engine.formats import write_dataset
from shapewright.engine.formats.registry import format_named
from shapewright.engine.formats.tables import write_table
from shapewright.engine.formats.writing import places_of
from shapewright.engine.images import is_image
from shapewright.engine.records import Problem, Progress, Sample, no_progress
from shapewright.workbench.tasks.staging import staged
from shapewright.workbench.tasks.wording import counted


@dataclass(frozen=True, eq=False)
class Selection:
    labelled: Sequence[Sample]
    fitted: Sequence[Sample]
    left_out: Sequence[Problem]

    @property
    def samples(self) -> list[Sample]:
        return [*self.labelled, *self.fitted]

    def __str__(self) -> str:
        kinds = (self.labelled, "accepted label"), (self.fitted, "model-labelled fit")
        return " and ".join(counted(len(samples), noun) for samples, noun in kinds if samples)


def write_landmarks(
    selection: Selection,
    out: Path,
    format: str,
    *,
    with_images: bool = False,
    overwrite: bool = False,
    progress: Progress = no_progress,
) -> list[Problem]:
    """Write into the folder `out`, or the file `out` for a one-file format. Returns what is lost.

    Nothing is written if that would change an existing file, unless `overwrite` allows it.
    """
    kind = format_named(format)
    folder, _ = places_of(out, kind, with_images)
    if folder.is_file():
        raise ShapewrightError(f"{folder} is a file, but {kind.title} needs a folder. Name one.")
    with staged(folder, overwrite, is_precious=is_image) as aside:
        target = aside / out.relative_to(folder)
        samples = selection.samples
        lost = write_dataset(samples, target, format, with_images=with_images, progress=progress)
        if selection.labelled and selection.fitted:
            names = dict.fromkeys((sample.name,) for sample in selection.fitted)
            listing = "model-labelled.csv" if out == folder else f"{out.stem}-model-labelled.csv"
            (aside / listing).write_bytes(write_table(("image",), names))
    return [*selection.left_out, *lost]
