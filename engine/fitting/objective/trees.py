"""Model trees that tell, from the features at a place, how far it is from the true point."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from shapewright.engine.fitting.objective.features import FEATURES
from shapewright.engine.records import Array

_RIDGE = 3.0


@dataclass(frozen=True, eq=False)
class ModelTrees:
    """One tree for each point and direction. Its splits are oblique, and its leaves linear."""

    weights: Array
    """`(n, 2, FEATURES + 1, 1 + leaves)`, float16: what the splits test, then each leaf."""
    thresholds: Array
    """`(n, 2, leaves - 1)`, rising."""

    def __post_init__(self) -> None:
        n, _, splits = self.thresholds.shape
        if self.weights.shape != (n, 2, FEATURES + 1, splits + 2):
            raise ValueError("the arrays of the model trees do not fit together")

    def predict(self, features: Array) -> Array:
        """`(n, 2, k)` distances in learning radii, from `(n, 2, k, FEATURES)`."""
        outputs = _inputs(features) @ self._weights
        leaf = (outputs[..., :1] > self.thresholds[:, :, None]).sum(axis=-1, keepdims=True)
        return np.take_along_axis(outputs, leaf + 1, axis=-1)[..., 0]

    @cached_property
    def _weights(self) -> Array:
        return self.weights.astype(np.float32)


def learn_trees(
    features: Array, displacements: Array, folds: Array, n_folds: int, n_leaves: int
) -> list[tuple[Array, Array]]:
    """One tree's weights and thresholds from all rows, and then without each fold in turn.

    The ideal objective is the unsigned displacement. No linear function has its V, but each arm
    is linear: so the tree splits on an estimate of the signed displacement.
    """
    inputs, signed = _inputs(features), displacements.astype(np.float32)
    parts = [_moments(inputs[folds == fold], signed[folds == fold]) for fold in range(n_folds)]
    total, trees = np.sum(parts, axis=0), []
    for fold in range(-1, n_folds):
        side = _ridge(total - (parts[fold] if fold >= 0 else 0))
        estimates, kept = inputs @ side, folds != fold
        shares = np.arange(1, n_leaves) / n_leaves
        thresholds = np.quantile(estimates[kept], shares) if kept.any() else shares * 0
        leaves = np.where(kept, thresholds.searchsorted(estimates), -1)
        rows = [leaves == leaf for leaf in range(n_leaves)]
        models = [_ridge(_moments(inputs[r], np.abs(signed[r]))) for r in rows]
        trees.append((np.column_stack([side, *models]), thresholds))
    return trees


def _inputs(features: Array) -> Array:
    inputs = np.ones((*features.shape[:-1], FEATURES + 1), np.float32)
    np.multiply(features, np.float32(1 / 255), out=inputs[..., :-1])
    return inputs


def _moments(inputs: Array, targets: Array) -> Array:
    return np.column_stack([inputs.T @ inputs, targets @ inputs]).astype(np.float64)


def _ridge(moments: Array) -> Array:
    # The constant goes all but free.
    system = moments[:, :-1] + np.diag([_RIDGE] * FEATURES + [1e-2])
    factor = cho_factor(system, overwrite_a=True, check_finite=False)
    return cho_solve(factor, moments[:, -1], check_finite=False).astype(np.float32)
