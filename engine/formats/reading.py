"""Reading a folder, an annotation file, an image or a zip as a dataset."""

import html
import os
import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np

from shapewright.engine.errors import ShapewrightError
from shapewright.engine.formats import archives, labels, locating, merging, pts
from shapewright.engine.formats.base import BadInput, InputFile, Record, read_file
from shapewright.engine.formats.frames import CENTERED, PIXELS, to_frame
from shapewright.engine.formats.locating import Entry
from shapewright.engine.formats.registry import ANNOTATION_SUFFIXES, FORMATS, recognize_format
from shapewright.engine.images import image_size, is_image, stored_to_upright
from shapewright.engine.records import Dataset, Problem, Progress, Sample, no_progress, part_of

_Candidates = list[tuple[Path, ...]]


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
    candidates = _find_images(
        entries, photos, None if photos or source.is_dir() else source, packed
    )
    if is_image(source) and source.is_file():
        own = [i for i, found in enumerate(candidates) if found]
        entries, candidates = [entries[i] for i in own], [candidates[i] for i in own]
    photos = list(dict.fromkeys(photos + [found[0] for found in candidates if len(found) == 1]))
    entries = _attach(entries, candidates, bool(photos), problems, part_of(progress, 0.6, 0.95))
    names = _image_names(photos, image_root)
    entries = _named(entries, names, root)
    samples = merging.each_object_once(merging.in_one_scheme(entries, problems), problems)
    if samples:
        scheme = merging.completed_scheme(samples)
        samples = merging.with_scheme(samples, scheme)
    samples = _with_labels(samples, list(names.values()), tables, root, problems)
    progress(1, "Reading labels")
    return Dataset(tuple(samples), _unlabelled(photos, samples), tuple(problems))


def _existing(path: str | Path) -> Path:
    # Not `resolve`: a linked file keeps its own name and neighbors.
    absolute = Path(os.path.normpath(Path(path).expanduser().absolute()))
    if not os.path.exists(absolute):  # noqa: PTH110 (never raises)
        raise ShapewrightError(f"{path} does not exist. Check the path.")
    return absolute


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
) -> tuple[list[Entry], list[InputFile]]:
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
                tables.append(InputFile(path))
        except BadInput as error:
            if path == source:
                raise ShapewrightError(f"{path} {error}") from None
            problems.append(Problem(name, str(error)))
            continue
        for item in found:
            place = item.place if isinstance(item, Record) else item.source
            where = f"{name}, {place}" if place else name
            if isinstance(item, Problem):
                problems.append(Problem(where, item.cause))
            elif key and len(item.sample.points):
                entries.append(Entry(item.sample, path, key, where))
            else:
                problems.append(Problem(where, "has no points. Label it, or leave it out."))
    return entries, tables


def _by_suffix_alone(path: Path) -> str:
    """A table's own reader says best what it lacks."""
    if path.suffix.lower() in (".csv", ".tsv"):
        return "csv"
    titles = ", ".join(format.title for format in FORMATS.values())
    raise BadInput(f"is not in a landmark format that Shapewright reads. Use one of: {titles}.")


def _find_images(
    entries: list[Entry], photos: list[Path], near: Path | None, packed: bool
) -> _Candidates:
    written = [None if packed else locating.as_written(entry) for entry in entries]
    if near is not None and all(written):
        return [(path,) for path in written if path]
    found: _Candidates = [()] * len(entries)
    for circle in [photos] if near is None else locating.images_near(near, entries):
        found = locating.locate(entries, circle)
        if all(found):
            break
    for index, (entry, path) in enumerate(zip(entries, written, strict=True)):
        # An absolute path may lead to the folder that this one was copied from.
        if path and (not found[index] or entry.sample.name.startswith("..")):
            found[index] = (path,)
    return found


def _attach(
    entries: list[Entry],
    candidates: _Candidates,
    has_images: bool,
    problems: list[Problem],
    progress: Progress,
) -> list[Entry]:
    """Give each entry its image and put its points in pixels, or set it aside."""
    names_none = all(FORMATS[e.format].one_file and not e.sample.name for e in entries)
    if not any(candidates) and (names_none or not has_images):
        return [replace(entry, sample=to_frame(entry.sample, PIXELS)) for entry in entries]
    size_of = cache(image_size)
    attached = []
    for index, (entry, found) in enumerate(zip(entries, candidates, strict=True)):
        progress(index / len(entries), "Finding images")
        try:
            path = _only(entry, found)
            sample = _on_image(entry.sample, path, size_of(path))
        except ShapewrightError as error:
            problems.append(Problem(entry.source, str(error)))
            continue
        if np.isfinite(sample.points).any():
            attached.append(replace(entry, sample=sample))
    return attached


def _only(entry: Entry, found: Sequence[Path]) -> Path:
    if len(found) == 1:
        return found[0]
    if found:
        first, second = ("/".join(path.parts[-2:]) for path in found[:2])
        raise BadInput(f"could be for {first} or {second}. Give the image's full name and folder.")
    name = entry.sample.name or ("" if FORMATS[entry.format].one_file else entry.own_name)
    if not name:
        raise BadInput("names no image. Add the image's name to it.")
    raise BadInput(f"is for the image {name}, which was not found. Put the image beside it.")


def _on_image(sample: Sample, path: Path, size: tuple[int, int]) -> Sample:
    points, declared = sample.points, sample.image_size
    if sample.frame != CENTERED and len(points) > 2 and np.isfinite(points).all():
        spread = np.ptp(points)
        if spread > 0 and np.abs(points.mean(axis=0)).max() < 1e-4 * spread:
            raise BadInput("holds aligned coordinates, not pixels. Read it apart from the images.")
    if declared is not None and declared != size:
        upright = stored_to_upright(points, path) if declared == size[::-1] else None
        if upright is None:
            raise BadInput(
                f"was made for an image of {declared[0]}×{declared[1]} pixels, but {path.name} has "
                f"{size[0]}×{size[1]}. Use the original image."
            )
        sample = replace(sample, points=upright, box=None)
    return to_frame(replace(sample, path=path, image_size=size), PIXELS)


def _image_names(photos: list[Path], root: Path) -> dict[Path, str]:
    """Paths from the source, or, for images that lie outside it, from the folder that has all."""
    prefix = root.as_posix().rstrip("/") + "/"
    outside = [path.parent for path in photos if not path.as_posix().startswith(prefix)]
    if outside:
        folders = outside if len(outside) == len(photos) else [root, *outside]
        prefix = Path(os.path.commonpath(folders)).as_posix().rstrip("/") + "/"
    return {path: path.as_posix().removeprefix(prefix) for path in photos}


def _named(entries: list[Entry], names: dict[Path, str], root: Path) -> list[Entry]:
    named = []
    for index, entry in enumerate(entries):
        sample = entry.sample
        if sample.path is not None:
            name = names[sample.path]
        elif FORMATS[entry.format].one_file:
            name = sample.name.replace("\\", "/") or sample.specimen or ""
        else:
            suffix = Path(sample.name).suffix if not is_image(entry.own_name) else ""
            name = (entry.file.parent.relative_to(root) / (entry.own_name + suffix)).as_posix()
        name = name or f"{entry.file.stem}-{index + 1}"
        named.append(replace(entry, sample=replace(sample, name=name)))
    return named


def _with_labels(
    samples: list[Sample],
    image_names: list[str],
    tables: list[InputFile],
    root: Path,
    problems: list[Problem],
) -> list[Sample]:
    table: dict[str, labels.Labels] = {}
    for file in tables:
        name = file.path.relative_to(root)
        try:
            rows = labels.parse_labels(file)
        except BadInput as error:
            problems.append(Problem(name.as_posix(), str(error)))
            continue
        table = {(name.parent / image).as_posix(): row for image, row in rows.items()} | table
    if not table:
        return samples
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
