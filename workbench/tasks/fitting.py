"""Fitting a model to many images, and measuring it against labels."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from shapewright.engine.errors import ShapewrightError
from shapewright.engine.evaluation import evaluate
from shapewright.engine.fitting.model import Model
from shapewright.engine.images import read_image
from shapewright.engine.records import Array, Dataset, Problem, Progress, Sample, no_progress
from shapewright.workbench.tasks.held_out import mean_of_present
from shapewright.workbench.tasks.parallel import map_in_threads
from shapewright.workbench.tasks.wording import error_unit


def fit_images(
    model: Model, names: Mapping[Path, str], progress: Progress = no_progress
) -> Dataset:
    """A model-labelled sample for each object found. An image with none is listed as a problem."""

    def fit_one(path: Path) -> list[Sample] | Problem:
        try:
            image = read_image(path)
        except ShapewrightError as error:
            return Problem(names[path], str(error).replace(str(path), "The file", 1))
        size = image.shape[1], image.shape[0]
        return [
            Sample(path, fit.points, model.scheme, names[path], image_size=size)
            for fit in model.fit_all(image)
        ] or Problem(names[path], nothing_found(model))

    results = map_in_threads(fit_one, list(names), progress, "Fitting image")
    return Dataset(
        tuple(sample for result in results if isinstance(result, list) for sample in result),
        problems=tuple(result for result in results if isinstance(result, Problem)),
    )


def nothing_found(model: Model) -> str:
    return (
        f"The fit failed: the model found no {'face' if model.scheme.is_face else 'object'} that "
        "it could fit. Label this image in the workbench, or train on more like it."
    )


def measure(model: Model, samples: Sequence[Sample], progress: Progress) -> dict[str, Any]:
    """The model's errors on labelled samples, as JSON. Failed fits count with their errors."""
    evaluation = evaluate(model, samples, progress)
    samples, errors = evaluation.samples, evaluation.sample_errors
    failed = np.array([not fit.ok for fit in evaluation.fits])
    splits = np.array([sample.split or "none" for sample in samples])
    by_point = map(_number, mean_of_present(evaluation.errors, axis=0))
    return {
        **_statistics(errors, failed),
        "unit": f"percent of {error_unit(model.scheme)}",
        "splits": {
            split: _statistics(errors[splits == split], failed[splits == split])
            for split in ("train", "test")
            if split in splits
        },
        "points": dict(zip(model.scheme.point_names, by_point, strict=True)),
        "samples": [
            {"image": sample.name, "error": _number(error), "ok": bool(fit.ok)}
            for sample, fit, error in zip(samples, evaluation.fits, errors, strict=True)
        ],
        "problems": [str(problem) for problem in evaluation.problems],
    }


def _statistics(errors: Array, failed: Array) -> dict[str, Any]:
    return {
        "count": len(errors),
        "failed": int(failed.sum()),
        "mean_error": float(np.nanmean(errors)),
        "median_error": float(np.nanmedian(errors)),
    }


def _number(value: float) -> float | None:
    return float(value) if np.isfinite(value) else None
