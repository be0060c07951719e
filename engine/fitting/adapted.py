"""A fitter of one face scheme, made to place the points of another."""

from dataclasses import dataclass

import numpy as np

from shapewright.engine.fitting.fitter import Fitter, Trace
from shapewright.engine.records import Array, Image, Points
from shapewright.engine.shape.frame import pose
from shapewright.engine.shape.procrustes import similarity, to_complex, to_points

# How far, in object sizes, a point still follows one of the inner fitter's.
_REACH = 0.06


@dataclass(frozen=True, eq=False)
class Adapted:
    """Each of `n` points follows the nearest of the inner fitter's `k`, at a fixed offset."""

    inner: Fitter
    reference: Points
    """`(k, 2)`: the inner fitter's mean shape, centered, of size 1."""
    weights: Array
    """`(n, k)`; each row sums to 1."""
    offsets: Points
    """`(n, 2)`, in the frame of `reference`."""

    @property
    def fast(self) -> bool:
        return self.inner.fast

    def refine(self, image: Image, start: Points, near: bool = False) -> Trace:
        a, b = similarity(self.convert(self.reference), start)
        trace = self.inner.refine(image, to_points(a * to_complex(self.reference) + b))
        stages = self.convert(trace.stages)
        # The further a point is from those it follows, the less they say about it.
        unknown = 0.08 * np.linalg.norm(self.offsets, axis=1) * np.abs(a)
        return Trace(stages, self.weights @ trace.spread + unknown, trace.match)

    def convert(self, shapes: Array) -> Points:
        z = to_complex(shapes)
        a, _ = pose(to_complex(self.reference), z)
        return to_points(z @ self.weights.T + a * to_complex(self.offsets))


def learn_adaptation(inner: Fitter, reference: Points, fitted: Array, labelled: Array) -> Adapted:
    """From the inner fitter's `(m, k, 2)` shapes, and `(m, n, 2)` labels of the same faces."""
    z, labels = to_complex(fitted), to_complex(labelled)
    a, _ = pose(to_complex(reference), z)
    apart = np.abs((labels[:, :, None] - z[:, None]) / a[:, None])
    closeness = 1 / (np.nanmean(apart, axis=0) ** 2 + (_REACH / 2) ** 2) ** 2
    weights = closeness / closeness.sum(axis=1, keepdims=True)
    offsets = np.nanmean((labels - z @ weights.T) / a, axis=0)
    return Adapted(inner, reference, weights, to_points(offsets))
