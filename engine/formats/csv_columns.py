"""What the columns of a plain CSV hold, by their titles."""

import re
from collections import defaultdict

from shapewright.engine.formats import labels
from shapewright.engine.formats.base import BadInput
from shapewright.engine.formats.matching import natural_key
from shapewright.engine.formats.parsing import THREE_D
from shapewright.engine.formats.tables import (
    column_key,
    find_column,
    one_spelling,
)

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
POINT_KEYS = (
    *("point", "landmark", "keypoint", "bodypart", "part", "lm", "pointname", "landmarkname"),
    *("pointid", "landmarkid", "pointindex", "landmarkindex", "pointnumber", "landmarknumber"),
)
_SPECIMEN_KEYS = ("specimen", "specimenid", "id", "individual")
OBJECT_KEYS = ("object", "objectid", "instance", "face", "replicate")
BOX_KEYS = ("left", "top", "width", "height")


def is_header(row: list[str]) -> bool:
    return _has_x_and_y(row) or bool(_paired_points(row))


def is_long(header: list[str]) -> bool:
    return _has_x_and_y(header) and len(_paired_points(header)) < 2


def _has_x_and_y(header: list[str]) -> bool:
    # With a width and no points, x and y are the corner of a box.
    boxes = find_column(header, ("w", "width")) and find_column(header, POINT_KEYS) is None
    return not boxes and None not in (_axis_column(header, "x"), _axis_column(header, "y"))


def long_axes(header: list[str]) -> list[int]:
    """The columns of x and y in a long table."""
    if _axis_column(header, "z") is not None:
        raise BadInput(THREE_D)
    if list(map(column_key, header)).count("x") > 1:
        raise BadInput("has several columns titled x. Title them x1, y1, x2, y2 and so on.")
    return [column for axis in "xy" if (column := _axis_column(header, axis)) is not None]


def wide_axes(header: list[str]) -> tuple[list[str], list[int]]:
    """The points' names in a wide table, and the columns of their x and y in turn."""
    points = _point_columns(header)
    if any("z" in axes and "x" in axes for axes in points.values()):
        raise BadInput(THREE_D)
    for name, axes in points.items():
        if not len(axes["x"]) == len(axes["y"]) == 1:
            raise BadInput(
                f"has not exactly one x and one y column for “{name}”. Check the titles."
            )
    names = in_order(list(points))
    return names, [points[name][axis][0] for name in names for axis in "xy"]


def _axis_column(header: list[str], axis: str) -> int | None:
    return find_column(header, [axis + ending for ending in ("", "px", "coord", "coordinate")])


def _point_columns(header: list[str]) -> dict[str, dict[str, list[int]]]:
    """The columns of each axis, for every point that has any."""
    keys = set(map(column_key, header))
    found = []
    for column, title in enumerate(header):
        match = next(filter(None, (style.fullmatch(title[:300]) for style in _AXIS_TITLES)), None)
        # `bbox_x` beside `bbox_width` is a box's corner.
        if match and not keys & {column_key(match["point"]) + end for end in ("w", "width")}:
            found.append((match["point"], match["axis"].lower(), column))
    spelled = spellings([[name for name, own, _ in found if own == axis] for axis in "xyz"])
    points: dict[str, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    for name, axis, column in found:
        points[spelled[name]][axis].append(column)
    return points


def _paired_points(header: list[str]) -> list[str]:
    return [name for name, axes in _point_columns(header).items() if "x" in axes and "y" in axes]


def spellings(groups: list[list[str]]) -> dict[str, str]:
    """One spelling for each point's name, unless a group has two points that differ only in it."""
    spelled = one_spelling(name for names in groups for name in names)
    distinct = any(len({spelled[name] for name in names}) < len(set(names)) for names in groups)
    return {name: name for name in spelled} if distinct else spelled


def in_order(names: list[str]) -> list[str]:
    """Each name once: by number if they only count the points, else as they first appear."""
    names = list(dict.fromkeys(names))
    counted = len({name.rstrip("0123456789") for name in names}) == 1
    return sorted(names, key=natural_key) if counted else names


def field_columns(header: list[str]) -> dict[str, int | None]:
    return {
        **labels.label_columns(header),
        "specimen": find_column(header, _SPECIMEN_KEYS),
        **{key: find_column(header, [key]) for key in ("scale", "hidden", *BOX_KEYS)},
    }
