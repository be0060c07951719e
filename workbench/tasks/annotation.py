"""Opening an image for the editor, and storing what the editor sends."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace

from shapewright.db.images import ImageRecord, get_image, list_images, update_images
from shapewright.db.landmarks import Origin
from shapewright.db.objects import ObjectRecord, image_history, objects_in
from shapewright.db.project import Project
from shapewright.db.queue import Place, place_of
from shapewright.db.revisions import Edit, Revision, append_revision, find_revision
from shapewright.engine.errors import ShapewrightError
from shapewright.workbench.tasks.annotation_pixels import pixels_of
from shapewright.workbench.tasks.suggestions import (
    Assistant,
    Suggestion,
    assistant_of,
    suggest_all,
    suggest_around,
)


@dataclass(frozen=True, eq=False)
class Sheet:
    """An image as the editor opens it."""

    image: ImageRecord
    place: Place
    assistant: Assistant
    objects: Sequence[ObjectRecord]
    """Removed ones included, since an undo may bring them back."""
    suggestions: Mapping[str, Suggestion]
    """By object key: for new objects, and for drafts that have suggested points."""
    trouble: str | None = None
    """Why the photo cannot be shown."""


@dataclass(frozen=True)
class ScaleBar:
    ends: Sequence[Sequence[float]]
    length: float
    unit: str

    def __post_init__(self) -> None:
        if not (0 < math.dist(*self.ends) < math.inf and 0 < self.length < math.inf):
            raise ShapewrightError("A scale bar needs two different ends and a length above 0.")

    @property
    def scale(self) -> float:
        return self.length / math.dist(*self.ends)


def open_sheet(project: Project, image_id: int) -> Sheet:
    image = require_image(project, image_id)
    objects = objects_in(project, [image_id], removed=True)[image_id]
    sheet = Sheet(image, place_of(project, image_id), assistant_of(project), objects, {})
    try:
        pixels = pixels_of(image)
    except ShapewrightError:
        cause = "cannot be read from the project's folder. Import it again; its landmarks are safe."
        return replace(sheet, trouble=f"{image.name} {cause}")
    present = [record for record in objects if record.head.state != "removed"]
    if not present:
        found = enumerate(suggest_all(sheet.assistant, pixels), len(objects))
        return replace(sheet, suggestions={suggested_key(image_id, n): fit for n, fit in found})
    suggestions = {}
    for record in present if sheet.assistant.model else ():
        marks = record.head.landmarks.arranged(sheet.assistant.point_ids)
        if (marks.origins == Origin.SUGGESTED).any():
            suggestion = suggest_around(sheet.assistant, pixels, marks.labels, marks.points)
            suggestions[record.key] = suggestion
    return replace(sheet, suggestions=suggestions)


def suggested_key(image_id: int, number: int) -> str:
    """The same in every tab, so that two tabs' edits to a suggested object meet as a conflict."""
    return f"{image_id}/{number}"


def require_image(project: Project, image_id: int, digest: str | None = None) -> ImageRecord:
    image = get_image(project, image_id)
    if image is None or digest not in (None, image.digest):
        raise ShapewrightError(
            f"Image {image_id} is no longer in this project. Choose one on the Data page."
        )
    return image


def save_edit(project: Project, edit: Edit) -> Revision:
    """Store an edit. What the editor does not change, such as a specimen's ID, is carried over."""
    with project.write():
        if parent := edit.parent_key and find_revision(project, edit.parent_key):
            kept = parent.landmarks
            marks = replace(
                edit.landmarks, box=kept.box, curves=kept.curves, specimen=kept.specimen
            )
            edit = replace(edit, landmarks=marks)
        return append_revision(project, edit)


def set_skipped(project: Project, image_id: int, skipped: bool) -> None:
    """Either way a person has dealt with the image, so it is no longer urgent."""
    update_images(project, {image_id: {"skipped": skipped, "priority": 0.0}})


def set_scale(project: Project, image_id: int, bar: ScaleBar, everywhere: bool) -> None:
    """`everywhere` gives the scale to the images that have none, or had it from this one's bar."""
    with project.write():
        own = require_image(project, image_id)
        replaced = {None, own.scale if own.scale_bar else None}
        candidates = list_images(project) if everywhere else []
        others = [image for image in candidates if image.scale in replaced and not image.scale_bar]
        update_images(project, {image.id: {"scale": bar.scale} for image in others})
        update_images(project, {image_id: {"scale": bar.scale, "scale_bar": asdict(bar)}})


def versions_of(project: Project, image_id: int) -> list[Revision]:
    """The image's history, the newest first. A refit counts as part of the drag before it."""
    versions: list[Revision] = []
    position: dict[int | None, int] = {}
    for revision in reversed(image_history(project, image_id)):
        follows = revision.source == "editor" and not revision.action and not revision.rival_id
        if follows and revision.parent_id in position:
            index = position[revision.id] = position.pop(revision.parent_id)
            drag = versions[index]
            versions[index] = replace(revision, action=drag.action, rival_id=drag.rival_id)
        else:
            position[revision.id] = len(versions)
            versions.append(revision)
    return versions[::-1]
