"""Small helps for a person who is labelling: which image next, and semilandmarks."""

from collections.abc import Sequence

import numpy as np

from shapewright.engine.records import Array, Fit, Points
from shapewright.engine.schemes import mean_shape
from shapewright.engine.shape.procrustes import centroid_size, into_frame

# Past this many, the order no longer matters: a new model will have reordered the queue.
_CHOSEN_ONE_BY_ONE = 50
_COMPARED_SHAPES = 500


def rank_by_usefulness(fits: Sequence[Fit], labelled_shapes: Sequence[Points]) -> list[int]:
    """Order fits so that the uncertain ones, unlike those labelled or ranked before, come first."""
    if not fits:
        return []
    shapes = np.array([fit.points for fit in fits])
    doubt = np.array([fit.uncertainty.mean() * (2 - fit.score) for fit in fits])
    doubt /= centroid_size(shapes) + 1e-9
    # A failed fit may be of a photo without the object: worth a look, but not before all others.
    doubt = np.minimum(doubt, 2 * np.median(doubt))
    reference = mean_shape(shapes)
    aligned = into_frame(shapes, reference)

    def distances(shape: Points) -> Array:
        return np.sqrt(np.nansum((aligned - shape) ** 2, axis=(1, 2)))

    novelty = np.full(len(fits), 2 * np.median(distances(reference)) + 1e-9)
    for shape in labelled_shapes[-_COMPARED_SHAPES:]:
        if np.isfinite(shape).all(axis=1).sum() > 1:
            novelty = np.minimum(novelty, distances(into_frame(shape, reference)))
    order: list[int] = []
    for _ in range(min(len(fits), _CHOSEN_ONE_BY_ONE)):
        usefulness = doubt * (novelty + 1e-12)
        usefulness[order] = -1
        order.append(int(usefulness.argmax()))
        novelty = np.minimum(novelty, distances(aligned[order[-1]]))
    return list(dict.fromkeys([*order, *np.argsort(-doubt * novelty, kind="stable").tolist()]))


def space_evenly(curve: Points, count: int, closed: bool = False) -> Points:
    """Semilandmarks at equal distances along a polyline, from its first point on."""
    path = np.vstack([curve, curve[:1]]) if closed else np.asarray(curve)
    along = np.r_[0, np.cumsum(np.linalg.norm(np.diff(path, axis=0), axis=1))]
    stops = np.linspace(0, along[-1], count, endpoint=not closed)
    return np.stack([np.interp(stops, along, path[:, axis]) for axis in (0, 1)], axis=1)
