"""Running a color comparison.

Every variant is trained on the same examples with the same seed, and fits once from the same start.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import cast

import numpy as np
from threadpoolctl import threadpool_limits

from shapewright.engine.comparison.fits import fit_object
from shapewright.engine.comparison.plan import TEXTURE_METHODS, VARIANTS, Plan
from shapewright.engine.errors import ShapewrightError
from shapewright.engine.evaluation import point_errors
from shapewright.engine.fitting.appearance.coloring import Coloring
from shapewright.engine.fitting.appearance.fitter import TextureFitter
from shapewright.engine.fitting.fitter import Fitter
from shapewright.engine.fitting.training_set import TrainingSet, prepare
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

MOST_TESTED = 1000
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

    @property
    def errors(self) -> Array:
        """`(m, f, l)`: the last of the `measures`, which is in percent."""
        return self.after[..., -1]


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
        fitting = part_of(progress, _SHARE_OF_TRAINING, 1)
        fits = executor.map(partial(fit_object, trained, plan, data.scheme, data.placement), cells)
        for index, (job, result) in enumerate(zip(jobs, fits, strict=True), 1):
            fitting(index / len(jobs), f"Fitting object {index:,} of {len(jobs):,}")
            if isinstance(result, Problem):
                problems.append(result)
            else:
                done.append((job[0], *result))
    if not done:
        raise ShapewrightError(f"No object of the test split could be fitted. {problems[-1]}")
    positions, starts, points = (np.array(column) for column in zip(*done, strict=True))
    tested = [samples[position] for position in positions]
    labels = np.array([sample.points for sample in tested])
    before, after = (
        np.array([measures(*pair, data.scheme) for pair in zip(shapes, labels, strict=True)])
        for shapes in (starts, points)
    )
    return Comparison(
        plan=plan,
        scheme=data.scheme,
        on_test_split=len(learned) < len(samples),
        positions=positions,
        groups=np.unique([s.person or str(s.path) for s in tested], return_inverse=True)[1],
        sessions=np.array([sample.session or "" for sample in tested]),
        labels=labels,
        starts=starts,
        points=points,
        before=before,
        after=after,
        reference=data.placement.reference,
        template=trained[0][0].portrait.template,
        problems=tuple(problems),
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
