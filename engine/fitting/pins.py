"""Fitting a shape around the points that a person has placed."""

from dataclasses import dataclass

import numpy as np

from shapewright.engine.errors import ShapewrightError
from shapewright.engine.records import Array, Pins, Points
from shapewright.engine.shape.frame import pose
from shapewright.engine.shape.procrustes import similarity, to_complex, to_points

# The variance of a person's own slips, as a share of each point's squared radius.
_LABEL_NOISE = 0.15
# In radii.
_ORDINARY_MISS = 2.0


@dataclass(frozen=True, eq=False)
class Pinned:
    indices: Array
    points: Points

    def distances(self, shape: Points) -> Array:
        return np.linalg.norm(shape[self.indices] - self.points, axis=1)


def check_pins(pins: Pins, n_points: int) -> Pinned:
    for index, position in pins.items():
        if not 0 <= index < n_points:
            raise ShapewrightError(
                f"Point {index} cannot be pinned: the points are 0 to {n_points - 1}."
            )
        if np.shape(position) != (2,) or not np.isfinite(position).all():
            raise ShapewrightError(f"Point {index} is pinned at {position}. Give a finite (x, y).")
    indices = sorted(pins)
    return Pinned(np.array(indices), np.array([pins[index] for index in indices], dtype=float))


def carry(shape: Points, pinned: Pinned) -> Points:
    """Move a shape onto the pins: as a whole first, then bending smoothly for what is left."""
    z, target = to_complex(shape), to_complex(pinned.points)
    size = np.sqrt(np.nanvar(z))
    a, b = similarity(shape[pinned.indices], pinned.points)
    # Pins that lie close together say little about rotation and scale.
    source = z[pinned.indices]
    known = np.isfinite(source)
    if known.any() and size > 0:
        reach = np.var(source[known]) * known.sum()
        a = 1 + (a - 1) * reach / (reach + (0.1 * size) ** 2)
        b = target[known].mean() - a * source[known].mean()
        near = np.exp(-np.abs(z[:, None] - source[known]) / size)
        z = a * z + b
        among = near[pinned.indices[known]] + 1e-6 * np.eye(known.sum())
        z = z + near @ np.linalg.solve(among, (target - z[pinned.indices])[known])
    z[pinned.indices] = target
    return to_points(z)


def condition(
    shape: Points, radii: Array, pinned: Pinned, covariance: Array, reference: Points
) -> tuple[Points, Array]:
    """The expected shape and its radii, given that the fit missed the pins as it did."""
    z = to_complex(shape)
    a, _ = pose(to_complex(reference), z)
    unit = radii * a / np.abs(a)
    missed = (to_complex(pinned.points) - z[pinned.indices]) / unit[pinned.indices]
    entries = (2 * pinned.indices[:, None] + (0, 1)).ravel()
    # A small miss may well be the person's slip; a large one is the fit's.
    noise = _LABEL_NOISE / np.clip(np.abs(missed) / _ORDINARY_MISS, 1, 2) ** 2
    shared = covariance[entries]
    gain = np.linalg.solve(shared[:, entries] + np.diag(np.repeat(noise, 2)), shared)
    moved = shape + to_points(to_complex((to_points(missed).ravel() @ gain).reshape(-1, 2)) * unit)
    explained = (gain * shared).sum(axis=0).reshape(-1, 2).sum(axis=1)
    left = np.sqrt(np.clip(1 - explained / np.diag(covariance).reshape(-1, 2).sum(axis=1), 0, 1))
    moved[pinned.indices], left[pinned.indices] = pinned.points, 0
    return moved, radii * left
