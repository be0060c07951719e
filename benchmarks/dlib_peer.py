"""dlib's shape predictor, trained and run on our samples with its default options."""

import hashlib
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import dlib
import numpy as np

from shapewright.engine import Sample, read_image
from shapewright.engine.parallel import CORES
from shapewright.engine.records import Box, Image, Points
from shapewright.engine.shape.frame import flip
from shapewright.engine.shape.model import build_shape_model

_CACHE = Path(__file__).with_name(".cache")
# Without mirror images to double a small set, dlib needs more starts than its default of 20.
_OVERSAMPLING_WITHOUT_MIRROR = 100


@dataclass(frozen=True)
class Dlib:
    predictor: Any
    file: Path
    training_seconds: float | None
    """None when the model came from the cache."""

    def fit(self, image: Image, box: Box) -> Points:
        parts = self.predictor(image, rectangle(box)).parts()
        return np.array([(part.x, part.y) for part in parts], dtype=float)


def rectangle(box: Box) -> Any:
    left, top, width, height = map(round, box)
    return dlib.rectangle(left, top, left + width - 1, top + height - 1)


def train_dlib(samples: Sequence[Sample], cached: bool = True) -> Dlib:
    """Faces are mirrored too, and absent points are filled in, since dlib needs them all."""
    key = hashlib.sha256(repr([(sample.name, sample.box) for sample in samples]).encode())
    file = _CACHE / f"dlib-{key.hexdigest()[:16]}.dat"
    if cached and file.exists():
        return Dlib(dlib.shape_predictor(str(file)), file, None)
    mirror = samples[0].scheme.mirror
    shape_model = build_shape_model(np.array([sample.points for sample in samples]))
    images, objects = [], []
    for sample in samples:
        assert sample.path and sample.box
        image, points = read_image(sample.path), shape_model.complete(sample.points)
        images.append(image)
        objects.append([_detection(sample.box, points)])
        if mirror:
            left, top, width, height = sample.box
            box = (image.shape[1] - left - width, top, width, height)
            images.append(np.ascontiguousarray(image[:, ::-1]))
            objects.append([_detection(box, flip(points[list(mirror)], image.shape[1]))])
    options = dlib.shape_predictor_training_options()
    options.num_threads = CORES
    if not mirror:
        options.oversampling_amount = _OVERSAMPLING_WITHOUT_MIRROR
    began = time.perf_counter()
    predictor = dlib.train_shape_predictor(images, objects, options)
    seconds = time.perf_counter() - began
    _CACHE.mkdir(exist_ok=True)
    predictor.save(str(file))
    return Dlib(predictor, file, seconds)


def _detection(box: Box, points: Points) -> Any:
    parts = [dlib.point(round(x), round(y)) for x, y in points]
    return dlib.full_object_detection(rectangle(box), parts)
