"""What held-out fits say about a model: its uncertainty, its failures and its typical errors."""

import math
from dataclasses import dataclass

import numpy as np

from shapewright.engine.fitting.fitter import Trace
from shapewright.engine.records import Array, Points, Scheme
from shapewright.engine.shape.frame import pose
from shapewright.engine.shape.procrustes import to_complex, to_points

COVERAGE = 0.9
# How many samples the priors are worth, against the held-out errors.
_POINT_PRIOR = 4
_FEW_SAMPLES = 1.0
_CORRELATION_PRIOR = 200
# Where failure begins, from the match on things that are not the object (0) to the usual (1).
FAILS_BELOW = 0.4
SCORE_STEEPNESS = 4.0


@dataclass(frozen=True, eq=False)
class Calibration:
    radius: Array
    """`(n,)`: turns a trace's spread into the radius that holds the truth 90% of the time."""
    covariance: Array
    """`(2n, 2n)`: of the errors in the shape's own frame, in units of each point's radius."""
    usual_match: float
    chance_match: float
    """What the fitter reaches where the object is not."""

    def quality(self, trace: Trace) -> float:
        """0 for a match no better than chance, and 1 for the usual one."""
        return (trace.match - self.chance_match) / (self.usual_match - self.chance_match)

    def score(self, trace: Trace) -> float:
        """From 0 to 1, passing one half where a fit counts as successful."""
        return (1 + math.tanh(SCORE_STEEPNESS * (self.quality(trace) - FAILS_BELOW))) / 2


def calibrate(
    reference: Points,
    scheme: Scheme,
    truths: Array,
    traces: list[Trace],
    chance_match: float,
    n_samples: int,
) -> Calibration:
    """Learn from held-out traces, their `(m, n, 2)` truths, and the match where no object is."""
    fitted = to_complex(np.array([trace.stages[-1] for trace in traces]))
    a, _ = pose(to_complex(reference), fitted)
    errors = (to_complex(truths) - fitted) * np.abs(a) / a / [trace.spread for trace in traces]
    # A few samples rarely include the hard cases that new photos will.
    radius = _radii(np.abs(errors), scheme) * (1 + _FEW_SAMPLES / n_samples)
    usual = float(np.median([trace.match for trace in traces]))
    return Calibration(
        radius,
        _covariance(errors / radius, reference, scheme).astype(np.float32),
        usual,
        min(chance_match, usual - 1e-6),
    )


def _radii(distances: Array, scheme: Scheme) -> Array:
    # A few failed fits must not widen every radius.
    capped = np.minimum(distances, 3 * np.nanmedian(distances))
    total, count = np.nansum(capped, axis=0), np.isfinite(capped).sum(axis=0)
    if scheme.mirror:
        total, count = total + total[list(scheme.mirror)], count + count[list(scheme.mirror)]
    typical = (total + _POINT_PRIOR * np.nanmean(capped)) / (count + _POINT_PRIOR) + 1e-9
    return typical * max(np.nanquantile(distances / typical, COVERAGE), 1e-3)


def _covariance(errors: Array, reference: Points, scheme: Scheme) -> Array:
    size = np.sqrt(np.nanmean(np.abs(errors) ** 2, axis=1, keepdims=True))
    errors = np.nan_to_num(errors / np.maximum(size / np.median(size), 1))
    if scheme.mirror:
        mean, mirror = to_complex(reference), list(scheme.mirror)
        errors = np.vstack([errors, errors[:, mirror].conj() * pose(mean[mirror].conj(), mean)[0]])
    rows = to_points(errors).reshape(len(errors), -1)
    prior = prior_covariance(reference, scheme) * np.mean(rows**2)
    return (rows.T @ rows + _CORRELATION_PRIOR * prior) / (len(rows) + _CORRELATION_PRIOR)


def prior_covariance(reference: Points, scheme: Scheme) -> Array:
    """Errors before any are seen: neighbors move together, and contours slide and bend."""
    n = len(reference)
    apart = np.linalg.norm(reference[:, None] - reference, axis=2)
    together = 0.25 * np.exp(-apart / 0.1) + 0.08 * np.exp(-((apart / 0.5) ** 2)) + 0.08 * np.eye(n)
    covariance = np.kron(together, np.eye(2))
    for contour in scheme.contours:
        points = list(dict.fromkeys(contour))
        if len(points) < 3:
            continue
        along = np.gradient(reference[points], axis=0)
        along /= np.linalg.norm(along, axis=1, keepdims=True) + 1e-12
        between = apart[np.ix_(points, points)]
        entries = (2 * np.array(points)[:, None] + (0, 1)).ravel()
        sliding = np.kron(np.exp(-between / 0.5), np.ones((2, 2))) * np.outer(along, along)
        bending = np.kron(np.exp(-((between / 0.2) ** 2)), np.eye(2))
        covariance[np.ix_(entries, entries)] += 0.7 * sliding + 0.4 * bending
    return covariance / np.mean(np.diag(covariance))
