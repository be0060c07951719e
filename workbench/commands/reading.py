"""The labelled samples that a command's SRC holds."""

from dataclasses import replace
from pathlib import Path

from shapewright.engine.errors import ShapewrightError
from shapewright.engine.formats.labels import Labels
from shapewright.engine.formats.losses import first_few
from shapewright.engine.records import Sample
from shapewright.workbench.commands.terminal import list_problems, progress_bar, say
from shapewright.workbench.tasks.labelling import given_fields, labels_from_table
from shapewright.workbench.tasks.sources import read_source


def read_labelled(
    source: Path, images: Path | None, labels: Path | None = None, pts_origin: int = 1
) -> list[Sample]:
    """The samples, with the person, session and split from `labels`. Lists what was skipped."""
    with progress_bar() as progress:
        data = read_source(source, images, progress, pts_origin)
    list_problems("Skipped", data.problems)
    if not data.samples:
        raise ShapewrightError(
            f"{source} holds no usable landmarks. Name a folder or a file that has some, "
            "or label images in the workbench."
        )
    if labels is None:
        return list(data)
    table = read_table_for([sample.name for sample in data], labels)
    return [replace(sample, **given_fields(table.get(sample.name))) for sample in data]


def read_table_for(names: list[str], path: Path) -> dict[str, Labels]:
    """The table's labels by image. A mistyped name would go unseen, so the rest are named."""
    names = list(dict.fromkeys(names))
    table = labels_from_table(names, path)
    if rest := [name for name in names if name not in table]:
        say(f"{path.name} has no labels for {first_few(rest)}.")
    return table
