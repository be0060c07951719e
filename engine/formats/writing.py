"""Writing samples in any format, with their images if asked."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import count
from pathlib import Path, PurePosixPath

from shapewright.engine.errors import ShapewrightError
from shapewright.engine.files import atomic_write
from shapewright.engine.formats.base import Format, by_image, without_image_suffix
from shapewright.engine.formats.frames import FRACTIONS, PIXELS, to_frame
from shapewright.engine.formats.losses import losses, some_of
from shapewright.engine.formats.registry import format_named
from shapewright.engine.images import (
    encode_image,
    image_size,
    is_image,
    is_plain,
    is_stored_upright,
    read_image,
)
from shapewright.engine.parallel import in_threads
from shapewright.engine.records import Problem, Progress, Sample, no_progress

_FRAME_WORDS = {
    PIXELS: "pixels with y down",
    FRACTIONS: "fractions of the image",
    "y up": "y up",
    "centered": "y up from the image's center",
}


def write_dataset(
    samples: Iterable[Sample],
    out: str | Path,
    format: str,
    *,
    with_images: bool = False,
    progress: Progress = no_progress,
) -> list[Problem]:
    """Write samples of one scheme, and return what the format could not hold.

    `out` is a folder, or the file of a one-file format. Images are put beside that file; to keep
    all in one place, give a folder, and the file is `landmarks` with the format's suffix there.
    """
    kind, out = format_named(format), Path(out)
    samples = list(samples)
    if len({sample.scheme.n_points for sample in samples}) != 1:
        cause = "the samples differ in their number of points" if samples else "nothing is labelled"
        raise ShapewrightError(f"{out} was not written: {cause}. Export landmarks of one scheme.")
    if kind.one_file and (out.is_dir() or (with_images and not out.suffix)):
        out = out / f"landmarks{kind.suffix}"
    folder = out.parent if kind.one_file else out

    problems: list[Problem] = []
    samples = _with_safe_names(samples, kind, with_images, problems)
    samples = _in_frame([_with_size(sample) for sample in samples], kind, problems)
    problems += losses(samples, kind)
    files = []
    for item in kind.write(samples):
        if isinstance(item, Problem):
            problems.append(item)
        else:
            files.append((_inside(folder, item[0]) if item[0] else out, item[1]))
    if with_images:
        _write_images(samples, kind, folder, problems, progress)
    elif turned := [sample for sample in samples if _is_turned(sample.path)]:
        cause = "stored turned, with an EXIF tag that some tools ignore. Export the images too."
        problems.append(Problem(some_of(turned), cause))
    for index, _ in enumerate(in_threads(lambda file: atomic_write(*file), files)):
        progress(1 if with_images else index / len(files), "Writing labels")
    return problems


def _with_safe_names(
    samples: list[Sample], kind: Format, with_images: bool, problems: list[Problem]
) -> list[Sample]:
    """Give each image one relative name of its own, on any file system."""
    # Ultralytics pairs an image with its labels by stem alone.
    by_stem = with_images and kind.suffix == ".txt"
    names: dict[object, str] = {}
    taken: set[str] = set()
    renamed = []
    for index, sample in enumerate(samples):
        given = sample.name or (sample.path.name if sample.path else f"object-{index + 1}")
        image = sample.path, given
        if image not in names:
            wanted = safe_name(given, makes_files=with_images or not kind.one_file)
            if with_images and sample.path:
                wanted = _with_suffix(wanted, sample.path, kind)
            stem = without_image_suffix(wanted)
            for attempt in count(2):
                key = (without_image_suffix(wanted) if by_stem else wanted).casefold()
                if key not in taken:
                    break
                wanted = f"{stem} ({attempt}){wanted[len(without_image_suffix(wanted)) :]}"
            taken.add(key)
            names[image] = wanted
            if wanted != given:
                problems.append(Problem(given, f"is named {wanted} in the export."))
        renamed.append(replace(sample, name=names[image]))
    return renamed


def safe_name(name: str, makes_files: bool) -> str:
    name = re.sub(r"[\x00-\x1f\x7f\ud800-\udfff\ufffe\uffff]", "_", name.replace("\\", "/"))
    if not makes_files:
        return name
    parts = [part for part in re.sub(r"^[A-Za-z]:", "", name).split("/") if part.strip(". ")]
    # A leading dot would hide the file from the next import.
    return "/".join(re.sub(r"^\.|:", "_", part) for part in parts) or "image"


def _with_suffix(name: str, path: Path, kind: Format) -> str:
    name = name if is_image(name) else name + (path.suffix if is_image(path) else ".png")
    if kind.opens is None or PurePosixPath(name).suffix.lower() in kind.opens:
        return name
    return without_image_suffix(name) + ".png"


def _with_size(sample: Sample) -> Sample:
    if sample.image_size is not None or sample.path is None:
        return sample
    try:
        return replace(sample, image_size=image_size(sample.path))
    except ShapewrightError:
        return sample


def _is_turned(path: Path | None) -> bool:
    try:
        return path is not None and not is_stored_upright(path)
    except ShapewrightError:
        return False


def _in_frame(samples: list[Sample], kind: Format, problems: list[Problem]) -> list[Sample]:
    samples = [to_frame(sample, kind.frame) for sample in samples]
    stuck = [sample for sample in samples if sample.frame != kind.frame]
    if stuck and kind.frame == FRACTIONS:
        cause = f"{kind.title} needs each image's size. Put the images beside the labels."
        if len(stuck) == len(samples):
            raise ShapewrightError(f"{some_of(stuck)} cannot be written: {cause}")
        problems += [Problem(sample.name, f"left out: {cause}") for sample in stuck]
        return [sample for sample in samples if sample.frame == kind.frame]
    if stuck:
        own, expected = _FRAME_WORDS[stuck[0].frame], _FRAME_WORDS[kind.frame]
        cause = f"kept as {own}, not {expected}, since converting takes the image's size."
        problems.append(Problem(f"Coordinates of {some_of(stuck)}", cause))
    return samples


def _inside(folder: Path, name: str) -> Path:
    path = folder / name
    if not path.parent.resolve().is_relative_to(folder.resolve()):
        raise ShapewrightError(f"{path.parent} links out of {folder}. Export to an empty folder.")
    return path


def _write_images(
    samples: Sequence[Sample],
    kind: Format,
    folder: Path,
    problems: list[Problem],
    progress: Progress,
) -> None:
    if lacking := [sample for sample in samples if sample.path is None]:
        problems.append(Problem(some_of(lacking), "came without an image, so none is included."))
    groups, paths = by_image(samples), kind.image_paths(samples)
    for index, (sample, *_) in enumerate(groups.values()):
        progress(index / len(groups), "Writing images")
        if sample.path is None:
            continue
        try:
            data = _image_file(sample.path, PurePosixPath(sample.name).suffix)
        except ShapewrightError as error:
            problems.append(Problem(sample.name, f"is not included: {error}"))
            continue
        for name in paths.get(sample.name, [sample.name]):
            target = _inside(folder, name)
            if not target.is_file():
                atomic_write(target, data)
            elif target.read_bytes() != data:
                raise ShapewrightError(
                    f"{target} exists, and the export would replace it. Export to an empty folder."
                )


def _image_file(path: Path, suffix: str) -> bytes:
    """The file itself if every tool sees the pixels that we see, or else those pixels."""
    return path.read_bytes() if is_plain(path, suffix) else encode_image(read_image(path), suffix)
