"""The model's fits to the images that nobody has labelled, to accept many at a time."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from shapewright.db.images import ImageFilter, ImageRecord, list_images
from shapewright.db.landmarks import Landmarks, Origin
from shapewright.db.objects import objects_in
from shapewright.db.project import Project
from shapewright.db.revisions import Edit, Revision, append_revision
from shapewright.engine.errors import ShapewrightError
from shapewright.engine.images import read_image
from shapewright.engine.records import Progress, no_progress
from shapewright.engine.shape.procrustes import centroid_size
from shapewright.workbench.tasks.annotation import suggested_key
from shapewright.workbench.tasks.parallel import map_in_threads
from shapewright.workbench.tasks.suggestions import Assistant, Suggestion, suggest_all

UNTOUCHED = ImageFilter("unlabelled", skipped=False)
# Fitted at a time. Others move up as these are accepted.
_BATCH = 96


@dataclass(frozen=True, eq=False)
class Proposal:
    image: ImageRecord
    point_ids: tuple[int, ...]
    suggestions: Sequence[Suggestion]
    """One for each object; none where the model finds nothing that it can fit."""

    @property
    def doubt(self) -> float:
        """The largest uncertainty, relative to its object's size."""
        sizes = (np.nanmax(s.radii) / centroid_size(s.points) for s in self.suggestions)
        return float(max(sizes, default=0))


def proposals_of(
    project: Project, assistant: Assistant, progress: Progress = no_progress
) -> list[Proposal]:
    """The least certain first, and failed fits last, since only the editor can deal with those."""
    known = _fitted_by(project, assistant.stamp)
    images = list_images(project, UNTOUCHED, limit=_BATCH)
    new = [image for image in images if image.digest not in known]
    fitted = map_in_threads(lambda image: _fit(assistant, image), new, progress, "Fitting image")
    known.update(zip((image.digest for image in new), fitted, strict=True))
    proposals = [Proposal(image, assistant.point_ids, known[image.digest]) for image in images]
    return sorted(proposals, key=lambda proposal: -proposal.doubt)


def accept(project: Project, proposals: Sequence[Proposal]) -> list[Revision]:
    """Make labels of fits that a person has looked at. Images edited meanwhile are left alone."""
    accepted = []
    with project.write():
        shown = replace(UNTOUCHED, ids=[proposal.image.id for proposal in proposals])
        earlier = objects_in(project, [i.id for i in list_images(project, shown)], removed=True)
        for proposal in (each for each in proposals if each.image.id in earlier):
            image_id, n = proposal.image.id, len(proposal.point_ids)
            for number, found in enumerate(proposal.suggestions, len(earlier[image_id])):
                origins = np.full(n, Origin.CONFIRMED, np.uint8)
                marks = Landmarks(proposal.point_ids, found.points, origins, np.zeros(n, bool))
                edit = Edit(image_id, marks, "editor", "accepted", suggested_key(image_id, number))
                accepted.append(append_revision(project, replace(edit, action="Accepted the fit")))
    return accepted


def take_back(project: Project, image_ids: Sequence[int], accepted: Sequence[Revision]) -> None:
    """Undo `accept`, for the objects that nobody has edited since."""
    untouched = {revision.id for revision in accepted}
    with project.write():
        for image_id, records in objects_in(project, image_ids).items():
            for record in (each for each in records if each.head.id in untouched):
                head = record.head
                edit = Edit(image_id, head.landmarks, "editor", "removed", record.key, head.key)
                append_revision(project, replace(edit, action="Took the fit back"))


@lru_cache(maxsize=2)
def _fitted_by(_project: Project, _stamp: str) -> dict[str, list[Suggestion]]:
    """One assistant's suggestions so far, by image digest."""
    return {}


def _fit(assistant: Assistant, image: ImageRecord) -> list[Suggestion]:
    with suppress(ShapewrightError):
        found = suggest_all(assistant, read_image(image.path))
        return [each for each in found if each.ok and np.isfinite(each.points).all()]
    return []
