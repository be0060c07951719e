"""The masks and cut-outs of fitted objects, as PNG files."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from shapewright.engine.files import atomic_write, free_name
from shapewright.engine.formats.naming import safe_name, without_image_suffix
from shapewright.engine.images import encode_image, read_image
from shapewright.engine.records import Image, Points, Progress, Sample, Scheme, no_progress
from shapewright.engine.segmentation import cut_out, mask_of, outline
from shapewright.workbench.tasks.parallel import map_in_threads
from shapewright.workbench.tasks.staging import staged

MASK, _CUT_OUT = "-mask.png", "-cutout"


def mask_files(
    image: Image, shapes: Sequence[Points], scheme: Scheme, stem: str
) -> dict[str, bytes]:
    """By file name: one mask, white on every object, and then a cut-out of each object."""
    outlines = [outline(shape, scheme) for shape in shapes]
    mask = mask_of(outlines, image.shape[1::-1])
    files = {stem + MASK: encode_image(mask.view(np.uint8) * np.uint8(255), ".png")}
    for number, polygon in enumerate(outlines, 1):
        if (piece := cut_out(image, polygon)) is not None:
            ending = f"-{number}.png" if len(outlines) > 1 else ".png"
            files[stem + _CUT_OUT + ending] = encode_image(piece, ".png")
    return files


def write_masks(
    samples: Sequence[Sample],
    folder: Path,
    overwrite: bool = False,
    progress: Progress = no_progress,
) -> int:
    """Write each image's `mask_files` into `folder`, and return how many files that makes.

    Nothing is written if that would change an existing file, unless `overwrite` allows it.
    """
    by_image: dict[Path, list[Sample]] = {}
    for sample in samples:
        if sample.path is not None:
            by_image.setdefault(sample.path, []).append(sample)
    stems = mask_stems([same[0].name or path.name for path, same in by_image.items()])
    with staged(folder, overwrite) as aside:

        def write(item: tuple[Path, str]) -> int:
            path, stem = item
            shapes = [sample.points for sample in by_image[path]]
            files = mask_files(read_image(path), shapes, samples[0].scheme, stem)
            for name, data in files.items():
                atomic_write(aside / name, data)
            return len(files)

        items = list(zip(by_image, stems, strict=True))
        return sum(map_in_threads(write, items, progress, "Cutting out image"))


def mask_stems(names: Iterable[str]) -> list[str]:
    """`a.jpg` and `A.png` would share a stem on some file systems, so the second is numbered."""
    stems: dict[str, str] = {}
    for name in names:
        wanted = without_image_suffix(safe_name(name, makes_files=True))
        stem = free_name(wanted, "", lambda stem: stem.casefold() in stems)
        stems[stem.casefold()] = stem
    return list(stems.values())
