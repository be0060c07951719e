"""A scheme's contours as the text that people type."""

import re
from collections.abc import Sequence
from itertools import groupby

from shapewright.engine.errors import ShapewrightError


def write_contours(contours: Sequence[Sequence[int]]) -> str:
    """One line for each contour, with points counted from 1: `37-42, 37`."""

    def ranges(contour: Sequence[int]) -> str:
        runs = groupby(enumerate(contour), lambda pair: pair[1] - pair[0])
        numbers = ([index + 1 for _, index in run] for _, run in runs)
        return ", ".join(f"{n[0]}-{n[-1]}" if len(n) > 1 else str(n[0]) for n in numbers)

    return "\n".join(map(ranges, contours))


def read_contours(text: str, n_points: int) -> list[list[int]]:
    contours = []
    for number, line in enumerate(text.splitlines(), 1):
        contour: list[int] = []
        for part in re.findall(r"[^\s,;]+", re.sub(r"\s*[-–—]\s*", "-", line)):
            match = re.fullmatch(r"(\d{1,9})(?:-(\d{1,9}))?", part)
            first, last = (int(match[1]), int(match[2] or match[1])) if match else (0, 0)
            if not (1 <= first <= n_points and 1 <= last <= n_points):
                raise ShapewrightError(
                    f"Line {number} of the contours has “{part}”. Write point numbers from 1 to "
                    f"{n_points}, or ranges such as 1-{n_points}."
                )
            step = 1 if last >= first else -1
            contour += range(first - 1, last - 1 + step, step)
        if len(set(contour)) == 1:
            raise ShapewrightError(f"Line {number} of the contours has one point. Give it two.")
        contours += [contour] if contour else []
    return contours
