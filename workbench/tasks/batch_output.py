"""Where a batch writes, known before it starts."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from shapewright.engine.errors import ShapewrightError
from shapewright.engine.formats.naming import safe_name
from shapewright.engine.formats.registry import format_named
from shapewright.engine.formats.writing import places_of
from shapewright.engine.records import Problem, Sample, Scheme
from shapewright.workbench.tasks.masks import MASK, mask_stems
from shapewright.workbench.tasks.staging import refusal

_FORMAT_BY_SUFFIX = {".csv": "csv", ".tps": "tps", ".xml": "dlib", ".json": "coco"}


@dataclass(frozen=True)
class Output:
    format: str
    folder: Path
    file: Path | None
    """Of a one-file format."""
    masks: Path | None

    @property
    def journal(self) -> Path:
        return self.folder / f".{self.file.name if self.file else self.format}.unfinished"


def plan_output(out: Path, format: str | None, with_masks: bool) -> Output:
    format = format or _FORMAT_BY_SUFFIX.get(out.suffix.lower(), "pts")
    kind = format_named(format)
    folder, file = places_of(out, kind)
    masks = out / "masks" if out == folder else out.with_name(f"{out.stem}-masks")
    for needed in (folder, *folder.parents, *([masks] if with_masks else [])):
        if needed.is_file():
            raise ShapewrightError(f"{needed} is a file, but a folder is needed there. Name one.")
    return Output(format, folder, file if kind.one_file else None, masks if with_masks else None)


def refuse_to_replace(output: Output, names: Collection[str]) -> None:
    """Raise if the first object in any of these images would be written over an existing file."""
    if taken := [path for path in _files(output, names) if path.exists()]:
        raise refusal("fitted", taken)


def _files(output: Output, names: Collection[str]) -> Iterator[Path]:
    safe = [safe_name(name, makes_files=True) for name in names]
    if output.file:
        yield output.file
    elif any(path != output.journal for path in output.folder.iterdir()):
        kind, point, scheme = format_named(output.format), np.zeros((1, 2)), Scheme.numbered(1)
        blanks = [Sample(None, point, scheme, name, frame=kind.frame) for name in safe]
        written = (item for item in kind.write(blanks) if not isinstance(item, Problem))
        yield from (output.folder / name for name, _ in written)
    if output.masks and output.masks.exists():
        yield from (output.masks / (stem + MASK) for stem in mask_stems(names))
