"""Table 2 of Ionita and Corcoran: one fitter under each treatment of color, in each light.

Every variant is trained on the same examples with the same seed, and fits once from the same start.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import cast

import cv2
import numpy as np
from threadpoolctl import threadpool_limits

from shapewright.engine.color import relight
from shapewright.engine.comparison_plan import TEXTURE_METHODS, VARIANTS, Light, Plan
from shapewright.engine.errors import ShapewrightError
from shapewright.engine.evaluation import point_errors
from shapewright.engine.fitting.appearance.coloring import Coloring
from shapewright.engine.fitting.appearance.fitter import TextureFitter
from shapewright.engine.fitting.detection import detect_faces
from shapewright.engine.fitting.fitter import Fitter
from shapewright.engine.fitting.placement import Placement
from shapewright.engine.fitting.training_set import TrainingSet, prepare
from shapewright.engine.inference import box_around
from shapewright.engine.parallel import LOCAL, Executor, ImageFile
from shapewright.engine.records import (
    Array,
    Image,
    Points,
    Problem,
    Progress,
    Sample,
    Scheme,
    no_progress,
    part_of,
)
from shapewright.engine.shape.frame import flip, is_reflected, size_of
from shapewright.engine.shape.procrustes import bounding_box, centroid_size

MOST_TESTED = 1000
_DETECTION_SIDE = 480
# A fit reads no finer than this many pixels across the object, nor further out than its size.
_ENOUGH_PIXELS = 80
_SHARE_OF_READING, _SHARE_OF_TRAINING = 0.05, 0.65


@dataclass(frozen=True, eq=False)
class Comparison:
    """`m` objects of `n` points, fitted by each of the plan's `f` fitters in its `l` lights."""

    plan: Plan
    scheme: Scheme
    on_test_split: bool
    """If not, each object was fitted by a model trained without its person, or its image."""
    positions: Array
    """`(m,)`: among the samples given."""
    groups: Array
    """`(m,)`: the same number for objects of one person or, if that is unknown, of one image."""
    sessions: Array
    """`(m,)` strings, empty where unknown."""
    labels: Array
    starts: Array
    points: Array
    """`(m, f, l, n, 2)`."""
    before: Array
    """`(m, 3)`: the `measures` of the starts."""
    after: Array
    """`(m, f, l, 3)`."""
    reference: Points
    template: Image
    """That of the fitters' `Portrait`."""
    problems: tuple[Problem, ...] = ()


def compare_colors(
    samples: Sequence[Sample],
    plan: Plan,
    progress: Progress = no_progress,
    executor: Executor = LOCAL,
) -> Comparison:
    """Train outside the test split and fit inside it. With no such split, cross-validate."""
    learned = [index for index, sample in enumerate(samples) if sample.split != "test"]
    size = TEXTURE_METHODS[plan.method].crop_size("default")
    with threadpool_limits(1, "blas"):
        reading = part_of(progress, 0, _SHARE_OF_READING)
        data = prepare([samples[index] for index in learned], size, True, reading)
        training = part_of(progress, _SHARE_OF_READING, _SHARE_OF_TRAINING)
        trained = _train(data, plan, training, executor)
        jobs = _jobs(samples, learned, data)
        done, problems = [], list(data.set_aside.values())
        chosen = ((samples[position], version) for position, version in jobs)
        cells = ((s, ImageFile(s.path) if s.path else None, version) for s, version in chosen)
        fits = executor.map(partial(_fit, trained, plan, data.scheme, data.placement), cells)
        for index, (job, result) in enumerate(zip(jobs, fits, strict=True), 1):
            step = f"Fitting object {index:,} of {len(jobs):,}"
            part_of(progress, _SHARE_OF_TRAINING, 1)(index / len(jobs), step)
            if isinstance(result, Problem):
                problems.append(result)
            else:
                done.append((job[0], *result))
    if not done:
        raise ShapewrightError(f"No object of the test split could be fitted. {problems[-1]}")
    positions, starts, points = (np.array(column) for column in zip(*done, strict=True))
    tested = [samples[position] for position in positions]
    return Comparison(
        plan,
        data.scheme,
        len(learned) < len(samples),
        positions,
        np.unique([s.person or str(s.path) for s in tested], return_inverse=True)[1],
        np.array([sample.session or "" for sample in tested]),
        np.array([sample.points for sample in tested]),
        starts,
        points,
        np.array([measures(x, s.points, data.scheme) for x, s in zip(starts, tested, strict=True)]),
        np.array([measures(x, s.points, data.scheme) for x, s in zip(points, tested, strict=True)]),
        data.placement.reference,
        trained[0][0].portrait.template,
        tuple(problems),
    )


def measures(points: Array, truth: Points, scheme: Scheme) -> Array:
    """`(..., 3)` errors of `(..., n, 2)` shapes. Absent points are skipped.

    They are the paper's Pt-Pt error, which is the length of the whole difference in pixels; the
    mean point distance in pixels; and that in percent of the scheme's reference length.
    """
    shapes = points.reshape(-1, *truth.shape)
    distances = np.linalg.norm(shapes - truth, axis=-1)
    whole = np.sqrt(np.nansum(distances**2, axis=-1))
    relative = np.nanmean([point_errors(shape, truth, scheme) for shape in shapes], axis=-1)
    return np.c_[whole, np.nanmean(distances, axis=-1), relative].reshape(*points.shape[:-2], 3)


def _train(
    data: TrainingSet, plan: Plan, progress: Progress, executor: Executor
) -> list[Sequence[TextureFitter]]:
    """For each of the plan's fitters: that of all the data, then one without each fold."""
    wanted = [(VARIANTS[name], warp) for name, warp in plan.fitters]
    needs = [(variant.trained_with or variant.coloring, warp) for variant, warp in wanted]
    distinct = list(dict.fromkeys(needs))
    models = executor.grid(
        partial(_train_one, data, plan, distinct), range(len(distinct)), progress
    )
    trained = dict(zip(distinct, models, strict=True))
    return [
        [cast(TextureFitter, fitter).recolored(variant.coloring) for fitter in trained[need]]
        for (variant, _), need in zip(wanted, needs, strict=True)
    ]


def _train_one(
    data: TrainingSet, plan: Plan, needs: list[tuple[Coloring, str]], index: int, progress: Progress
) -> Sequence[Fitter]:
    def report(done: float, _: str) -> None:
        progress(done, f"Training model {index + 1} of {len(needs)}")

    coloring, warp = needs[index]
    options = {"color_transfer": coloring.space, "gray": coloring.gray, "local": coloring.local}
    rng, method = np.random.default_rng(plan.seed), TEXTURE_METHODS[plan.method]
    return method.train(data, "default", rng, report, warp=warp, **options)


def _jobs(
    samples: Sequence[Sample], learned: list[int], data: TrainingSet
) -> list[tuple[int, int]]:
    """Each sample to fit, and which version of the fitters has not seen it."""
    jobs = [(index, 0) for index, sample in enumerate(samples) if sample.split == "test"]
    held_out = zip(data.positions, data.folds, strict=True)
    jobs = jobs or [(learned[position], fold + 1) for position, fold in held_out]
    count = min(len(jobs), MOST_TESTED)
    return [jobs[index * len(jobs) // count] for index in range(count)]


def _fit(
    trained: list[Sequence[TextureFitter]],
    plan: Plan,
    scheme: Scheme,
    placement: Placement,
    cell: tuple[Sample, ImageFile | None, int],
) -> tuple[Points, Array] | Problem:
    """The start, and the `(f, l, n, 2)` fits from it."""
    sample, file, version = cell
    fitters = [each[version] for each in trained]
    name = sample.name or str(sample.path)
    if file is None:
        return Problem(name, "Its image is missing.")
    if len(sample.points) != scheme.n_points:
        return Problem(name, f"It has {len(sample.points)} points, unlike the training images.")
    if np.isfinite(sample.points).all(axis=1).sum() < 2 or centroid_size(sample.points) <= 1:
        return Problem(name, "It has under two distinct points.")
    try:
        photo = file.read()
    except ShapewrightError as error:
        return Problem(name, str(error))
    width = photo.shape[1]
    reflected = placement.either_hand and is_reflected(sample.points, placement.reference)
    if reflected:
        photo = np.ascontiguousarray(photo[:, ::-1])
        sample = replace(sample, points=flip(sample.points, width), box=None)
    start = _start(photo, sample, scheme, placement)
    fits = _fits(photo, start, fitters, plan)
    if reflected:
        start, fits = flip(start, width), flip(fits, width)
    return start, fits.astype(np.float32)


def _fits(photo: Image, start: Points, fitters: list[TextureFitter], plan: Plan) -> Array:
    size = size_of(start, fitters[0].shapes.reference)
    part, corner, step = _part_around(photo, start, size)
    inside = (start - corner + 0.5) / step - 0.5
    lit = [in_light(part, light) for light in plan.lights]
    fitted = np.array([[each.refine(x, inside).stages[-1] for x in lit] for each in fitters])
    return (fitted + 0.5) * step - 0.5 + corner


def in_light(photo: Image, light: Light) -> Image:
    return photo if light is None else relight(photo, *light)


def _start(photo: Image, sample: Sample, scheme: Scheme, placement: Placement) -> Points:
    """The mean shape in the detector's box, or else in the sample's or its landmarks' own."""
    faces = detect_faces(photo, _DETECTION_SIDE) if scheme.is_face else []
    if found := box_around(sample.points, faces):
        return placement.in_detection(found)
    box = sample.box or bounding_box(sample.points)
    starts = [placement.in_box(box, turn) for turn in placement.turns]
    return min(starts, key=lambda start: np.nansum((start - sample.points) ** 2))


def _part_around(photo: Image, shape: Points, size: float) -> tuple[Image, Array, Array]:
    """What a fit can see of the photo, reduced so that relighting it is quick.

    Also that part's corner, and the size of its pixels.
    """
    last = np.array(photo.shape[1::-1]) - 1
    corner = np.clip(shape.min(axis=0) - size, 0, last).astype(int)
    end = np.clip(shape.max(axis=0) + size, 0, last).astype(int) + 1
    reduced = np.ceil((end - corner) / max(size / _ENOUGH_PIXELS, 1)).astype(int)
    part = photo[corner[1] : end[1], corner[0] : end[0]]
    small = cv2.resize(part, reduced.tolist(), interpolation=cv2.INTER_AREA)
    return np.asarray(small), corner, (end - corner) / reduced
