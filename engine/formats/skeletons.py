"""Schemes as files give them: names for the points, and edges between them."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import pairwise

import numpy as np

from shapewright.engine.formats.base import BadInput
from shapewright.engine.formats.parsing import check_count
from shapewright.engine.records import Sample, Scheme

Contours = tuple[tuple[int, ...], ...]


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
