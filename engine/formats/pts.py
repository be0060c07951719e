"""iBUG `.pts`: one object a file, with the first pixel at 1 1."""

import re
from collections.abc import Sequence

import numpy as np

from shapewright.engine.formats.base import BadInput, Format, InputFile, Read, Record, Written
from shapewright.engine.formats.naming import file_for_each
from shapewright.engine.formats.parsing import count_in, declared_points
from shapewright.engine.formats.skeletons import scheme_of
from shapewright.engine.formats.spelling import point_lines, text_file
from shapewright.engine.records import Sample

_COUNT = re.compile(r"^\s*n_points\s*:?[ \t]*(\S+)", re.IGNORECASE | re.MULTILINE)
_DECIMALS = 10


def recognize(file: InputFile) -> bool:
    return bool(_COUNT.search(file.head[:500]))


def read(file: InputFile, first_pixel: int = 1) -> Read:
    header, brace, rest = "\n".join(file.lines()).partition("{")
    if not brace:
        raise BadInput("has no points between { and }. Export it again.")
    body, closed, _ = rest.partition("}")
    lines = [line for line in body.split("\n") if line.strip()]
    declared = _COUNT.search(header)
    points = declared_points(lines, count_in(declared[1]) if declared else len(lines))
    if not closed:
        raise BadInput("ends before its closing }, so it may be cut short. Copy it again.")
    points = np.round(points - first_pixel, _DECIMALS)
    yield Record("", Sample(None, points, scheme_of(len(points))))


def write(samples: Sequence[Sample]) -> Written:
    return file_for_each(samples, ".pts", _render)


def _render(sample: Sample) -> bytes:
    lines = point_lines(np.round(sample.points + 1, 6))
    return text_file(["version: 1", f"n_points: {len(lines)}", "{", *lines, "}"])


FORMAT = Format("iBUG .pts", ".pts", False, recognize, read, write, holds=())
