"""Candide's `.wfm` wireframes: vertices, triangles, and lists of animation and shape units."""

import re
from collections import deque
from dataclasses import dataclass, field

import numpy as np

from shapewright.engine.errors import ShapewrightError
from shapewright.engine.formats.base import BadInput, decode
from shapewright.engine.formats.parsing import count_in, numbers
from shapewright.engine.records import Array

MAX_BYTES = 5_000_000
MAX_UNITS = 200
_HEADING = re.compile(
    r"#\W*(vertex list|face list|(?:animation|shape) (?:units? list|parameters)|texture"
    r"|global motion|end of file)\W*$"
)


@dataclass(frozen=True, eq=False)
class Wfm:
    """The file's own numbers: x runs right, y up and z toward the viewer."""

    vertices: Array
    triangles: Array
    animation_units: list[tuple[str, Array]]
    shape_units: list[tuple[str, Array]]
    """Each unit's name, and its `(n, 3)` displacements."""
    notes: list[str]
    """Where the file contradicts itself, and was read all the same."""


@dataclass
class _Section:
    """The lines under one heading, each with its number and the first comment above it."""

    line: int
    lines: deque[tuple[int, str, str]] = field(default_factory=deque)

    def take(self, wanted: str) -> str:
        if not self.lines:
            raise BadInput(f"is the last of its list, but {wanted} should follow. Check the count.")
        self.line, text, _ = self.lines.popleft()
        return text

    def count(self) -> int:
        return count_in(self.take("a count"))

    def row(self, width: int, wanted: str) -> list[float]:
        values = numbers(self.take(wanted))
        if len(values) != width or not (np.abs(values) < 1e9).all():
            raise BadInput(f"should hold {wanted}. Correct it, or the count above it.")
        return values

    def vertex(self, value: float, count: int) -> int:
        if value % 1 or not 0 <= value < count:
            raise BadInput(
                f"names vertex {value:g}, but they run from 0 to {count - 1}. Correct it."
            )
        return int(value)

    def finish(self) -> None:
        if self.lines:
            self.take("")
            raise BadInput("is one more than its list declares. Correct the count.")


def parse_wfm(data: bytes, name: str) -> Wfm:
    """`name` is only for messages. Textures and saved parameters in the file are ignored."""
    if len(data) > MAX_BYTES:
        raise ShapewrightError(f"{name} is over {MAX_BYTES // 10**6} MB. Use a coarser wireframe.")
    sections = _sections(data)
    for needed in ("vertex", "face"):
        if needed not in sections:
            raise ShapewrightError(
                f"{name} has no line “# {needed.upper()} LIST:”. Choose a wireframe in Candide's "
                "format, saved as plain text."
            )
    notes: list[str] = []
    try:
        vertices = _vertices(section := sections["vertex"])
        triangles = _triangles(section := sections["face"], len(vertices))
        units = [
            _units(section := sections[kind], len(vertices), notes) if kind in sections else []
            for kind in ("animation", "shape")
        ]
    except BadInput as error:
        raise ShapewrightError(f"{name}, line {section.line}, {error}") from None
    return Wfm(vertices, triangles, units[0], units[1], [f"{name}, {note}" for note in notes])


def _sections(data: bytes) -> dict[str, _Section]:
    sections, section, comment = {}, _Section(0), ""
    # The original's credits are in Latin-1, and only comments hold letters.
    for line, text in enumerate(decode(data).splitlines(), 1):
        text = " ".join(text.replace("//", "#").split()).rstrip(",; ")
        if heading := _HEADING.match(text.lower()):
            section, comment = _Section(line), ""
            if heading[1].endswith("list"):
                sections[heading[1].split()[0]] = section
        elif content := text.partition("#")[0].strip():
            section.lines.append((line, content, comment))
            comment = ""
        else:
            comment = comment or text.lstrip("# ")
    return sections


def _vertices(section: _Section) -> Array:
    rows = [section.row(3, "a vertex's x, y and z") for _ in range(section.count())]
    section.finish()
    return np.array(rows).reshape(-1, 3)


def _triangles(section: _Section, n_vertices: int) -> Array:
    rows = [
        [section.vertex(value, n_vertices) for value in section.row(3, "three vertex numbers")]
        for _ in range(section.count())
    ]
    section.finish()
    if not rows:
        raise BadInput("declares no triangles. A wireframe needs them to carry a texture.")
    return np.array(rows)


def _units(section: _Section, n_vertices: int, notes: list[str]) -> list[tuple[str, Array]]:
    """Copies in circulation were edited by hand, so the list is read to its end, not its count."""
    declared, line = section.count(), section.line
    units: list[tuple[str, Array]] = []
    while section.lines:
        first, text, name = section.lines[0]
        if name and len(text.split()) > 1:
            notes.append(f"line {first}: “{name}” has no count, and is left out.")
            section.take("")
            while section.lines and not section.lines[0][2] and " " in section.lines[0][1]:
                section.take("")
            continue
        if len(text.split()) > 1:
            section.finish()
        if len(units) == MAX_UNITS:
            raise BadInput(f"ends unit {MAX_UNITS}, which is the limit. Use fewer.")
        moves = np.zeros((n_vertices, 3))
        for _ in range(section.count()):
            vertex, *move = section.row(4, "a vertex number, and its movement in x, y and z")
            moves[section.vertex(vertex, n_vertices)] = move
        units.append((name or f"unit {len(units) + 1}", moves))
    if len(units) != declared:
        notes.append(f"line {line}: {declared} units are declared, but {len(units)} follow.")
    return units
