"""Fitting: each point seeks its objective's minimum, and the shape model reconciles them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import block_diag, solve

from shapewright.engine.fitting.fitter import Trace
from shapewright.engine.fitting.objective.features import Contrasts, contrasts
from shapewright.engine.fitting.objective.trees import ModelTrees
from shapewright.engine.records import Array, Image, Points
from shapewright.engine.shape.frame import pose
from shapewright.engine.shape.procrustes import to_complex, to_points

DIRECTIONS = np.array([1, 1j])
"""Times a point's normal: across its contour, and along it."""
# In learning radii. The start is off too, so a wider search would pass what the trees have seen.
_CANDIDATES = np.linspace(-0.7, 0.7, 9)
_ROUNDS = 3
_NEAR_LEVELS = 3
# In learning radii: the mean move that ends a level, the rise of the objective that makes a place
# e times less likely, and the precision that no minimum passes.
_SETTLED, _TEMPERATURE, _FLOOR = 0.02, 0.08, 0.05
# Neighboring points see the same pixels and err together, so each counts for less than it claims.
_DOUBT = 2.0
_POSE_VARIANCE = 0.01


@dataclass(frozen=True, eq=False)
class ObjectiveLevel:
    size: int
    """The object's size in pixels, as the features see it."""
    radius: float
    """The learning radius, in object sizes."""
    trees: ModelTrees


@dataclass(frozen=True, eq=False)
class ObjectiveFitter:
    reference: Points
    """The mean shape, centered, of size 1."""
    normals: Points
    covariance: Array
    """`(2n, 2n)`: how shapes vary about `reference`, in x and y point by point."""
    levels: tuple[ObjectiveLevel, ...]
    """From coarse to fine."""
    fast = False

    def __post_init__(self) -> None:
        n = len(self.reference)
        if not (
            self.reference.shape == self.normals.shape == (n, 2)
            and self.covariance.shape == (2 * n, 2 * n)
            and {len(level.trees.weights) for level in self.levels} == {n}
            and all(0 < level.size <= 512 and level.radius > 0 for level in self.levels)
        ):
            raise ValueError("the arrays of a learned objective do not fit together")

    def refine(self, image: Image, start: Points, near: bool = False) -> Trace:
        stages, depths = [to_complex(start)], []
        for level in self.levels[-_NEAR_LEVELS:] if near else self.levels:
            a, b, shape, seen = self._look(image, stages[-1], level)
            for _ in range(_ROUNDS):
                curves = self._curves(seen, shape, level, _CANDIDATES)
                moves, variances = _minima(curves, level.radius)
                shape, before = self._most_probable(shape, moves, variances), shape
                if np.abs(shape - before).mean() < _SETTLED * level.radius:
                    break
            stages.append(a * shape + b)
            # On the object, the objectives are lowest where the fit ends. Elsewhere they are flat.
            depths.append(curves[..., [0, -1]].mean(axis=-1) - curves[..., len(_CANDIDATES) // 2])
        depth = np.mean(depths[-_NEAR_LEVELS:], axis=(0, 2))
        spread = abs(a) * level.radius * np.exp(-2 * (depth.mean() + depth))
        return Trace(to_points(np.array(stages)), spread, float(depth.mean()))

    def curves(self, image: Image, points: Points, level: int, displacements: Array) -> Array:
        """`(n, 2, k)`: each objective when its point alone is displaced, all in learning radii."""
        *_, shape, seen = self._look(image, to_complex(points), self.levels[level])
        return self._curves(seen, shape, self.levels[level], displacements)

    def directions(self, points: Points) -> Array:
        """`(n, 2, 2)`: each point's two unit directions of search, on an object of this shape."""
        a, _ = pose(to_complex(self.reference), to_complex(points))
        return to_points(np.exp(1j * np.angle(a)) * to_complex(self.normals)[:, None] * DIRECTIONS)

    def _look(
        self, image: Image, z: Array, level: ObjectiveLevel
    ) -> tuple[complex, complex, Array, Contrasts]:
        a, b = (complex(each[0]) for each in pose(to_complex(self.reference), z))
        a = a or 1e-9
        return a, b, (z - b) / a, contrasts(image, a, b, (z - b) / a, level.size)

    def _curves(self, seen: Contrasts, shape: Array, level: ObjectiveLevel, steps: Array) -> Array:
        normals = to_complex(self.normals)[:, None, None]
        places = shape[:, None, None] + normals * DIRECTIONS[:, None] * steps * level.radius
        return level.trees.predict(seen.describe(places, normals))

    def _most_probable(self, shape: Array, moves: Array, variances: Array) -> Array:
        """Least squares for pose and shape, each minimum counting only along its own direction."""
        mean, normals = to_complex(self.reference), to_complex(self.normals)
        (a,), (b,) = pose(mean, shape)
        wanted = (shape + normals * to_complex(moves) - b) / a - mean
        offsets = to_points(wanted / normals).ravel()
        noise = variances.ravel()
        weights = solve(self._prior + np.diag(noise), offsets, assume_a="pos", check_finite=False)
        return a * (mean + normals * to_complex((self._prior @ weights).reshape(-1, 2))) + b

    @cached_property
    def _prior(self) -> Array:
        """The covariance with freedom of pose added, along each point's own two directions."""
        mean = to_complex(self.reference)
        poses = to_points(np.array([mean, 1j * mean, mean * 0 + 1, mean * 0 + 1j]))
        poses = poses.reshape(4, -1)
        turns = block_diag(*([[x, y], [-y, x]] for x, y in self.normals))
        return turns @ (self.covariance + _POSE_VARIANCE * poses.T @ poses) @ turns.T


def _minima(curves: Array, radius: float) -> tuple[Array, Array]:
    """Where each curve is lowest, between the candidates, and how unsure that is."""
    weights = np.exp((curves.min(axis=-1, keepdims=True) - curves) / _TEMPERATURE)
    weights /= weights.sum(axis=-1, keepdims=True)
    mean = weights @ _CANDIDATES
    variance = weights @ _CANDIDATES**2 - mean**2 + _FLOOR**2
    # A flat curve has the variance of the candidates themselves, and says nothing.
    precision = np.maximum(1 / variance - 1 / _CANDIDATES.var(), 0.5)
    return mean * radius, _DOUBT * radius**2 / precision
