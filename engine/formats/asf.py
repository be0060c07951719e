"""IMM `.asf`: fractions of the image's size, with each point linked to its neighbors."""

from collections.abc import Sequence
from itertools import dropwhile, pairwise
from pathlib import PurePosixPath

from shapewright.engine.formats.base import BadInput, Format, InputFile, Read, Record, Written
from shapewright.engine.formats.frames import FRACTIONS
from shapewright.engine.formats.naming import file_for_each
from shapewright.engine.formats.parsing import as_points, check_listed, count_in, numbers
from shapewright.engine.formats.skeletons import chain, scheme_of
from shapewright.engine.formats.spelling import text_file
from shapewright.engine.images import is_image
from shapewright.engine.records import Problem, Sample, Scheme
from shapewright.engine.schemes import BUILT_IN_SCHEMES

_CLOSED, _OPEN = 0, 4


def recognize(file: InputFile) -> bool:
    return "aam shape file" in file.head[:500].lower()


def read(file: InputFile) -> Read:
    lines = list(dropwhile(lambda line: not line[0].isdigit(), file.lines()))
    if not lines:
        raise BadInput("holds no points. Export it again.")
    count, body = count_in(lines[0]), lines[1:]
    named = body and (is_image(body[-1]) or (len(body) > count and len(body[-1].split()) < 7))
    host = body.pop() if named else ""
    rows = [numbers(line) for line in body]
    check_listed(rows, count)
    if any(len(row) < 7 for row in rows):
        raise BadInput("has a point with fewer than seven values. Export it again.")
    if sorted(row[4] for row in rows) == list(range(count)):
        rows.sort(key=lambda row: row[4])
    contours = chain(((index, int(row[6])) for index, row in enumerate(rows)), count)
    points = as_points([row[2:4] for row in rows])
    yield Record("", Sample(None, points, scheme_of(count, contours), host, frame=FRACTIONS))


def write(samples: Sequence[Sample]) -> Written:
    scheme = samples[0].scheme
    links, dropped = _links(scheme)
    if dropped and scheme not in BUILT_IN_SCHEMES:
        yield Problem("Contours", f"{dropped} left out: in .asf a point lies on one path only.")
    yield from file_for_each(samples, ".asf", lambda sample: _render(sample, links))


def _links(scheme: Scheme) -> tuple[list[list[int]], int]:
    """Each point's path, type, predecessor and successor, and how many contours do not fit."""
    links: dict[int, list[int]] = {}
    paths = 0
    for contour in scheme.contours:
        closed = contour[0] == contour[-1]
        if links.keys() & contour or len(set(contour)) < len(contour) - closed:
            continue
        links |= {index: [paths, _CLOSED if closed else _OPEN, index, index] for index in contour}
        for start, end in pairwise(contour):
            links[start][3], links[end][2] = end, start
        paths += 1
    for path, index in enumerate(sorted(set(range(scheme.n_points)) - links.keys()), paths):
        links[index] = [path, _OPEN, index, index]
    return [links[index] for index in range(scheme.n_points)], len(scheme.contours) - paths


def _render(sample: Sample, links: list[list[int]]) -> bytes:
    rows = [
        f"{path}\t{kind}\t{x:.10f}\t{y:.10f}\t{index}\t{before}\t{after}"
        for index, ((x, y), (path, kind, before, after)) in enumerate(
            zip(sample.points.tolist(), links, strict=True)
        )
    ]
    return text_file(
        [
            *("# AAM Shape File", "", "# number of model points", str(len(rows)), ""),
            "# <path#> <type> <x rel.> <y rel.> <point#> <connects from> <connects to>",
            *rows,
            *("", "# host image", PurePosixPath(sample.name).name),
        ]
    )


FORMAT = Format("IMM .asf", ".asf", False, recognize, read, write, ("contours",), FRACTIONS)
