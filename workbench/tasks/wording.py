"""Counts and durations in words, for pages and commands alike."""

import time

from shapewright.engine.records import Scheme


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{max(seconds, 1):.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"


def moment(seconds_since_1970: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M", time.localtime(seconds_since_1970))


def error_unit(scheme: Scheme) -> str:
    """What errors are a percentage of."""
    if scheme.reference_pair is None:
        return "the diagonal of the landmarks' bounding box"
    first, second = (scheme.point_names[index] for index in scheme.reference_pair)
    return f"the distance from “{first}” to “{second}”"
