"""Training by itself in the background, as labels accumulate."""

from shapewright.db.images import ImageFilter
from shapewright.db.jobs import Job
from shapewright.db.labels import count_labels
from shapewright.db.models import list_models
from shapewright.db.project import Project
from shapewright.db.queue import next_waiting
from shapewright.db.schemes import current_scheme
from shapewright.db.settings import get_setting, set_setting
from shapewright.engine.training import MIN_IMAGES
from shapewright.workbench.tasks.jobs import running_job
from shapewright.workbench.tasks.training import count_training_images, open_model, start_training

AUTOMATIC_SETTING = "train automatically"
_LAST_TRY_SETTING = "last automatic training"
# Error falls with the ratio of labels, not their difference, so training grows rarer with time.
_GROWTH = 1.15


def trains_automatically(project: Project) -> bool:
    return get_setting(project, AUTOMATIC_SETTING, True)


def train_when_due(project: Project) -> Job | None:
    """Start a training if one is due. Returns the one that is under way, if any."""
    if running := running_job(project, "train"):
        return running
    if (occasion := training_occasion(project)) is None:
        return None
    # One try for each occasion: a training that fails or is cancelled waits for more labels.
    set_setting(project, _LAST_TRY_SETTING, occasion)
    return start_training(project, automatic=True)


def training_occasion(project: Project) -> list[int | None] | None:
    """The count of labels and what training takes from the scheme, if they call for a new model."""
    with project.read():
        stored = current_scheme(project)
        if not stored or not trains_automatically(project) or not next_waiting(project, None, ()):
            return None
        count = count_labels(project) - count_labels(project, ImageFilter(split="test"))
        newest = next(iter(list_models(project)), None)
        occasion = [count, stored.scheme.is_face, *stored.point_ids]
        tried = occasion == get_setting(project, _LAST_TRY_SETTING)
        if tried or count_training_images(project) < MIN_IMAGES:
            return None
    if newest is None or not newest.path.is_file():
        return occasion
    if stored.scheme.is_face not in (None, open_model(newest).scheme.is_face):
        return occasion
    learned = newest.summary["n_samples"]
    # New points are worth learning once some label has them, which takes a label more at least.
    outdated = newest.point_ids != stored.point_ids and count > learned
    return occasion if outdated or count >= _GROWTH * learned else None
