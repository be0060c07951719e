"""Geometric morphometrics: Procrustes coordinates, centroid sizes and principal components.

The shape model keeps a few modes to fit with. This keeps every component, and gives each object
the same size before turning it (partial Procrustes fitting), as morphometricians do.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from shapewright.engine.errors import ShapewrightError
from shapewright.engine.records import Array, Points, Problem, Sample
from shapewright.engine.shape.frame import reflected_minority
from shapewright.engine.shape.model import build_shape_model, principal_modes
from shapewright.engine.shape.procrustes import (
    centroid_size,
    generalized_procrustes,
    to_complex,
    to_points,
)
from shapewright.engine.shape.warp import spline_matrix

FEWEST_OBJECTS = 3
FEWEST_POINTS = 3
_ENOUGH_WHOLE = 10
_MOST_ROUNDS = 100
_SETTLED = 1e-12
_GRID_CELLS = 14
_GRID_MARGIN = 0.08
_STEPS_IN_A_CELL = 4


@dataclass(frozen=True, eq=False)
class Morphometrics:
    """Of `m` objects with `n` points each, and `k` components."""

    samples: tuple[Sample, ...]
    used: Array
    """`(n,)`: the scheme's points that some object has."""
    coordinates: Array
    """`(m, n, 2)`: aligned, and projected at right angles onto the tangent space at `mean`."""
    sizes: Array
    """`(m,)`: centroid sizes in pixels."""
    estimated: Array
    """`(m, n)`: the absent points, which were filled in from the other objects."""
    reflected: Array
    """`(m,)`: the objects that were mirrored to face as most do."""
    mean: Points
    """The consensus shape: centered, with centroid size 1."""
    components: Array
    """`(k, n, 2)`, orthonormal, by falling variance."""
    variances: Array
    scores: Array
    """`(m, k)`, in units of Procrustes distance."""
    problems: tuple[Problem, ...]


def analyze(samples: Sequence[Sample], estimate_absent: bool = True) -> Morphometrics:
    """Objects with absent points are completed, or without `estimate_absent` left out."""
    kept, used, reflected, problems = _comparable(samples, estimate_absent)
    shapes = np.array([sample.points[used] for sample in kept])
    shapes[reflected] *= (-1, 1)
    estimated = np.isnan(shapes).any(axis=2)
    if estimated.any():
        shapes = _completed(shapes)
    mean, coordinates = _superimpose(shapes)
    modes = principal_modes(mean, coordinates, 1.0)
    if not len(modes.modes):
        raise ShapewrightError("All these objects have the same shape. Label different ones.")
    return Morphometrics(
        samples=tuple(kept),
        used=used,
        coordinates=coordinates,
        sizes=centroid_size(shapes),
        estimated=estimated,
        reflected=reflected,
        mean=mean,
        components=modes.modes,
        variances=modes.variances,
        scores=np.tensordot(coordinates - mean, modes.modes, ((1, 2), (1, 2))),
        problems=tuple(problems),
    )


def deformation_grid(mean: Points, shape: Points) -> list[Points]:
    """The lines of a square grid over `mean`, bent by the thin-plate spline onto `shape`."""
    extent = np.ptp(mean, axis=0)
    cell = extent.max() * (1 + 2 * _GRID_MARGIN) / _GRID_CELLS
    cells = np.ceil((extent + 2 * _GRID_MARGIN * extent.max()) / cell - 1e-9).astype(int)
    corner = mean.min(axis=0) + (extent - cells * cell) / 2
    steps = np.stack(np.meshgrid(*map(np.arange, cells * _STEPS_IN_A_CELL + 1)), axis=-1)
    places = corner + steps * cell / _STEPS_IN_A_CELL
    bent = (spline_matrix(mean, places.reshape(-1, 2)) @ shape).reshape(places.shape)
    return [*bent[::_STEPS_IN_A_CELL], *bent.swapaxes(0, 1)[::_STEPS_IN_A_CELL]]


def _comparable(
    samples: Sequence[Sample], estimate_absent: bool
) -> tuple[list[Sample], Array, Array, list[Problem]]:
    """The objects and the points that can be compared, the mirror images, and what cannot be."""
    _require(samples, [])
    scheme, shapes = samples[0].scheme, np.array([sample.points for sample in samples])
    present = np.isfinite(shapes).all(axis=2)
    count = int(present.any(axis=0).sum())
    if count < FEWEST_POINTS:
        raise ShapewrightError(
            f"A shape needs at least {FEWEST_POINTS} points, and these labels have {count}. "
            "Place more."
        )
    needed = max(FEWEST_POINTS, count / 2) if estimate_absent else count
    causes = {}
    for index, placed in enumerate(present.sum(axis=1)):
        if placed < needed:
            causes[index] = f"left out: it has only {placed} of the {count} points."
        elif centroid_size(shapes[index]) == 0:
            causes[index] = "left out: all its points are in one place."
    reflected = np.zeros(len(samples), bool)
    if usable := [index for index in range(len(samples)) if index not in causes]:
        reflected[np.array(usable)[reflected_minority(list(shapes[usable]))]] = True
    if scheme.mirror or scheme.is_face:
        swapped = "left out: its left and right points are swapped."
        causes |= dict.fromkeys(np.flatnonzero(reflected).tolist(), swapped)
    problems = [Problem(samples[index].name, cause) for index, cause in sorted(causes.items())]
    kept = [index for index in usable if index not in causes]
    _require(kept, problems)
    seen = present[kept].any(axis=0)
    names = [scheme.point_names[index] for index in np.flatnonzero(~seen)]
    problems += [Problem(f"Point {name}", "left out: no object has it.") for name in names]
    return [samples[index] for index in kept], np.flatnonzero(seen), reflected[kept], problems


def _require(objects: Sequence[object], problems: Sequence[Problem]) -> None:
    if len(objects) < FEWEST_OBJECTS:
        why = f" ({problems[0]})" if problems else ""
        raise ShapewrightError(
            f"Comparing shapes needs at least {FEWEST_OBJECTS} objects, and {len(objects)} can be "
            f"used{why}. Label more, or place their absent points."
        )


def _completed(shapes: Array) -> Array:
    # Estimates are closer from a model that was not itself built on guesses.
    whole = shapes[np.isfinite(shapes).all(axis=(1, 2))]
    model = build_shape_model(whole if len(whole) >= _ENOUGH_WHOLE else shapes)
    # A part of a shape aligns a little differently than the whole would, so the pose varies too.
    mean = to_complex(model.mean)
    shift = np.full_like(mean, len(mean) ** -0.5)
    poses = to_points(np.array([mean, 1j * mean, shift, 1j * shift]))
    model = replace(
        model,
        modes=np.r_[model.modes, poses],
        variances=np.r_[model.variances, [model.total_variance] * len(poses)],
        total_variance=model.total_variance * (1 + len(poses)),
    )
    return np.array([model.complete(shape) for shape in shapes])


def _superimpose(shapes: Array) -> tuple[Points, Array]:
    z = to_complex(shapes - shapes.mean(axis=1, keepdims=True)) / centroid_size(shapes)[:, None]
    mean = to_complex(generalized_procrustes(shapes)[0])
    for _ in range(_MOST_ROUNDS):
        z *= np.exp(-1j * np.angle(z @ mean.conj()))[:, None]
        earlier, mean = mean, z.sum(axis=0) / np.linalg.norm(z.sum(axis=0))
        if np.linalg.norm(mean - earlier) < _SETTLED:
            break
    along_mean = (z @ mean.conj()).real[:, None]
    return to_points(mean), to_points(z + (1 - along_mean) * mean)
