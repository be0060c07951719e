"""Where a batch writes, known before it starts."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from shapewright.engine.errors import ShapewrightError
from shapewright.engine.formats.registry import format_named
from shapewright.engine.formats.writing import safe_name
from shapewright.engine.records import Problem, Sample, Scheme
from shapewright.workbench.tasks.wording import counted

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
    if kind.one_file and not out.is_dir():
        folder, file, masks = out.parent, out, out.with_name(f"{out.stem}-masks")
    else:
        folder, file, masks = out, out / f"landmarks{kind.suffix}", out / "masks"
    for needed in (folder, *folder.parents, *([masks] if with_masks else [])):
        if needed.is_file():
            raise ShapewrightError(f"{needed} is a file, but a folder is needed there. Name one.")
    return Output(format, folder, file if kind.one_file else None, masks if with_masks else None)


def refuse_to_replace(output: Output, names: Collection[str]) -> None:
    """Raise if the first object in any of these images would be written over an existing file."""
    if taken := [path for path in _files(output, names) if path.exists()]:
        others = f" and {counted(len(taken) - 1, 'other file')}" if taken[1:] else ""
        raise ShapewrightError(
            f"Nothing was fitted, because that would replace {taken[0]}{others}. "
            "Write somewhere else, or add --overwrite."
        )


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
        yield from (output.masks / f"{Path(name).with_suffix('')}-mask.png" for name in safe)
