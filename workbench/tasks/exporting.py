"""Landmarks out of a project, and onto disk without replacing anybody's files."""

import filecmp
import io
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal

from shapewright.db.images import ImageFilter, count_images, list_images
from shapewright.db.labels import accepted_labels
from shapewright.db.models import current_model
from shapewright.db.project import Project
from shapewright.db.schemes import current_scheme
from shapewright.engine.errors import ShapewrightError
from shapewright.engine.formats import write_dataset
from shapewright.engine.formats.registry import format_named
from shapewright.engine.formats.tables import write_table
from shapewright.engine.images import is_image
from shapewright.engine.records import Dataset, Problem, Progress, Sample, no_progress
from shapewright.workbench.tasks.wording import counted

Content = Literal["labels", "fits", "both"]
"""People's accepted labels, the current model's fits to the remaining images, or both."""
MAX_DOWNLOAD_BYTES = 2 * 10**9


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


@dataclass(frozen=True, eq=False)
class Download:
    name: str
    data: bytes
    problems: Sequence[Problem]


def select_landmarks(
    project: Project, content: Content = "labels", progress: Progress = no_progress
) -> Selection:
    labelled = [] if content == "fits" else [label.sample for label in accepted_labels(project)]
    fitted = Dataset(()) if content == "labels" else _fit_remaining(project, progress)
    if not labelled and not fitted.samples:
        cause = "no accepted labels. Annotate or import some first."
        if content == "fits":
            cause = "no remaining image that the model could fit."
        raise ShapewrightError(f"There is nothing to export: {project.folder.name} has {cause}")
    return Selection(labelled, fitted.samples, [*fitted.problems, *_unexported(project, content)])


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


def prepare_download(
    selection: Selection, stem: str, format: str, with_images: bool, progress: Progress
) -> Download:
    """The export as one file: itself if it is only one, or else a zip."""
    kind = format_named(format)
    paths = {sample.path for sample in selection.samples if sample.path and with_images}
    if sum(path.stat().st_size for path in paths if path.is_file()) > MAX_DOWNLOAD_BYTES:
        raise ShapewrightError(
            f"These images take more than {MAX_DOWNLOAD_BYTES // 10**9} GB, too much for a "
            "download. Write them to a folder with: shapewright export OUT --with-images"
        )
    with TemporaryDirectory() as temporary:
        folder = Path(temporary)
        out = folder / f"{stem}{kind.suffix}" if kind.one_file else folder
        lost = write_landmarks(selection, out, format, with_images=with_images, progress=progress)
        files = _files_in(folder)
        if files == [out]:
            return Download(out.name, out.read_bytes(), lost)
        data = io.BytesIO()
        with zipfile.ZipFile(data, "w") as archive:
            for path in files:
                method = zipfile.ZIP_STORED if is_image(path) else zipfile.ZIP_DEFLATED
                archive.write(path, path.relative_to(folder), method)
    return Download(f"{stem}-{format}.zip", data.getvalue(), lost)


def _unexported(project: Project, content: Content) -> list[Problem]:
    skipped = None if content == "labels" else True
    drafts = count_images(project, ImageFilter("draft", skipped))
    empty = count_images(project, ImageFilter("unlabelled", skipped))
    causes = [(drafts, "the points there are not accepted yet"), (empty, "not labelled yet")]
    return [
        Problem(counted(count, "image"), f"left out: {cause}.")
        for count, cause in ([(drafts + empty, "marked as skipped")] if skipped else causes)
        if count
    ]


def _fit_remaining(project: Project, progress: Progress) -> Dataset:
    from shapewright.workbench.tasks.fitting import fit_images
    from shapewright.workbench.tasks.training import open_model

    record, stored = current_model(project), current_scheme(project)
    if record is None or stored is None or record.point_ids != stored.point_ids:
        raise ShapewrightError(
            f"{project.folder.name} has no model for its present scheme. Train one first."
        )
    remaining = list_images(project, ImageFilter(skipped=False))
    images = {image.name: image for image in remaining if image.status != "labelled"}
    fitted = fit_images(open_model(record), {i.path: name for name, i in images.items()}, progress)
    details = ("person", "session", "split", "scale")
    samples = (
        replace(s, scheme=stored.scheme, **{d: getattr(images[s.name], d) for d in details})
        for s in fitted
    )
    return replace(fitted, samples=tuple(samples))


def _move_in(aside: Path, folder: Path, overwrite: bool) -> None:
    moves = {path: folder / path.relative_to(aside) for path in _files_in(aside)}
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


def _files_in(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("*") if path.is_file())
