"""Running an exported graph in onnxruntime, beside the model that it was made from."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import onnxruntime

from shapewright.engine.errors import ShapewrightError
from shapewright.engine.fitting.clutter import clutter
from shapewright.engine.fitting.model import Model
from shapewright.engine.records import Array, Box, Image

TOLERANCE = 0.05
"""For the mean difference of an image's points, or of their radii, in pixels."""
_SCORE_TOLERANCE = 0.01
# Width, height and box: tiny, usual, oblong, over a corner, and large enough to skip pixels.
_PATTERNS = (
    (28, 24, (4.3, 3.1, 17.0, 18.0)),
    (200, 240, (50.4, 60.7, 100.0, 110.0)),
    (321, 243, (70.2, 60.9, 170.0, 120.0)),
    (240, 200, (-20.6, 90.3, 130.0, 130.0)),
    (400, 400, (110.8, 90.5, 200.0, 210.0)),
    (900, 800, (100.1, 50.6, 700.0, 700.0)),
)

Probe = tuple[Image, Box]


@dataclass(frozen=True, eq=False)
class Differences:
    """Between onnxruntime's and the native fits, with an entry for each image."""

    points: Array
    """The mean distance in pixels."""
    uncertainty: Array
    score: Array


def open_session(graph: bytes) -> onnxruntime.InferenceSession:
    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])


def compare(graph: bytes, model: Model, probes: Iterable[Probe]) -> Differences:
    session, rows = open_session(graph), []
    for image, box in probes:
        given = np.array(box, np.float32)
        points, uncertainty, score = session.run(None, {"image": image, "box": given})
        fit = model.fit(image, tuple(given.tolist()))
        apart = np.linalg.norm(points - fit.points, axis=1).mean()
        rows.append((apart, np.abs(uncertainty - fit.uncertainty).mean(), abs(score - fit.score)))
    return Differences(*np.array(rows).T)


def check(graph: bytes, model: Model, photos: Iterable[Probe] = ()) -> Differences:
    """Refuse a graph that fits differently, on test patterns and on any photos given."""
    found = compare(graph, model, [*_patterns(), *photos])
    agrees = np.maximum(found.points, found.uncertainty) <= TOLERANCE
    agrees &= found.score <= _SCORE_TOLERANCE
    # Rounding can tip one image's choice between two starts that match equally badly.
    if np.sum(~agrees) > 1:
        raise ShapewrightError(
            f"The ONNX graph was not written: in onnxruntime {onnxruntime.__version__}, it differs "
            f"from the model on {np.sum(~agrees)} of {len(agrees)} images, by up to "
            f"{found.points.max():.2f} pixels. Update onnxruntime, or use the model's .npz file."
        )
    return found


def _patterns() -> Iterator[Probe]:
    rng = np.random.default_rng(0)
    for width, height, box in _PATTERNS:
        yield clutter(rng, (height, width, 3)).clip(0, 255).astype(np.uint8), box
