"""Measuring a model against labelled images."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from shapewright.engine.evaluation import evaluate
from shapewright.engine.fitting.model import Model
from shapewright.engine.records import Array, Progress, Sample
from shapewright.workbench.tasks.held_out import mean_of_present
from shapewright.workbench.tasks.wording import error_unit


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
