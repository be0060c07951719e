"""Reading and checking the files of an import: the slow half, which needs doing only once."""

import hashlib
import os
import shutil
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from shapewright.db.images import ImageRecord, images_by_digest, list_images
from shapewright.db.project import Project
from shapewright.db.schemes import current_scheme
from shapewright.engine.errors import ShapewrightError
from shapewright.engine.files import absolute
from shapewright.engine.formats import read_dataset
from shapewright.engine.formats.labels import Labels, labels_in, match_labels
from shapewright.engine.formats.locating import files_under
from shapewright.engine.images import decode_image
from shapewright.engine.inference import infer_scheme
from shapewright.engine.records import (
    Dataset,
    Problem,
    Progress,
    Sample,
    Scheme,
    no_progress,
    part_of,
)
from shapewright.workbench.tasks import sources
from shapewright.workbench.tasks.labelling import given_fields
from shapewright.workbench.tasks.parallel import map_in_threads
from shapewright.workbench.tasks.projects import open_existing

_TABLE_SUFFIXES = (".csv", ".tsv", ".txt")


@dataclass(frozen=True, eq=False)
class FoundImage:
    path: Path
    name: str
    details: Mapping[str, Any]
    """Its person, session, split and scale, as far as they are given."""
    samples: tuple[Sample, ...] = ()
    digest: str = ""
    size: tuple[int, int] = (0, 0)


@dataclass(frozen=True, eq=False)
class Scan:
    title: str
    images: tuple[FoundImage, ...]
    """Each picture once, and all of them readable."""
    scheme: Scheme | None
    problems: tuple[Problem, ...]


def scan_source(
    project: Project,
    source: Path,
    progress: Progress = no_progress,
    *,
    images: Path | None = None,
    title: str = "",
    pts_origin: int = 1,
) -> Scan:
    """Landmarks that come with no image at all look for theirs among the project's."""
    source = absolute(source)
    data = sources.read_source(source, images, part_of(progress, 0, 0.2), pts_origin)
    if data.samples and not any(sample.path for sample in data):
        data = _on_own_images(project, source, data, pts_origin)
    problems = list(data.problems)
    cause = "Its image is neither beside it nor in the project. Import the two together."
    problems += [Problem(sample.name, cause) for sample in data if sample.path is None]
    listed = [*_labelled_images(data), *_unlabelled_images(data, source, images)]
    step = part_of(progress, 0.2, 1)
    checked = map_in_threads(lambda found: _check(project, found), listed, step, "Checking image")
    problems += [item for item in checked if isinstance(item, Problem)]
    found = _each_picture_once([i for i in checked if isinstance(i, FoundImage)], problems)
    scheme = _scheme_of([sample for image in found for sample in image.samples], project)
    return Scan(title or str(source), tuple(found), scheme, tuple(problems))


def _on_own_images(project: Project, source: Path, data: Dataset, pts_origin: int) -> Dataset:
    # The reader matches names, and needs each image's size for formats that measure from below.
    own = [image for image in list_images(project) if image.path.is_file()]
    if not own:
        return data
    with TemporaryDirectory(prefix=".linked-", dir=project.folder) as folder:
        links = {_link(image, Path(folder)): image.path for image in own}
        found = read_dataset(source, images=Path(folder), pts_origin=pts_origin)
    samples = (replace(sample, path=sample.path and links.get(sample.path)) for sample in found)
    return Dataset(tuple(samples), problems=found.problems)


def _link(image: ImageRecord, folder: Path) -> Path:
    path = folder.joinpath(*(part for part in image.name.split("/") if part.strip(".")))
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        path.hardlink_to(image.path)
    except FileExistsError:
        raise ShapewrightError(
            f"The project has two images named like {image.name}. "
            "Import the landmarks together with their images."
        ) from None
    except OSError:
        shutil.copyfile(image.path, path)
    return path


def _labelled_images(data: Dataset) -> list[FoundImage]:
    by_path: dict[Path, list[Sample]] = {}
    for sample in data:
        if sample.path is not None:
            by_path.setdefault(sample.path, []).append(sample)
    return [
        FoundImage(path, samples[0].name or path.name, given_fields(samples[0]), tuple(samples))
        for path, samples in by_path.items()
    ]


def _unlabelled_images(data: Dataset, source: Path, images: Path | None) -> list[FoundImage]:
    if folder := sources.project_folder(source):
        with closing(open_existing(folder)) as other:
            records = [image for image in list_images(other) if image.status != "labelled"]
        return [FoundImage(image.path, image.name, given_fields(image)) for image in records]
    paths = [path for path in data.unlabelled if not sources.is_stored_copy(path)]
    if not paths:
        return []
    # Name them from the same folder as the reader named the labelled ones.
    roots = {s.path.parents[s.name.count("/")] for s in data if s.path}
    given = absolute(images or source)
    roots |= {path.parent for path in paths} | ({given} if given.is_dir() else set())
    names = sources.names_under(paths, list(roots))
    table = _label_tables(Path(os.path.commonpath(list(roots))))
    labels = match_labels([*names.values(), *{sample.name for sample in data}], table)
    return [FoundImage(path, name, given_fields(labels.get(name))) for path, name in names.items()]


def _label_tables(root: Path) -> dict[str, Labels]:
    tables = (path for path in files_under(root) if path.suffix.lower() in _TABLE_SUFFIXES)
    # The reader has already reported the tables that are faulty.
    return labels_in(tables, root, problems=[])


def _check(project: Project, found: FoundImage) -> FoundImage | Problem:
    """Decode the whole image, since a truncated file has a sound header."""
    try:
        content = found.path.read_bytes()
        digest = hashlib.sha256(content).hexdigest()
        if known := images_by_digest(project, [digest]).get(digest):
            return replace(found, digest=digest, size=(known.width, known.height))
        height, width = decode_image(content, "The file").shape[:2]
    except OSError as error:
        return Problem(found.name, f"The file cannot be opened: {error.strerror}. Check the path.")
    except ShapewrightError as error:
        return Problem(found.name, str(error))
    return replace(found, digest=digest, size=(width, height))


def _each_picture_once(images: Sequence[FoundImage], problems: list[Problem]) -> list[FoundImage]:
    by_digest: dict[str, FoundImage] = {}
    for image in images:
        first = by_digest.setdefault(image.digest, image)
        if first is not image:
            others = [
                sample
                for sample in image.samples
                if not any(np.array_equal(sample.points, s.points, True) for s in first.samples)
            ]
            by_digest[image.digest] = replace(first, samples=(*first.samples, *others))
            fate = "Its landmarks go to that image." if others else "One copy is kept."
            problems.append(Problem(image.name, f"The same picture as {first.name}. {fate}"))
    return list(by_digest.values())


def _scheme_of(samples: Sequence[Sample], project: Project) -> Scheme | None:
    if not samples:
        return None
    return samples[0].scheme if current_scheme(project) else infer_scheme(samples)
