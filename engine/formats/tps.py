"""`.tps`, as tpsDig and geomorph use it: many records a file, with y up."""

import re
from collections.abc import Iterator, Sequence

from shapewright.engine.formats.base import (
    NOT_UTF_8,
    BadInput,
    Format,
    InputFile,
    Read,
    Written,
    attempt,
)
from shapewright.engine.formats.frames import Y_UP
from shapewright.engine.formats.naming import without_image_suffix
from shapewright.engine.formats.parsing import (
    THREE_D,
    as_scale,
    count_in,
    declared_points,
    minus_one_as_absent,
    number,
)
from shapewright.engine.formats.skeletons import scheme_of
from shapewright.engine.formats.spelling import absent_as_minus_one, point_lines, spell, text_file
from shapewright.engine.images import is_image
from shapewright.engine.records import Points, Sample

_KEYWORD = re.compile(r'"?([A-Za-z]\w*)\s*=\s*(.*)')
_OPENING = re.compile(r'(?:^|[\r\n])[ \t"]*LM3?[ \t]*=[ \t]*\d', re.IGNORECASE)

_Block = tuple[str, str, list[str]]
"""A keyword, its value, and the rows of numbers below it."""


def recognize(file: InputFile) -> bool:
    return bool(_OPENING.search(file.head[:500]))


def read(file: InputFile) -> Read:
    records = _split(file.lines())
    if not records:
        raise BadInput("has no record that starts with LM=. Export it again as TPS.")
    if any(blocks[0][0] == "LM3" for blocks in records):
        raise BadInput(THREE_D)
    for index, blocks in enumerate(records):
        fields = {key: value for key, value, _ in blocks}
        label = fields.get("IMAGE") or fields.get("ID")
        place = f"record {index + 1}" + (f" ({label})" if label else "")
        yield attempt(place, _parse, blocks, fields)


def _split(lines: list[str]) -> list[list[_Block]]:
    records: list[list[_Block]] = []
    for line in lines:
        keyword = _KEYWORD.match(line)
        if keyword and keyword[1].upper() in ("LM", "LM3"):
            records.append([])
        if keyword and records:
            records[-1].append((keyword[1].upper(), _unquoted(line, keyword[2]), []))
        elif records and line.strip(",;"):
            records[-1][-1][2].append(line)
    return records


def _unquoted(line: str, value: str) -> str:
    value = value.rstrip(",;\t ")
    if line.startswith('"'):
        return value.removesuffix('"')
    return value[1:-1] if len(value) > 1 and value[0] == value[-1] == '"' else value


def _parse(blocks: list[_Block], fields: dict[str, str]) -> Sample:
    if "\ufffd" in fields.get("IMAGE", "") + fields.get("ID", ""):
        raise BadInput(NOT_UTF_8)
    points = _points(blocks[0])
    if not len(points):
        raise BadInput("has no landmarks. Place some, or append its curves to them in tpsUtil.")
    return Sample(
        None,
        points,
        scheme_of(len(points)),
        fields.get("IMAGE", ""),
        scale=as_scale(number(fields.get("SCALE", ""))),
        curves=tuple(_points(block) for block in blocks if block[0] == "POINTS"),
        specimen=fields.get("ID") or None,
        frame=Y_UP,
    )


def _points(block: _Block) -> Points:
    _, count, lines = block
    return minus_one_as_absent(declared_points(lines, count_in(count)))


def write(samples: Sequence[Sample]) -> Written:
    yield "", text_file(line for sample in samples for line in _render(sample))


def _render(sample: Sample) -> Iterator[str]:
    yield f"LM={len(sample.points)}"
    yield from point_lines(absent_as_minus_one(sample.points))
    if sample.curves:
        yield f"CURVES={len(sample.curves)}"
    for curve in sample.curves:
        yield f"POINTS={len(curve)}"
        yield from point_lines(absent_as_minus_one(curve))
    if is_image(sample.name) or sample.specimen is None:
        yield f"IMAGE={sample.name}"
    # geomorph names specimens by their ID, so each record gets one.
    specimen = sample.specimen or without_image_suffix(sample.name)
    yield f"ID={' '.join(specimen.splitlines())}"
    if sample.scale is not None:
        yield f"SCALE={spell(sample.scale)}"


_HOLDS = ("absent", "scale", "curves", "specimen")
_OPENS = (".jpg", ".jpeg", ".tif", ".tiff", ".bmp", ".png", ".gif")
FORMAT = Format("tpsDig .tps", ".tps", True, recognize, read, write, _HOLDS, Y_UP, _OPENS)
