"""Numbers, points and boxes as a file gets them."""

from collections.abc import Iterable

import numpy as np

from shapewright.engine.records import Box, Points, Sample
from shapewright.engine.shape.procrustes import bounding_box


def spell(value: float) -> str:
    """The shortest text that reads back as the same number."""
    return repr(float(value) + 0.0).removesuffix(".0")


def point_lines(points: Points, separator: str = " ") -> list[str]:
    return [f"{spell(x)}{separator}{spell(y)}" for x, y in points.tolist()]


def absent_as_minus_one(points: Points) -> Points:
    """Mark absent points with -1 -1, and move a real point there by a hair."""
    marked = np.where((points == -1).all(axis=1, keepdims=True), -1 - 1e-9, points)
    return np.nan_to_num(marked, nan=-1)


def text_file(lines: Iterable[str]) -> bytes:
    return "".join(f"{line}\n" for line in lines).encode(errors="replace")


def box_of(sample: Sample) -> Box:
    """The sample's box, or else that of its points, for formats that demand one."""
    if sample.box is not None:
        return sample.box
    return bounding_box(sample.points) if np.isfinite(sample.points).any() else (0, 0, 0, 0)
