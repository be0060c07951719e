"""Learning each point's objectives from places at known distances from its label."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import cdist

from shapewright.engine.fitting.fitter import Method
from shapewright.engine.fitting.objective.features import Contrasts, contour_normals, contrasts
from shapewright.engine.fitting.objective.fitter import DIRECTIONS, ObjectiveFitter, ObjectiveLevel
from shapewright.engine.fitting.objective.trees import ModelTrees, learn_trees
from shapewright.engine.fitting.training_set import TrainingSet
from shapewright.engine.parallel import in_threads
from shapewright.engine.records import Array, Progress, part_of
from shapewright.engine.shape.frame import mirrored, pose
from shapewright.engine.shape.procrustes import into_frame, to_complex


@dataclass(frozen=True)
class _Preset:
    sizes: tuple[int, ...]
    """The object's size in pixels at each level."""
    leaves: int
    views: int
    """At most so many turned, scaled and mirrored copies of the objects teach each level."""


_PRESETS = {
    "default": _Preset((18, 30, 48, 80, 128), 2, 480),
    "accurate": _Preset((18, 28, 42, 62, 90, 128), 4, 1200),
}
_VIEWS_EACH = 12
_PLACES_A_VIEW = 7
_RADIUS_PIXELS = 5.0
# The deviation of a place from the line that is being learned, in radii: fits start off it too.
_ASIDE = 0.3
_POSE_JITTER = 0.07
_POINTS_AT_ONCE = 16
# In object sizes: the deviation and the extent of the bends that one shape leaves unseen, and how
# far a single point may leave the shape model.
_BEND, _BEND_EXTENT, _LOOSE = 0.03, 0.3, 0.005


@dataclass(frozen=True, eq=False)
class _View:
    seen: Contrasts
    shape: Array
    """The labels, complex, in the view's frame."""
    present: Array
    fold: int


def train_objective(
    data: TrainingSet, preset: str, rng: np.random.Generator, progress: Progress
) -> list[ObjectiveFitter]:
    chosen, reference = _PRESETS[preset], data.placement.reference
    normals = contour_normals(reference, data.scheme)
    count = min(chosen.views, _VIEWS_EACH * len(data.crops))
    levels = []
    for index, size in enumerate(chosen.sizes):
        part = part_of(progress, index / len(chosen.sizes), (index + 1) / len(chosen.sizes))
        part(0, "Learning the objectives")
        views = _views(data, size, count, rng)
        levels.append(
            _learn_level(views, to_complex(normals), data.n_folds, chosen.leaves, rng, part)
        )
    return [
        ObjectiveFitter(reference, normals, _shape_covariance(data, fold), own)
        for fold, own in enumerate(zip(*levels, strict=True), -1)
    ]


def _views(data: TrainingSet, size: int, count: int, rng: np.random.Generator) -> list[_View]:
    order, mirror = rng.permutation(len(data.crops)), data.scheme.mirror
    jitters = np.exp(rng.normal(0, _POSE_JITTER, (count, 2)) @ DIRECTIONS)

    def view(number: int) -> _View:
        lap, position = divmod(number, len(order))
        crop = data.crops[order[position]]
        image, points, present = crop.image, crop.points, crop.present
        if mirror and (lap + position) % 2:
            points = mirrored(points, mirror) + np.array([image.shape[1] - 1, 0])
            image, present = image[:, ::-1], present[list(mirror)]
        (a,), (b,) = pose(to_complex(data.placement.reference), to_complex(points))
        a *= jitters[number]
        shape = (to_complex(points) - b) / a
        return _View(
            contrasts(image, a, b, shape, size), shape, present, data.folds[order[position]]
        )

    return list(in_threads(view, range(count)))


def _learn_level(
    views: Sequence[_View],
    normals: Array,
    n_folds: int,
    n_leaves: int,
    rng: np.random.Generator,
    progress: Progress,
) -> list[ObjectiveLevel]:
    """The level that learned from every view, and then one without each fold."""
    size, n = views[0].seen.size, len(normals)
    radius = _RADIUS_PIXELS / size
    folds = np.repeat([view.fold for view in views], _PLACES_A_VIEW)
    present = np.repeat([view.present for view in views], _PLACES_A_VIEW, axis=0)

    def learn(job: tuple[Array, np.random.Generator]) -> list[list[tuple[Array, Array]]]:
        points, own = job
        features, displacements = _examples(views, points, normals[points], radius, own)
        return [
            learn_trees(
                features[i, way, rows], displacements[i, way, rows], folds[rows], n_folds, n_leaves
            )
            for i, rows in enumerate(present.T[points])
            for way in range(len(DIRECTIONS))
        ]

    groups = np.array_split(np.arange(n), -(-n // _POINTS_AT_ONCE))
    trees = []
    for learned in in_threads(learn, zip(groups, rng.spawn(len(groups)), strict=True)):
        trees += learned
        progress(len(trees) / (2 * n), "Learning the objectives")
    levels = []
    for same_fold in zip(*trees, strict=True):
        weights, thresholds = (np.array(each) for each in zip(*same_fold, strict=True))
        weights = weights.reshape(n, 2, *weights.shape[1:]).astype(np.float16)
        levels.append(
            ObjectiveLevel(size, radius, ModelTrees(weights, thresholds.reshape(n, 2, -1)))
        )
    return levels


def _examples(
    views: Sequence[_View], points: Array, normals: Array, radius: float, rng: np.random.Generator
) -> tuple[Array, Array]:
    """For each point and direction: features at places along it, and their signed displacements."""
    size = (len(views), len(points), len(DIRECTIONS), _PLACES_A_VIEW)
    along = (np.arange(_PLACES_A_VIEW) + rng.random(size)) * 2 / _PLACES_A_VIEW - 1
    normals = normals[:, None, None]
    offsets = (along + 1j * rng.normal(0, _ASIDE, size)) * DIRECTIONS[:, None] * normals * radius
    features = [
        view.seen.describe(view.shape[points, None, None] + offset, normals)
        for view, offset in zip(views, offsets, strict=True)
    ]
    return np.concatenate(features, axis=2), np.concatenate(along, axis=2)


def _shape_covariance(data: TrainingSet, without_fold: int) -> Array:
    """The shape model with all its modes, and room for the bends that few shapes cannot show."""
    reference, mirror = data.placement.reference, data.scheme.mirror
    shapes = np.array([crop.points for crop in data.crops])[data.folds != without_fold]
    both = np.concatenate([shapes, mirrored(shapes, mirror)]) if mirror else shapes
    rows = (into_frame(both, reference) - reference).reshape(len(both), -1)
    together = np.exp(-cdist(reference, reference, "sqeuclidean") / _BEND_EXTENT**2)
    unseen = _BEND**2 * together / len(shapes) + _LOOSE**2 * np.eye(len(reference))
    return rows.T @ rows / len(rows) + np.kron(unseen, np.eye(2))


OBJECTIVE = Method(
    train_objective, lambda preset: round(1.25 * _PRESETS[preset].sizes[-1]), needs_color=False
)
