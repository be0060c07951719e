"""Finding the files under a folder, and the image of each record."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from shapewright.engine.formats.archives import is_clutter
from shapewright.engine.formats.matching import NameIndex, Reference, natural_key
from shapewright.engine.formats.naming import without_image_suffix
from shapewright.engine.formats.registry import FORMATS
from shapewright.engine.images import is_image
from shapewright.engine.records import Sample

_NEARBY_DEPTH = 4
_NEARBY_FILES = 200_000
_IMAGE_FOLDER = re.compile(r"(im(age|g)|photo|pic(ture)?|frame|jpe?g|png)s?([\W\d_].*)?", re.I)
_LABEL_FOLDER = re.compile(r"(annot\w*|anno|ann|label|landmark|point|keypoint|tp|pt|xml)s?", re.I)


@dataclass(frozen=True, eq=False)
class Entry:
    """A record on its way to being a sample."""

    sample: Sample
    file: Path
    format: str
    source: str
    """The file and the place in it, for messages."""

    @property
    def own_name(self) -> str:
        """The image that the file's name stands for: `a` for `a.pts`, `a.jpg` for `a.jpg.2.pts`."""
        return _image_and_count(self.file)[0]


def _image_and_count(file: Path) -> tuple[str, int]:
    image, _, count = file.stem.rpartition(".")
    return (image, int(count)) if count.isdecimal() and is_image(image) else (file.stem, 1)


def natural_order(file: Path) -> tuple[object, ...]:
    """By name, with an image's further objects after its first."""
    image, count = _image_and_count(file)
    return natural_key(f"{file.parent.as_posix()}/{without_image_suffix(image)}"), count, file.name


def files_under(folder: Path, depth: int = 100) -> list[Path]:
    """The user's files, in natural order."""
    return sorted(_walk(folder, depth, set()), key=natural_order)


def _walk(folder: Path, depth: int, seen: set[Path]) -> Iterator[Path]:
    try:
        with os.scandir(folder) as listing:
            entries = [entry for entry in listing if not is_clutter(entry.name)]
        folders = sorted((e.is_symlink(), e.name) for e in entries if depth and e.is_dir())
        yield from [folder / entry.name for entry in entries if entry.is_file()]
    except OSError:
        return
    seen.add(folder.resolve())
    for _, name in folders:
        if (folder / name).resolve() not in seen:
            yield from _walk(folder / name, depth - 1, seen)


def images_near(file: Path, entries: Sequence[Entry]) -> Iterator[list[Path]]:
    """Ever wider circles of images around an annotation file.

    A neighboring folder may be another study with the same file names, so it counts only if its
    name, or that of the file's own folder, says that the two belong together.
    """
    home = file.parent
    if not any(_names(entry, len(entries) == 1) for entry in entries):
        return
    found = [path for path in _walk(home, 0, set()) if is_image(path)]
    yield found
    found = _some_images(home, _NEARBY_DEPTH)
    yield found
    top = next((p.parent for p in (home, home.parent) if _LABEL_FOLDER.fullmatch(p.name)), None)
    if top is not None:
        yield list(dict.fromkeys(found + _some_images(top, _NEARBY_DEPTH)))
        return
    named = {part for entry in entries for part in re.split(r"[/\\]", entry.sample.name)[-3:-1]}
    for folder in home.parent.glob("*/"):
        if folder != home and (_IMAGE_FOLDER.fullmatch(folder.name) or folder.name in named):
            found = found + _some_images(folder, _NEARBY_DEPTH)
    yield found


def _some_images(folder: Path, depth: int) -> list[Path]:
    return [path for path in islice(_walk(folder, depth, set()), _NEARBY_FILES) if is_image(path)]


def locate(entries: Sequence[Entry], images: Sequence[Path]) -> list[tuple[Path, ...]]:
    """For each entry its image, or none, or the several that fit equally well."""
    paths = {path.as_posix(): path for path in images}
    index = NameIndex(paths)
    records_in = Counter(entry.file for entry in entries)
    names = [_names(entry, records_in[entry.file] == 1) for entry in entries]
    by_format = defaultdict(list)
    for position, entry in enumerate(entries):
        by_format[entry.format].append(position)
    found: list[tuple[Path, ...]] = [()] * len(entries)
    for positions in by_format.values():
        for choice in range(2):
            taken = {found[i] for i in positions}
            waiting = [i for i in positions if len(found[i]) != 1 and choice < len(names[i])]
            references = [
                Reference(names[i][choice], _home(entries[i]), entries[i].file.stem)
                for i in waiting
            ]
            for i, match in zip(waiting, index.match_all(references), strict=True):
                matched = tuple(paths[name] for name in match.names)
                if matched and matched not in taken:
                    found[i] = matched
    return found


def _home(entry: Entry) -> str:
    """The folder that the record's path starts from: the file's own, or its bundle's `images`."""
    home, name = entry.file.parent, entry.sample.name
    if (bundled_as := FORMATS[entry.format].bundled_as) and not _is_file(home / name):
        images = (home.parent if "/" in bundled_as else home) / "images"
        home = images if _is_file(images / name) else home
    return home.as_posix()


def _is_file(path: Path) -> bool:
    return os.path.isfile(path)  # noqa: PTH113 (never raises, whatever a file gave as a name)


def _names(entry: Entry, alone: bool) -> list[str]:
    """What the record's image may be called, the likeliest first."""
    written, specimen = entry.sample.name, entry.sample.specimen
    if not FORMATS[entry.format].one_file:
        return [entry.own_name, written] if written else [entry.own_name]
    if written:
        return [written]
    # An ID that is a number counts records, and says nothing about 1.jpg.
    names = [specimen] if specimen and not (specimen.isdecimal() and len(specimen) < 4) else []
    return [*names, entry.own_name] if alone else names


def as_written(entry: Entry) -> Path | None:
    """The image at the very path that the record gives, if there is one."""
    path = Path(Reference(entry.sample.name, entry.file.parent.as_posix()).path)
    named = FORMATS[entry.format].one_file and is_image(path)
    return path if named and _is_file(path) else None
