"""How far a model's points are from a person's."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from shapewright.engine.errors import ShapewrightError
from shapewright.engine.fitting.model import Model
from shapewright.engine.images import read_image
from shapewright.engine.parallel import in_threads
from shapewright.engine.records import (
    Array,
    Fit,
    Points,
    Problem,
    Progress,
    Sample,
    Scheme,
    no_progress,
)
from shapewright.engine.shape.procrustes import bounding_box


@dataclass(frozen=True, eq=False)
class Evaluation:
    samples: tuple[Sample, ...]
    """Those that could be evaluated; the others are in `problems`."""
    fits: tuple[Fit, ...]
    errors: Array
    """`(m, n)`, in percent of the reference length; NaN for absent points. Failed fits count."""
    problems: tuple[Problem, ...]

    @property
    def sample_errors(self) -> Array:
        return np.nanmean(self.errors, axis=1)

    @property
    def mean_error(self) -> float:
        return float(self.sample_errors.mean())


def reference_length(truth: Points, scheme: Scheme, fitted: Points | None = None) -> float:
    """The reference pair's distance, or else the diagonal of the landmarks' bounding box.

    Where one of the pair is absent, its fitted position stands in.
    """
    if scheme.reference_pair:
        whole = truth if fitted is None else np.where(np.isnan(truth), fitted, truth)
        first, second = whole[list(scheme.reference_pair)]
        if (distance := float(np.linalg.norm(first - second))) > 0:
            return distance
    return float(np.hypot(*bounding_box(truth)[2:]))


def point_errors(points: Points, truth: Points, scheme: Scheme) -> Array:
    """Each point's distance from the truth in percent of the reference length; NaN if absent."""
    return 100 * np.linalg.norm(points - truth, axis=1) / reference_length(truth, scheme, points)


def evaluate(
    model: Model, samples: Sequence[Sample], progress: Progress = no_progress
) -> Evaluation:
    """Fit each sample as a new photo, without looking at its landmarks to start."""
    for count in {len(sample.points) for sample in samples} - {model.scheme.n_points}:
        raise ShapewrightError(
            f"The model places {model.scheme.n_points} points, but the labels have {count}. "
            "Evaluate it on labels of its own scheme."
        )
    done: list[tuple[Sample, Fit]] = []
    problems: list[Problem] = []
    for sample, result in zip(samples, in_threads(lambda s: _fit(model, s), samples), strict=True):
        if isinstance(result, Fit):
            done.append((sample, result))
        else:
            problems.append(Problem(sample.name or str(sample.path), result))
        progress((len(done) + len(problems)) / len(samples), "Fitting the images")
    if not done:
        cause = f" {problems[0]}" if problems else ""
        raise ShapewrightError(f"There are no labelled images to evaluate the model on.{cause}")
    errors = np.array([point_errors(fit.points, s.points, model.scheme) for s, fit in done])
    return Evaluation(tuple(s for s, _ in done), tuple(f for _, f in done), errors, tuple(problems))


def _fit(model: Model, sample: Sample) -> Fit | str:
    """The fit, or why there is none."""
    if sample.path is None:
        return "its image is missing"
    if np.isfinite(sample.points).all(axis=1).sum() < 2:
        return "it has under two placed points"
    try:
        image = read_image(sample.path)
    except ShapewrightError as error:
        return str(error)

    def distance(fit: Fit) -> float:
        return float(np.nanmean(np.linalg.norm(fit.points - sample.points, axis=1)))

    fit = model.fit(image, sample.box)
    # In a photo of several objects, the labels say only which one is meant.
    if fit.ok and distance(fit) > 0.5 * min(bounding_box(sample.points)[2:]):
        return min([fit, *model.fit_all(image)], key=distance)
    return fit
