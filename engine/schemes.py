"""The built-in landmark schemes, and recognizing them in a set of shapes."""

from collections.abc import Sequence

import numpy as np

from shapewright.engine.records import Array, Points, Scheme
from shapewright.engine.shape.procrustes import (
    centroid_size,
    generalized_procrustes,
    to_complex,
)
from shapewright.engine.shape.symmetry import asymmetry

# Distances from a shape to its mirror image, as shares of its size. A well-turned face has 0.6.
_FACE_ASYMMETRY = 0.85


def _numbered(part: str, count: int) -> list[str]:
    return [f"{part} {i + 1}" for i in range(count)]


def _of(part: str, places: str) -> list[str]:
    return [f"{part} {place}" for place in places.split(", ")]


def _open(first: int, last: int) -> tuple[int, ...]:
    return tuple(range(first, last + 1))


def _closed(first: int, last: int) -> tuple[int, ...]:
    return (*_open(first, last), first)


def _face(
    name: str, names: list[str], contours: list[tuple[int, ...]], pair: tuple[int, int]
) -> Scheme:
    """Left and right are the subject's own, and a point mirrors its namesake on the other side."""
    other = {"left": "right", "right": "left"}
    partners = [" ".join(other.get(word, word) for word in point.split()) for point in names]
    mirror = tuple(names.index(partner) for partner in partners)
    return Scheme(name, tuple(names), tuple(contours), mirror, pair, is_face=True)


def _jaw(per_side: int) -> list[str]:
    return [*_numbered("right jaw", per_side), "chin", *_numbered("left jaw", per_side)[::-1]]


IBUG_68 = _face(
    "iBUG-68",
    [
        *_jaw(8),
        *_numbered("right brow", 5),
        *_numbered("left brow", 5)[::-1],
        *_numbered("nose bridge", 3),
        "nose tip",
        *_of("right nostril", "outer, inner"),
        "nose base",
        *_of("left nostril", "inner, outer"),
        *_of("right eye", "outer corner, upper outer, upper inner"),
        *_of("right eye", "inner corner, lower inner, lower outer"),
        *_of("left eye", "inner corner, upper inner, upper outer"),
        *_of("left eye", "outer corner, lower outer, lower inner"),
        "right mouth corner",
        *_of("upper lip", "right, right peak, center, left peak, left"),
        "left mouth corner",
        *_of("lower lip", "left outer, left inner, center, right inner, right outer"),
        "right inner mouth corner",
        *_of("inner upper lip", "right, center, left"),
        "left inner mouth corner",
        *_of("inner lower lip", "left, center, right"),
    ],
    [
        *(_open(0, 16), _open(17, 21), _open(22, 26), _open(27, 30), _open(31, 35)),
        *(_closed(36, 41), _closed(42, 47), _closed(48, 59), _closed(60, 67)),
    ],
    (36, 45),
)

_MUCT_BROW = "outer end, upper outer, upper inner, inner end, lower inner, lower outer"
_MUCT_EYE = "outer corner, top, inner corner, bottom, pupil"
_MUCT_LIDS = "upper outer, upper inner, lower inner, lower outer"
MUCT_76 = _face(
    "MUCT-76",
    [
        *_jaw(7),
        *_of("left brow", _MUCT_BROW),
        *_of("right brow", _MUCT_BROW),
        *_of("right eye", _MUCT_EYE),
        *_of("left eye", _MUCT_EYE),
        *_numbered("right nose side", 4),
        "nose base",
        *_numbered("left nose side", 4)[::-1],
        *("right nostril", "left nostril", "right mouth corner"),
        *_of("upper lip", "right, right peak, center, left peak, left"),
        "left mouth corner",
        *_of("lower lip", "left outer, left inner, center, right inner, right outer"),
        *_of("inner lower lip", "right, center, left"),
        *_of("inner upper lip", "left, center, right"),
        *("mouth center", "nose tip"),
        *_of("right eye", _MUCT_LIDS),
        *_of("left eye", _MUCT_LIDS),
    ],
    [
        *(_open(0, 14), _closed(15, 20), _closed(21, 26)),
        *((27, 68, 28, 69, 29, 70, 30, 71, 27), (32, 72, 33, 73, 34, 74, 35, 75, 32)),
        *(_open(37, 45), _closed(48, 59), (48, 60, 61, 62, 54, 63, 64, 65, 48)),
    ],
    (27, 32),
)

_IMM_EYE = (
    "outer corner, upper outer, top, upper inner, inner corner, lower inner, bottom, lower outer"
)
IMM_58 = _face(
    "IMM-58",
    [
        *_jaw(6),
        *_of("left eye", _IMM_EYE),
        *_of("right eye", _IMM_EYE),
        *_numbered("left brow", 5),
        *_numbered("right brow", 5),
        "right mouth corner",
        *_of("upper lip", "right peak, center, left peak"),
        "left mouth corner",
        *_of("lower lip", "left, center, right"),
        *_numbered("right nose side", 5),
        "nose base",
        *_numbered("left nose side", 5)[::-1],
    ],
    [
        *(_open(0, 12), _closed(13, 20), _closed(21, 28), _open(29, 33), _open(34, 38)),
        *(_closed(39, 46), _open(47, 57)),
    ],
    (13, 21),
)

BUILT_IN_SCHEMES = (IBUG_68, MUCT_76, IMM_58)


def mean_shape(shapes: Array | Sequence[Points]) -> Points:
    """The Procrustes mean of those `(m, n, 2)` shapes that have any extent; NaN if none has."""
    shapes = np.asarray(shapes, dtype=float)
    usable = shapes[np.isfinite(shapes).all(axis=2).sum(axis=1) >= 2]
    usable = usable[centroid_size(usable) > 1e-9]
    if not len(usable):
        return np.full(shapes.shape[1:], np.nan)
    with np.errstate(all="ignore"):
        return generalized_procrustes(usable)[0]


def recognize_scheme(shapes: Array | Sequence[Points]) -> Scheme | None:
    """The built-in scheme that `(m, n, 2)` shapes follow, by their count and their layout."""
    for scheme in BUILT_IN_SCHEMES:
        if len(shapes) and scheme.n_points == len(shapes[0]):
            return scheme if _is_laid_out_as(mean_shape(shapes), scheme) else None
    return None


def _is_laid_out_as(shape: Points, scheme: Scheme) -> bool:
    """Whether the shape is a face in this scheme, seen from any side. Absent points abstain."""
    z = to_complex(shape)
    if np.isfinite(z).mean() < 0.5 or asymmetry(shape, scheme.mirror or ()) > _FACE_ASYMMETRY:
        return False
    # Eyes and lips come back to where they began, which no stretch of an outline does.
    for loop in (contour for contour in scheme.contours if contour[0] == contour[-1]):
        steps = np.abs(np.diff(z[list(loop)]))
        if steps[-1] > 0.6 * steps[:-1].sum():
            return False
    parts = [
        z[[part in name for name in scheme.point_names] & np.isfinite(z)]
        for part in ("brow", "eye", "nose", "lip", "chin")
    ]
    centers = np.array([part.mean() for part in parts if len(part)])
    downward = (centers * np.conj(centers[-1] - centers[0])).real
    return bool((np.diff(downward) > 0).all())
