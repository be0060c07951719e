"""Why a fit is far from its label, in terms that tell a person what to do about it."""

import numpy as np

from shapewright.engine.evaluation import reference_length
from shapewright.engine.fitting.model import Model
from shapewright.engine.records import Array, Fit, Points, Scheme
from shapewright.engine.shape.frame import is_reflected
from shapewright.engine.shape.procrustes import align

_NAMED_POINTS = 3
_FEW_POINTS = 0.15
# In standard deviations along one mode.
_UNUSUAL = 2.5
_MAIN_MODES = 5
_FORESHORTENED = 0.8
# Misses in random directions would have half of their square along the contour.
_SLIDING = 0.75


def diagnose(model: Model, fit: Fit, label: Points) -> list[str]:
    """What stands out about this fit, the likeliest cause first. Empty if nothing does."""
    misses = np.nan_to_num(label - fit.points)
    if np.isfinite(label).all(axis=1).sum() < 2 or not misses.any():
        return []
    findings = (
        _never_arrived(fit, label),
        _unusual_shape(model, label),
        _foreshortened(model, fit, label),
        _slid(fit.points, misses, model.scheme),
        _concentrated(np.linalg.norm(misses, axis=1), model.scheme),
    )
    return [finding for finding in findings if finding]


def _never_arrived(fit: Fit, label: Points) -> str | None:
    if not fit.ok:
        return "The model did not recognize the object. Label more photos that look like this one."
    start, end = np.nanmean(np.linalg.norm(fit.stages[[0, -1]] - label, axis=2), axis=1)
    return "The fit ended further from the label than it began." if end > start else None


def _unusual_shape(model: Model, label: Points) -> str | None:
    facing = label * (-1, 1) if is_reflected(label, model.shape_model.mean) else label
    deviations = np.abs(model.shape_model.deviations(facing)[:_MAIN_MODES])
    if deviations.max(initial=0) < _UNUSUAL:
        return None
    return (
        f"The shape is rare: {deviations.max():.1f} standard deviations along mode "
        f"{deviations.argmax() + 1}. More labels like it would help."
    )


def _foreshortened(model: Model, fit: Fit, label: Points) -> str | None:
    usual = reference_length(align(model.shape_model.mean, fit.points), model.scheme)
    share = reference_length(label, model.scheme, fit.points) / usual
    if not 0 < share < _FORESHORTENED:
        return None
    return (
        f"The length that errors are measured in is {share:.0%} of the usual here, "
        f"so they count {1 / share:.1f} times."
    )


def _slid(points: Points, misses: Array, scheme: Scheme) -> str | None:
    along = np.zeros_like(points)
    for contour in map(list, scheme.contours):
        if len(contour) > 2:
            along[contour] = np.gradient(points[contour], axis=0)
    along /= np.linalg.norm(along, axis=1, keepdims=True) + 1e-12
    share = np.sum(np.sum(misses * along, axis=1) ** 2) / np.sum(misses**2)
    if share < _SLIDING:
        return None
    return f"The outlines agree: {share:.0%} of the squared error lies along them."


def _concentrated(distances: Array, scheme: Scheme) -> str | None:
    order = np.argsort(-distances)
    count = int(np.searchsorted(np.cumsum(distances[order]), distances.sum() / 2)) + 1
    if count > max(_FEW_POINTS * len(distances), 2):
        return None
    names = ", ".join(f"“{scheme.point_names[i]}”" for i in order[:count][:_NAMED_POINTS])
    more = f" and {count - _NAMED_POINTS} more" if count > _NAMED_POINTS else ""
    return f"Half of the error is in {names}{more}."
