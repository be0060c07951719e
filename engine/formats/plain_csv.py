"""Plain CSV: wide (a row an object, as MUCT has it) or long (a row a point)."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from shapewright.engine.formats import labels
from shapewright.engine.formats.base import (
    BadInput,
    Format,
    InputFile,
    Read,
    Record,
    Written,
    attempt,
)
from shapewright.engine.formats.csv_columns import (
    BOX_KEYS,
    OBJECT_KEYS,
    POINT_KEYS,
    field_columns,
    in_order,
    is_header,
    is_long,
    long_axes,
    spellings,
    wide_axes,
)
from shapewright.engine.formats.frames import CENTERED
from shapewright.engine.formats.parsing import as_box, as_points, as_scale
from shapewright.engine.formats.skeletons import in_scheme, scheme_of
from shapewright.engine.formats.tables import (
    Table,
    cell_at,
    find_column,
    has_header,
    read_table,
    write_table,
)
from shapewright.engine.records import Points, Problem, Sample, Scheme

_Rows = list[tuple[int, list[str]]]


def recognize(file: InputFile) -> bool:
    return has_header(file, is_header)


def read(file: InputFile) -> Read:
    table = read_table(file, is_header)
    if table is None:
        raise BadInput(
            "has no columns of coordinates. "
            "Title them image, x1, y1, x2, y2 and so on, or image, point, x, y."
        )
    found = _read_long(table) if is_long(table.header) else _read_wide(table)
    columns = labels.label_columns(table.header)
    people, sessions = (labels.label_values(table, columns[key]) for key in ("person", "session"))
    for item in found:
        if isinstance(item, Record):
            person, session = people[item.sample.person or ""], sessions[item.sample.session or ""]
            item = Record(item.place, replace(item.sample, person=person, session=session))
        yield item


def _read_wide(table: Table) -> Read:
    names, columns = wide_axes(table.header)
    scheme, fields = scheme_of(tuple(names)), field_columns(table.header)
    table = _with_numeric(table, columns, fields)
    if fields["image"] is None and fields["specimen"] is None and min(columns) > 0:
        fields["specimen"] = 0

    def parse(row: list[str]) -> Sample:
        points = as_points(table.pairs(row, columns, len(table.header)))
        return _sample(points, scheme, table, row, fields)

    found = [
        attempt(_place(line, cell_at(row, fields["image"])), parse, row) for line, row in table.rows
    ]
    is_muct = find_column(table.header, ["tag"]) is not None and names[0] == "00"
    yield from _as_muct(found) if is_muct else found


def _as_muct(found: list[Record | Problem]) -> Read:
    """0,0 is an absent point, and the files without `-opencv` count from the image's center."""
    shapes = [item.sample.points for item in found if isinstance(item, Record)]
    centered = bool(shapes) and np.mean(np.array(shapes) < 0) > 0.2
    for item in found:
        if isinstance(item, Record):
            item.sample.points[(item.sample.points == 0).all(axis=1)] = np.nan
            if centered:
                item = Record(item.place, replace(item.sample, frame=CENTERED))
        yield item


def _read_long(table: Table) -> Read:
    header = table.header
    axes, fields = long_axes(header), field_columns(header)
    table = _with_numeric(table, axes, fields)
    point = find_column(header, POINT_KEYS)
    if point is None:
        point = find_column(header, ("name", "label", "index"))
        fields["image"] = None if fields["image"] == point else fields["image"]
    objects = _objects(table, fields, point, axes[0])
    spelled = spellings([[cell_at(row, point) for _, row in rows] for rows in objects])
    names = in_order([spelled[cell_at(row, point)] for rows in objects for _, row in rows])
    scheme = scheme_of(tuple(names))

    def position(row: list[str]) -> list[float]:
        if not any(cell_at(row, column) for column in axes):
            return [np.nan, np.nan]  # An absent point's row may end early.
        return table.pairs(row, axes, len(header))[0]

    def parse(rows: _Rows) -> Sample:
        points = as_points([position(row) for _, row in rows])
        if point is None:
            return _sample(points, scheme_of(len(points)), table, rows[0][1], fields)
        own = tuple(spelled[cell_at(row, point)] for _, row in rows)
        if len(set(own)) < len(own):
            raise BadInput("has a point twice. Number the objects in a column titled object.")
        return in_scheme(_sample(points, scheme_of(own), table, rows[0][1], fields), scheme)

    for rows in objects:
        yield attempt(_place(rows[0][0], cell_at(rows[0][1], fields["image"])), parse, rows)


def _objects(table: Table, fields: dict[str, int | None], point: int | None, x: int) -> list[_Rows]:
    """The rows of each object. An image named only on an object's first row holds for the rest."""
    rows = [(line, row) for line, row in table.rows if sum(map(bool, row)) > 1 or len(row) > 2]
    if len({cell_at(row, fields["specimen"]) for _, row in rows}) == len(rows) > 1:
        fields["specimen"] = None  # An ID that differs in every row counts rows.
    columns = fields["image"], fields["specimen"], find_column(table.header, OBJECT_KEYS)
    groups: dict[tuple[str, ...], _Rows] = defaultdict(list)
    key: tuple[str, ...] = ()
    for line, row in rows:
        own = tuple(cell_at(row, column) for column in columns)
        key = own if any(own) else key
        if point is None or cell_at(row, point):
            groups[key].append((line, row))
        elif cell_at(row, x):
            raise BadInput(f"names no point in line {line}. Fill it in, or remove the row.")
    return list(groups.values())


def _with_numeric(table: Table, axes: list[int], fields: dict[str, int | None]) -> Table:
    others = (fields[key] for key in ("scale", *BOX_KEYS))
    return replace(table, numeric=[*axes, *(column for column in others if column is not None)])


def _place(line: int, image: str) -> str:
    return f"line {line}" + (f" ({image})" if image else "")


def _sample(
    points: Points, scheme: Scheme, table: Table, row: list[str], columns: dict[str, int | None]
) -> Sample:
    cells = {key: cell_at(row, column) for key, column in columns.items()}
    hidden = (int(digits) - 1 for digits in re.findall(r"#(\d+)", cells["hidden"]))
    return Sample(
        None,
        points,
        scheme,
        cells["image"],
        box=as_box(table.numbers(cells[key] for key in BOX_KEYS)),
        hidden=tuple(index for index in hidden if 0 <= index < len(points)),
        scale=as_scale(table.numbers([cells["scale"]])[0]),
        specimen=cells["specimen"] or None,
        person=cells["person"] or None,
        session=cells["session"] or None,
        split=labels.SPLITS.get(cells["split"].casefold()),
    )


def write(samples: Sequence[Sample]) -> Written:
    rows = [_cells(sample) for sample in samples]
    used = [key for key in rows[0] if any(row[key] is not None for row in rows)]
    coordinates = [f"{name}_{axis}" for name in samples[0].scheme.point_names for axis in "xy"]
    body = (
        [*(row[key] for key in used), *sample.points.ravel().tolist()]
        for row, sample in zip(rows, samples, strict=True)
    )
    yield "", write_table([*used, *coordinates], body)


def _cells(sample: Sample) -> dict[str, object]:
    return {
        "image": sample.name,
        **{
            key: getattr(sample, key) for key in ("specimen", "person", "session", "split", "scale")
        },
        **dict(zip(BOX_KEYS, sample.box or (None,) * 4, strict=True)),
        "hidden": " ".join(f"#{index + 1}" for index in sample.hidden) or None,
    }


_HOLDS = ("absent", "hidden", "names", "box", "scale", "specimen", "person", "session", "split")
FORMAT = Format("CSV table", ".csv", True, recognize, read, write, _HOLDS)
