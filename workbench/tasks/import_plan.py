"""What an import would do to a project, worked out without changing anything."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy.optimize import linear_sum_assignment

from shapewright.db.images import ImageRecord, images_by_digest
from shapewright.db.labels import has_landmarks
from shapewright.db.landmarks import Origin
from shapewright.db.objects import ObjectRecord, objects_in
from shapewright.db.project import Project
from shapewright.db.schemes import StoredScheme, current_scheme
from shapewright.engine.records import Points, Problem, Sample, Scheme
from shapewright.workbench.tasks.held_out import mean_of_present
from shapewright.workbench.tasks.import_scan import FoundImage, Scan
from shapewright.workbench.tasks.wording import counted

_SAME_WITHIN_PIXELS = 0.01
"""Above what text formats round away, and below any move that a person makes."""
_FAR = 1e12


@dataclass(frozen=True, eq=False)
class Arrival:
    """One imported object, and the project's object that it stands for, if there is one."""

    sample: Sample
    existing: ObjectRecord | None = None
    existing_points: Points | None = None

    @cached_property
    def unchanged(self) -> bool:
        return self.existing_points is not None and np.allclose(
            self.sample.points, self.existing_points, 0, _SAME_WITHIN_PIXELS, equal_nan=True
        )

    @property
    def conflicts(self) -> bool:
        """Whether it would replace points that a person placed."""
        if self.existing is None or self.unchanged:
            return False
        head = self.existing.head
        # Undoing an import restores a model's suggestion, which stays a suggestion.
        suggested = head.source == "restore" and head.landmarks.origins.max() < Origin.CONFIRMED
        return head.source != "model" and not suggested


@dataclass(frozen=True, eq=False)
class PlannedImage:
    found: FoundImage
    known: ImageRecord | None
    arrivals: tuple[Arrival, ...]

    @property
    def is_new(self) -> bool:
        return self.known is None or self.known.removed_at is not None

    @property
    def additions(self) -> list[Arrival]:
        return [a for a in self.arrivals if not a.unchanged and not a.conflicts]

    @property
    def conflicts(self) -> list[Arrival]:
        return [arrival for arrival in self.arrivals if arrival.conflicts]

    @property
    def new_details(self) -> dict[str, Any]:
        """The person, session, split and scale that a known image lacks so far."""
        details = self.found.details.items() if self.known else ()
        return {name: value for name, value in details if getattr(self.known, name) is None}

    @property
    def file_is_lost(self) -> bool:
        return self.known is not None and not self.known.path.is_file()


@dataclass(frozen=True, eq=False)
class ImportPlan:
    scan: Scan
    images: tuple[PlannedImage, ...]
    new_scheme: Scheme | None
    """The scheme that the project takes on, if it has no use for its own yet."""
    problems: tuple[Problem, ...]
    counts: Mapping[str, int]
    """Of new `images` and `objects`, `conflicts`, `unchanged` objects and `updated` images."""

    @property
    def adds_something(self) -> bool:
        return any(self.counts[name] for name in ("images", "objects", "updated"))


def plan_import(project: Project, scan: Scan) -> ImportPlan:
    with project.read():
        stored = current_scheme(project)
        known = images_by_digest(project, [image.digest for image in scan.images])
        objects = objects_in(project, [image.id for image in known.values()])
        found, new_scheme, problems = _settle_scheme(scan, stored, has_landmarks(project))
    point_ids = stored.point_ids if stored and not new_scheme else None
    images = []
    for image in found:
        record = known.get(image.digest)
        existing = objects[record.id] if record and point_ids else []
        images.append(PlannedImage(image, record, _pair(image.samples, existing, point_ids or ())))
    counts = {
        "images": sum(image.is_new for image in images),
        "objects": sum(len(image.additions) for image in images),
        "conflicts": sum(len(image.conflicts) for image in images),
        "unchanged": sum(arrival.unchanged for image in images for arrival in image.arrivals),
        "updated": sum(bool(image.new_details) or image.file_is_lost for image in images),
    }
    return ImportPlan(scan, tuple(images), new_scheme, (*scan.problems, *problems), counts)


def _settle_scheme(
    scan: Scan, stored: StoredScheme | None, in_use: bool
) -> tuple[Sequence[FoundImage], Scheme | None, list[Problem]]:
    """The images with their points in the project's order, or the scheme to take on instead."""
    theirs = scan.scheme
    if theirs is None or stored is None:
        return scan.images, theirs, []
    order = _point_order(theirs, stored.scheme)
    if order is None and not in_use:
        return scan.images, theirs, []
    if order is None:
        mismatch = (
            f"have {counted(theirs.n_points, 'point')}, but the project's scheme has "
            f"{stored.scheme.n_points}"
            if theirs.n_points != stored.scheme.n_points
            else "use the project's point names only in part, and in another order"
        )
        cause = f"Its landmarks {mismatch}. Import them into a new project."
        problems = [Problem(image.name, cause) for image in scan.images if image.samples]
        return [replace(image, samples=()) for image in scan.images], None, problems
    images = [
        replace(image, samples=tuple(_reordered(s, order, stored.scheme) for s in image.samples))
        for image in scan.images
    ]
    return images, None, []


def _point_order(theirs: Scheme, ours: Scheme) -> list[int] | None:
    """Where each of our points is in their scheme: by name if both have the same names."""
    if theirs.n_points != ours.n_points:
        return None
    position = {name: index for index, name in enumerate(theirs.point_names)}
    if len(position) == ours.n_points and position.keys() == set(ours.point_names):
        return [position[name] for name in ours.point_names]
    named = [(index, name) for index, name in enumerate(ours.point_names) if not name.isdigit()]
    moved = any(position.get(name, index) != index for index, name in named)
    return None if moved else list(range(ours.n_points))


def _reordered(sample: Sample, order: list[int], scheme: Scheme) -> Sample:
    hidden = tuple(sorted(order.index(index) for index in sample.hidden))
    return replace(sample, points=sample.points[order], hidden=hidden, scheme=scheme)


def _pair(
    samples: Sequence[Sample], existing: Sequence[ObjectRecord], point_ids: Sequence[int]
) -> tuple[Arrival, ...]:
    """Pair imported and existing objects by nearness. Only a surplus makes new objects."""
    arrivals = [Arrival(sample) for sample in samples]
    if samples and existing:
        heads = [record.head.landmarks.arranged(point_ids) for record in existing]
        gaps = np.array([[sample.points - head.points for head in heads] for sample in samples])
        distances = np.linalg.norm(gaps, axis=-1)
        costs = mean_of_present(distances, axis=-1)
        for new, old in zip(*linear_sum_assignment(np.nan_to_num(costs, nan=_FAR)), strict=True):
            arrivals[new] = Arrival(samples[new], existing[old], heads[old].labels)
    return tuple(arrivals)
