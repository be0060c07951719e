"""Fitting a model to many images."""

import hashlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import numpy as np

from shapewright.engine.errors import ShapewrightError
from shapewright.engine.fitting.model import Model
from shapewright.engine.images import decode_image
from shapewright.engine.parallel import LOCAL, Executor, ImageFile
from shapewright.engine.records import Dataset, Problem, Progress, Sample, no_progress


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
