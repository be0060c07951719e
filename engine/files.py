"""Naming files, and writing them so that a crash never leaves half of one."""

import os
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import chain, count
from pathlib import Path
from typing import BinaryIO

from shapewright.engine.errors import ShapewrightError


def absolute(path: str | Path) -> Path:
    """Unlike `Path.resolve`, this leaves a linked file its own name and neighbors."""
    return Path(os.path.normpath(Path(path).expanduser().absolute()))


def free_name(stem: str, suffix: str, is_taken: Callable[[str], bool]) -> str:
    """The first of `a.jpg`, `a (2).jpg` and so on that is not taken."""
    names = chain([stem + suffix], (f"{stem} ({number}){suffix}" for number in count(2)))
    return next(name for name in names if not is_taken(name))


def atomic_write(path: str | Path, data: bytes) -> None:
    with atomic_file(Path(path)) as file:
        file.write(data)


@contextmanager
def atomic_file(path: Path) -> Iterator[BinaryIO]:
    """A file that replaces `path` whole or not at all. Its folder is made if need be."""
    # Not `tempfile`: its files are private to their owner, and would stay so once renamed.
    partial = path.parent / f".{uuid.uuid4().hex}.partial"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with partial.open("xb") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise ShapewrightError(
            f"{path} cannot be written: {error.strerror or error}. "
            "Choose another place, or free some space."
        ) from error
