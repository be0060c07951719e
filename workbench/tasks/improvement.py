"""Whether one model is better than another, on the objects that both were measured on."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy.stats import ttest_rel

from shapewright.db.activity import last_revision_id
from shapewright.db.labels import accepted_labels, count_labels
from shapewright.db.landmarks import rearrange
from shapewright.db.models import ModelRecord, get_model
from shapewright.db.project import Project
from shapewright.db.schemes import current_scheme
from shapewright.engine.errors import ShapewrightError
from shapewright.engine.evaluation import point_errors
from shapewright.engine.records import Array, Points
from shapewright.workbench.tasks.held_out import held_out_of

_FEWEST_OBJECTS = 3
# Another seed moves the error by about this share, which the interval knows nothing of.
_NEGLIGIBLE = 0.01


@dataclass(frozen=True, eq=False)
class Improvement:
    """Each object's error under both models, against its label as it is now.

    Against the labels of their own day, a corrected label would pass for a better model.
    """

    names: tuple[str, ...]
    before: Array
    after: Array

    @property
    def mean(self) -> float:
        """The mean change in error."""
        return float((self.after - self.before).mean())

    @property
    def is_clear(self) -> bool:
        low, high = self.interval
        return not low <= 0 <= high and abs(self.mean) >= _NEGLIGIBLE * self.before.mean()

    @property
    def interval(self) -> tuple[float, float]:
        """The 95% confidence interval of the mean change in error."""
        if np.array_equal(self.before, self.after):
            return 0.0, 0.0
        low, high = ttest_rel(self.after, self.before).confidence_interval()
        return float(low), float(high)


def improvement(project: Project, before: ModelRecord, after: ModelRecord) -> Improvement:
    version = last_revision_id(project), count_labels(project), current_scheme(project)
    return _improvement(project, before.id, after.id, version)


@lru_cache(maxsize=2)
def _improvement(project: Project, before_id: int, after_id: int, _version: object) -> Improvement:
    fits = [_held_out_points(project, model_id) for model_id in (before_id, after_id)]
    names, errors = [], []
    for label in accepted_labels(project):
        if all(label.object_id in each for each in fits):
            truth, scheme = label.sample.points, label.sample.scheme
            pair = np.array([point_errors(each[label.object_id], truth, scheme) for each in fits])
            if (shared := np.isfinite(pair).all(axis=0)).any():
                names.append(label.sample.name)
                errors.append(pair[:, shared].mean(axis=1))
    if len(names) < _FEWEST_OBJECTS:
        raise ShapewrightError(
            f"Under {_FEWEST_OBJECTS} of today's labels have held-out fits from both models. "
            "Choose another model."
        )
    return Improvement(tuple(names), *np.transpose(errors))


def _held_out_points(project: Project, model_id: int) -> dict[int, Points]:
    """By object id, in the order of the project's scheme."""
    model, stored = get_model(project, model_id), current_scheme(project)
    held_out = model and held_out_of(project, model)
    if not model or not held_out or not stored:
        return {}
    converged = held_out.stages[held_out.bounds[1:] - 1].swapaxes(0, 1)
    arranged = rearrange(converged, model.point_ids, stored.point_ids).swapaxes(0, 1)
    return dict(zip(held_out.object_ids.tolist(), arranged, strict=True))
