"""Reading a folder, an annotation file, an image or a zip as a dataset."""

import html
import os
import re
from dataclasses import replace
from pathlib import Path

from shapewright.engine.errors import ShapewrightError
from shapewright.engine.files import absolute
from shapewright.engine.formats import archives, attaching, labels, locating, merging, pts
from shapewright.engine.formats.base import BadInput, InputFile, Record, read_file
from shapewright.engine.formats.locating import Entry
from shapewright.engine.formats.registry import ANNOTATION_SUFFIXES, FORMATS, recognize_format
from shapewright.engine.images import is_image
from shapewright.engine.records import Dataset, Problem, Progress, Sample, no_progress, part_of


def read_dataset(
    source: str | Path,
    *,
    images: str | Path | None = None,
    progress: Progress = no_progress,
    pts_origin: int = 1,
) -> Dataset:
    """The samples in a folder, an annotation file, an image's own label file or a zip.

    `images` is the folder of images, if they lie elsewhere. `pts_origin` is the first pixel's
    coordinate in `.pts` files, which do not say. Bad records are set aside as `problems`.
    """
    given = source = _existing(source)
    packed = source.is_file() and source.suffix.lower() == ".zip"
    if packed:
        source = archives.unpack_for_this_run(source, part_of(progress, 0, 0.5))
        progress = part_of(progress, 0.5, 1)
    elif source.is_file() and source.suffix.lower() in (".yaml", ".yml"):
        source = source.parent
    root = source if source.is_dir() else source.parent
    files = _files_of(source)
    image_root = root if images is None else _existing(images)
    listed = files if images is None else locating.files_under(image_root)
    photos = [path for path in listed if is_image(path)]

    problems: list[Problem] = []
    annotations = [path for path in files if not is_image(path)]
    entries, tables = _parse(annotations, source, pts_origin, problems, part_of(progress, 0, 0.6))
    if not (entries or photos or problems):
        raise ShapewrightError(f"{given} holds no images or landmarks. Choose another source.")
    entries, photos = attaching.attach_images(
        entries, photos, source, packed, problems, part_of(progress, 0.6, 0.95)
    )
    names = attaching.image_names(photos, image_root)
    samples = merging.merged(attaching.with_names(entries, names, root), problems)
    if table := labels.labels_in(tables, root, problems):
        samples = _with_labels(samples, list(names.values()), table)
    progress(1, "Reading labels")
    return Dataset(tuple(samples), _unlabelled(photos, samples), tuple(problems))


def _existing(path: str | Path) -> Path:
    if not os.path.exists(absolute(path)):  # noqa: PTH110 (never raises)
        raise ShapewrightError(f"{path} does not exist. Check the path.")
    return absolute(path)


def _files_of(source: Path) -> list[Path]:
    if source.is_dir():
        wanted = locating.files_under(source)
    elif is_image(source):
        own = re.compile(rf"{re.escape(source.stem)}({re.escape(source.suffix)}(\.\d+)?)?")
        beside = (path for path in source.parent.iterdir() if own.fullmatch(path.stem))
        wanted = [
            source,
            *sorted((p for p in beside if not is_image(p)), key=locating.natural_order),
        ]
    else:
        return [source]
    return [path for path in wanted if is_image(path) or path.suffix.lower() in ANNOTATION_SUFFIXES]


def _parse(
    files: list[Path], source: Path, pts_origin: int, problems: list[Problem], progress: Progress
) -> tuple[list[Entry], list[Path]]:
    """The records of the annotation files, and the labels tables among the other files."""
    formats = FORMATS | {"pts": replace(pts.FORMAT, read=lambda file: pts.read(file, pts_origin))}
    root = source if source.is_dir() else source.parent
    entries, tables = [], []
    memo: dict[object, object] = {}
    for index, path in enumerate(files):
        progress(index / len(files), "Reading labels")
        file, name = InputFile(path, memo), path.relative_to(root).as_posix()
        try:
            key = recognize_format(file) or (_by_suffix_alone(path) if path == source else None)
            found = read_file(formats[key], file) if key else []
            if not key and labels.is_labels_table(file):
                tables.append(path)
        except BadInput as error:
            if path == source:
                raise ShapewrightError(f"{path} {error}") from None
            problems.append(Problem(name, str(error)))
            continue
        if key:
            entries += _entries(found, path, name, key, problems)
    return entries, tables


def _entries(
    found: list[Record | Problem], path: Path, name: str, format: str, problems: list[Problem]
) -> list[Entry]:
    entries = []
    for item in found:
        place = item.place if isinstance(item, Record) else item.source
        where = f"{name}, {place}" if place else name
        if isinstance(item, Problem):
            problems.append(Problem(where, item.cause))
        elif len(item.sample.points):
            entries.append(Entry(item.sample, path, format, where))
        else:
            problems.append(Problem(where, "has no points. Label it, or leave it out."))
    return entries


def _by_suffix_alone(path: Path) -> str:
    """A table's own reader says best what it lacks."""
    if path.suffix.lower() in (".csv", ".tsv"):
        return "csv"
    titles = ", ".join(format.title for format in FORMATS.values())
    raise BadInput(f"is not in a landmark format that Shapewright reads. Use one of: {titles}.")


def _with_labels(
    samples: list[Sample], image_names: list[str], table: dict[str, labels.Labels]
) -> list[Sample]:
    found = labels.match_labels(image_names or [sample.name for sample in samples], table)
    return [
        replace(s, **{key: getattr(s, key) or value for key, value in vars(found[s.name]).items()})
        if s.name in found
        else s
        for s in samples
    ]


def _unlabelled(photos: list[Path], samples: list[Sample]) -> tuple[Path, ...]:
    labelled = {str(sample.path) for sample in samples}
    # An export for dlib holds `a & b.jpg` a second time, as `a &amp; b.jpg`.
    return tuple(path for path in photos if not {str(path), html.unescape(str(path))} & labelled)
