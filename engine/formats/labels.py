"""Tables that say who is in each image, in which session, and in which split."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from shapewright.engine.errors import ShapewrightError
from shapewright.engine.formats.base import BadInput, InputFile
from shapewright.engine.formats.matching import NameIndex, Reference
from shapewright.engine.formats.parsing import is_absent
from shapewright.engine.formats.tables import (
    Table,
    cell_at,
    find_column,
    has_header,
    one_spelling,
    read_table,
)
from shapewright.engine.records import Problem

SPLITS = {
    **dict.fromkeys(("train", "training", "trainset"), "train"),
    **dict.fromkeys(("test", "testing", "testset", "val", "valid", "validation"), "test"),
}
_COLUMN_KEYS = {
    "image": (
        *("image", "imagename", "imagefile", "imagefilename", "imagepath", "filename", "file"),
        *("filepath", "path", "img", "photo", "picture", "images", "imageid", "name"),
    ),
    "person": ("person", "personid", "subject", "subjectid", "identity"),
    "session": ("session", "sessionid"),
    "split": ("split",),
}


@dataclass(frozen=True)
class Labels:
    person: str | None = None
    session: str | None = None
    split: str | None = None


def label_columns(header: list[str]) -> dict[str, int | None]:
    return {field: find_column(header, keys) for field, keys in _COLUMN_KEYS.items()}


def _is_header(row: list[str]) -> bool:
    image, *fields = label_columns(row).values()
    return image is not None and any(column is not None for column in fields)


def is_labels_table(file: InputFile) -> bool:
    return has_header(file, _is_header)


def read_labels(path: str | Path) -> dict[str, Labels]:
    """A CSV's labels, by the image's name as written there. Other columns are ignored."""
    try:
        return _parse(InputFile(Path(path)))
    except BadInput as error:
        raise ShapewrightError(f"{path} {error}") from None


def labels_in(tables: Iterable[Path], root: Path, problems: list[Problem]) -> dict[str, Labels]:
    """Several tables' labels, by the image's path from `root`. The first to name it decides."""
    found: dict[str, Labels] = {}
    for path in tables:
        name = path.relative_to(root)
        try:
            rows = _parse(InputFile(path))
        except BadInput as error:
            problems.append(Problem(name.as_posix(), str(error)))
            continue
        found = {(name.parent / image).as_posix(): row for image, row in rows.items()} | found
    return found


def _parse(file: InputFile) -> dict[str, Labels]:
    table = read_table(file, _is_header)
    if table is None:
        raise BadInput(
            "has no columns titled image and person. "
            "Save it as CSV with those titles, and session or split if you have them."
        )
    return _by_image(table)


def label_values(table: Table, column: int | None) -> dict[str, str | None]:
    """What each cell of a column of people or sessions means. `NA` may be someone's initials."""
    cells = [cell_at(row, column) for _, row in table.rows]
    # A column of whole numbers with a gap in it comes out of pandas as 1.0, 2.0.
    plain = {cell: re.sub(r"^(\d+)[.,]0$", r"\1", cell) for cell in set(cells)}
    spelled = one_spelling(plain[cell] for cell in cells)
    blank = ("", "-", "?", "n/a", "#n/a")
    return {cell: None if cell.lower() in blank else spelled[plain[cell]] for cell in plain}


def _by_image(table: Table) -> dict[str, Labels]:
    columns = label_columns(table.header).values()
    found: dict[str, Labels] = {}
    people, sessions = (label_values(table, column) for column in list(columns)[1:3])
    for line, row in table.rows:
        image, person, session, split = (cell_at(row, column) for column in columns)
        split = "" if is_absent(split) else split.rstrip(".")
        if not image or not (person or session or split):
            continue
        if split and split.casefold() not in SPLITS:
            raise BadInput(f"has the split “{split}” in line {line}. Use train or test.")
        labels = Labels(people[person], sessions[session], SPLITS.get(split.casefold()))
        if found.setdefault(image, labels) != labels:
            raise BadInput(f"labels {image} a second time, differently, in line {line}. Keep one.")
    return found


def match_labels(names: Iterable[str], table: Mapping[str, Labels]) -> dict[str, Labels]:
    """The labels of those images that the table clearly names, by path, file name or stem."""
    matches = NameIndex(names).match_all([Reference(written) for written in table])
    return {
        match.names[0]: labels
        for match, labels in zip(matches, table.values(), strict=True)
        if len(match.names) == 1
    }
