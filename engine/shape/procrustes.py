"""Similarity alignment of shapes. Absent (NaN) points take no part in it.

A similarity is kept as two complex numbers, `z -> a * z + b`, so it can never reflect.
"""

import numpy as np

from shapewright.engine.records import Array, Box, Points

_ALIGNMENT_ROUNDS = 8
_TINY = 1e-30


def to_complex(points: Array) -> Array:
    return points[..., 0] + 1j * points[..., 1]


def to_points(z: Array) -> Points:
    return np.stack([z.real, z.imag], axis=-1)


def similarity(source: Array, target: Array) -> tuple[Array, Array]:
    """The least-squares `a` and `b`, each `(..., 1)`, that take `(..., n, 2)` source to target."""
    src, dst = to_complex(source), to_complex(target)
    shared = np.isfinite(src) & np.isfinite(dst)
    count = np.maximum(shared.sum(-1, keepdims=True), 1)
    src, dst = np.where(shared, src, 0), np.where(shared, dst, 0)
    src_center, dst_center = src.sum(-1, keepdims=True) / count, dst.sum(-1, keepdims=True) / count
    src = np.where(shared, src - src_center, 0)
    spread = (np.abs(src) ** 2).sum(-1, keepdims=True)
    product = (src.conj() * dst).sum(-1, keepdims=True)
    # A single shared point fixes only the translation.
    a = np.where(spread > _TINY, product / np.maximum(spread, _TINY), 1)
    return a, dst_center - a * src_center


def align(source: Array, target: Array) -> Points:
    """Move, turn and scale `source` onto `target`."""
    a, b = similarity(source, target)
    return to_points(a * to_complex(source) + b)


def centroid_size(points: Array) -> Array:
    """The root of the summed squared distances from the centroid, for `(..., n, 2)` shapes."""
    centered = points - np.nanmean(points, axis=-2, keepdims=True)
    return np.sqrt(np.nansum(centered**2, axis=(-2, -1)))


def bounding_box(points: Points) -> Box:
    left, top = np.nanmin(points, axis=0)
    right, bottom = np.nanmax(points, axis=0)
    return float(left), float(top), float(right - left), float(bottom - top)


def generalized_procrustes(shapes: Array) -> tuple[Points, Array]:
    """The mean of `(m, n, 2)` shapes, and each shape aligned to it in its tangent space.

    The mean is centered, has centroid size 1, and lies as the shapes do on average.
    """
    present = np.isfinite(shapes).all(-1, keepdims=True)
    mean = _unit(shapes[present.sum((1, 2)).argmax()])
    with np.errstate(invalid="ignore"):
        for _ in range(_ALIGNMENT_ROUNDS):
            mean = _unit(np.nansum(align(shapes, mean), axis=0) / present.sum(0))
    a, _ = similarity(mean, shapes)
    turn = np.exp(1j * np.angle(np.exp(1j * np.angle(a)).sum()))
    mean = to_points(to_complex(mean) * turn)
    return mean, into_frame(shapes, mean)


def into_frame(shapes: Array, reference: Points) -> Points:
    """Undo the similarity that takes `reference` closest to each shape."""
    a, b = similarity(reference, shapes)
    return to_points((to_complex(shapes) - b) / a)


def _unit(points: Points) -> Points:
    return (points - np.nanmean(points, axis=0)) / centroid_size(points)
