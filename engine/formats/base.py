"""What a format module provides, and the pieces that several of them share."""

import json
import math
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from itertools import pairwise
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np

from shapewright.engine.errors import ShapewrightError
from shapewright.engine.images import is_image
from shapewright.engine.records import Box, Points, Problem, Sample, Scheme
from shapewright.engine.shape.procrustes import bounding_box

MAX_POINTS = 10_000
MAX_POINTS_IN_FILE = 50_000_000
MAX_FILE_BYTES = 500_000_000
MAX_COORDINATE = 1e12
THREE_D = "holds 3D landmarks, and Shapewright works with 2D ones. Export x and y only."

_HEAD_BYTES = 1 << 20
_ABSENT = {"", "na", "n/a", "#n/a", "nan", "null", "none", "?", "-", "–", "—", "."}
_MALFORMED = (LookupError, TypeError, ValueError, AttributeError, OverflowError, RecursionError)

Contours = tuple[tuple[int, ...], ...]


class BadInput(ShapewrightError):
    """A cause and its remedy. Whoever catches it knows the file and the record, and adds them."""


@dataclass(frozen=True)
class InputFile:
    """A file that may hold annotations, read no further than needed."""

    path: Path
    memo: dict[Any, Any] = field(default_factory=dict, compare=False)
    """Shared by the files of one source, for what their format would look up again and again."""

    @cached_property
    def head(self) -> str:
        """Enough of the text to recognize the format."""
        return _decode(self._read(_HEAD_BYTES), errors="replace")

    @cached_property
    def data(self) -> bytes:
        if self.path.is_file() and self.path.stat().st_size > MAX_FILE_BYTES:
            raise BadInput(f"is larger than {MAX_FILE_BYTES // 10**6} MB. Split it into parts.")
        return self._read(-1)

    @cached_property
    def text(self) -> str:
        try:
            return _decode(self.data, errors="strict")
        except UnicodeDecodeError:
            raise BadInput("is not UTF-8 text. Save it again with the encoding UTF-8.") from None

    def lines(self) -> list[str]:
        """The lines that are neither blank nor comments. Odd bytes in a remark do no harm."""
        lines = re.split(r"[\r\n]", _decode(self.data, errors="replace").replace("\x1a", ""))
        return [line for line in map(str.strip, lines) if line and not line.startswith("#")]

    def json(self) -> Any:
        try:
            return json.loads(self.text)
        except json.JSONDecodeError as error:
            raise BadInput(f"is not valid JSON ({error}). Export it again.") from None

    def _read(self, count: int) -> bytes:
        try:
            with self.path.open("rb") as file:
                return file.read(count)
        except OSError as error:
            raise BadInput(f"cannot be opened: {error.strerror}. Check the path.") from None


def _decode(data: bytes, errors: str) -> str:
    return data.decode(json.detect_encoding(data), errors)


@dataclass(frozen=True, eq=False)
class Record:
    """One object as its file has it: the sample's name is the image as written there, if at all."""

    place: str
    """Where in the file, such as `record 3`; empty if the file holds nothing else."""
    sample: Sample


Read = Iterator[Record | Problem]
Written = Iterator[tuple[str, bytes] | Problem]
"""Files by their path under the export's folder; a one-file format gives the empty path."""


@dataclass(frozen=True)
class Format:
    title: str
    suffix: str
    one_file: bool
    """One file for all images, rather than one for each."""
    recognize: Callable[[InputFile], bool]
    read: Callable[[InputFile], Read]
    write: Callable[[Sequence[Sample]], Written]
    holds: tuple[str, ...]
    """What it keeps besides the points, among the keys of `losses.FEATURES`."""
    frame: str = "pixels"
    """The coordinates that `write` is given."""
    opens: tuple[str, ...] | None = None
    """The kinds of image that the format's own tool opens, if fewer than ours."""
    image_paths: Callable[[Sequence[Sample]], dict[str, list[str]]] = lambda samples: {}
    """Where that tool looks for each image, by its name, if not under that name."""


def cause_of(error: Exception) -> str:
    if isinstance(error, ShapewrightError):
        return str(error)
    return f"is incomplete or malformed ({type(error).__name__}: {error}). Export it again."


def attempt(place: str, parse: Callable[..., Sample], *arguments: Any) -> Record | Problem:
    """Parse one record, so that a bad one costs only itself."""
    try:
        return Record(place, parse(*arguments))
    except _MALFORMED as error:
        return Problem(place, cause_of(error))


def read_file(format: Format, file: InputFile) -> list[Record | Problem]:
    """Everything in a file. Whatever is wrong with the file as a whole raises `BadInput`."""
    found, total = [], 0
    try:
        for item in format.read(file):
            found.append(item)
            total += len(item.sample.points) if isinstance(item, Record) else 0
            if total > MAX_POINTS_IN_FILE:
                raise BadInput(f"has over {MAX_POINTS_IN_FILE:,} points. Split it into parts.")
    except _MALFORMED as error:
        raise BadInput(cause_of(error)) from error
    return found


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


def declared_points(lines: Sequence[str], count: int) -> Points:
    if len(lines) != count:
        raise BadInput(f"declares {count} points but lists {len(lines)}. Correct one or the other.")
    return as_points([numbers(line) for line in lines])


def as_box(values: Sequence[Any]) -> Box | None:
    left, top, width, height = map(float, values)
    usable = width > 0 and height > 0 and abs(left) + abs(top) + width + height < MAX_COORDINATE
    return (left, top, width, height) if usable else None


def as_size(width: Any, height: Any) -> tuple[int, int] | None:
    size = int(float(width or 0)), int(float(height or 0))
    return size if min(size) > 0 and max(size) < MAX_COORDINATE else None


def as_scale(value: float) -> float | None:
    return value if 0 < value < math.inf else None


@lru_cache(maxsize=64)
def scheme_of(names: int | tuple[str, ...], contours: Contours = ()) -> Scheme:
    """The scheme that a file gives by its points' names, or only by their number."""
    if isinstance(names, int):
        return Scheme.numbered(check_count(names), contours)
    check_count(len(names))
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise BadInput(f"has two points named “{repeated[0]}”. Give each point its own name.")
    return Scheme(f"{len(names)} points", names, contours)


def has_names(scheme: Scheme) -> bool:
    """False for names that only count the points, such as 1, 2, 3 or kp0, kp1, kp2."""
    matches = [re.fullmatch(r"(\D*)([0-9]{1,6})", name) for name in scheme.point_names]
    counted = [(match[1], int(match[2]) - i) for i, match in enumerate(matches) if match]
    return len(counted) < scheme.n_points or len(set(counted)) > 1


def in_scheme(sample: Sample, scheme: Scheme) -> Sample:
    """The sample with each point where `scheme` has its name, and the other points absent."""
    position = {name: index for index, name in enumerate(scheme.point_names)}
    order = [position[name] for name in sample.scheme.point_names]
    points = np.full((scheme.n_points, 2), np.nan)
    points[order] = sample.points
    hidden = tuple(sorted(order[index] for index in sample.hidden))
    return replace(sample, points=points, hidden=hidden, scheme=scheme)


def kind_of(scheme: Scheme) -> str:
    """The class name, for formats that want one."""
    return "face" if scheme.is_face else "object"


def edges_of(contours: Contours) -> list[tuple[int, int]]:
    return [edge for contour in contours for edge in pairwise(contour)]


def chain(edges: Iterable[Sequence[int]], n_points: int) -> Contours:
    """Join edges that follow one another into contours, leaving out those that lead nowhere."""
    chains: list[list[int]] = []
    for start, end in ((int(a), int(b)) for a, b in edges):
        if start == end or not (0 <= start < n_points and 0 <= end < n_points):
            continue
        if chains and chains[-1][-1] == start and chains[-1][0] != start:
            chains[-1].append(end)
        else:
            chains.append([start, end])
    return tuple(map(tuple, chains))


def spell(value: float) -> str:
    """The shortest text that reads back as the same number."""
    return repr(float(value) + 0.0).removesuffix(".0")


def point_lines(points: Points, separator: str = " ") -> list[str]:
    return [f"{spell(x)}{separator}{spell(y)}" for x, y in points.tolist()]


def absent_as_minus_one(points: Points) -> Points:
    """Mark absent points with -1 -1, and move a real point there by a hair."""
    marked = np.where((points == -1).all(axis=1, keepdims=True), -1 - 1e-9, points)
    return np.nan_to_num(marked, nan=-1)


def minus_one_as_absent(points: Points) -> Points:
    return np.where((points == -1).all(axis=1, keepdims=True), np.nan, points)


def text_file(lines: Iterable[str]) -> bytes:
    return "".join(f"{line}\n" for line in lines).encode(errors="replace")


def box_of(sample: Sample) -> Box:
    """The sample's box, or else that of its points, for formats that demand one."""
    if sample.box is not None:
        return sample.box
    return bounding_box(sample.points) if np.isfinite(sample.points).any() else (0, 0, 0, 0)


def by_image(samples: Iterable[Sample]) -> dict[str, list[Sample]]:
    groups = defaultdict(list)
    for sample in samples:
        groups[sample.name].append(sample)
    return groups


def without_image_suffix(name: str) -> str:
    return name.removesuffix(PurePosixPath(name).suffix) if is_image(name) else name


def file_stems(names: Iterable[str]) -> dict[str, str]:
    """Each image's name without its suffix, unless another image differs only in that."""
    stems = {name: without_image_suffix(name) for name in names}
    uses = Counter(stem.casefold() for stem in stems.values())
    return {name: stem if uses[stem.casefold()] == 1 else name for name, stem in stems.items()}


def file_for_each(samples: Sequence[Sample], suffix: str, render: Callable[..., bytes]) -> Written:
    """`a.pts` for the first object in `a.jpg`, `a.jpg.2.pts` for the second, and so on."""
    groups = by_image(samples)
    for name, stem in file_stems(groups).items():
        for index, sample in enumerate(groups[name]):
            yield (f"{name}.{index + 1}" if index else stem) + suffix, render(sample)
