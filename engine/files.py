"""Writing files so that a crash never leaves half of one."""

import os
import uuid
from pathlib import Path

from shapewright.engine.errors import ShapewrightError


def atomic_write(path: str | Path, data: bytes) -> None:
    """Replace `path` with `data` whole or not at all, making its folder if need be."""
    path = Path(path)
    # Not `tempfile`: its files are private to their owner, and would stay so once renamed.
    partial = path.parent / f".{uuid.uuid4().hex}.partial"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with partial.open("xb") as file:
                file.write(data)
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
