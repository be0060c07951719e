"""The point distribution model: a mean shape plus principal modes (Ionita and Corcoran, eq. 10)."""

from dataclasses import dataclass

import numpy as np

from shapewright.engine.records import Array, Points
from shapewright.engine.shape.procrustes import (
    generalized_procrustes,
    into_frame,
    similarity,
    to_complex,
    to_points,
)

_FILLING_ROUNDS = 3
_LIMIT_IN_DEVIATIONS = 3.0


@dataclass(frozen=True, eq=False)
class ShapeModel:
    mean: Points
    """`(n, 2)`, centered, with centroid size 1."""
    modes: Array
    """`(k, n, 2)`, orthonormal, by falling variance."""
    variances: Array
    """`(k,)`."""
    total_variance: float
    """Of the aligned shapes, including what the modes leave out."""

    def instance(self, deviations: Array) -> Points:
        """The shape that lies so many standard deviations along each of the first modes."""
        count = len(deviations)
        weights = np.asarray(deviations) * np.sqrt(self.variances[:count])
        return self.mean + np.tensordot(weights, self.modes[:count], 1)

    def deviations(self, points: Points) -> Array:
        """The most probable mode weights of a shape, in standard deviations. Skips NaN points."""
        offset = (into_frame(points, self.mean) - self.mean).ravel()
        present = np.isfinite(offset)
        basis = self.modes.reshape(-1, offset.size)[:, present] * np.sqrt(self.variances)[:, None]
        left_out = max(self.total_variance - self.variances.sum(), 1e-3 * self.total_variance)
        noise = (left_out / offset.size + 1e-12) * np.eye(len(basis))
        return np.linalg.solve(basis @ basis.T + noise, basis @ offset[present])

    def nearest(self, points: Points) -> Points:
        """The plausible shape closest to `points`, in their coordinates, with no absent point."""
        limit = _LIMIT_IN_DEVIATIONS
        shape = self.instance(np.clip(self.deviations(points), -limit, limit))
        a, b = similarity(shape, points)
        return to_points(a * to_complex(shape) + b)

    def complete(self, points: Points) -> Points:
        """`points` with the absent ones filled in."""
        absent = np.isnan(points)
        return np.where(absent, self.nearest(points), points) if absent.any() else points


def build_shape_model(shapes: Array, kept_variance: float = 0.98) -> ShapeModel:
    """Align `(m, n, 2)` shapes and keep the modes that explain `kept_variance` of their spread.

    Absent points are filled in from the model itself, round by round.
    """
    mean, aligned = generalized_procrustes(shapes)
    model = principal_modes(mean, np.where(np.isnan(aligned), mean, aligned), kept_variance)
    for _ in range(_FILLING_ROUNDS if np.isnan(shapes).any() else 0):
        filled = np.array([model.complete(shape) for shape in shapes])
        model = principal_modes(*generalized_procrustes(filled), kept_variance)
    return model


def principal_modes(mean: Points, aligned: Array, kept_variance: float) -> ShapeModel:
    rows = (aligned - aligned.mean(0)).reshape(len(aligned), -1)
    _, singular, axes = np.linalg.svd(rows, full_matrices=False)
    variances = singular**2 / max(len(rows) - 1, 1)
    total = float(variances.sum())
    count = int(np.searchsorted(np.cumsum(variances), kept_variance * total)) + 1
    count = min(count, int((variances > 1e-14).sum()))
    axes = axes[:count]
    # The sign of an eigenvector is arbitrary; fix it so that the same data gives the same model.
    signs = np.sign(axes[np.arange(count), np.abs(axes).argmax(1)])
    modes = (axes * signs[:, None]).reshape(count, *mean.shape)
    return ShapeModel(mean, modes, variances[:count], total)
