"""WebMorph and Psychomorph `.tem`: the points, then the lines that join them."""

import re
from collections.abc import Sequence

from shapewright.engine.formats.base import BadInput, Format, InputFile, Read, Record, Written
from shapewright.engine.formats.naming import file_for_each
from shapewright.engine.formats.parsing import (
    count_in,
    declared_points,
    minus_one_as_absent,
    numbers,
)
from shapewright.engine.formats.skeletons import Contours, scheme_of
from shapewright.engine.formats.spelling import absent_as_minus_one, point_lines, text_file
from shapewright.engine.records import Sample

_NUMERIC = re.compile(r"[-+−.\d]|nan?\b", re.IGNORECASE)


def read(file: InputFile) -> Read:
    # WebMorph takes any other row for a comment.
    lines = [line for line in file.lines() if _NUMERIC.match(line)]
    if not lines:
        raise BadInput("holds no points. Export it again.")
    count = count_in(lines[0])
    end = next((i for i in range(1, len(lines)) if len(numbers(lines[i])) == 1), len(lines))
    points = minus_one_as_absent(declared_points(lines[1:end], count))
    scheme = scheme_of(count, _contours(lines[end:], count))
    yield Record("", Sample(None, points, scheme))


def _contours(lines: list[str], n_points: int) -> Contours:
    rows = lines[1 : 1 + 3 * count_in(lines[0])] if lines else []
    contours = []
    for closed, members in zip(rows[::3], rows[2::3], strict=False):
        indices = [int(index) for index in numbers(members)]
        if len(set(indices)) > 1 and all(0 <= index < n_points for index in indices):
            closes = count_in(closed) and indices[0] != indices[-1]
            contours.append((*indices, indices[0]) if closes else tuple(indices))
    return tuple(contours)


def write(samples: Sequence[Sample]) -> Written:
    return file_for_each(samples, ".tem", _render)


def _render(sample: Sample) -> bytes:
    # Not NaN for an absent point: WebMorph would skip the row and shift every later point.
    lines = point_lines(absent_as_minus_one(sample.points), "\t")
    lines.append(str(len(sample.scheme.contours)))
    for contour in sample.scheme.contours:
        lines += ["0", str(len(contour)), " ".join(map(str, contour))]
    return text_file([str(len(sample.points)), *lines])


FORMAT = Format(
    "WebMorph .tem",
    ".tem",
    False,
    lambda file: False,
    read,
    write,
    ("contours",),
    absent_as="-1 -1",
)
