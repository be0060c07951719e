"""The masks and cut-outs of fitted objects, as PNG files."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from shapewright.engine.errors import ShapewrightError
from shapewright.engine.files import atomic_write
from shapewright.engine.formats.writing import safe_name
from shapewright.engine.images import encode_image, read_image
from shapewright.engine.records import Image, Points, Progress, Sample, Scheme, no_progress
from shapewright.engine.segmentation import cut_out, mask_of, outline
from shapewright.workbench.tasks.parallel import map_in_threads

_MASK, _CUT_OUT = "-mask.png", "-cutout"


def mask_files(
    image: Image, shapes: Sequence[Points], scheme: Scheme, stem: str
) -> dict[str, bytes]:
    """By file name: one mask, white on every object, and then a cut-out of each object."""
    outlines = [outline(shape, scheme) for shape in shapes]
    mask = mask_of(outlines, image.shape[1::-1])
    files = {stem + _MASK: encode_image(mask.view(np.uint8) * np.uint8(255), ".png")}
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
    stems = _stems({path: same[0].name or path.name for path, same in by_image.items()})
    folder.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".", dir=folder) as aside:

        def write(path: Path) -> list[str]:
            shapes = [sample.points for sample in by_image[path]]
            files = mask_files(read_image(path), shapes, samples[0].scheme, stems[path])
            for name, data in files.items():
                atomic_write(Path(aside, name), data)
            return list(files)

        written = map_in_threads(write, list(by_image), progress, "Cutting out image")
        moves = {Path(aside, name): folder / name for names in written for name in names}
        for new, old in moves.items():
            if not overwrite and old.exists() and old.read_bytes() != new.read_bytes():
                raise ShapewrightError(
                    f"No mask was written, because that would replace {old}. "
                    "Write somewhere else, or add --overwrite."
                )
        for new, old in moves.items():
            old.parent.mkdir(parents=True, exist_ok=True)
            new.replace(old)
    return len(moves)


def _stems(names: dict[Path, str]) -> dict[Path, str]:
    """`a.jpg` and `A.png` would share a stem on some file systems, so the second is numbered."""
    seen: Counter[str] = Counter()
    stems = {}
    for path, name in names.items():
        stem = Path(safe_name(name, makes_files=True)).with_suffix("").as_posix()
        while seen[stem.casefold()]:
            seen[stem.casefold()] += 1
            stem = f"{stem} ({seen[stem.casefold()]})"
        seen[stem.casefold()] += 1
        stems[path] = stem
    return stems
