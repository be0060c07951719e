"""Means and confidence intervals of a color comparison."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from shapewright.engine.comparison.experiment import Comparison
from shapewright.engine.comparison.plan import BASELINE
from shapewright.engine.records import Array

MEASURES = ("pt_pt", "point_distance", "error")
"""The last axis of a comparison's errors."""
AS_TAKEN, MISMATCHED = "as taken", "mismatched"
_RESAMPLINGS = 2000
_FEWEST_GROUPS = 3

Interval = tuple[float, float] | None
"""95%. None where there are too few people, or images, to tell."""


@dataclass(frozen=True)
class Estimate:
    mean: float
    deviation: float
    interval: Interval


@dataclass(frozen=True)
class Row:
    variant: str
    warp: str
    lighting: str
    before: dict[str, Estimate]
    after: dict[str, Estimate]
    """By each of `MEASURES`."""
    ratio: float | None
    """Of the relative error to that of unadapted RGB, where that was fitted too."""
    ratio_interval: Interval


def lightings(comparison: Comparison) -> dict[str, Sequence[int]]:
    """The lights that each of the table's parts pools."""
    casts = range(1, len(comparison.plan.lights))
    return {AS_TAKEN: [0]} | ({MISMATCHED: casts} if casts else {})


def summarize(comparison: Comparison) -> list[Row]:
    """One row for each fitter, as taken and then over all the mismatched lights."""
    weights, fitters = _resamplings(comparison.groups), comparison.plan.fitters
    before = _estimates(comparison.before[:, None], weights)
    rows = []
    for lighting, lights in lightings(comparison).items():
        errors = comparison.after[:, :, list(lights)]
        relative = dict(zip(fitters, errors[..., -1].mean(axis=2).T, strict=True))
        for index, (variant, warp) in enumerate(fitters):
            own, baseline = relative[variant, warp], relative.get((BASELINE, warp))
            ratio, interval = None, None
            if baseline is not None and baseline.all():
                ratio = float(own.mean() / baseline.mean())
                interval = _interval(weights @ own / (weights @ baseline))
            after = _estimates(errors[:, index], weights)
            rows.append(Row(variant, warp, lighting, before, after, ratio, interval))
    return rows


def _resamplings(groups: Array) -> Array:
    """`(r, m)` weights of the objects. Whole people are drawn, since their photos go together."""
    count = groups.max() + 1
    rounds = _RESAMPLINGS if count >= _FEWEST_GROUPS else 0
    drawn = np.random.default_rng(0).multinomial(count, np.ones(count) / count, rounds)[:, groups]
    return drawn / drawn.sum(axis=1, keepdims=True)


def _estimates(errors: Array, weights: Array) -> dict[str, Estimate]:
    """From `(m, lights, 3)`."""
    return {
        name: Estimate(float(each.mean()), float(each.std()), _interval(weights @ each.mean(1)))
        for name, each in zip(MEASURES, errors.transpose(2, 0, 1), strict=True)
    }


def _interval(resampled: Array) -> Interval:
    if not len(resampled):
        return None
    low, high = np.percentile(resampled, [2.5, 97.5])
    return float(low), float(high)
