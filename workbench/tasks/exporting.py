"""Landmarks out of a project."""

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
from shapewright.engine.formats.registry import format_named
from shapewright.engine.images import is_image
from shapewright.engine.records import Dataset, Problem, Progress, no_progress
from shapewright.workbench.tasks.labelling import given_fields
from shapewright.workbench.tasks.landmark_files import Selection, write_landmarks
from shapewright.workbench.tasks.staging import files_in
from shapewright.workbench.tasks.wording import counted

Content = Literal["labels", "fits", "both"]
"""People's accepted labels, the current model's fits to the remaining images, or both."""
MAX_DOWNLOAD_BYTES = 2 * 10**9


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
        as_file = kind.one_file and not (with_images and kind.bundled_as)
        out = folder / f"{stem}{kind.suffix}" if as_file else folder
        lost = write_landmarks(selection, out, format, with_images=with_images, progress=progress)
        files = files_in(folder)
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
    samples = (replace(s, scheme=stored.scheme, **given_fields(images[s.name])) for s in fitted)
    return replace(fitted, samples=tuple(samples))
