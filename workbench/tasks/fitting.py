"""Fitting a model to many images, and measuring it against labels."""

import hashlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from shapewright.engine.errors import ShapewrightError
from shapewright.engine.evaluation import evaluate
from shapewright.engine.fitting.model import Model
from shapewright.engine.images import decode_image
from shapewright.engine.parallel import LOCAL, Executor, ImageFile
from shapewright.engine.records import Array, Dataset, Problem, Progress, Sample, no_progress
from shapewright.workbench.tasks.wording import error_unit


@dataclass(frozen=True)
class Found:
    """What a model found in one file."""

    digest: str
    """Of the very bytes that were fitted; empty if the file could not be opened."""
    size: tuple[int, int] = (0, 0)
    points: bytes = b""
    """`(objects, n, 2)` little-endian doubles."""
    failure: str = ""


@dataclass(frozen=True)
class Journal:
    """A batch's results by image name, and how to keep the next one."""

    done: Mapping[str, Found] = field(default_factory=dict)
    add: Callable[[str, Found], None] = lambda name, found: None


NO_JOURNAL = Journal()


def fit_images(
    model: Model,
    names: Mapping[Path, str],
    progress: Progress = no_progress,
    executor: Executor = LOCAL,
    journal: Journal = NO_JOURNAL,
) -> Dataset:
    """A model-labelled sample for each object found. An image with none is listed as a problem."""
    results = {path: journal.done[name] for path, name in names.items() if name in journal.done}
    left = [path for path in names if path not in results]
    fitted = executor.map(partial(_find, model), map(ImageFile, left))
    for path, found in zip(left, fitted, strict=True):
        results[path] = found
        journal.add(names[path], found)
        progress(len(results) / len(names), f"Fitting image {len(results):,} of {len(names):,}")
    samples, problems = [], []
    for path, name in names.items():
        found = results[path]
        shapes = np.frombuffer(found.points, "<f8").reshape(-1, model.scheme.n_points, 2)
        samples += [
            Sample(path, points.copy(), model.scheme, name, image_size=found.size)
            for points in shapes
        ]
        if not len(shapes):
            problems.append(Problem(name, found.failure or nothing_found(model)))
    return Dataset(tuple(samples), problems=tuple(problems))


def _find(model: Model, file: ImageFile) -> Found:
    digest = ""
    try:
        data = file.data()
        digest = hashlib.sha256(data).hexdigest()
        image = decode_image(data, str(file.path))
    except ShapewrightError as error:
        return Found(digest, failure=str(error).replace(str(file.path), "The file", 1))
    points = np.array([fit.points for fit in model.fit_all(image)], "<f8")
    return Found(digest, (image.shape[1], image.shape[0]), points.tobytes())


def nothing_found(model: Model) -> str:
    return (
        f"The fit failed: the model found no {'face' if model.scheme.is_face else 'object'} that "
        "it could fit. Label this image in the workbench, or train on more like it."
    )


def measure(model: Model, samples: Sequence[Sample], progress: Progress) -> dict[str, Any]:
    """The model's errors on labelled samples, as JSON. Failed fits count with their errors."""
    # It needs the store, whose import a batch should not wait for.
    from shapewright.workbench.tasks.held_out import mean_of_present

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
