"""What a format module provides, what it is given, and the limits on that."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from shapewright.engine.errors import ShapewrightError
from shapewright.engine.records import Problem, Sample

MAX_POINTS = 10_000
MAX_POINTS_IN_FILE = 50_000_000
MAX_FILE_BYTES = 500_000_000
MAX_COORDINATE = 1e12
NOT_UTF_8 = "is not UTF-8 text. Save it again with the encoding UTF-8."

_HEAD_BYTES = 1 << 20
_MALFORMED = (LookupError, TypeError, ValueError, AttributeError, OverflowError, RecursionError)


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
        return decode(self._read(_HEAD_BYTES))

    @cached_property
    def data(self) -> bytes:
        if self.path.is_file() and self.path.stat().st_size > MAX_FILE_BYTES:
            raise BadInput(f"is larger than {MAX_FILE_BYTES // 10**6} MB. Split it into parts.")
        return self._read(-1)

    @cached_property
    def text(self) -> str:
        try:
            return decode(self.data, errors="strict")
        except UnicodeDecodeError:
            raise BadInput(NOT_UTF_8) from None

    def lines(self) -> list[str]:
        """The lines that are neither blank nor comments. Odd bytes in a remark do no harm."""
        lines = re.split(r"[\r\n]", decode(self.data).replace("\x1a", ""))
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


def decode(data: bytes, errors: str = "replace") -> str:
    """UTF-8, UTF-16 or UTF-32, with or without a byte-order mark."""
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
    bundled_as: str | None = None
    """Where that tool looks for the one file, in a folder that has the images under `images`."""
    absent_as: str = "nan"
    """What stands for an absent point, if the format has no way to say so."""
    pairs_by_stem: bool = False
    """Whether that tool would give `a.jpg` and `a.png` the same labels."""


def _cause_of(error: Exception) -> str:
    if isinstance(error, ShapewrightError):
        return str(error)
    return f"is incomplete or malformed ({type(error).__name__}: {error}). Export it again."


def attempt(place: str, parse: Callable[..., Sample], *arguments: Any) -> Record | Problem:
    """Parse one record, so that a bad one costs only itself."""
    try:
        return Record(place, parse(*arguments))
    except _MALFORMED as error:
        return Problem(place, _cause_of(error))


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
        raise BadInput(_cause_of(error)) from error
    return found
