"""DeepLabCut's CSV: header rows for scorer, individuals, bodyparts and coords."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile

import numpy as np

from shapewright.engine.formats.base import BadInput, Format, InputFile, Read, Written, attempt
from shapewright.engine.formats.naming import by_image
from shapewright.engine.formats.parsing import THREE_D, as_points, is_absent
from shapewright.engine.formats.skeletons import scheme_of
from shapewright.engine.formats.tables import Table, cell_at, has_header, read_table, write_table
from shapewright.engine.records import Sample, Scheme

_LEVELS = ("individuals", "bodyparts", "coords")
_Columns = dict[str, dict[str, int]]
"""The column of each axis of each body part."""


def _is_header(row: list[str]) -> bool:
    return len(row) > 2 and row[0].lower() in _LEVELS[:2]


def recognize(file: InputFile) -> bool:
    return has_header(file, lambda row: len(row) > 2 and "coords" in map(str.lower, row))


def read(file: InputFile) -> Read:
    table = read_table(file, _is_header)
    rows = [table.header, *(row for _, row in table.rows)] if table else []
    levels = {row[0].lower(): row for row in takewhile(lambda row: row[0].lower() in _LEVELS, rows)}
    if table is None or not {"bodyparts", "coords"} <= levels.keys():
        raise BadInput("has no rows that begin with bodyparts and coords. Export it again.")
    individuals = _individuals(levels)
    first = min(axes["x"] for parts in individuals.values() for axes in parts.values())
    table = replace(table, numeric=range(first, len(levels["coords"])))
    for line, row in table.rows[len(levels) - 1 :]:
        name = "/".join(filter(None, row[:first]))
        labelled = {
            individual: parts
            for individual, parts in individuals.items()
            if not all(is_absent(cell_at(row, axes["x"])) for axes in parts.values())
        }
        # A row with no points is still a record of its image.
        for individual, parts in (labelled or dict([next(iter(individuals.items()))])).items():
            place = f"line {line} ({' in '.join(filter(None, [individual, name]))})"
            yield attempt(place, _parse, table, row, name, parts, len(levels["coords"]))


def _individuals(levels: dict[str, list[str]]) -> dict[str, _Columns]:
    found: dict[str, _Columns] = defaultdict(lambda: defaultdict(dict))
    individual = part = ""
    for column, axis in enumerate(title.lower() for title in levels["coords"]):
        if axis == "z":
            raise BadInput(THREE_D)
        if axis in ("x", "y"):
            # Merged cells in a spreadsheet name only their first column.
            individual = cell_at(levels.get("individuals", []), column) or individual
            part = cell_at(levels["bodyparts"], column) or part
            if found[individual][part].setdefault(axis, column) != column:
                raise BadInput(f"has the body part “{part}” twice. Remove or rename one.")
    for parts in found.values():
        if lone := [part for part, axes in parts.items() if len(axes) < 2]:
            raise BadInput(f"lacks the x or the y of “{lone[0]}”. Check its name in both columns.")
    return found


def _parse(table: Table, row: list[str], name: str, parts: _Columns, width: int) -> Sample:
    columns = [axes[axis] for axes in parts.values() for axis in "xy"]
    return Sample(None, as_points(table.pairs(row, columns, width)), scheme_of(tuple(parts)), name)


def write(samples: Sequence[Sample]) -> Written:
    groups = by_image(samples)
    most = max(map(len, groups.values()))
    header = _header(samples[0].scheme, most)
    rows = []
    for name, group in groups.items():
        values = np.ravel([sample.points for sample in group]).tolist()
        rows.append([name, *values, *[None] * (len(header[0]) - 1 - len(values))])
    yield "", write_table(None, [*header, *rows])


def _header(scheme: Scheme, individuals: int) -> list[list[str]]:
    columns = [
        ("labels", f"individual{index + 1}", part, axis)
        for index in range(individuals)
        for part in scheme.point_names
        for axis in "xy"
    ]
    rows = [list(row) for row in zip(("scorer", *_LEVELS), *columns, strict=True)]
    return rows if individuals > 1 else [rows[0], *rows[2:]]


_OPENS = (".jpg", ".jpeg", ".png")
FORMAT = Format(
    "DeepLabCut CSV", ".csv", True, recognize, read, write, ("absent", "names"), opens=_OPENS
)
