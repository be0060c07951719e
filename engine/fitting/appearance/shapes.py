"""The shapes that a fit may take: a pose, and modes within their limits (eq. 10)."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.spatial.distance import cdist

from shapewright.engine.records import Array, Points
from shapewright.engine.shape.frame import pose
from shapewright.engine.shape.procrustes import into_frame, to_complex, to_points

POSE_PARAMETERS = 4
_KEPT_VARIANCE = 0.997
_MOST_MODES = 80
_LIMIT_IN_DEVIATIONS = 4.0
# Smooth deformations that stand in for specimens not seen: their width and size, in object sizes.
_BENDS = ((0.6, 0.03), (0.25, 0.015), (0.08, 0.006))


@dataclass(frozen=True, eq=False)
class ShapeSpace:
    """Shapes here are complex, `(..., n)`."""

    reference: Points
    """The mean shape, centered, of size 1."""
    modes: Array
    """`(k, n, 2)`, orthonormal, and orthogonal to every change of pose."""
    deviations: Array

    @cached_property
    def mean(self) -> Array:
        return to_complex(self.reference)

    @cached_property
    def _modes(self) -> Array:
        return to_complex(self.modes)

    @cached_property
    def _basis(self) -> Array:
        return np.vstack([_pose_basis(self.mean), self._modes])

    def weights(self, shapes: Array) -> Array:
        """Each mode's weight, in standard deviations."""
        a, b = pose(self.mean, shapes)
        return (((shapes - b) / a).conj() @ self._modes.T).real / self.deviations

    def plausible(self, shapes: Array) -> Array:
        a, b = pose(self.mean, shapes)
        weights = self.weights(shapes).clip(-_LIMIT_IN_DEVIATIONS, _LIMIT_IN_DEVIATIONS)
        return a * (self.mean + (weights * self.deviations) @ self._modes) + b

    def change(self, shapes: Array, targets: Array) -> Array:
        """δp, the pose and then the modes, that takes shapes to targets, in the shapes' frame."""
        a, _ = pose(self.mean, shapes)
        return (((targets - shapes) / a).conj() @ self._basis.T).real

    def changed(self, shapes: Array, change: Array) -> Array:
        a, _ = pose(self.mean, shapes)
        return self.plausible(shapes + a * (change @ self._basis))


def learn_shape_space(reference: Points, shapes: Array, bending: float) -> ShapeSpace:
    """The modes of whole `(m, n, 2)` shapes, with smooth deformations of this strength added."""
    rows = (into_frame(shapes, reference) - reference).reshape(len(shapes), -1)
    covariance = rows.T @ rows / len(rows) + bending**2 * np.kron(_bends(reference), np.eye(2))
    poses = to_points(_pose_basis(to_complex(reference))).reshape(POSE_PARAMETERS, -1)
    without_pose = np.eye(reference.size) - poses.T @ poses
    variances, axes = np.linalg.eigh(without_pose @ covariance @ without_pose)
    variances, axes = variances[::-1], axes.T[::-1]
    count = np.searchsorted(np.cumsum(variances), _KEPT_VARIANCE * variances.sum()) + 1
    count = min(count, _MOST_MODES, reference.size - POSE_PARAMETERS)
    modes = axes[:count].reshape(count, *reference.shape).copy()
    return ShapeSpace(reference, modes, np.sqrt(variances[:count]))


def random_bends(reference: Points, count: int, rng: np.random.Generator) -> Array:
    """`(count, n)` complex smooth deformations of strength 1."""
    fields = rng.multivariate_normal(np.zeros(len(reference)), _bends(reference), (2, count))
    return fields[0] + 1j * fields[1]


def _bends(reference: Points) -> Array:
    squared = cdist(reference, reference, "sqeuclidean")
    return np.sum([size**2 * np.exp(-squared / width**2) for width, size in _BENDS], axis=0)


def _pose_basis(mean: Array) -> Array:
    """Orthonormal changes of scale, rotation, x and y."""
    scale, shift = mean / np.linalg.norm(mean), np.ones_like(mean) / np.sqrt(len(mean))
    return np.array([scale, 1j * scale, shift, 1j * shift])
