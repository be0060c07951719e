"""Giving each record its image, its name, and its points in that image's pixels."""

import os
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np

from shapewright.engine.errors import ShapewrightError
from shapewright.engine.formats import locating
from shapewright.engine.formats.base import BadInput
from shapewright.engine.formats.frames import CENTERED, PIXELS, to_frame
from shapewright.engine.formats.locating import Entry
from shapewright.engine.formats.registry import FORMATS
from shapewright.engine.images import image_size, is_image, stored_to_upright
from shapewright.engine.records import Problem, Progress, Sample

_Candidates = list[tuple[Path, ...]]


def attach_images(
    entries: list[Entry],
    photos: list[Path],
    source: Path,
    packed: bool,
    problems: list[Problem],
    progress: Progress,
) -> tuple[list[Entry], list[Path]]:
    """The entries on their images, and `photos` with those that were found around the source."""
    near = None if photos or source.is_dir() else source
    candidates = _find_images(entries, photos, near, packed)
    if is_image(source) and source.is_file():
        own = [i for i, found in enumerate(candidates) if found]
        entries, candidates = [entries[i] for i in own], [candidates[i] for i in own]
    photos = list(dict.fromkeys(photos + [found[0] for found in candidates if len(found) == 1]))
    return _attach(entries, candidates, bool(photos), problems, progress), photos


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


def image_names(photos: list[Path], root: Path) -> dict[Path, str]:
    """Paths from the source, or, for images that lie outside it, from the folder that has all."""
    prefix = root.as_posix().rstrip("/") + "/"
    outside = [path.parent for path in photos if not path.as_posix().startswith(prefix)]
    if outside:
        folders = outside if len(outside) == len(photos) else [root, *outside]
        prefix = Path(os.path.commonpath(folders)).as_posix().rstrip("/") + "/"
    return {path: path.as_posix().removeprefix(prefix) for path in photos}


def with_names(entries: list[Entry], names: dict[Path, str], root: Path) -> list[Entry]:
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
