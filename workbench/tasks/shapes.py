"""The shape statistics of a project's accepted labels."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from shapewright.db.labels import labels_at, spread_of_labels
from shapewright.db.project import Project
from shapewright.db.schemes import StoredScheme, current_scheme
from shapewright.engine.errors import ShapewrightError
from shapewright.engine.flipping import facing_alike
from shapewright.engine.records import Array, Scheme
from shapewright.engine.shape.model import ShapeModel, build_shape_model
from shapewright.engine.shape.procrustes import centroid_size, into_frame

MANY_LABELS = 3000
"""Above this, a page that goes through every label would keep people waiting."""
FIRST_LABELS = 500
"""What such a page looks at instead, and enough to draw the modes from."""
_FEWEST_SHAPES = 2


@dataclass(frozen=True, eq=False)
class ShapeStatistics:
    scheme: Scheme
    model: ShapeModel
    aligned: Array
    """`(m, n, 2)`."""


def shape_statistics(project: Project) -> ShapeStatistics | None:
    """None while there are too few labels to vary."""
    stored = current_scheme(project)
    if stored is None:
        return None
    return _statistics(project, stored, spread_of_labels(project, FIRST_LABELS))


@lru_cache(maxsize=4)
def _statistics(
    project: Project, stored: StoredScheme, revision_ids: tuple[int, ...]
) -> ShapeStatistics | None:
    labelled = (label.sample.points for label in labels_at(project, revision_ids).values())
    shapes = np.array([p for p in labelled if np.isfinite(p).any() and centroid_size(p) > 0])
    if len(shapes) < _FEWEST_SHAPES:
        return None
    if unplaced := np.flatnonzero(np.isnan(shapes).all((0, 2))).tolist():
        raise ShapewrightError(
            f"The shape model needs every point, and no label has point "
            f"{stored.scheme.point_names[unplaced[0]]} yet. Place it on a few images."
        )
    shapes = facing_alike(shapes, stored.scheme)
    model = build_shape_model(shapes)
    return ShapeStatistics(stored.scheme, model, into_frame(shapes, model.mean))
