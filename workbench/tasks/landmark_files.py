"""Landmarks onto disk, without replacing anybody's files."""

import filecmp
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from shapewright.engine.errors import ShapewrightError
from shapewright.engine.formats import write_dataset
from shapewright.engine.formats.registry import format_named
from shapewright.engine.formats.tables import write_table
from shapewright.engine.images import is_image
from shapewright.engine.records import Problem, Progress, Sample, no_progress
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
    as_file = kind.one_file and not out.is_dir() and bool(out.suffix or not with_images)
    folder = out.parent if as_file else out
    if folder.is_file():
        raise ShapewrightError(f"{folder} is a file, but {kind.title} needs a folder. Name one.")
    folder.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".", dir=folder) as aside:
        target = Path(aside, out.name) if as_file else Path(aside)
        samples = selection.samples
        lost = write_dataset(samples, target, format, with_images=with_images, progress=progress)
        if selection.labelled and selection.fitted:
            names = dict.fromkeys((sample.name,) for sample in selection.fitted)
            listing = f"{out.stem}-model-labelled.csv" if as_file else "model-labelled.csv"
            Path(aside, listing).write_bytes(write_table(("image",), names))
        _move_in(Path(aside), folder, overwrite)
    return [*selection.left_out, *lost]


def _move_in(aside: Path, folder: Path, overwrite: bool) -> None:
    moves = {path: folder / path.relative_to(aside) for path in files_in(aside)}
    changed = [
        old for new, old in moves.items() if old.exists() and not filecmp.cmp(new, old, False)
    ]
    if protected := [old for old in changed if not overwrite or is_image(old)]:
        others = f" and {counted(len(protected) - 1, 'other file')}" if protected[1:] else ""
        remedy = "" if any(map(is_image, protected)) else ", or add --overwrite"
        raise ShapewrightError(
            f"Nothing was written, because it would replace {protected[0]}{others}. "
            f"Write somewhere else{remedy}."
        )
    for new, old in moves.items():
        old.parent.mkdir(parents=True, exist_ok=True)
        new.replace(old)


def files_in(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("*") if path.is_file())
