"""Whether a shape is its own mirror image, and which of its points then pair up."""

from collections.abc import Sequence

import numpy as np

from shapewright.engine.records import Points
from shapewright.engine.shape.frame import mirrored
from shapewright.engine.shape.procrustes import align, to_complex, to_points

# In asymmetry over breadth, the mean of ten frontal faces has 0.05, and a fly's wing over 0.5.
_CLEAR_SYMMETRY = 0.07
_ROUGH_SYMMETRY = 0.14
_MAX_MIRRORED_POINTS = 1000
_AXES_TRIED = 360
_AXES_REFINED = 6
_NEAR_IN_ORDER = 20


def asymmetry(shape: Points, mirror: Sequence[int]) -> float:
    """The distance from a shape to its aligned mirror image, under these pairs."""
    return float(np.sqrt(np.nansum((align(mirrored(shape, tuple(mirror)), shape) - shape) ** 2)))


def propose_mirror(mean_shape: Points) -> tuple[int, ...] | None:
    """Each point's partner, if the shape is clearly symmetric about one axis and no other.

    A wrong map ruins training, where none only halves the data, so any doubt gives None.
    """
    count = len(mean_shape)
    if not 4 <= count <= _MAX_MIRRORED_POINTS or not np.isfinite(mean_shape).all():
        return None
    shape = mean_shape - mean_shape.mean(axis=0)
    length, breadth = np.linalg.svd(shape, compute_uv=False)
    if breadth <= 1e-6 * length:
        return None
    pairings = sorted((asymmetry(shape, mirror) / breadth, mirror) for mirror in _pairings(shape))
    error, mirror = pairings[0]
    partners = np.array(mirror)
    if error > _CLEAR_SYMMETRY or (partners[partners] != np.arange(count)).any():
        return None
    if (partners != np.arange(count)).sum() < count / 3:
        return None
    rivals = (other for error, other in pairings[1:] if error < _ROUGH_SYMMETRY)
    return None if any((partners != other).mean() > 0.25 for other in rivals) else mirror


def _pairings(shape: Points) -> set[tuple[int, ...]]:
    """The best pairing of a centered shape's points about each of its likeliest axes."""
    from scipy.optimize import linear_sum_assignment
    from scipy.spatial import KDTree

    z = to_complex(shape)
    reflections = z.conj() * np.exp(2j * np.pi * np.arange(_AXES_TRIED) / _AXES_TRIED)[:, None]
    misfit = (KDTree(shape).query(to_points(reflections))[0] ** 2).sum(axis=1)
    dips = np.flatnonzero((misfit <= np.roll(misfit, 1)) & (misfit <= np.roll(misfit, -1)))
    # Where points coincide, as closed lips do, the partner is the one nearer in the numbering.
    apart = np.minimum(np.abs(np.subtract.outer(*[np.arange(len(z))] * 2)) / _NEAR_IN_ORDER, 1)
    pairings = set()
    for axis in dips[np.argsort(misfit[dips])[:_AXES_REFINED]]:
        noise = misfit[axis] / len(z)
        costs = np.abs(reflections[axis, :, None] - z) ** 2 + noise * apart
        pairings.add(tuple(linear_sum_assignment(costs)[1].tolist()))
    return pairings
