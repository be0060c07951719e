"""What images and their label files are called in an export."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from pathlib import PurePosixPath

from shapewright.engine.formats.base import Written
from shapewright.engine.images import is_image
from shapewright.engine.records import Sample


def by_image(samples: Iterable[Sample]) -> dict[str, list[Sample]]:
    groups = defaultdict(list)
    for sample in samples:
        groups[sample.name].append(sample)
    return groups


def without_image_suffix(name: str) -> str:
    return name.removesuffix(PurePosixPath(name).suffix) if is_image(name) else name


def file_stems(names: Iterable[str]) -> dict[str, str]:
    """Each image's name without its suffix, unless another image differs only in that."""
    stems = {name: without_image_suffix(name) for name in names}
    uses = Counter(stem.casefold() for stem in stems.values())
    return {name: stem if uses[stem.casefold()] == 1 else name for name, stem in stems.items()}


def file_for_each(samples: Sequence[Sample], suffix: str, render: Callable[..., bytes]) -> Written:
    """`a.pts` for the first object in `a.jpg`, `a.jpg.2.pts` for the second, and so on."""
    groups = by_image(samples)
    for name, stem in file_stems(groups).items():
        for index, sample in enumerate(groups[name]):
            yield (f"{name}.{index + 1}" if index else stem) + suffix, render(sample)


def safe_name(name: str, makes_files: bool) -> str:
    name = re.sub(r"[\x00-\x1f\x7f\ud800-\udfff\ufffe\uffff]", "_", name.replace("\\", "/"))
    if not makes_files:
        return name
    parts = [part for part in re.sub(r"^[A-Za-z]:", "", name).split("/") if part.strip(". ")]
    # A leading dot would hide the file from the next import.
    return "/".join(re.sub(r"^\.|:", "_", part) for part in parts) or "image"
