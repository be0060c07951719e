"""Learning one level's regressor from shapes displaced from the truth (eq. 13 and 14)."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from shapewright.engine.fitting.appearance.fitter import Level
from shapewright.engine.fitting.appearance.pictures import Picture
from shapewright.engine.fitting.appearance.shapes import ShapeSpace
from shapewright.engine.fitting.appearance.texture import TextureModel
from shapewright.engine.parallel import in_threads
from shapewright.engine.records import Array, Progress

# Mode weights enter at this size, beside a residual of length 1.
_WEIGHT_SCALE = 0.1


@dataclass(frozen=True, eq=False)
class Examples:
    """The same number for each picture, in order. Shapes are `(m, n)` complex."""

    pictures: list[Picture]
    truth: Array
    bends: Array
    """Bending a picture along with its landmarks leaves its shape-free texture as it was. So
    adding these to the shapes alone makes specimens of new shapes, at no cost."""
    folds: Array
    penalty: float
    """The ridge for each example, beside a residual of length 1."""


def learn_level(
    texture: TextureModel, space: ShapeSpace, examples: Examples, shapes: Array, progress: Progress
) -> tuple[list[Level], Array]:
    """The level of all examples, then one without each fold; and where those move `shapes`."""
    size, bent = texture.template.size, shapes + examples.bends
    weights = space.weights(bent)
    inputs = np.ones((len(shapes), size + weights.shape[1] + 1), np.float32)
    _read_residuals(texture, examples.pictures, shapes, inputs[:, :size], progress)
    scale = 1 / (np.sqrt(np.mean(np.einsum("ij,ij->i", inputs[:, :size], inputs[:, :size]))) + 1)
    inputs[:, :size] *= scale
    inputs[:, size:-1] = weights * _WEIGHT_SCALE
    targets = space.change(bent, examples.truth + examples.bends).astype(np.float32)
    solutions = ridge_without_each_fold(inputs, targets, examples.folds, examples.penalty)
    changes = np.empty_like(targets)
    for fold, solution in enumerate(solutions[1:]):
        changes[examples.folds == fold] = inputs[examples.folds == fold] @ solution
    levels = []
    for solution in solutions:
        rows = solution.T.copy()
        rows[:, size:-1] *= _WEIGHT_SCALE
        levels.append(Level(texture, rows[:, :size] * scale, rows[:, size:].copy()))
    return levels, space.changed(bent, changes) - examples.bends


def _read_residuals(
    texture: TextureModel, pictures: list[Picture], shapes: Array, out: Array, progress: Progress
) -> None:
    each = len(shapes) // len(pictures)
    for index, picture in enumerate(pictures):
        progress(0.6 * index / len(pictures), "Learning the levels, coarse to fine")
        rows = range(index * each, (index + 1) * each)
        for row, *read in zip(rows, *picture.textures(texture, shapes[rows]), strict=True):
            out[row] = texture.compare(*read).residual.ravel()


def ridge_without_each_fold(
    inputs: Array, targets: Array, folds: Array, penalty: float
) -> list[Array]:
    """The solution for all rows, then one without each fold."""
    gram, moments = inputs.T @ inputs, inputs.T @ targets

    def solve(fold: int) -> Array:
        apart = inputs[folds == fold]
        system = gram - apart.T @ apart
        system[np.diag_indices_from(system)] += penalty * (len(inputs) - len(apart))
        factor = cho_factor(system.T, overwrite_a=True, check_finite=False)
        return cho_solve(factor, moments - apart.T @ targets[folds == fold], check_finite=False)

    return list(in_threads(solve, range(-1, folds.max() + 1)))
