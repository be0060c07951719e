"""Finding probable mistakes among a person's labels.

Each sample is compared with a fit made without it. Each kind of mistake is a hypothesis, scored
by how much of the disagreement would go away if that mistake were undone.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from shapewright.engine.fitting.calibration import prior_covariance
from shapewright.engine.records import Array, Fit, Points, Sample, Scheme
from shapewright.engine.schemes import mean_shape
from shapewright.engine.shape.frame import mirrored, pose, unit_reference
from shapewright.engine.shape.procrustes import align, to_complex, to_points

# In standard deviations of a point, given all the others.
_STRAY = 6.0
# The whole shape's miss, in multiples of the usual one.
_FAR = 2.2
_PRIOR_SAMPLES = 30
# The prior is made for new photos' errors; labels agree with their neighbors more closely.
_PRIOR_SCALE = 0.3
_SWAP_CANDIDATES = 4


@dataclass(frozen=True)
class Suspect:
    index: int
    """The sample's position."""
    score: float
    """Above 1, probably a mistake."""
    kind: str
    """`swapped`, `out of order`, `flipped`, `stray` or `wrong image`."""
    points: tuple[int, ...]
    reason: str
    order: tuple[int, ...] | None = None
    """Where only the numbering is wrong: `labels[order]` is right."""


def find_label_errors(samples: Sequence[Sample], held_out: Mapping[int, Fit]) -> list[Suspect]:
    """The most probable mistake of each sample that has a held-out fit, most suspect first."""
    indices = [i for i in held_out if np.isfinite(samples[i].points).all(axis=1).sum() > 1]
    if not indices:
        return []
    scheme = samples[indices[0]].scheme
    labels = np.array([samples[i].points for i in indices])
    fitted = np.array([held_out[i].points for i in indices])
    radii = np.array([held_out[i].uncertainty for i in indices]) + 1e-9
    # A model that is very sure of a point, and wrong, must not outrank a person's real slip.
    radii += 0.5 * np.nanmedian(radii, axis=1, keepdims=True)
    reference = unit_reference(mean_shape(fitted), scheme.mirror)
    a, _ = pose(to_complex(reference), to_complex(fitted))
    units = radii * a / np.abs(a)
    misses = to_points(to_complex(labels - fitted) / units)
    precision = _precision(misses, prior_covariance(reference, scheme))
    overall = np.nanmean(np.linalg.norm(labels - fitted, axis=2), axis=1) / np.abs(a[:, 0])
    far = overall / (np.median(overall) + 1e-9) / _FAR
    suspects = []
    for row, index in enumerate(indices):
        judge = _Judge(fitted[row], units[row], precision)
        whole = _whole_shape(index, labels[row], held_out[index], float(far[row]), scheme)
        single = _single_points(index, labels[row], judge, scheme)
        explained = single.order is not None and single.score > 1 and whole.kind != "flipped"
        suspects.append(whole if whole.score > min(single.score, 2) and not explained else single)
    return sorted(suspects, key=lambda suspect: -suspect.score)


def _precision(misses: Array, prior: Array) -> Array:
    """The inverse covariance of ordinary misses. Large ones are clipped: they are what we seek."""
    length = np.linalg.norm(misses, axis=2, keepdims=True) + 1e-9
    rows = np.nan_to_num(misses * np.minimum(1, 3 * np.nanmedian(length) / length))
    rows = rows.reshape(len(rows), -1)
    # Each sample is judged by a covariance that includes it, so the prior must outweigh it.
    weight = max(_PRIOR_SAMPLES, rows.shape[1])
    covariance = rows.T @ rows + weight * _PRIOR_SCALE * prior * (np.mean(rows**2) + 1e-9)
    return np.linalg.inv(covariance / (len(rows) + weight))


@dataclass(frozen=True, eq=False)
class _Judge:
    fitted: Points
    units: Array
    precision: Array

    def _misses(self, labels: Points) -> Array:
        return np.nan_to_num(to_points(to_complex(labels - self.fitted) / self.units)).ravel()

    def cost(self, labels: Points) -> float:
        misses = self._misses(labels)
        return float(misses @ self.precision @ misses)

    def surprise(self, labels: Points) -> Array:
        """For each point, the cost that moving it alone could remove."""
        n = len(labels)
        pull = (self.precision @ self._misses(labels)).reshape(n, 2, 1)
        own = self.precision.reshape(n, 2, n, 2)[np.arange(n), :, np.arange(n)]
        removable = (pull * np.linalg.solve(own, pull)).sum(axis=(1, 2))
        return np.where(np.isfinite(labels[:, 0]), removable, 0)


def _single_points(index: int, labels: Points, judge: _Judge, scheme: Scheme) -> Suspect:
    surprise = judge.surprise(labels)
    worst = np.argsort(-surprise)[:_SWAP_CANDIDATES].tolist()
    # A sample that is hard all over says less about any one point.
    unease = max(1.0, float(np.quantile(surprise, 0.7)) / 2.4)
    names, cost = scheme.point_names, judge.cost(labels)
    distance = np.linalg.norm(labels[worst[0]] - judge.fitted[worst[0]])
    reason = (
        f"“{names[worst[0]]}” is {distance:.0f} px from where the model expects it, "
        "and its neighbors do not follow."
    )
    gain, order = surprise[worst[0]], None
    for candidate in _renumberings(labels, judge.fitted, worst, scheme):
        if (removed := cost - judge.cost(labels[candidate])) > gain:
            gain, order = removed, candidate
    score = float(np.sqrt(gain / unease)) / _STRAY
    if order is None:
        return Suspect(index, score, "stray", (worst[0],), reason)
    moved = tuple(np.flatnonzero(order != np.arange(len(order))).tolist())
    first, last = names[moved[0]], names[moved[-1]]
    if len(moved) == 2:
        kind, reason = "swapped", f"“{first}” and “{last}” each lie where the other belongs."
    else:
        kind = "out of order"
        reason = f"The contour with “{first}” runs the wrong way, or starts at the wrong point."
    return Suspect(index, score, kind, moved, reason, tuple(order.tolist()))


def _renumberings(
    labels: Points, fitted: Points, worst: Sequence[int], scheme: Scheme
) -> Iterator[Array]:
    """The worst point swapped with the next worst, and its contours in their likeliest order."""
    groups = [([worst[0], other], [other, worst[0]]) for other in worst[1:]]
    for contour in scheme.contours:
        if not set(worst).isdisjoint(contour):
            points = list(dict.fromkeys(contour))
            starts = np.arange(len(points) if contour[0] == contour[-1] else 1)
            forward = np.take(points, starts[:, None] + np.arange(len(points)), mode="wrap")
            ways = np.vstack([forward, forward[:, ::-1]])
            apart = np.nansum((labels[ways] - fitted[points]) ** 2, axis=(1, 2))
            groups.append((points, ways[apart.argmin()].tolist()))
    for points, sources in groups:
        if points != sources and np.isfinite(labels[points]).all():
            order = np.arange(len(labels))
            order[points] = sources
            yield order


def _whole_shape(index: int, labels: Points, fit: Fit, far: float, scheme: Scheme) -> Suspect:
    def misfit(shape: Points) -> float:
        return float(np.nanmean(np.linalg.norm(align(fit.points, shape) - shape, axis=1)))

    if misfit(labels * (-1, 1)) < 0.5 * misfit(labels):
        reason = "Left and right are exchanged: the points form a mirror image of the shape."
        return Suspect(index, max(far, 3.0), "flipped", (), reason)
    if scheme.mirror and misfit(mirrored(labels, scheme.mirror)) < 0.6 * misfit(labels):
        reason = "The points would fit this photo's mirror image better than the photo."
        return Suspect(index, far, "flipped", (), reason)
    if fit.ok:
        reason = f"All points are off, {far * _FAR:.1f} times as far from the model's as is usual."
    else:
        reason = "The model finds no such object where the points are."
    return Suspect(index, max(far, 0 if fit.ok else 1.2), "wrong image", (), reason)
