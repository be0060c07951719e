"""Plain CSV: wide (a row an object, as MUCT has it) or long (a row a point)."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from shapewright.engine.formats import base, labels
from shapewright.engine.formats.base import BadInput, Format, InputFile, Read, Record, Written
from shapewright.engine.formats.frames import CENTERED
from shapewright.engine.formats.matching import natural_key
from shapewright.engine.formats.tables import (
    Table,
    cell_at,
    column_key,
    find_column,
    has_header,
    one_spelling,
    read_table,
    write_table,
)
from shapewright.engine.records import Points, Sample, Scheme

_UNIT = r"(?:\s*[(\[](?:px|pixels?)[)\]])?"
_AXIS_TITLES = [
    re.compile(pattern + _UNIT, re.IGNORECASE | re.DOTALL)
    for pattern in (
        r"(?P<point>.+)[_. -](?P<axis>[xyz])",
        r"(?P<axis>[xyz])[_. -]?(?P<point>\d+)",
        r"(?P<axis>[xyz])[_. -](?P<point>(?!m(?:in|ax)$).+?)",
        r"(?P<point>.*\d|.*(?-i:[a-z](?=[XYZ])))(?P<axis>[xyz])",
    )
]
_POINT_KEYS = (
    *("point", "landmark", "keypoint", "bodypart", "part", "lm", "pointname", "landmarkname"),
    *("pointid", "landmarkid", "pointindex", "landmarkindex", "pointnumber", "landmarknumber"),
)
_SPECIMEN_KEYS = ("specimen", "specimenid", "id", "individual")
_OBJECT_KEYS = ("object", "objectid", "instance", "face", "replicate")
_BOX_KEYS = ("left", "top", "width", "height")
_Rows = list[tuple[int, list[str]]]


def recognize(file: InputFile) -> bool:
    return has_header(file, _is_header)


def _is_header(row: list[str]) -> bool:
    return _is_long(row) or bool(_pairs(row))


def _is_long(header: list[str]) -> bool:
    # With a width and no points, x and y are the corner of a box.
    boxes = find_column(header, ("w", "width")) and find_column(header, _POINT_KEYS) is None
    return not boxes and None not in (_axis_column(header, "x"), _axis_column(header, "y"))


def _axis_column(header: list[str], axis: str) -> int | None:
    return find_column(header, [axis + ending for ending in ("", "px", "coord", "coordinate")])


def _axes(header: list[str]) -> dict[str, dict[str, list[int]]]:
    """The columns of each axis, for every point that has any."""
    keys = set(map(column_key, header))
    found = []
    for column, title in enumerate(header):
        match = next(filter(None, (style.fullmatch(title[:300]) for style in _AXIS_TITLES)), None)
        # `bbox_x` beside `bbox_width` is a box's corner.
        if match and not keys & {column_key(match["point"]) + end for end in ("w", "width")}:
            found.append((match["point"], match["axis"].lower(), column))
    spelled = _spellings([[name for name, own, _ in found if own == axis] for axis in "xyz"])
    points: dict[str, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    for name, axis, column in found:
        points[spelled[name]][axis].append(column)
    return points


def _pairs(header: list[str]) -> list[str]:
    return [name for name, axes in _axes(header).items() if "x" in axes and "y" in axes]


def _spellings(groups: list[list[str]]) -> dict[str, str]:
    """One spelling for each point's name, unless a group has two points that differ only in it."""
    spelled = one_spelling(name for names in groups for name in names)
    distinct = any(len({spelled[name] for name in names}) < len(set(names)) for names in groups)
    return {name: name for name in spelled} if distinct else spelled


def read(file: InputFile) -> Read:
    table = read_table(file, _is_header)
    if table is None:
        raise BadInput(
            "has no columns of coordinates. "
            "Title them image, x1, y1, x2, y2 and so on, or image, point, x, y."
        )
    long = _is_long(table.header) and len(_pairs(table.header)) < 2
    found = _read_long(table) if long else _read_wide(table)
    columns = labels.label_columns(table.header)
    people, sessions = (labels.label_values(table, columns[key]) for key in ("person", "session"))
    for item in found:
        if isinstance(item, Record):
            person, session = people[item.sample.person or ""], sessions[item.sample.session or ""]
            item = Record(item.place, replace(item.sample, person=person, session=session))
        yield item


def _read_wide(table: Table) -> Read:
    pairs = _axes(table.header)
    if any("z" in axes and "x" in axes for axes in pairs.values()):
        raise BadInput(base.THREE_D)
    for name, axes in pairs.items():
        if not len(axes["x"]) == len(axes["y"]) == 1:
            raise BadInput(
                f"has not exactly one x and one y column for “{name}”. Check the titles."
            )
    names = _in_order(list(pairs))
    scheme = base.scheme_of(tuple(names))
    columns = [pairs[name][axis][0] for name in names for axis in "xy"]
    fields = _field_columns(table.header)
    if fields["image"] is None and fields["specimen"] is None and min(columns) > 0:
        fields["specimen"] = 0

    def parse(row: list[str]) -> Sample:
        points = table.points(row, columns, len(table.header))
        return _sample(points, scheme, table, row, fields)

    found = [
        base.attempt(_place(line, cell_at(row, fields["image"])), parse, row)
        for line, row in table.rows
    ]
    is_muct = find_column(table.header, ["tag"]) is not None and names[0] == "00"
    yield from _as_muct(found) if is_muct else found


def _as_muct(found: list[Any]) -> Read:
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
    if _axis_column(header, "z") is not None:
        raise BadInput(base.THREE_D)
    if list(map(column_key, header)).count("x") > 1:
        raise BadInput("has several columns titled x. Title them x1, y1, x2, y2 and so on.")
    fields = _field_columns(header)
    point = find_column(header, _POINT_KEYS)
    if point is None:
        point = find_column(header, ("name", "label", "index"))
        fields["image"] = None if fields["image"] == point else fields["image"]
    axes = _axis_column(header, "x"), _axis_column(header, "y")
    objects = _objects(table, fields, point)
    spelled = _spellings([[cell_at(row, point) for _, row in rows] for rows in objects])
    names = _in_order([spelled[cell_at(row, point)] for rows in objects for _, row in rows])
    scheme = base.scheme_of(tuple(names))

    def parse(rows: _Rows) -> Sample:
        points = base.as_points([table.numbers(cell_at(row, c) for c in axes) for _, row in rows])
        if point is None:
            return _sample(points, base.scheme_of(len(points)), table, rows[0][1], fields)
        own = tuple(spelled[cell_at(row, point)] for _, row in rows)
        if len(set(own)) < len(own):
            raise BadInput("has a point twice. Number the objects in a column titled object.")
        return base.in_scheme(
            _sample(points, base.scheme_of(own), table, rows[0][1], fields), scheme
        )

    for rows in objects:
        yield base.attempt(_place(rows[0][0], cell_at(rows[0][1], fields["image"])), parse, rows)


def _objects(table: Table, fields: dict[str, int | None], point: int | None) -> list[_Rows]:
    """The rows of each object. An image named only on an object's first row holds for the rest."""
    rows = [(line, row) for line, row in table.rows if sum(map(bool, row)) > 1 or len(row) > 2]
    if len({cell_at(row, fields["specimen"]) for _, row in rows}) == len(rows) > 1:
        fields["specimen"] = None  # An ID that differs in every row counts rows.
    columns = fields["image"], fields["specimen"], find_column(table.header, _OBJECT_KEYS)
    groups: dict[tuple[str, ...], _Rows] = defaultdict(list)
    key: tuple[str, ...] = ()
    for line, row in rows:
        own = tuple(cell_at(row, column) for column in columns)
        key = own if any(own) else key
        if point is None or cell_at(row, point):
            groups[key].append((line, row))
        elif cell_at(row, _axis_column(table.header, "x")):
            raise BadInput(f"names no point in line {line}. Fill it in, or remove the row.")
    return list(groups.values())


def _in_order(names: list[str]) -> list[str]:
    """Each name once: by number if they only count the points, else as they first appear."""
    names = list(dict.fromkeys(names))
    counted = len({name.rstrip("0123456789") for name in names}) == 1
    return sorted(names, key=natural_key) if counted else names


def _place(line: int, image: str) -> str:
    return f"line {line}" + (f" ({image})" if image else "")


def _field_columns(header: list[str]) -> dict[str, int | None]:
    return {
        **labels.label_columns(header),
        "specimen": find_column(header, _SPECIMEN_KEYS),
        **{key: find_column(header, [key]) for key in ("scale", "hidden", *_BOX_KEYS)},
    }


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
        box=base.as_box(table.numbers(cells[key] for key in _BOX_KEYS)),
        hidden=tuple(index for index in hidden if 0 <= index < len(points)),
        scale=base.as_scale(table.numbers([cells["scale"]])[0]),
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
        **dict(zip(_BOX_KEYS, sample.box or (None,) * 4, strict=True)),
        "hidden": " ".join(f"#{index + 1}" for index in sample.hidden) or None,
    }


_HOLDS = ("absent", "hidden", "names", "box", "scale", "specimen", "person", "session", "split")
FORMAT = Format("CSV table", ".csv", True, recognize, read, write, _HOLDS)
