"""A simulated annotator: it drags the worst point to its true place until all are close."""

from collections.abc import Callable

import numpy as np

from shapewright.engine import Sample
from shapewright.engine.evaluation import point_errors
from shapewright.engine.records import Pins, Points

CLOSE_ENOUGH = 5.0
"""In percent of the eye distance."""


def count_drags(
    sample: Sample, suggestion: Points, refit: Callable[[Points, Pins], Points] | None = None
) -> int:
    points, pins = suggestion.copy(), {}
    while (errors := point_errors(points, sample.points, sample.scheme)).max() > CLOSE_ENOUGH:
        worst = int(np.argmax(errors))
        pins[worst] = tuple(sample.points[worst])
        if refit:
            points = refit(points, pins)
        else:
            points[worst] = pins[worst]
    return len(pins)
