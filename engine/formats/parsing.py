"""Numbers, points and boxes from the text of a file."""

import math
import re
import unicodedata
from collections.abc import Sequence, Sized
from typing import Any

import numpy as np

from shapewright.engine.formats.base import MAX_COORDINATE, MAX_POINTS, BadInput
from shapewright.engine.records import Box, Points

THREE_D = "holds 3D landmarks, and Shapewright works with 2D ones. Export x and y only."
_ABSENT = {"", "na", "n/a", "#n/a", "nan", "null", "none", "?", "-", "–", "—", "."}


def fold(text: str) -> str:
    """Text without what differs only in the typing: letter case, and forms of one character."""
    return unicodedata.normalize("NFKC", text).casefold()


def is_absent(text: str) -> bool:
    return text.strip().lower() in _ABSENT


def number(text: str) -> float:
    """A number with a decimal point or comma; NaN for the usual spellings of "absent"."""
    try:
        return float(text)
    except ValueError:
        if is_absent(text):
            return math.nan
    try:
        return float(fold(text).replace(",", ".").replace("−", "-"))
    except ValueError:
        raise BadInput(f"has “{text[:40]}” where a number should be. Correct it.") from None


def numbers(line: str) -> list[float]:
    """The numbers on a line, set apart by spaces, tabs, semicolons or commas."""
    cells = re.sub(r',\s|[;"]', " ", line + " ").split()
    if len(cells) == 1:
        cells = cells[0].rstrip(",").split(",")
    return [number(cell) for cell in cells]


def count_in(text: str) -> int:
    """A declared number of points or lines."""
    digits = re.fullmatch(r"([0-9]{1,18})(?:[.,]0*)?", text.strip(' \t,;"'))
    if not digits:
        raise BadInput(f"has “{text[:40]}” where a count should be. Correct it.")
    return check_count(int(digits[1]))


def check_count(count: int) -> int:
    if count > MAX_POINTS:
        raise BadInput(f"has {count:,} points, and the limit is {MAX_POINTS:,}. Use fewer.")
    return count


def as_points(rows: Any) -> Points:
    """`(n, 2)` points from rows of x and y. A point that lacks either is absent."""
    check_count(len(rows))
    widths = {len(row) for row in rows}
    if widths == {3}:
        raise BadInput(THREE_D)
    if widths - {2}:
        index = next(i for i, row in enumerate(rows) if len(row) != 2)
        raise BadInput(f"has {len(rows[index])} values for point {index + 1}. Give it x and y.")
    points = np.array(rows, dtype=np.float64).reshape(len(rows), 2)
    if (np.abs(points) > MAX_COORDINATE).any():
        raise BadInput("has a coordinate too large to be a position. Correct it.")
    points[np.isnan(points).any(axis=1)] = np.nan
    return points


def check_listed(rows: Sized, count: int) -> None:
    if len(rows) != count:
        raise BadInput(f"declares {count} points but lists {len(rows)}. Correct one or the other.")


def declared_points(lines: Sequence[str], count: int) -> Points:
    check_listed(lines, count)
    return as_points([numbers(line) for line in lines])


def minus_one_as_absent(points: Points) -> Points:
    return np.where((points == -1).all(axis=1, keepdims=True), np.nan, points)


def as_box(values: Sequence[Any]) -> Box | None:
    left, top, width, height = map(float, values)
    usable = width > 0 and height > 0 and abs(left) + abs(top) + width + height < MAX_COORDINATE
    return (left, top, width, height) if usable else None


def as_size(width: Any, height: Any) -> tuple[int, int] | None:
    size = int(float(width or 0)), int(float(height or 0))
    return size if min(size) > 0 and max(size) < MAX_COORDINATE else None


def as_scale(value: float) -> float | None:
    return value if 0 < value < math.inf else None
