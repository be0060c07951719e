"""Reduced copies of a project's images, made once and kept in its folder."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import cv2
import numpy as np

from shapewright.db.images import ImageRecord
from shapewright.db.project import Project
from shapewright.engine.errors import ShapewrightError
from shapewright.engine.files import atomic_write
from shapewright.engine.images import encode_image, read_image
from shapewright.engine.records import Image

_LONGEST_SIDE = 480


def thumbnail(project: Project, image: ImageRecord) -> Image:
    path = _folder(project, image) / f"{image.digest}.jpg"
    with suppress(ShapewrightError):
        return read_image(path)
    small = shrink(read_image(image.path), _LONGEST_SIDE)
    # A read-only project still shows its images.
    with suppress(ShapewrightError):
        atomic_write(path, encode_image(small, ".jpg"))
    return small


def delete_thumbnails(project: Project, images: Sequence[ImageRecord]) -> None:
    for image in images:
        for path in _folder(project, image).glob(f"{image.digest}*"):
            path.unlink()


def _folder(project: Project, image: ImageRecord) -> Path:
    return project.folder / ".thumbnails" / image.digest[:2]


def shrink(image: Image, longest_side: int) -> Image:
    scale = longest_side / max(image.shape[:2])
    if scale >= 1:
        return image
    size = [max(round(scale * side), 1) for side in image.shape[1::-1]]
    return np.asarray(cv2.resize(image, size, interpolation=cv2.INTER_AREA), np.uint8)
