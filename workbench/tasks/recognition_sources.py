"""Who is in which photo, and where its landmarks come from, for a folder or a project."""

import os
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from shapewright.db.images import list_images
from shapewright.db.labels import accepted_labels
from shapewright.db.project import Project
from shapewright.engine.errors import ShapewrightError
from shapewright.engine.fitting.model import Model
from shapewright.engine.fitting.starter import adapt_starter, starter_model
from shapewright.engine.formats import read_dataset
from shapewright.engine.formats.base import InputFile
from shapewright.engine.formats.labels import Labels, is_labels_table, read_labels
from shapewright.engine.formats.matching import NameIndex, Reference
from shapewright.engine.formats.name_labels import labels_from_folders
from shapewright.engine.recognition.photos import Photo, is_landmarked, read_photos
from shapewright.engine.records import Dataset, Problem, Progress, Sample, Scheme
from shapewright.workbench.tasks.labelling import given_fields, labels_from_table
from shapewright.workbench.tasks.projects import open_existing
from shapewright.workbench.tasks.sources import is_stored_copy, project_folder

_NO_POINTS = np.empty((0, 2)), Scheme.numbered(0)


@dataclass(frozen=True)
class Gathered:
    photos: Sequence[Photo]
    samples: Sequence[Sample]
    """The photos that have a face, with the landmarks that it was cut by."""
    scheme: Scheme
    unlabelled: Sequence[Problem]
    """Photos that name no person, and so take no part."""
    notes: Sequence[Problem]
    n_fitted: int


def project_samples(project: Project) -> tuple[list[Sample], dict[str, tuple[int, int | None]]]:
    """Every image, with its landmarks if it has any, and its image and revision ids by name."""
    with project.read():
        images, labels = list_images(project), accepted_labels(project)
    largest = sorted(labels, key=lambda label: _size(label.sample))
    revisions = {label.image_id: label.revision_id for label in largest}
    bare = [
        Sample(i.path, *_NO_POINTS, i.name, person=i.person, session=i.session, split=i.split)
        for i in images
        if i.id not in revisions
    ]
    ids = {image.name: (image.id, revisions.get(image.id)) for image in images}
    order = {image.name: image_index for image_index, image in enumerate(images)}
    return sorted([label.sample for label in labels] + bare, key=lambda s: order[s.name]), ids


def source_samples(
    source: Path, images: Path | None, table: Path | None, progress: Progress
) -> tuple[list[Sample], list[Problem]]:
    """Every image there with its labels, and what could not be read or matched."""
    if folder := project_folder(source):
        with closing(open_existing(folder)) as project:
            samples, problems = project_samples(project)[0], []
    else:
        data = read_dataset(source, images=images, progress=progress)
        samples, problems = [*data, *_bare_samples(data, images or source)], list(data.problems)
        table = table or _table_in(source)
        if not any(sample.person for sample in samples):
            by_folder = labels_from_folders(sample.name for sample in samples)
            samples = [replace(s, **given_fields(by_folder.get(s.name))) for s in samples]
    if table is None:
        return samples, problems
    names = list(dict.fromkeys(sample.name for sample in samples))
    return _labelled(samples, labels_from_table(names, table)), problems + _unmatched(names, table)


def gather(samples: Sequence[Sample], model: Model | None, progress: Progress) -> Gathered:
    """`model` fits every photo. Without one, the starter fits the faces that have no landmarks."""
    chosen, notes = _one_for_each_image(samples)
    unlabelled = [Problem(s.name, "No person is given.") for s in chosen if not s.person]
    if not (chosen := [sample for sample in chosen if sample.person]):
        raise ShapewrightError(
            "No photo says who is in it. Give a table with the columns image and person, or put "
            "each person's photos in a subfolder."
        )
    if model is not None:
        chosen, notes = [replace(s, points=_NO_POINTS[0], box=None) for s in chosen], []
    marked = [sample for sample in chosen if is_landmarked(sample)]
    bare = [sample for sample in chosen if not is_landmarked(sample)]
    if bare and model is None and (not marked or marked[0].scheme.is_face):
        model = adapt_starter(marked) if marked else starter_model()
        cause = "It has too few landmarks, so the starter model fitted it."
        notes += [Problem(sample.name, cause) for sample in bare if marked]
    scheme = model.scheme if model and not marked else marked[0].scheme
    photos = read_photos(chosen, model, progress)
    usable = [
        replace(sample, points=photo.points, scheme=scheme)
        for sample, photo in zip(chosen, photos, strict=True)
        if photo.points is not None
    ]
    return Gathered(photos, usable, scheme, unlabelled, notes, len(bare) if model else 0)


def _size(sample: Sample) -> float:
    return float(np.nanvar(sample.points, axis=0).sum()) if is_landmarked(sample) else 0.0


def _one_for_each_image(samples: Sequence[Sample]) -> tuple[list[Sample], list[Problem]]:
    counts = Counter(sample.name for sample in samples)
    kept: dict[str, Sample] = {}
    for sample in samples:
        if sample.name not in kept or _size(sample) > _size(kept[sample.name]):
            kept[sample.name] = sample
    cause = "It has {} landmarked faces, and the largest is taken to be the person."
    notes = [Problem(name, cause.format(count)) for name, count in counts.items() if count > 1]
    return list(kept.values()), notes


def _bare_samples(data: Dataset, source: Path) -> list[Sample]:
    """The images without landmarks, named from the same folder as those with them."""
    paths = [path for path in data.unlabelled if not is_stored_copy(path)]
    roots = [s.path.parents[s.name.count("/")] for s in data.samples[:1] if s.path]
    if not roots and source.is_dir():
        roots = [Path(os.path.abspath(source.expanduser()))]  # noqa: PTH100 (links keep their names)
    root = os.path.commonpath([*roots, *(path.parent for path in paths)]) if paths else ""
    return [Sample(path, *_NO_POINTS, path.relative_to(root).as_posix()) for path in paths]


def _table_in(source: Path) -> Path | None:
    """The folder's own table of labels, if it has just one."""
    files = sorted(source.glob("*.[cCtT][sS][vV]")) if source.is_dir() else []
    tables = [path for path in files if path.is_file() and is_labels_table(InputFile(path))]
    return tables[0] if len(tables) == 1 else None


def _labelled(samples: Sequence[Sample], table: Mapping[str, Labels]) -> list[Sample]:
    """A table that names people decides alone. One of sessions or splits adds to what is known."""
    alone = any(labels.person for labels in table.values())
    blank = vars(Labels()) if alone else {}
    return [replace(sample, **blank | given_fields(table.get(sample.name))) for sample in samples]


def _unmatched(names: Sequence[str], table: Path) -> list[Problem]:
    written = list(read_labels(table))
    matches = NameIndex(names).match_all([Reference(name) for name in written])
    return [
        Problem(name, f"is in {table.name}, and matches {len(match.names) or 'no'} images.")
        for name, match in zip(written, matches, strict=True)
        if len(match.names) != 1
    ]
