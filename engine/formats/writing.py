"""Writing samples in any format, with their images if asked."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path, PurePosixPath

from shapewright.engine.errors import ShapewrightError
from shapewright.engine.files import atomic_write, free_name
from shapewright.engine.formats.base import Format
from shapewright.engine.formats.frames import CENTERED, FRACTIONS, PIXELS, Y_UP, to_frame
from shapewright.engine.formats.losses import losses, some_of
from shapewright.engine.formats.naming import by_image, safe_name, without_image_suffix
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
    Y_UP: "y up",
    CENTERED: "y up from the image's center",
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

    `out` is a folder, or the file of a one-file format. Images are put beside that file, or, given
    a folder, where the format's own tool looks for them.
    """
    kind, out = format_named(format), Path(out)
    samples = list(samples)
    if len({sample.scheme.n_points for sample in samples}) != 1:
        cause = "the samples differ in their number of points" if samples else "nothing is labelled"
        raise ShapewrightError(f"{out} was not written: {cause}. Export landmarks of one scheme.")
    folder, file = places_of(out, kind, with_images)
    bundled = with_images and kind.bundled_as is not None and folder == out
    if bundled and all(sample.name.startswith("images/") for sample in samples):
        # Images that came from such a folder would otherwise sink deeper with each export.
        samples = [replace(sample, name=sample.name.removeprefix("images/")) for sample in samples]

    problems: list[Problem] = []
    samples = _with_safe_names(samples, kind, with_images, problems)
    samples = _in_frame([_with_size(sample) for sample in samples], kind, problems)
    problems += losses(samples, kind)
    files = []
    for item in kind.write(samples):
        if isinstance(item, Problem):
            problems.append(item)
        else:
            files.append((_inside(folder, item[0]) if item[0] else file, item[1]))
    if with_images:
        _write_images(samples, kind, folder, "images/" if bundled else "", problems, progress)
    elif turned := [sample for sample in samples if _is_turned(sample.path)]:
        cause = "stored turned, with an EXIF tag that some tools ignore. Export the images too."
        problems.append(Problem(some_of(turned), cause))
    for index, _ in enumerate(in_threads(lambda pair: atomic_write(*pair), files)):
        progress(1 if with_images else index / len(files), "Writing labels")
    return problems


def places_of(out: Path, kind: Format, with_images: bool = False) -> tuple[Path, Path]:
    """The folder that an export to `out` writes into, and where a one-file format's file is."""
    if kind.one_file and not out.is_dir() and (out.suffix or not with_images):
        return out.parent, out
    return out, out / ((with_images and kind.bundled_as) or f"landmarks{kind.suffix}")


def _with_safe_names(
    samples: list[Sample], kind: Format, with_images: bool, problems: list[Problem]
) -> list[Sample]:
    """Give each image one relative name of its own, on any file system."""

    def key(name: str) -> str:
        return (
            without_image_suffix(name) if with_images and kind.pairs_by_stem else name
        ).casefold()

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
            wanted = free_name(stem, wanted.removeprefix(stem), lambda name: key(name) in taken)
            taken.add(key(wanted))
            names[image] = wanted
            if wanted != given:
                problems.append(Problem(given, f"is named {wanted} in the export."))
        renamed.append(replace(sample, name=names[image]))
    return renamed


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
    prefix: str,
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
            target = _inside(folder, prefix + name)
            if not target.is_file():
                atomic_write(target, data)
            elif target.read_bytes() != data:
                raise ShapewrightError(
                    f"{target} exists, and the export would replace it. Export to an empty folder."
                )


def _image_file(path: Path, suffix: str) -> bytes:
    """The file itself if every tool sees the pixels that we see, or else those pixels."""
    return path.read_bytes() if is_plain(path, suffix) else encode_image(read_image(path), suffix)
