"""The pixels that the editor shows: the very ones that the engine fits, decoded once."""

from collections.abc import Callable
from functools import cache, lru_cache
from pathlib import Path
from threading import Lock

from shapewright.db.images import ImageRecord
from shapewright.engine.errors import ShapewrightError
from shapewright.engine.images import encode_image, read_image
from shapewright.engine.records import Image
from shapewright.workbench.tasks.thumbnails import shrink

TILE = 512
"""As in the editor's photo.js."""
_PREVIEW_SIDE = 2048
_IMAGES_KEPT = 5


def pixels_of(image: ImageRecord) -> Image:
    lock, decode = _decoder(image.path)
    with lock:
        return decode()


def preview(image: ImageRecord) -> bytes:
    """A JPEG that is quick to send and to draw."""
    return encode_image(shrink(pixels_of(image), _PREVIEW_SIDE), ".jpg")


def tile(image: ImageRecord, column: int, row: int) -> bytes:
    """A lossless square of the image at its full size."""
    part = pixels_of(image)[row * TILE :, column * TILE :][:TILE, :TILE]
    if not part.size or min(row, column) < 0:
        raise ShapewrightError(f"{image.name} has no tile {column}, {row}.")
    # On loopback, sending the plain bytes is quicker than compressing them.
    return encode_image(part, ".bmp")


@lru_cache(maxsize=_IMAGES_KEPT)
def _decoder(path: Path) -> tuple[Lock, Callable[[], Image]]:
    """With a lock, so that a burst of requests for tiles waits for a single decoding."""
    return Lock(), cache(lambda: read_image(path))
